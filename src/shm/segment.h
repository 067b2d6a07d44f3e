/* Memory for windows. A shared segment has no name, so nothing outlives the processes that map it.
 */
#ifndef WF_SHM_SEGMENT_H
#define WF_SHM_SEGMENT_H

#include <stddef.h>

enum { WF_HUGE_PAGE = 2 << 20 };

struct wf_segment {
    char *base;
    size_t size;
};

/* A file in /dev/shm with no pages yet. The caller closes *file. */
int wf_segment_create(size_t size, int *file);

/* Gives a part its pages, near the caller: a full /dev/shm fails here and not with SIGBUS later. */
int wf_segment_reserve(int file, size_t offset, size_t size);

/* With `file` -1, maps private memory. `alignment` is a power of two. */
int wf_segment_map(int file, size_t size, size_t alignment, struct wf_segment *segment);
void wf_segment_unmap(struct wf_segment *segment);

/* Asks for huge pages under a part that is large enough, if the settings allow. Reserve after. */
void wf_segment_advise_huge(const struct wf_segment *segment, int file, size_t offset, size_t size);

#endif
