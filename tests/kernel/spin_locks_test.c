/* Locks that the threads of one group contend for, on the cpu, in each of its tiers. */
#include "device/cpu/compiler.h"
#include "device/cpu/tiers.h"
#include "support/arrays.h"

#include <unistd.h>

/* clang-format off */
KILN_KERNELS(locking,
    static void take(int *lock) {
        for (;;)
            if (kiln_atomic_compare_exchange(lock, 0, 1) == 0) {
                kiln_fence();
                return;
            }
    }
    static void give_up(int *lock) {
        kiln_fence();
        kiln_atomic_exchange(lock, 0);
    }
    static void count(int locks[4], int sums[4]) {
        while (kiln_atomic_compare_exchange(&locks[0], 0, 1)) continue;
        kiln_fence();
        sums[0] += 1;
        give_up(&locks[0]);
    }
    static void count_in_bins(int locks[4], int sums[4]) {
        long i = kiln_global_id(0);
        if (i >= 1000) return;
        for (long k = i; k < 2500; k += 1000) {
            for (bool is_mine = false; !is_mine;) is_mine = !kiln_atomic_exchange(&locks[k % 3], 1);
            kiln_fence();
            sums[k % 3] += 1;
            give_up(&locks[k % 3]);
        }
    }
    /* What a thread saw under the lock is used after it. */
    static void queue_up(int locks[4], int sums[4]) {
        for (int turn = 0; turn < 2; turn++) {
            take(&locks[0]);
            int place = sums[0]++;
            give_up(&locks[0]);
            kiln_atomic_add(&sums[1], place);
        }
    }
    static void transfer(int locks[4], int sums[4]) {
        int from = (int)kiln_global_id(0) % 3, to = from + 1;
        take(&locks[from]);
        take(&locks[to]);
        sums[from] -= 1;
        sums[to] += 1;
        give_up(&locks[from]);
        give_up(&locks[to]);
    }
    /* Each lock is beside the number that it guards. */
    static void count_in_pairs(const int unused[4], int pairs[4]) {
        take(&pairs[0]);
        pairs[1] += 1;
        kiln_atomic_add(&pairs[1], 1);
        take(&pairs[2]);
        pairs[3] += 1;
        give_up(&pairs[2]);
        give_up(&pairs[0]);
        (void)unused;
    }
    static void count_in_chosen_pairs(const int zeros[4], int pairs[4]) {
        int first = zeros[0], second = zeros[1] + 2;
        take(&pairs[first]);
        pairs[first + 1] += 1;
        take(&pairs[second]);
        pairs[second + 1] += 1;
        give_up(&pairs[second]);
        give_up(&pairs[first]);
    }
    static void draw_tickets(int counters[4], int sums[4]) {
        int ticket = kiln_atomic_add(&counters[0], 1);
        while (*(volatile int *)&counters[1] != ticket) continue;
        kiln_fence();
        sums[0] += sums[0] == ticket;
        kiln_fence();
        kiln_atomic_add(&counters[1], 1);
    }
    static void wait_for_ticket(int *counters) {
        int ticket = kiln_atomic_add(counters, 1);
        while (*(volatile int *)(counters + 1) != ticket) continue;
        kiln_fence();
    }
    static void draw_two_tickets(int counters[4], int sums[4]) {
        wait_for_ticket(&counters[0]);
        wait_for_ticket(&counters[2]);
        sums[0] += 1;
        kiln_fence();
        kiln_atomic_add(&counters[3], 1);
        kiln_atomic_add(&counters[1], 1);
    }
    static void count_in_pairs_by_bits(const int unused[4], int pairs[4]) {
        while (kiln_atomic_or(&pairs[0], 1)) continue;
        kiln_fence();
        pairs[1] += 1;
        while (kiln_atomic_or(&pairs[2], 1)) continue;
        kiln_fence();
        pairs[3] += 1;
        give_up(&pairs[2]);
        give_up(&pairs[0]);
        (void)unused;
    }
    /* Each ticket has a place of its own, at which the one before passes on the turn. */
    static void pass_turns(int turns[1025], int sums[4]) {
        long ticket = kiln_atomic_add(&sums[1], 1);
        while (*(volatile int *)&turns[ticket] != ticket) continue;
        kiln_fence();
        sums[0] += sums[0] == ticket;
        kiln_fence();
        kiln_atomic_exchange(&turns[ticket + 1], (int)ticket + 1);
    }
    static void count_by_groups(int locks[4], int sums[4]) {
        KILN_SHARED int lock, subtotal;
        if (kiln_local_id(0) == 0) lock = subtotal = 0;
        kiln_barrier();
        take(&lock);
        subtotal += 1;
        give_up(&lock);
        kiln_barrier();
        if (kiln_local_id(0) == 0) take(&locks[0]);
        kiln_barrier();
        if (kiln_local_id(0) == 5) sums[0] += subtotal;
        kiln_barrier();
        if (kiln_local_id(0) == 0) give_up(&locks[0]);
    })
/* clang-format on */

/* Of 1024 threads, in four groups. */
static kiln_array *sums_with_locks(const char *kernel, int64_t count) {
    kiln_array *locks = kiln_zeros(KILN_SHAPE(count), KILN_I32), *sums = kiln_zeros(KILN_SHAPE(4), KILN_I32);
    return kiln_launch(locking, kernel, KILN_GRID(1024), locks, sums) == KILN_OK ? sums : NULL;
}

static kiln_array *sums_after(const char *kernel) { return sums_with_locks(kernel, 4); }

/* A hang ends the program by its alarm. */
static void expect_every_lock_to_work(native_policy policy) {
    KILN_SCOPE;
    alarm(300);
    EXPECT_OK(kiln_set_device("cpu"));
    set_native_policy(policy);
    EXPECT_VALUES(sums_after("count"), 1024, 0, 0, 0);
    EXPECT_VALUES(sums_after("count_in_bins"), 834, 833, 833, 0);
    EXPECT_VALUES(sums_after("queue_up"), 2048, 1024 * 2047, 0, 0);
    EXPECT_VALUES(sums_after("transfer"), -342, 1, 0, 341);
    EXPECT_VALUES(sums_after("count_in_pairs"), 0, 2048, 0, 1024);
    EXPECT_VALUES(sums_after("count_in_chosen_pairs"), 0, 1024, 0, 1024);
    EXPECT_VALUES(sums_after("draw_tickets"), 1024, 0, 0, 0);
    EXPECT_VALUES(sums_after("draw_two_tickets"), 1024, 0, 0, 0);
    EXPECT_VALUES(sums_after("count_in_pairs_by_bits"), 0, 1024, 0, 1024);
    EXPECT_VALUES(sums_with_locks("pass_turns", 1025), 1024, 1024, 0, 0);
    EXPECT_VALUES(sums_after("count_by_groups"), 1024, 0, 0, 0);
    alarm(0);
}

TEST(the_interpreter_passes_a_lock_between_threads_that_move_in_step) {
    expect_every_lock_to_work(NATIVE_NEVER);
}

static kiln_status find_compiler(arena *memory, void *found) { return find_host_compiler(memory, found); }

TEST(native_code_passes_a_lock_between_threads_that_move_in_step) {
    arena memory = {0};
    host_compiler compiler;
    kiln_status status = with_arena(&memory, find_compiler, &compiler);
    free_arena(&memory);
    if (status != KILN_OK) SKIP("there is no C compiler");
    expect_every_lock_to_work(NATIVE_ALWAYS);
}
