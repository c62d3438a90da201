/* Choosing a method, and taking a batch through it. */
#include "libs/solvers/tables.h"

static const solver_table *table_of(const device *user) {
    static const solver_table *const tables[] = {[LIBRARIES_HOST] = &lapack_solvers,
                                                 [LIBRARIES_NVIDIA] = &nvidia_solvers,
                                                 [LIBRARIES_AMD] = &gpu_solvers};
    return tables[abilities_of(user)->libraries];
}

bool fits_in_32_bits(const solver_job *job) {
    int64_t longer = larger(job->rows, job->columns);
    return longer <= INT32_MAX / (job->vectors == VECTORS_FULL ? longer : smaller(job->rows, job->columns)) &&
           job->triangle.pitch <= INT32_MAX / job->rows;
}

/* A library is opened only when it has a method for the task. Without a `user`, it is open already. */
static bool choose_from(const solver_table *table, const device *user, solver_job *job) {
    for (size_t i = 0; i < table->method_count; i++) {
        const solver_method *method = &table->methods[i];
        if (method->task != job->task || (job->is_careful && method->is_fair_weather)) continue;
        if ((user && !table->can_bind(user)) || !method->suits(job)) continue;
        job->method = method;
        if (method->gives_all_vectors) job->vectors = VECTORS_FULL;
        return true;
    }
    return false;
}

/* On a GPU, Kiln's own thread for each matrix is faster, and saves loading a library. */
static bool is_tiny(const solver_job *job) {
    enum { MOST = 6 };
    return job->task < SOLVER_EIGH && job->rows <= MOST &&
           (job->task == SOLVER_TRIANGULAR || job->columns <= MOST);
}

bool find_solver(const device *user, solver_job *job) {
    job->family = abilities_of(user)->libraries;
    if (job->family != LIBRARIES_HOST && is_tiny(job)) return false;
    for (const solver_table *table = table_of(user); table; table = table->otherwise)
        if (choose_from(table, user, job)) return true;
    return false;
}

kiln_status find_lapack_solver(const device *host, solver_job *job) {
    TRY(bind_lapack(host));
    job->family = LIBRARIES_HOST;
    if (!choose_from(&lapack_solvers, NULL, job)) job->method = NULL;
    return KILN_OK;
}

static int64_t most_at_once(const solver_job *job) { return larger(job->method->batch, 1); }

static kiln_status measure_one_call(const library_site *site, void *context) {
    solver_job *job = context;
    int64_t count = job->count;
    job->count = smaller(count, most_at_once(job));
    kiln_status status = job->method->measure(site, job);
    job->count = count;
    return status;
}

kiln_status measure_solver(stream *on, solver_job *job) {
    return job->method->measure ? consult_library(on, measure_one_call, job) : KILN_OK;
}

static kiln_status solve_batch(const library_site *site, const void *arguments) {
    const solver_job *job = arguments;
    solver_job part = *job;
    for (int64_t first = 0; first < job->count; first += part.count) {
        part.count = smaller(job->count - first, most_at_once(job));
        for (int i = 0; i < SOLVER_OPERAND_COUNT; i++)
            if (job->at[i]) part.at[i] = (char *)job->at[i] + first * job->steps[i];
        TRY(job->method->solve(site, &part));
    }
    return KILN_OK;
}

library_call solver_call(const solver_job *job) {
    return (library_call){
        .name = job->method->name, .run = solve_batch, .arguments = job, .argument_bytes = sizeof *job};
}
