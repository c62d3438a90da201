/* The cpu device's threads, and how many of them there are. */
#include "base/clock.h"
#include "base/system_files.h"
#include "device/cpu/processors.h"
#include "device/cpu/threads.h"
#include "support/test.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ITEMS = 5000, LONG_ITEM = 1000000 /* Nanoseconds. */ };

/* ---- The pool ---- */

static void count_items(void *context, uint64_t first, uint64_t end, char *scratch) {
    memset(scratch, (int)first, 100);
    for (uint64_t i = first; i < end; i++) ((uint8_t *)context)[i] += scratch[99] == (char)first;
}

static void *run_many_jobs(void *failures) {
    for (int count = 0; count <= ITEMS; count += 1 + count / 40) {
        uint8_t counts[ITEMS + 1] = {0};
        kiln_status status = run_in_parallel(&(shared_work){count_items, counts, 100}, count, 1000);
        for (int i = 0; i <= ITEMS; i++)
            if (status != KILN_OK || counts[i] != (i < count)) ++*(atomic_int *)failures;
    }
    return NULL;
}

TEST(each_item_runs_once_though_several_threads_ask_at_once) {
    set_thread_count(5);
    atomic_int failures = 0;
    pthread_t other;
    EXPECT(pthread_create(&other, NULL, run_many_jobs, &failures) == 0);
    run_many_jobs(&failures);
    pthread_join(other, NULL);
    EXPECT(failures == 0);
}

typedef struct {
    pthread_t caller;
    int expected;
    atomic_int arrived, met, on_workers, taking_signals;
} meeting;

/* Each item waits for all the others, so they meet only if each has a thread. */
static void meet(void *context, uint64_t first, uint64_t end, UNUSED char *scratch) {
    (void)first, (void)end;
    meeting *m = context;
    m->arrived++;
    for (int64_t start = clock_nanoseconds();
         m->arrived < m->expected && clock_nanoseconds() - start < (int64_t)20e9;)
        usleep(100);
    m->met += m->arrived == m->expected;
    if (pthread_equal(pthread_self(), m->caller)) return;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    m->on_workers++;
    m->taking_signals += !sigismember(&blocked, SIGINT) || !sigismember(&blocked, SIGCHLD);
}

static bool workers_meet(int threads) {
    set_thread_count(threads);
    meeting m = {pthread_self(), .expected = threads};
    share_work(&(shared_work){meet, &m, 0}, 0, (uint64_t)threads, LONG_ITEM, NULL);
    return m.met == threads && m.on_workers == threads - 1 && m.taking_signals == 0;
}

TEST(long_items_run_side_by_side_on_threads_that_take_no_signals) {
    EXPECT(workers_meet(2) && workers_meet(7));
    usleep(2000);
    EXPECT(workers_meet(3));
    sigset_t blocked;
    EXPECT(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGINT));
}

TEST(short_work_stays_on_the_caller_in_one_piece) {
    set_thread_count(5);
    meeting m = {pthread_self(), .expected = 1};
    share_work(&(shared_work){meet, &m, 0}, 0, 100, 10, NULL);
    EXPECT(m.arrived == 1 && m.on_workers == 0);
}

