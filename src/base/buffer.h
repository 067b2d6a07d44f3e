/* What the two transports, src/ofi and src/shm, have in common. */
#ifndef WF_BASE_BUFFER_H
#define WF_BASE_BUFFER_H

#include <stddef.h>

/* Memory that its transport can send from. */
struct wf_buffer {
    char *data;
};

/* Room beside a chunk of data for a message's headers. */
enum { WF_MESSAGE_OVERHEAD = 256 };

/* Takes an incoming message, which is 8-byte aligned and valid only during the call. */
typedef void wf_receive_fn(const void *message, size_t length);

#endif
