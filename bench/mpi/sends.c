/* What a programmer does in place of one-sided calls: pack, send, receive and unpack. */
#include "common/world.h"
#include "measure/step.h"
#include "twin.h"

enum { TAG_DATA, TAG_DONE };

static void send_packed(const struct trial *trial, const struct transfer *transfer,
                        MPI_Request *request)
{
    const struct blocks *blocks = &transfer->origin_side->blocks;
    char *data = trial->buffer + transfer->origin_at, *packed = data + blocks->list[0].offset;

    if (blocks->count > 1)
        hand_pack(blocks, data, packed = trial->buffer + transfer->origin_stage);
    must(checked(MPI_Isend(packed, (int)transfer->origin_side->bytes, MPI_BYTE, transfer->target,
                           TAG_DATA, trial->team->comm, request)));
}

void step_by_sends(const struct trial *trial)
{
    const struct traffic *in = &trial->in, *out = &trial->out;
    MPI_Request *requests = (MPI_Request *)(void *)trial->requests;
    MPI_Comm comm = trial->team->comm;
    char *memory = trial->window.memory;

    for (size_t i = 0; i < in->count; i++)
        must(checked(MPI_Irecv(memory + in->transfers[i].target_stage,
                               (int)in->transfers[i].target_side->bytes, MPI_BYTE,
                               in->transfers[i].origin, TAG_DATA, comm, &requests[i])));
    for (size_t i = 0; i < out->count; i++)
        send_packed(trial, &out->transfers[i], &requests[in->count + i]);
    for (size_t i = 0; i < in->count; i++) {
        const struct transfer *transfer = &in->transfers[i];

        must(checked(MPI_Wait(&requests[i], MPI_STATUS_IGNORE)));
        hand_unpack(&transfer->target_side->blocks, memory + transfer->target_at,
                    memory + transfer->target_stage);
    }
    for (size_t i = 0; i < out->count; i++)
        must(checked(MPI_Wait(&requests[in->count + i], MPI_STATUS_IGNORE)));
    for (int i = 0; trial->answers && i < in->peer_count; i++)
        must(checked(MPI_Isend(NULL, 0, MPI_BYTE, in->peers[i], TAG_DONE, comm, &requests[i])));
    for (int i = 0; trial->answers && i < out->peer_count; i++)
        must(
            checked(MPI_Recv(NULL, 0, MPI_BYTE, out->peers[i], TAG_DONE, comm, MPI_STATUS_IGNORE)));
    for (int i = 0; trial->answers && i < in->peer_count; i++)
        must(checked(MPI_Wait(&requests[i], MPI_STATUS_IGNORE)));
}
