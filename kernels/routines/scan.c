/* A one-pass inclusive scan down the columns of a row-major matrix, which starts again every `length` rows.
 * That is a scan along any axis: the columns are the later axes, and the earlier ones are stacked.
 *
 * A thread scans a chunk of DEPTH rows of one column, in order. A group scans a tile of such chunks, and
 * takes what comes before it from the totals that earlier tiles publish. Those form a Fenwick tree: counting
 * tiles in base RADIX, one whose last k digits are all the highest publishes the total of RADIX^k tiles. So
 * the order of combining is fixed, rounding errors grow with the logarithm of the length, and no chain of
 * waits is longer than the number of digits. `combine` must be associative, but needs no identity. */
#include "builtins.h"

#ifndef ELEMENT
#define ELEMENT float /* What is combined. */
#define RESULT float
#define THREADS 256
#define SUBGROUP 32
#define WIDTH 1        /* The columns of a tile, a power of two. */
#define DEPTH 32       /* The rows of a chunk. */
#define NARROW 1       /* The number of columns if a tile has them all, and so is contiguous; otherwise 0. */
#define RUN 4          /* The elements that a thread moves at once in such a tile. */
#define SHORT_LENGTH 0 /* The length if chunks hold whole scans; otherwise 0. */
#define CHAINED 1      /* Whether scans cross tiles. */
#endif

typedef ELEMENT element;
typedef RESULT result;

enum {
    CHUNKS = THREADS / WIDTH,
    TILE_ROWS = CHUNKS * DEPTH,
    TEAM = WIDTH > SUBGROUP ? WIDTH : SUBGROUP, /* Threads that combine their chunks with no barrier. */
    TEAMS = THREADS / TEAM,
    SLOTS = TEAM / WIDTH, /* The chunks of a team. */
    DIGIT_BITS = SLOTS >= 32   ? 5
                 : SLOTS == 16 ? 4
                               : 3,
    RADIX = 1 << DIGIT_BITS,
    MOST_DIGITS = 30 / DIGIT_BITS + 1,
    READS = (RADIX + SLOTS - 1) / SLOTS, /* Of published totals, by each thread for each digit. */
    WORDS = sizeof(element) / sizeof(uint32_t)
};

typedef struct {
    element at[RUN];
} element_run;
typedef struct {
    uint32_t at[WORDS];
} element_words;

element combine(element earlier, element later);
element_words to_words(element value);
element from_words(element_words words);
element_run load_run(long run);
element load_element(long row, long column);

/* The total of some elements, or of none. */
typedef struct {
    element value;
    bool exists;
} partial;

static partial join(partial earlier, partial later) {
    element both = combine(earlier.value, later.value);
    return (partial){!earlier.exists ? later.value
                     : later.exists  ? both
                                     : earlier.value,
                     earlier.exists || later.exists};
}

static unsigned own_thread(void) { return (unsigned)kiln_local_id(0); }
static int own_column(void) { return (int)(own_thread() % WIDTH); }
static int own_chunk(void) { return (int)(own_thread() / WIDTH); }
static int own_slot(void) { return (int)(own_thread() / WIDTH % SLOTS); }
static int own_team(void) { return (int)(own_thread() / TEAM); }

/* The total of this slot and of up to `reach` slots before it. */
static partial scan_slots(partial total, int reach) {
    KILN_UNROLL for (int distance = 1; distance < SLOTS; distance *= 2) {
        partial earlier = kiln_shuffle_up(total, distance * WIDTH);
        earlier.exists = earlier.exists && distance <= own_slot() && distance <= reach;
        total = join(earlier, total);
    }
    return total;
}

/* ---- Between tiles ---- */

/* The board starts with a count of the groups that have begun. Then come the totals, each 32 bits of which
 * share a word with their own flag, so that no fence is needed. */
static const uint64_t published = (uint64_t)1 << 32;

typedef struct {
    long number; /* Down the matrix. */
    long reach;  /* How many earlier tiles the scan that enters it has touched. */
    long board,
        pitch; /* Where the first tile publishes for this thread's column, and the step to the next. */
    bool starts_a_scan; /* Somewhere within it. */
} tile_place;

void clear_board(long count, uint64_t *board) {
    if (kiln_global_id(0) < count) board[kiln_global_id(0)] = 0;
}

/* Groups take tiles in the order in which they begin, so none waits for one that has no processor yet. */
static unsigned take_ticket(volatile uint64_t *board) {
    KILN_SHARED unsigned ticket;
    if (own_thread() == 0) ticket = (unsigned)kiln_atomic_add(&board[0], 1);
    kiln_barrier();
    return ticket;
}

static int digit_of(long number, int digit) { return (int)(number >> digit * DIGIT_BITS) & (RADIX - 1); }

