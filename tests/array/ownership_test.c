#include "support/arrays.h"

#include <math.h>
#include <pthread.h>
#include <setjmp.h>

TEST_ON_EVERY_DEVICE(a_scope_frees_its_arrays_and_their_memory) {
    kiln_stats before = start_counting();
    kiln_array *escaped;
    {
        KILN_SCOPE;
        escaped = stored_pattern(KILN_SHAPE(1000), KILN_F32);
        EXPECT(GROWTH(before, bytes_in_use) == 4000);
    }
    EXPECT(GROWTH(before, bytes_in_use) == 0);
    EXPECT_ERROR(kiln_check(escaped), KILN_ERROR_FREED, "kiln_keep");
}

TEST(a_freed_handle_stays_freed_when_its_slot_is_reused) {
    kiln_array *first = kiln_ones(KILN_SHAPE(2), KILN_I8);
    kiln_free(first);
    kiln_array *second = kiln_ones(KILN_SHAPE(3), KILN_I8);
    kiln_free(first);
    kiln_free(NULL);
    EXPECT(kiln_size(first) == -1 && kiln_last_error()->code == KILN_ERROR_FREED);
    EXPECT(kiln_size(second) == 3);
    kiln_free(second);
}

TEST(what_never_was_a_handle_is_an_error) {
    KILN_SCOPE;
    double number = 0;
    EXPECT_ERROR(kiln_check(kiln_sin((kiln_array *)&number)), KILN_ERROR_FREED, "kiln_sin");
    EXPECT_ERROR(kiln_check(kiln_sum(NULL, KILN_ALL_AXES)), KILN_ERROR_VALUE, "NULL");
}

TEST_ON_EVERY_DEVICE(a_kept_handle_is_the_same_view_and_outlives_its_scope) {
    kiln_array *kept, *base = kiln_arange(0, 4, 1, KILN_I32);
    {
        KILN_SCOPE;
        kept = kiln_keep(kiln_slice(base, "::-2"), KILN_NO_SCOPE);
    }
    EXPECT_OK(kiln_assign(kept, 9));
    EXPECT_VALUES(base, 0, 9, 2, 9);
    kiln_free(base);
    EXPECT_VALUES(kept, 9, 9);
    kiln_free(kept);
}

TEST(keeping_for_a_closed_scope_is_refused) {
    KILN_SCOPE;
    kiln_scope closed = kiln_scope_begin();
    kiln_scope_end(closed);
    EXPECT_ERROR(kiln_check(kiln_keep(kiln_ones(KILN_SHAPE(1), KILN_F32), closed)), KILN_ERROR_VALUE,
                 "not open");
}

static jmp_buf escape;
static kiln_array *abandoned;

static void jump_out_of_a_scope(void) {
    kiln_scope_begin();
    abandoned = kiln_ones(KILN_SHAPE(1), KILN_F32);
    longjmp(escape, 1);
}

TEST(ending_a_scope_closes_those_that_a_longjmp_left_open) {
    kiln_scope outer = kiln_scope_begin();
    if (!setjmp(escape)) jump_out_of_a_scope();
    EXPECT_OK(kiln_check(abandoned));
    kiln_scope_end(outer);
    EXPECT(kiln_current_scope() == KILN_NO_SCOPE);
    EXPECT(kiln_check(abandoned) == KILN_ERROR_FREED);
}

static void *leave_a_scope_open(void *unused) {
    kiln_scope_begin();
    abandoned = kiln_ones(KILN_SHAPE(1), KILN_F32);
    return unused;
}

TEST(a_thread_that_ends_closes_its_scopes) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, leave_a_scope_open, NULL) == 0 && pthread_join(thread, NULL) == 0);
    EXPECT(kiln_check(abandoned) == KILN_ERROR_FREED);
}