static bool holds_in_child(bool (*check)(void)) {
    (void)fflush(stdout);
    pid_t child = fork();
    if (child == 0) _exit(!check());
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static bool computes_on_threads(void) {
    KILN_SCOPE;
    return workers_meet(3) && kiln_item(kiln_expr("sum(arange(10**6) % 7)")) == 2999997;
}

TEST(a_child_process_starts_threads_of_its_own) {
    EXPECT_OK(kiln_set_device("cpu"));
    EXPECT(computes_on_threads() && holds_in_child(computes_on_threads) && computes_on_threads());
}

TEST(a_long_copy_arrives_whole) {
    KILN_SCOPE;
    enum { SIZE = 700001 };
    static int32_t sent[SIZE], got[SIZE];
    for (int i = 0; i < SIZE; i++) sent[i] = i;
    EXPECT_OK(kiln_set_device("cpu"));
    set_thread_count(3);
    EXPECT_OK(kiln_to_host(kiln_from_host(sent, KILN_SHAPE(SIZE), KILN_I32), KILN_I32, got, sizeof got));
    EXPECT(!memcmp(sent, got, sizeof got));
}

/* ---- How many ---- */

static bool has_one_thread_once_pinned(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    set_thread_count(0);
    return sched_setaffinity(0, sizeof one, &one) == 0 && thread_count() == 1;
}

TEST(a_child_counts_the_processors_of_its_own_affinity_mask) {
    set_thread_count(0);
    EXPECT(thread_count() >= 1 && holds_in_child(has_one_thread_once_pinned));
}

/* `files` has a path, then its content, and so on. Gives the limit on a machine that has only those. */
static int limit_with(const char *name, const char *const *files) {
    static char root[PATH_MAX];
    snprintf(root, sizeof root, BUILD_FOLDER "/tests/cgroups/%s", name);
    for (; *files; files += 2) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s%s", root, files[0]);
        for (char *slash = path + strlen(BUILD_FOLDER); (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, S_IRWXU);
        }
        FILE *file = fopen(path, "w");
        if (!file) return -1;
        (void)fputs(files[1], file);
        (void)fclose(file);
    }
    set_system_root(root);
    int limit = cgroup_processor_limit(), usable = usable_processor_count();
    set_system_root(NULL);
    return usable >= 1 && (!limit || usable <= limit) ? limit : -1;
}
#define LIMIT_WITH(name, ...) limit_with(name, (const char *const[]){__VA_ARGS__, NULL})

#define MOUNTS "/proc/self/mountinfo"
#define GROUPS "/proc/self/cgroup"
#define UNIFIED "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"

TEST(the_least_quota_of_the_enclosing_cgroups_is_rounded_up) {
    EXPECT(LIMIT_WITH("nested", MOUNTS, UNIFIED, GROUPS, "0::/jobs/7/step\n",
                      "/sys/fs/cgroup/jobs/7/step/cpu.max", "max 100000\n", "/sys/fs/cgroup/jobs/7/cpu.max",
                      "250000 100000\n", "/sys/fs/cgroup/jobs/cpu.max", "800000 100000\n",
                      "/sys/fs/cgroup/jobs/8/cpu.max", "1000 100000\n") == 3);
    EXPECT(LIMIT_WITH("container", MOUNTS, UNIFIED, GROUPS, "0::/\n", "/sys/fs/cgroup/cpu.max",
                      "50000 100000\n") == 1);
}

TEST(a_first_version_cgroup_is_found_below_the_root_of_its_mount) {
    const char *mounts = "35 30 0:30 /docker/ab /groups/cpuset ro - cgroup cgroup rw,cpuset\n"
                         "36 30 0:31 /docker/ab /groups/c\\040p ro - cgroup cgroup rw,cpu,cpuacct\n";
    EXPECT(LIMIT_WITH("first", MOUNTS, mounts, GROUPS,
                      "5:cpuset:/docker/ab\n4:cpu,cpuacct:/docker/ab/job\n0::/\n",
                      "/groups/c p/job/cpu.cfs_quota_us", "400000\n", "/groups/c p/job/cpu.cfs_period_us",
                      "100000\n", "/groups/c p/cpu.cfs_quota_us", "-1\n", "/groups/c p/cpu.cfs_period_us",
                      "100000\n") == 4);
}

TEST(missing_or_garbled_cgroups_set_no_limit) {
    EXPECT(LIMIT_WITH("none", GROUPS, "") == 0);
    EXPECT(LIMIT_WITH("garbled", MOUNTS, (" - cgroup2\n" UNIFIED), GROUPS, "0\n0:\n0::/../x\n",
                      "/sys/fs/cgroup/cpu.max", "100000 0\n") == 0);
}
