#include "libs/blas_kinds.h"

static const blas_kind *kind_for(const device *user) {
    static const blas_kind *const kinds[] = {
        [LIBRARIES_HOST] = &host_blas, [LIBRARIES_NVIDIA] = &nvidia_blas, [LIBRARIES_AMD] = &amd_blas};
    return kinds[abilities_of(user)->libraries];
}

kiln_status bind_blas(const device *user) {
    const blas_kind *kind = kind_for(user);
    if (!kind)
        return fail_as("library-missing", KILN_ERROR_UNSUPPORTED, cause("%s has no BLAS", device_name(user)),
                       "Use another device.");
    if (can_bind_blas(user)) return KILN_OK;
    TRY(bind_library(kind->libraries[0], user));
    kind->start();
    return KILN_OK;
}

bool can_bind_blas(const device *user) {
    const blas_kind *kind = kind_for(user);
    for (int i = 0; kind && i < MOST_BLAS_LIBRARIES && kind->libraries[i]; i++) {
        if (!can_bind_library(kind->libraries[i], user)) continue;
        kind->start();
        return true;
    }
    return false;
}

bool blas_takes_dtype(const device *user, kiln_dtype dtype) {
    const blas_kind *kind = kind_for(user);
    if (dtype != KILN_F16 && dtype != KILN_BF16) return dtype >= KILN_F32;
    return kind->takes_narrow_dtype && kind->takes_narrow_dtype(user, dtype);
}

int64_t largest_blas_extent(const device *user) {
    const blas_kind *kind = kind_for(user);
    return kind->has_wide_extents && kind->has_wide_extents() ? INT64_MAX : INT32_MAX;
}

static blas_matrices transposed(blas_matrices matrices) {
    matrices.is_column_major = !matrices.is_column_major;
    return matrices;
}

library_call prepare_blas_product(const device *user, blas_product *product) {
    const blas_product given = *product;
    if (!given.result.is_column_major) {
        product->rows = given.columns;
        product->columns = given.rows;
        product->left = transposed(given.right);
        product->right = transposed(given.left);
        product->result = transposed(given.result);
    }
    return (library_call){kind_for(user)->product_name, kind_for(user)->multiply, product, sizeof *product};
}
