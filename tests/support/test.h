/* The test harness. A test program runs every test in it, or those whose names contain an argument. */
#ifndef KILN_TEST_H
#define KILN_TEST_H

#include <kiln.h>
#include <stdbool.h>
#include <string.h>

typedef struct test_case {
    const char *name;
    void (*body)(void);
    void (*runner)(const struct test_case *test);
    struct test_case *next;
} test_case;

void register_test(test_case *test);
void run_once(const test_case *test);
void run_on_every_device(const test_case *test);
/* Runs the body and reports it under `label`, which may be NULL. */
void run_labelled(const test_case *test, const char *label);
void report_failure(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void report_skip(const char *reason);

/* The device of the running TEST_ON_EVERY_DEVICE, such as "cuda:0". It is also the current device. */
const char *test_device(void);
bool test_device_is_gpu(void);

#define TEST_WITH_RUNNER(name, runner)                               \
    static void name(void);                                          \
    __attribute__((constructor)) static void register_##name(void) { \
        static test_case test = {#name, name, runner, NULL};         \
        register_test(&test);                                        \
    }                                                                \
    static void name(void)
#define TEST(name) TEST_WITH_RUNNER(name, run_once)
/* Runs on each device present, or on those that KILN_TEST_DEVICES lists, separated by commas. */
#define TEST_ON_EVERY_DEVICE(name) TEST_WITH_RUNNER(name, run_on_every_device)

/* These return from the calling function, which must be void. */
#define EXPECT_THAT(condition, ...)                          \
    do {                                                     \
        if (!(condition)) {                                  \
            report_failure(__FILE__, __LINE__, __VA_ARGS__); \
            return;                                          \
        }                                                    \
    } while (0)
#define EXPECT(condition) EXPECT_THAT(condition, "%s", #condition)
#define EXPECT_OK(call) EXPECT_THAT((call) == KILN_OK, "%s", #call)
#define EXPECT_ERROR(call, code, words)                                                                     \
    EXPECT_THAT((call) == (code) && strstr(kiln_error_text(), words), "%s should be %s with \"%s\"", #call, \
                #code, words)
#define SKIP(reason)         \
    do {                     \
        report_skip(reason); \
        return;              \
    } while (0)

#endif