TEST_ON_EVERY_DEVICE(the_first_error_outlasts_later_ones) {
    KILN_SCOPE;
    kiln_array *a = kiln_ones(KILN_SHAPE(2, 3), KILN_F32),
               *bad = kiln_add(a, kiln_ones(KILN_SHAPE(4), KILN_F32));
    EXPECT(kiln_check(kiln_sum(a, KILN_AXES(5))) == KILN_ERROR_AXIS);
    kiln_array *later = kiln_reshape(kiln_sum(kiln_mul(2, bad), KILN_AXES(7)), KILN_SHAPE(-3));
    EXPECT(isnan(kiln_item(later)));
    EXPECT_ERROR(kiln_assign(a, later), KILN_ERROR_SHAPE, "kiln_add: shapes (2, 3) and (4,)");
    EXPECT_ERROR(kiln_eval(a, kiln_error_array()), KILN_ERROR_SHAPE, "kiln_add");
    EXPECT_VALUES(a, 1, 1, 1, 1, 1, 1);
}

TEST_ON_EVERY_DEVICE(bad_arguments_are_named_and_change_nothing) {
    KILN_SCOPE;
    kiln_array *a = kiln_arange(0, 3, 1, KILN_U8);
    float three[3];
    int64_t whole = 7;
    EXPECT_ERROR(kiln_to_host(a, KILN_F32, three, 8), KILN_ERROR_SHAPE, "12 bytes as float32");
    EXPECT_ERROR(kiln_check(kiln_add(a, 256)), KILN_ERROR_OVERFLOW, "256 is out of range for uint8");
    EXPECT_ERROR(kiln_assign(a, -1), KILN_ERROR_OVERFLOW, "-1");
    EXPECT_ERROR(kiln_assign(a, kiln_ones(KILN_SHAPE(2), KILN_U8)), KILN_ERROR_SHAPE,
                 "(2,) does not broadcast to shape (3,)");
    EXPECT_ERROR(kiln_assign(kiln_broadcast_to(a, KILN_SHAPE(2, 3)), 1), KILN_ERROR_VALUE, "read-only");
    EXPECT_ERROR(kiln_check(kiln_max(kiln_slice(a, ":0"), KILN_ALL_AXES)), KILN_ERROR_VALUE, "no maximum");
    EXPECT_ERROR(kiln_check(kiln_sum(a, KILN_AXES(0, -1))), KILN_ERROR_VALUE, "twice");
    EXPECT_ERROR(kiln_check(kiln_zeros(KILN_SHAPE(2), (kiln_dtype)99)), KILN_ERROR_TYPE, "99");
    EXPECT_ERROR(kiln_check(kiln_from_host(NULL, KILN_SHAPE(2), KILN_F32)), KILN_ERROR_VALUE,
                 "`data` is NULL");
    EXPECT_ERROR(kiln_get_i64(a, &whole), KILN_ERROR_SHAPE, "not a single number");
    EXPECT_ERROR(kiln_get_i64(kiln_asarray(1e30, KILN_F64), &whole), KILN_ERROR_OVERFLOW, "int64");
    EXPECT(whole == 7);
    EXPECT_VALUES(a, 0, 1, 2);
}

TEST(options_of_other_versions_are_read_by_their_size) {
    KILN_SCOPE;
    kiln_array *a = kiln_ones(KILN_SHAPE(2), KILN_I8);
    struct {
        kiln_reduction_options known;
        int64_t newer;
    } options = {{sizeof options, KILN_F32}, 0};
    EXPECT(kiln_dtype_of(kiln_sum_ex(a, KILN_ALL_AXES, &options.known)) == KILN_F32);
    options.newer = 1;
    EXPECT_ERROR(kiln_check(kiln_sum_ex(a, KILN_ALL_AXES, &options.known)), KILN_ERROR_UNSUPPORTED, "newer");
    options.known.size = sizeof(kiln_reduction_options *);
    EXPECT_ERROR(kiln_check(kiln_sum_ex(a, KILN_ALL_AXES, &options.known)), KILN_ERROR_VALUE, "`size` is 8");
    kiln_variance_options older = {offsetof(kiln_variance_options, dtype), .dtype = KILN_F32};
    EXPECT(kiln_dtype_of(kiln_var_ex(a, KILN_ALL_AXES, &older)) == KILN_F64);
}

