/* Moving bytes with MPI itself, in pieces, as its counts are ints. */
#include "group.h"

enum { PIECE = 1 << 28 };

static int piece_at(size_t done, size_t count) { return (int)(count - done < PIECE ? count - done : PIECE); }

static MPI_Datatype type_of(kiln_dtype dtype) {
    switch (dtype) {
    case KILN_I32: return MPI_INT32_T;
    case KILN_U32: return MPI_UINT32_T;
    case KILN_I64: return MPI_INT64_T;
    case KILN_U64: return MPI_UINT64_T;
    case KILN_F32: return MPI_FLOAT;
    default: return MPI_DOUBLE;
    }
}

static kiln_status all_reduce(kiln_mpi_group *group, char *data, size_t count, kiln_dtype dtype,
                              kiln_mpi_op op) {
    const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
    for (size_t done = 0; done < count; done += PIECE)
        TRY(MPI_CALL(MPI_Allreduce, MPI_IN_PLACE, data + done * kiln_dtype_size(dtype), piece_at(done, count),
                     type_of(dtype), ops[op], group->all));
    return KILN_OK;
}

static kiln_status broadcast(kiln_mpi_group *group, char *data, size_t bytes, int root) {
    for (size_t done = 0; done < bytes; done += PIECE)
        TRY(MPI_CALL(MPI_Bcast, data + done, piece_at(done, bytes), MPI_BYTE, root, group->all));
    return KILN_OK;
}

static kiln_status start_piece(const kiln_mpi_group *group, const message *of, size_t done,
                               MPI_Request *request) {
    *request = MPI_REQUEST_NULL;
    if (done >= of->bytes) return KILN_OK;
    int bytes = piece_at(done, of->bytes);
    return of->is_sent
               ? MPI_CALL(MPI_Isend, of->data + done, bytes, MPI_BYTE, of->peer, of->tag, group->all, request)
               : MPI_CALL(MPI_Irecv, of->data + done, bytes, MPI_BYTE, of->peer, of->tag, group->all,
                          request);
}

static kiln_status exchange(kiln_mpi_group *group, const message *messages, int count) {
    size_t longest = 0;
    for (int i = 0; i < count; i++)
        if (messages[i].bytes > longest) longest = messages[i].bytes;
    for (size_t done = 0; done < longest; done += PIECE) {
        for (int i = 0; i < count; i++) TRY(start_piece(group, &messages[i], done, &group->requests[i]));
        for (int i = 0; i < count; i++) TRY(MPI_CALL(MPI_Wait, &group->requests[i], MPI_STATUS_IGNORE));
    }
    return KILN_OK;
}

static kiln_status all_gather(kiln_mpi_group *group, const char *own, char *all, size_t bytes_each) {
    if (bytes_each <= PIECE / (size_t)group->size)
        return MPI_CALL(MPI_Allgather, own, (int)bytes_each, MPI_BYTE, all, (int)bytes_each, MPI_BYTE,
                        group->all);
    message *next = group->messages;
    for (int peer = 0; peer < group->size; peer++) {
        *next++ = (message){all + (size_t)peer * bytes_each, bytes_each, peer, 0, false};
        *next++ = (message){(char *)own, bytes_each, peer, 0, true};
    }
    return exchange(group, group->messages, 2 * group->size);
}

const transport mpi_transport = {all_reduce, broadcast, all_gather, exchange};
