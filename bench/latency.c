/* The measurements that must be made from C. Each mode prints one line of numbers, in seconds. */
#include "timing.h"

#include <dlfcn.h>
#include <string.h>

enum { SMALL_CALLS = 2000, TRANSFER_BYTES = 1 << 30 };
#define WARM_UP_SECONDS 0.7

static void print_median(void (*work)(void *context), void *context, int calls) {
    printf("%.9f ", median_seconds(work, context, calls));
}

static void make_inputs(int64_t size, kiln_array **inputs) {
    kiln_rng rng = kiln_rng_seed(1);
    for (int i = 0; i < 3; i++)
        inputs[i] = kiln_add(kiln_random_uniform(&rng, KILN_SHAPE(size), KILN_F32), 0.5);
    require(kiln_eval_n(3, inputs));
    require(kiln_synchronize());
}

static void run_chain(void *context) {
    KILN_SCOPE;
    kiln_array **inputs = context;
    require(kiln_eval(kiln_add(kiln_mul(inputs[0], inputs[1]), kiln_mul(2, kiln_sin(inputs[2])))));
}

static void time_small_calls(void) {
    kiln_array *inputs[3];
    make_inputs(1024, inputs);
    /* On a CPU, a statement is compiled only once it has kept coming back. */
    for (double start = now(); now() - start < WARM_UP_SECONDS;) run_chain(inputs);
    uint64_t launches = kiln_get_stats().launches;
    print_median(run_chain, inputs, SMALL_CALLS);
    if (kiln_get_stats().launches - launches < (uint64_t)BATCHES * SMALL_CALLS) exit(1);
}

/* The caller gives it empty caches. */
static void time_new_kernel(void) {
    kiln_array *inputs[3];
    make_inputs(1 << 24, inputs);
    double start = now();
    run_chain(inputs);
    require(kiln_synchronize());
    printf("%.9f", now() - start);
}

/* This and `start_driver` print the clock, which the caller read just before it started the process. */
static void reach_first_result(void) {
    float in[32 * 32] = {0}, out[32 * 32];
    require(
        kiln_to_host(kiln_sin(kiln_from_host(in, KILN_SHAPE(32, 32), KILN_F32)), KILN_F32, out, sizeof out));
    printf("%.9f", now());
}

/* Every driver function used here takes at most three arguments, each the size of a pointer. */
static void call_driver(const char *name, uintptr_t first, uintptr_t second, uintptr_t third) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *symbol = driver ? dlsym(driver, name) : NULL;
    int (*function)(uintptr_t, uintptr_t, uintptr_t);
    memcpy(&function, &symbol, sizeof symbol);
    if (symbol && function(first, second, third) == 0) return;
    fprintf(stderr, "%s failed\n", name);
    exit(1);
}

static void open_context(void) {
    uintptr_t context = 0;
    call_driver("cuInit", 0, 0, 0);
    call_driver("cuDevicePrimaryCtxRetain", (uintptr_t)&context, 0, 0);
    call_driver("cuCtxSetCurrent", context, 0, 0);
}

static void start_driver(void) {
    open_context();
    printf("%.9f", now());
}

typedef struct {
    char *host;
    uintptr_t address;
    kiln_array *array;
} transfer;

static void upload_by_kiln(void *context) {
    transfer *data = context;
    kiln_free(data->array);
    data->array = kiln_from_host(data->host, KILN_SHAPE(TRANSFER_BYTES), KILN_U8);
}

static void download_by_kiln(void *context) {
    transfer *data = context;
    require(kiln_to_host(data->array, KILN_U8, data->host, TRANSFER_BYTES));
}

static void upload_by_driver(void *context) {
    transfer *data = context;
    call_driver("cuMemcpyHtoD_v2", data->address, (uintptr_t)data->host, TRANSFER_BYTES);
}

static void download_by_driver(void *context) {
    transfer *data = context;
    call_driver("cuMemcpyDtoH_v2", (uintptr_t)data->host, data->address, TRANSFER_BYTES);
}

static void time_transfers(void) {
    transfer data = {malloc(TRANSFER_BYTES), 0, NULL};
    if (!data.host) exit(1);
    for (size_t i = 0; i < TRANSFER_BYTES; i++) data.host[i] = (char)(i % 251);
    open_context();
    call_driver("cuMemAlloc_v2", (uintptr_t)&data.address, TRANSFER_BYTES, 0);
    print_median(upload_by_driver, &data, 1);
    print_median(download_by_driver, &data, 1);
    print_median(upload_by_kiln, &data, 1);
    memset(data.host, 0, TRANSFER_BYTES);
    print_median(download_by_kiln, &data, 1);
    for (size_t i = 0; i < TRANSFER_BYTES; i++)
        if (data.host[i] != (char)(i % 251)) exit(1);
    free(data.host);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"small", time_small_calls},
                 {"new-kernel", time_new_kernel},
                 {"first-result", reach_first_result},
                 {"driver", start_driver},
                 {"transfers", time_transfers}};
    KILN_SCOPE;
    for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; i++)
        if (!strcmp(argv[1], modes[i].name)) {
            modes[i].run();
            printf("\n");
            return 0;
        }
    fprintf(stderr, "usage: latency small|new-kernel|first-result|driver|transfers\n");
    return 2;
}
