/* Making sure that all ranks can do the same thing, before any waits for another to do it. The usual case
 * costs one sum of three numbers. Only a failure has the ranks tell each other more. */
#include "group.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kiln_status refuse(kiln_status code, const char *remedy, const char *cause, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, cause);
    (void)vsnprintf(text, sizeof text, cause, arguments);
    va_end(arguments);
    kiln_fail(code, text, remedy);
    return code;
}

kiln_status check_mpi(int result, const char *function) {
    if (result == MPI_SUCCESS) return KILN_OK;
    char reason[MPI_MAX_ERROR_STRING] = "";
    MPI_Error_string(result, reason, &(int){0});
    return refuse(KILN_ERROR_DEVICE,
                  "Look in the output of the other ranks, and of mpirun or srun, for the first failure.",
                  "%s failed: %s", function, reason);
}

form_text show_form(const form *shown) {
    form_text out;
    int length = snprintf(out.text, sizeof out.text, "%s of shape (", kiln_dtype_name(shown->dtype));
    for (int axis = 0; axis < shown->shape.rank; axis++)
        length += snprintf(out.text + length, sizeof out.text - (size_t)length, "%s%" PRId64,
                           axis ? ", " : "", shown->shape.extents[axis]);
    (void)snprintf(out.text + length, sizeof out.text - (size_t)length, shown->shape.rank == 1 ? ",)" : ")");
    return out;
}

failure describe_failure(kiln_status status) {
    failure described = {.code = status};
    if (status == KILN_OK) return described;
    (void)snprintf(described.cause, sizeof described.cause, "%s", kiln_last_error()->cause);
    (void)snprintf(described.remedy, sizeof described.remedy, "%s", kiln_last_error()->remedy);
    return described;
}

kiln_status raise_failure(const failure *of_rank, int rank, const char *call) {
    return refuse(of_rank->code, of_rank->remedy, "%s: on rank %d: %s", call, rank, of_rank->cause);
}

/* ---- The usual case ---- */

static uint64_t mix(uint64_t hash, int64_t word) {
    hash = (hash ^ (uint64_t)word) * 0x9e3779b97f4a7c15u;
    return (hash ^ hash >> 29) + 0x2545f4914f6cdd1du;
}

static uint64_t hash_form(uint64_t hash, const form *of) {
    for (int axis = 0; axis < of->shape.rank; axis++) hash = mix(hash, of->shape.extents[axis]);
    return mix(mix(hash, of->shape.rank), of->dtype);
}

static uint64_t hash_common_part(const intention *of) {
    uint64_t hash = mix(0, of->setting);
    for (const char *letter = of->call; *letter; letter++) hash = mix(hash, *letter);
    return of->is_with_neighbours ? hash : hash_form(hash, &of->of);
}

static uint64_t hash_link(int first, int second, const form *of) {
    return first < 0 || second < 0 ? 0 : hash_form(mix(mix(0, first), second), of);
}

/* ---- Failures ---- */

static kiln_status share_first_failure(const kiln_mpi_group *group, const char *call, kiln_status own) {
    failure described = describe_failure(own);
    int first = own != KILN_OK ? group->rank : group->size;
    TRY(MPI_CALL(MPI_Allreduce, MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, group->all));
    TRY(MPI_CALL(MPI_Bcast, &described, sizeof described, MPI_BYTE, first, group->all));
    return raise_failure(&described, first, call);
}

static kiln_status compare_forms(const intention *all, int a, int b) {
    if (same_form(&all[a].of, &all[b].of)) return KILN_OK;
    return refuse(all[a].of.dtype != all[b].of.dtype ? KILN_ERROR_TYPE : KILN_ERROR_SHAPE,
                  "Give arrays of one shape and type.", "%s: rank %d has %s, but rank %d has %s", all[a].call,
                  a, show_form(&all[a].of).text, b, show_form(&all[b].of).text);
}

static kiln_status compare_with_neighbours(const intention *all, int rank) {
    int before = all[rank].before, after = all[rank].after;
    bool is_denied_before = before >= 0 && all[before].after != rank;
    if (is_denied_before || (after >= 0 && all[after].before != rank))
        return refuse(KILN_ERROR_VALUE, "Name neighbours that name each other.",
                      "%s: rank %d takes rank %d for its neighbour %s, but that rank does not name it back",
                      all[rank].call, rank, is_denied_before ? before : after,
                      is_denied_before ? "before" : "after");
    return after >= 0 ? compare_forms(all, rank, after) : KILN_OK;
}

static kiln_status find_difference(const intention *all, int count) {
    for (int rank = 1; rank < count; rank++) {
        if (strcmp(all[0].call, all[rank].call) != 0)
            return refuse(KILN_ERROR_VALUE,
                          "Make the same collective calls on every rank, in the same order.",
                          "rank 0 called %s, but rank %d called %s", all[0].call, rank, all[rank].call);
        if (all[0].setting != all[rank].setting)
            return refuse(KILN_ERROR_VALUE, "Give the same one on every rank.",
                          "%s: the root, operation or axis is %" PRId64 " on rank 0, but %" PRId64
                          " on rank %d",
                          all[0].call, all[0].setting, all[rank].setting, rank);
    }
    for (int rank = 0; rank < count; rank++)
        TRY(all[0].is_with_neighbours ? compare_with_neighbours(all, rank) : compare_forms(all, 0, rank));
    return refuse(KILN_ERROR_INTERNAL, "Please report this.",
                  "%s: the ranks' arguments have different hashes", all[0].call);
}

static kiln_status share_difference(const kiln_mpi_group *group, const intention *intended) {
    intention *all = calloc((size_t)group->size, sizeof *all);
    int has_room = all != NULL;
    kiln_status status = MPI_CALL(MPI_Allreduce, MPI_IN_PLACE, &has_room, 1, MPI_INT, MPI_MIN, group->all);
    if (status == KILN_OK && all && has_room) {
        status =
            MPI_CALL(MPI_Allgather, intended, sizeof *all, MPI_BYTE, all, sizeof *all, MPI_BYTE, group->all);
        if (status == KILN_OK) status = find_difference(all, group->size);
    } else if (status == KILN_OK) {
        status = refuse(KILN_ERROR_VALUE, "Give the same arguments on every rank.", "%s: the ranks disagree",
                        intended->call);
    }
    free(all);
    return status;
}

/* Each link between neighbours is added by one of them and taken away by the other. */
kiln_status agree(const kiln_mpi_group *group, const intention *intended, kiln_status own) {
    uint64_t common = hash_common_part(intended), links = 0;
    if (intended->is_with_neighbours)
        links = hash_link(group->rank, intended->after, &intended->of) -
                hash_link(intended->before, group->rank, &intended->of);
    uint64_t sums[] = {own != KILN_OK, common, links};
    TRY(MPI_CALL(MPI_Allreduce, MPI_IN_PLACE, sums, 3, MPI_UINT64_T, MPI_SUM, group->all));
    if (sums[0] > 0) return share_first_failure(group, intended->call, own);
    return sums[1] == common * (uint64_t)group->size && sums[2] == 0 ? KILN_OK
                                                                     : share_difference(group, intended);
}