/* Waits for the totals that one digit of the tile's number stands for. The last slot gets their total. */
static partial gather_digit(const volatile uint64_t *board, tile_place tile, int digit) {
    int shift = digit * DIGIT_BITS, count = digit_of(tile.number, digit);
    long first_block = (tile.number >> shift) - count;
    partial total;
    bool is_complete;
    do {
        total = (partial){0};
        is_complete = true;
        KILN_UNROLL for (int i = 0; i < READS; i++) {
            int block = own_slot() * READS + i;
            long publisher = ((first_block + block + 1) << shift) - 1;
            bool is_needed = block < count && publisher >= tile.number - tile.reach;
            element_words words;
            KILN_UNROLL for (int k = 0; k < WORDS; k++) {
                uint64_t word = is_needed ? board[tile.board + publisher * tile.pitch + k] : published;
                words.at[k] = (uint32_t)word;
                is_complete &= word >= published;
            }
            total = join(total, (partial){from_words(words), is_needed});
        }
    } while (!is_complete);
    return scan_slots(total, SLOTS);
}

static void publish(volatile uint64_t *board, tile_place tile, partial total) {
    for (int digit = 0; !tile.starts_a_scan && digit_of(tile.number, digit) == RADIX - 1; digit++)
        total = join(gather_digit(board, tile, digit), total);
    element_words words = to_words(total.value);
    if (own_slot() != SLOTS - 1) return;
    KILN_UNROLL for (int k = 0; k < WORDS; k++) board[tile.board + tile.number * tile.pitch + k] =
        published | words.at[k];
}

/* The total of the earlier tiles, given the tile's own in the last chunk. Teams wait for a digit each. */
static partial look_back(volatile uint64_t *board, tile_place tile, partial own_total) {
    KILN_SHARED partial by_digit[MOST_DIGITS][WIDTH];
    if (own_team() == TEAMS - 1) publish(board, tile, own_total);
    int digits = (64 - __builtin_clzl((unsigned long)tile.number) + DIGIT_BITS - 1) / DIGIT_BITS;
    for (int digit = own_team(); digit < digits; digit += TEAMS) {
        partial gathered = gather_digit(board, tile, digit);
        if (own_slot() == SLOTS - 1) by_digit[digit][own_column()] = gathered;
    }
    kiln_barrier();
    partial total = {0};
    for (int digit = 0; digit < digits; digit++) total = join(by_digit[digit][own_column()], total);
    return total;
}

/* ---- Within a tile ---- */

/* A chunk is in registers or, in a narrow tile, in shared memory with this distance between its rows. */
enum { STRIDE = NARROW ? NARROW : 1 };

/* A narrow tile's width is rounded up, which leaves some threads without a column. */
static bool has_chunk(void) { return !NARROW || NARROW == WIDTH || own_column() < NARROW; }

/* Scans in place, starting again at `first_start` and every `length` rows after it. Gives the last result. */
static element scan_chunk(element *chunk, int first_start, int length) {
    if (!has_chunk()) return 0;
    element total = chunk[0];
    int next_start = first_start == 0 ? length : first_start;
    KILN_UNROLL for (int i = 1; i < DEPTH; i++) {
        element next = chunk[i * STRIDE], both = combine(total, next);
        chunk[i * STRIDE] = total = i == next_start ? next : both;
        next_start += i == next_start ? length : 0;
    }
    return total;
}

/* The total of up to `reach` chunks of the tile before this one. `last` is the chunk's own last result. */
static partial total_before_chunk(element last, int reach, bool starts_a_scan) {
    KILN_SHARED element by_team[TEAMS][WIDTH];
    partial so_far = scan_slots((partial){last, true}, starts_a_scan ? 0 : reach), total = {0};
    if (own_slot() == SLOTS - 1) by_team[own_team()][own_column()] = so_far.value;
    kiln_barrier();
    KILN_UNROLL for (int team = 0; team < TEAMS - 1; team++) {
        bool is_needed = team < own_team() && own_chunk() - reach < (team + 1) * SLOTS;
        total = join(total, (partial){by_team[team][own_column()], is_needed});
    }
    if (SLOTS == 1) return total;
    return join(total, (partial){kiln_shuffle_up(so_far.value, WIDTH), own_slot() > 0 && reach > 0});
}

static int at_most(long number, int limit) { return number < limit ? (int)number : limit; }

