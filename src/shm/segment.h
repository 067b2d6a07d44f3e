/* Memory for windows. A shared segment has no name, so nothing outlives the processes that map it.
 */
#ifndef WF_SHM_SEGMENT_H
#define WF_SHM_SEGMENT_H

#include <stdbool.h>
#include <stddef.h>

enum { WF_HUGE_PAGE = 2 << 20 };

struct wf_segment {
    char *base;
    size_t size;
};

/* A file in memory with no pages yet, which the size of /dev/shm does not limit. The caller closes
 * *file. */
int wf_segment_create(size_t size, int *file);

/* Whether all its pages may be taken at once. A larger one may be meant to stay mostly untouched.
 */
bool wf_segment_is_modest(size_t size);

/* Gives a part its pages now, near the caller. */
int wf_segment_reserve(int file, size_t offset, size_t size);

/* With `file` -1, maps private memory. `alignment` is a power of two. */
int wf_segment_map(int file, size_t size, size_t alignment, struct wf_segment *segment);
void wf_segment_unmap(struct wf_segment *segment);

/* Asks for huge pages under a part that is large enough, if the settings allow. Reserve after. */
void wf_segment_advise_huge(const struct wf_segment *segment, int file, size_t offset, size_t size);

#endif
