/* Moving bytes with NCCL or RCCL, on Kiln's current stream. */
#include "group.h"

#include "nccl.h"

#include <dlfcn.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): these are parts of declarators and of a member's name. */
#define AS_CONSTANT(name, value) name = (value),
#define AS_POINTER(result, name, need, parameters) result(*name) parameters;
#define AS_SYMBOL(result, name, need, parameters) {#name, &nccl.name},
/* NOLINTEND(bugprone-macro-parentheses) */

enum { NCCL_CONSTANTS(AS_CONSTANT) };
static struct { NCCL_FUNCTIONS(AS_POINTER) } nccl;

static kiln_status check_nccl(int result, const char *function) {
    if (result == 0) return KILN_OK;
    return refuse(KILN_ERROR_DEVICE,
                  "NCCL_DEBUG=WARN has NCCL say more, and KILN_MPI_TRANSPORT=staged goes without it.",
                  "%s failed: %s", function, nccl.ncclGetErrorString(result));
}
#define NCCL_CALL(function, ...) check_nccl(nccl.function(__VA_ARGS__), #function)

kiln_status find_nccl(const kiln_mpi_group *group) {
    static const struct {
        const char *name;
        void *pointer;
    } symbols[] = {NCCL_FUNCTIONS(AS_SYMBOL)};
    const char *name = !strncmp(group->device, "hip", 3) ? "RCCL" : "NCCL";
    void *library = kiln_open_library(name);
    if (!library) return kiln_last_error()->code;
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return refuse(KILN_ERROR_UNSUPPORTED, "Install release 2.7 or later.", "%s has no function %s",
                          name, symbols[i].name);
        memcpy(symbols[i].pointer, &address, sizeof address);
    }
    return KILN_OK;
}

/* The arguments of whichever call is made. */
typedef struct {
    kiln_mpi_group *group;
    const char *from;
    char *to;
    size_t count;
    int type, setting;
    const message *messages;
    nccl_id id;
} request;

static kiln_status on_stream(kiln_status (*work)(void *stream, void *asked), request asked) {
    return kiln_with_native_stream(kiln_current_stream(asked.group->device), work, &asked);
}

/* ---- Connecting ---- */

static kiln_status join(void *stream, void *context) {
    (void)stream;
    const request *r = context;
    return NCCL_CALL(ncclCommInitRank, &r->group->nccl, r->group->size, r->id, r->group->rank);
}

kiln_status connect_nccl(kiln_mpi_group *group) {
    const intention opening = {.call = "kiln_mpi_open"};
    request asked = {.group = group};
    TRY(agree(group, &opening, group->rank == 0 ? NCCL_CALL(ncclGetUniqueId, &asked.id) : KILN_OK));
    TRY(MPI_CALL(MPI_Bcast, &asked.id, sizeof asked.id, MPI_BYTE, 0, group->all));
    return agree(group, &opening, on_stream(join, asked));
}

void disconnect_nccl(kiln_mpi_group *group) {
    if (group->nccl) nccl.ncclCommDestroy(group->nccl);
    group->nccl = NULL;
}

/* ---- Moving ---- */

static kiln_status start_all_reduce(void *stream, void *context) {
    const request *r = context;
    return NCCL_CALL(ncclAllReduce, r->to, r->to, r->count, r->type, r->setting, r->group->nccl, stream);
}

static kiln_status all_reduce(kiln_mpi_group *group, char *data, size_t count, kiln_dtype dtype,
                              kiln_mpi_op op) {
    static const int ops[] = {ncclSum, ncclProd, ncclMin, ncclMax};
    static const int types[] = {[KILN_I32] = ncclInt32,  [KILN_U32] = ncclUint32,  [KILN_I64] = ncclInt64,
                                [KILN_U64] = ncclUint64, [KILN_F32] = ncclFloat32, [KILN_F64] = ncclFloat64};
    return on_stream(start_all_reduce,
                     (request){group, .to = data, .count = count, .type = types[dtype], .setting = ops[op]});
}

static kiln_status start_broadcast(void *stream, void *context) {
    const request *r = context;
    return NCCL_CALL(ncclBroadcast, r->to, r->to, r->count, ncclUint8, r->setting, r->group->nccl, stream);
}

static kiln_status broadcast(kiln_mpi_group *group, char *data, size_t bytes, int root) {
    return on_stream(start_broadcast, (request){group, .to = data, .count = bytes, .setting = root});
}

static kiln_status start_all_gather(void *stream, void *context) {
    const request *r = context;
    return NCCL_CALL(ncclAllGather, r->from, r->to, r->count, ncclUint8, r->group->nccl, stream);
}

static kiln_status all_gather(kiln_mpi_group *group, const char *own, char *all, size_t bytes_each) {
    return on_stream(start_all_gather, (request){group, .from = own, .to = all, .count = bytes_each});
}

static kiln_status start_exchange(void *stream, void *context) {
    const request *r = context;
    kiln_status status = KILN_OK;
    TRY(check_nccl(nccl.ncclGroupStart(), "ncclGroupStart"));
    for (const message *m = r->messages; m < r->messages + r->count && status == KILN_OK; m++) {
        if (m->bytes == 0) continue;
        status = m->is_sent
                     ? NCCL_CALL(ncclSend, m->data, m->bytes, ncclUint8, m->peer, r->group->nccl, stream)
                     : NCCL_CALL(ncclRecv, m->data, m->bytes, ncclUint8, m->peer, r->group->nccl, stream);
    }
    int ended = nccl.ncclGroupEnd();
    return status != KILN_OK ? status : check_nccl(ended, "ncclGroupEnd");
}

static kiln_status exchange(kiln_mpi_group *group, const message *messages, int count) {
    return on_stream(start_exchange, (request){group, .messages = messages, .count = (size_t)count});
}

const transport nccl_transport = {all_reduce, broadcast, all_gather, exchange};
