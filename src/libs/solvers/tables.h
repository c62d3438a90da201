/* What each vendor gives to libs/solvers.h: its methods, the preferred one first. */
#ifndef KILN_LIBS_SOLVERS_TABLES_H
#define KILN_LIBS_SOLVERS_TABLES_H

#include "libs/binding.h"
#include "libs/solvers.h"

typedef struct solver_table {
    bool (*can_bind)(const device *user);
    const solver_method *methods;
    size_t method_count;
    const struct solver_table *otherwise;
} solver_table;

extern const solver_table lapack_solvers, nvidia_solvers, gpu_solvers;

kiln_status bind_lapack(const device *host);

static inline bool is_complex_job(const solver_job *job) { return job->dtype >= KILN_C64; }
static inline size_t part_bytes(const solver_job *job) {
    return job->dtype == KILN_F32 || job->dtype == KILN_C64 ? 4 : 8;
}
static inline size_t element_bytes(const solver_job *job) { return part_bytes(job) << is_complex_job(job); }

/* One of a routine's forms, in the order of their letters: S, D, C and Z. */
#define BY_PRECISION(job, single, twice) (part_bytes(job) == 4 ? (single) : (twice))
#define BY_TYPE(job, s, d, c, z) (is_complex_job(job) ? BY_PRECISION(job, c, z) : BY_PRECISION(job, s, d))

/* Whether no matrix of the job has more elements than an int can count. */
bool fits_in_32_bits(const solver_job *job);

#endif
