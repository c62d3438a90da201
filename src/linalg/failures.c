#include "linalg/failures.h"

#include "array/reductions.h"
#include "array/transfers.h"
#include "linalg/matrices.h"

#include <stdio.h>

static void name_matrix(const kiln_shape *batch, int64_t number, matrix_failure *found) {
    kiln_shape index = *batch;
    for (int64_t axis = batch->rank - 1; axis >= 0; number /= batch->extents[axis--])
        index.extents[axis] = number % batch->extents[axis];
    if (batch->rank == 0)
        snprintf(found->name, sizeof found->name, "the matrix");
    else if (batch->rank == 1)
        snprintf(found->name, sizeof found->name, "matrix %lld of the batch", (long long)index.extents[0]);
    else
        snprintf(found->name, sizeof found->name, "matrix %s of the batch", show_shape(&index).text);
}

kiln_status find_failure(node *flags, matrix_failure *found) {
    found->is_found = false;
    if (!flags) return last_status();
    if (flags->size == 0) return KILN_OK;
    node *places = node_select(node_reshape(flags, &KILN_SHAPE(flags->size)), node_iota(flags->size, 0, 1),
                               node_extreme(KILN_I64, true));
    int64_t first;
    TRY(node_to_host(reduce_with(IR_MINIMUM, places, (reduced_axes){1, false}), &first));
    if (first == INT64_MAX) return KILN_OK;
    kiln_shape batch = *shape_of(flags);
    int64_t length = batch.extents[--batch.rank];
    found->is_found = true;
    found->place = first % length;
    name_matrix(&batch, first / length, found);
    return KILN_OK;
}

kiln_status require_regular(node *factors) {
    matrix_failure failure;
    TRY(find_failure(equal(main_diagonal(factors), constant_like(factors, 0)), &failure));
    if (!failure.is_found) return KILN_OK;
    return refuse(KILN_ERROR_LINALG,
                  cause("%s is singular: its pivot in column %lld is exactly 0", failure.name, failure.place),
                  "Check how it was built, or use linalg.lstsq or linalg.pinv, which take any matrix.");
}