static void scan_tile(element *chunk, long length, volatile uint64_t *board, tile_place tile) {
    long tile_offset = tile.number * TILE_ROWS % length, offset = tile_offset + own_chunk() * DEPTH;
    if (offset >= length) offset = (unsigned)(offset - length) % (unsigned)at_most(length, TILE_ROWS);
    int first_start = offset == 0 ? 0 : at_most(length - offset, DEPTH);
    int reach = (at_most(offset, TILE_ROWS) + DEPTH - 1) / DEPTH;
    element last = scan_chunk(chunk, first_start, at_most(length, DEPTH));

    partial before = total_before_chunk(last, reach, first_start < DEPTH);
    if (CHAINED) {
        tile.reach = (tile_offset + TILE_ROWS - 1) / TILE_ROWS;
        tile.starts_a_scan = tile_offset == 0 || tile_offset + TILE_ROWS > length;
        partial own_total = {last, true};
        partial earlier = look_back(board, tile, first_start < DEPTH ? own_total : join(before, own_total));
        earlier.exists = earlier.exists && reach > own_chunk();
        before = join(earlier, before);
    }
    if (!has_chunk()) return;
    KILN_UNROLL for (int i = 0; i < DEPTH; i++) {
        element own = chunk[i * STRIDE], both = combine(before.value, own);
        chunk[i * STRIDE] = i < first_start ? both : own;
    }
}

/* ---- Moving tiles ---- */

#if NARROW
/* A contiguous tile passes through shared memory, so that global accesses are wide and coalesced. An odd
 * number of rows between chunks spreads them over the banks. */
enum { TILE_SIZE = TILE_ROWS * NARROW, CHUNK_PITCH = (DEPTH | 1) * NARROW };
enum { TILE_RUNS = TILE_SIZE / RUN, ROUNDS = (TILE_RUNS + THREADS - 1) / THREADS };

static unsigned staged_at(unsigned run, unsigned i) {
    unsigned chunk = (run * RUN + (DEPTH * NARROW % RUN ? i : 0)) / (DEPTH * NARROW);
    return run * RUN + i + chunk * (CHUNK_PITCH - DEPTH * NARROW);
}

static void load_tile(element *staged, long tile) {
    element_run loaded[ROUNDS];
    KILN_UNROLL for (int round = 0; round < ROUNDS; round++) {
        unsigned run = round * THREADS + own_thread();
        loaded[round] = load_run(tile * TILE_RUNS + run);
    }
    KILN_UNROLL for (int round = 0; round < ROUNDS; round++) {
        unsigned run = round * THREADS + own_thread();
        if ((round + 1) * THREADS > TILE_RUNS && run >= TILE_RUNS) continue;
        KILN_UNROLL for (int i = 0; i < RUN; i++) staged[staged_at(run, i)] = loaded[round].at[i];
    }
    kiln_barrier();
}

static void store_tile(const element *staged, result *target, int count) {
    kiln_barrier();
    unsigned whole_runs = (unsigned)count / RUN;
    KILN_UNROLL for (int round = 0; round < ROUNDS; round++) {
        unsigned run = round * THREADS + own_thread();
        if (run >= whole_runs) continue;
        result converted[RUN];
        KILN_UNROLL for (int i = 0; i < RUN; i++) converted[i] = (result)staged[staged_at(run, i)];
        kiln_store_wide(&target[run * RUN], converted, RUN);
    }
    if (own_thread() < (unsigned)count % RUN)
        target[whole_runs * RUN + own_thread()] = (result)staged[staged_at(whole_runs, own_thread())];
}
#endif

void scan(long rows, long columns, long length, result *results, volatile uint64_t *board) {
    unsigned ticket = CHAINED ? take_ticket(board) : (unsigned)kiln_group_id(0);
    unsigned tiles_across = NARROW ? 1 : (unsigned)((columns + WIDTH - 1) / WIDTH);
    long column = (long)(ticket % tiles_across) * WIDTH + own_column();
    tile_place tile = {.number = ticket / tiles_across,
                       .board = 1 + column * WORDS,
                       .pitch = (long)tiles_across * WIDTH * WORDS};
#if NARROW
    KILN_SHARED element staged[CHUNKS * CHUNK_PITCH];
    element *chunk = staged + own_chunk() * CHUNK_PITCH + own_column();
    load_tile(staged, tile.number);
#else
    element chunk[DEPTH];
    long row = tile.number * TILE_ROWS + own_chunk() * DEPTH;
    KILN_UNROLL for (int i = 0; i < DEPTH; i++) chunk[i] = load_element(row + i, column);
#endif

    if (SHORT_LENGTH)
        scan_chunk(chunk, 0, SHORT_LENGTH);
    else
        scan_tile(chunk, length, board, tile);

#if NARROW
    long first = tile.number * TILE_SIZE;
    store_tile(staged, results + first, at_most(rows * NARROW - first, TILE_SIZE));
#else
    int count = column < columns && row < rows ? at_most(rows - row, DEPTH) : 0;
    KILN_UNROLL for (int i = 0; i < DEPTH; i++) if (i < count) results[(row + i) * columns + column] =
        (result)chunk[i];
#endif
}
