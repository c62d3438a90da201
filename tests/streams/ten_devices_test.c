#include "support/arrays.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 10 };
static char names[COUNT][8];

__attribute__((constructor)) static void ask_for_ten(void) {
    setenv("KILN_SIM_DEVICES", "10", 1);
    setenv("KILN_DEVICE", "sim", 1);
    setenv("KILN_MEMORY_LIMIT", "1MiB", 1);
    for (int i = 0; i < COUNT; i++) (void)snprintf(names[i], sizeof names[i], "sim:%d", i);
}

TEST(ten_simulators_are_listed_and_no_eleventh) {
    for (int i = 0; i < COUNT; i++)
        EXPECT(!strcmp(kiln_device_name(kiln_device_count() - COUNT + i), names[i]));
    EXPECT_ERROR(kiln_set_device("sim:10"), KILN_ERROR_DEVICE, "sim:8, sim:9");
    EXPECT(kiln_set_device_by_rank(13) == KILN_OK && !strcmp(kiln_current_device(), "sim:3"));
}

TEST(an_array_goes_round_them_all) {
    KILN_SCOPE;
    kiln_array *x = kiln_expr("arange(3)");
    for (int i = 0; i < COUNT; i++) x = kiln_add(kiln_to_device(x, names[i]), i);
    EXPECT(!strcmp(kiln_device_of(x), "sim:9"));
    EXPECT_VALUES(x, 45, 46, 47);
    EXPECT_ERROR(kiln_check(kiln_add(x, kiln_to_device(x, "sim:2"))), KILN_ERROR_DEVICE, "sim:9 and sim:2");
}

TEST(each_has_a_pool_and_a_limit_of_its_own) {
    KILN_SCOPE;
    kiln_memory_stats stats;
    for (int i = 0; i < COUNT; i++) {
        EXPECT_OK(kiln_set_device(names[i]));
        EXPECT_OK(kiln_eval(kiln_zeros(KILN_SHAPE(600000 + i), KILN_U8)));
        EXPECT(kiln_get_memory_stats(names[i], &stats) == KILN_OK &&
               stats.bytes_in_use == 600000u + (unsigned)i);
    }
    EXPECT_ERROR(kiln_eval(kiln_zeros(KILN_SHAPE(600000), KILN_U8)), KILN_ERROR_MEMORY,
                 "out of memory on sim:9");
}

static void *sum_a_tenth(void *number) {
    long rank = (long)(intptr_t)number;
    KILN_SCOPE;
    if (kiln_set_device_by_rank((int)rank) != KILN_OK) return NULL;
    kiln_array *part = kiln_expr("sum(arange(100 * rank, 100 * rank + 100))", rank);
    return kiln_eval(part) == KILN_OK ? kiln_keep(part, KILN_NO_SCOPE) : NULL;
}

TEST(a_thread_for_each_shares_a_sum) {
    KILN_SCOPE;
    pthread_t threads[COUNT];
    void *parts[COUNT];
    for (intptr_t i = 0; i < COUNT; i++)
        EXPECT(pthread_create(&threads[i], NULL, sum_a_tenth, (void *)i) == 0);
    for (int i = 0; i < COUNT; i++) pthread_join(threads[i], &parts[i]);
    kiln_array *total = kiln_to_device(kiln_expr("asarray(0)"), "sim:0");
    for (int i = 0; i < COUNT; i++) {
        EXPECT(parts[i] && !strcmp(kiln_device_of(parts[i]), names[i]));
        total = kiln_add(total, kiln_to_device(parts[i], "sim:0"));
        kiln_free(parts[i]);
    }
    EXPECT(kiln_item(total) == 499500);
}