TEST(a_count_that_comes_from_an_error_gives_that_error) {
    KILN_SCOPE;
    kiln_array *missing = kiln_load("/no/such/file.npy"), *results[1] = {NULL};
    EXPECT_ERROR(kiln_nonzero(missing, (size_t)kiln_ndim(missing), results), KILN_ERROR_FILE, "file.npy");
    EXPECT_ERROR(kiln_unstack(missing, 0, (size_t)kiln_extent(missing, 0), results), KILN_ERROR_FILE,
                 "file.npy");
    EXPECT(!results[0]);
}

static kiln_array *first_input(kiln_array *const *inputs, void *context) {
    (void)context;
    return inputs[0];
}

static kiln_status never_called(kiln_array *const *inputs, kiln_array **outputs, void *context) {
    (void)inputs, (void)outputs, (void)context;
    return KILN_ERROR_UNSUPPORTED;
}

static kiln_status never_stepped(int64_t index, kiln_array **state, void *context) {
    (void)index;
    return never_called(state, state, context);
}

#define EXPECT_NO_COUNT(call) EXPECT_ERROR(call, KILN_ERROR_VALUE, "` is -1")

TEST(a_negative_count_is_refused_and_nothing_is_filled) {
    KILN_SCOPE;
    const size_t negative = (size_t)-1;
    kiln_array *a = kiln_ones(KILN_SHAPE(2), KILN_F64), *results[1] = {NULL};
    kiln_shape shape = KILN_SHAPE(2);
    kiln_tape *tape;
    kiln_module *module;
    EXPECT_NO_COUNT(kiln_eval_n(negative, &a));
    EXPECT_NO_COUNT(kiln_explain(negative, &a, "plan", NULL, &(char *){NULL}));
    EXPECT_NO_COUNT(kiln_assign_n(negative, &a, &a));
    EXPECT_NO_COUNT(kiln_check(kiln_concat(negative, &a, 0)));
    EXPECT_NO_COUNT(kiln_save_all(negative, &(kiln_named_array){"a", a}, "never.npz", NULL));
    EXPECT(kiln_result_type_n(negative, (kiln_arg[]){kiln_array_arg(a)}) == KILN_DEFAULT_DTYPE);
    EXPECT_NO_COUNT(kiln_nonzero(a, negative, results));
    EXPECT_NO_COUNT(kiln_split(a, negative, (int64_t[]){1}, 0, results));
    EXPECT_NO_COUNT(kiln_meshgrid(negative, &a, "xy", results));
    EXPECT_NO_COUNT(kiln_broadcast_arrays(negative, &a, results));
    EXPECT_NO_COUNT(kiln_broadcast_shapes(negative, &shape, &shape));
    EXPECT_NO_COUNT(kiln_exec_n("1", "", negative, (kiln_arg[]){kiln_array_arg(a)}));
    EXPECT_NO_COUNT(kiln_begin_tape(negative, &a, NULL, results, &tape));
    EXPECT_NO_COUNT(kiln_check(kiln_value_and_grad(first_input, NULL, negative, &a, results)));
    EXPECT_NO_COUNT(kiln_module_from_image("", negative, "", &module));
    EXPECT_ERROR(kiln_checkpoint(never_called, NULL, 0, negative, &a, 1, &(kiln_array *){NULL}),
                 KILN_ERROR_UNSUPPORTED, "is 64");
    EXPECT_ERROR(kiln_checkpoint(never_called, NULL, 0, 1, &a, negative, results), KILN_ERROR_UNSUPPORTED,
                 "is 64");
    EXPECT_ERROR(kiln_iterate(never_stepped, NULL, 0, 3, negative, &a, results), KILN_ERROR_UNSUPPORTED,
                 "is 64");
    EXPECT_OK(kiln_module_from_text("void clear(double a[2]) { a[0] = 0; }", NULL, &module));
    EXPECT_NO_COUNT(kiln_launch_reverse(module, "clear", KILN_GRID(1), ((kiln_shadows){negative, &a}), a));
    EXPECT(!results[0]);
}

TEST(a_tuple_or_a_slice_without_its_items_is_refused) {
    KILN_SCOPE;
    kiln_array *a = kiln_ones(KILN_SHAPE(2), KILN_F64);
    kiln_arg tuple = {KILN_ARG_TUPLE, 2, {NULL}}, slice = {KILN_ARG_SLICE, 0, {NULL}};
    EXPECT_ERROR(kiln_check(kiln_index(a, tuple)), KILN_ERROR_VALUE, "`items` is NULL");
    EXPECT_ERROR(kiln_check(kiln_index(a, slice)), KILN_ERROR_VALUE, "`items` is NULL");
    EXPECT_ERROR(kiln_check(kiln_asarray(tuple, KILN_F64)), KILN_ERROR_VALUE, "`items` is NULL");
}

TEST_ON_EVERY_DEVICE(mixing_devices_is_refused_until_an_array_is_moved) {
    KILN_SCOPE;
    kiln_array *here = kiln_arange(1, 4, 1, KILN_F32);
    kiln_array *there =
        kiln_to_device(kiln_slice(here, "::-1"), strcmp(test_device(), "cpu") ? "cpu" : "sim");
    EXPECT_ERROR(kiln_check(kiln_add(here, there)), KILN_ERROR_DEVICE, "kiln_to_device");
    EXPECT_ERROR(kiln_assign(here, there), KILN_ERROR_DEVICE, "kiln_to_device");
    EXPECT_VALUES(kiln_sub(here, kiln_to_device(there, test_device())), -2, 0, 2);
}

TEST_ON_EVERY_DEVICE(running_out_of_memory_names_the_size_and_changes_nothing) {
    KILN_SCOPE;
    kiln_array *small = stored_pattern(KILN_SHAPE(4), KILN_F32),
               *huge = kiln_add(kiln_zeros(KILN_SHAPE(1L << 38, 1), KILN_F32), small);
    EXPECT_ERROR(kiln_eval(huge), KILN_ERROR_MEMORY, "4398046511104");
    EXPECT_ERROR(kiln_assign(kiln_slice(huge, "0"), 1), KILN_ERROR_MEMORY, "in use");
    EXPECT_VALUES(kiln_slice(huge, "-1"), 0, 1, 2, 3);
}

enum { THREADS = 4, TURNS = 40 };

typedef struct {
    kiln_array *shared;
    const char *device;
    double total;
} worker;

static void *read_and_write(void *context) {
    worker *own = context;
    KILN_SCOPE;
    if (kiln_set_device(own->device) != KILN_OK) return NULL;
    kiln_array *sums = kiln_zeros(KILN_SHAPE(100), KILN_F64);
    for (int turn = 0; turn < TURNS; turn++) {
        KILN_SCOPE;
        if (kiln_assign(sums, kiln_add(sums, own->shared)) != KILN_OK) return NULL;
        own->total = kiln_item(kiln_sum(sums, KILN_ALL_AXES));
    }
    return NULL;
}

TEST_ON_EVERY_DEVICE(threads_may_read_one_pending_array_at_once) {
    KILN_SCOPE;
    kiln_array *shared = kiln_mul(stored_pattern(KILN_SHAPE(100), KILN_F64), 2);
    pthread_t threads[THREADS];
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){shared, test_device(), 0};
        EXPECT(pthread_create(&threads[i], NULL, read_and_write, &workers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) EXPECT(workers[i].total == 99 * 100 * TURNS);
}
