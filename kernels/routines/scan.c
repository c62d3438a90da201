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
#define WIDTH 1  /* The columns of a tile, a power of two. */
#define DEPTH 41 /* The rows of a chunk. */
#define NARROW 1 /* The number of columns if a tile has them all, and so is contiguous; otherwise 0. */
#define RUN 4    /* The elements that a thread moves at once. A wide tile's rows are made of whole runs. */
#define SHORT_LENGTH 0 /* The length if chunks hold whole scans; otherwise 0. */
#define CHAINED 1      /* Whether scans cross tiles. */
#endif

typedef ELEMENT element;
typedef RESULT result;

enum {
    CHUNKS = THREADS / WIDTH,
    TILE_ROWS = CHUNKS * DEPTH,
    /* NOLINTNEXTLINE(bugprone-branch-clone): only the default parameters agree. */
    TILE_COLUMNS = NARROW ? NARROW : WIDTH,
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
element_run load_run_in_row(long row, long run);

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

/* Reads only the words that are not yet published, since many groups are asking for the same few. */
static void wait_for_words(uint64_t *words, const volatile uint64_t *first, long pitch) {
    for (bool is_complete = false; !is_complete;) {
        is_complete = true;
        KILN_UNROLL for (int i = 0; i < READS * WORDS; i++) if (words[i] < published) words[i] =
            first[i / WORDS * pitch + i % WORDS];
        KILN_UNROLL for (int i = 0; i < READS * WORDS; i++) is_complete &= words[i] >= published;
    }
}

/* The total of the blocks of tiles that one digit of the tile's number counts. The last slot gets it. */
static partial gather_digit(const volatile uint64_t *board, tile_place tile, int digit) {
    int shift = digit * DIGIT_BITS, left = digit_of(tile.number, digit) - own_slot() * READS;
    long publisher = (((tile.number >> shift) - left + 1) << shift) - 1;
    bool is_needed[READS];
    uint64_t words[READS * WORDS];
    KILN_UNROLL for (int i = 0; i < READS; i++) {
        is_needed[i] = i < left && publisher + ((long)i << shift) >= tile.number - tile.reach;
        KILN_UNROLL for (int k = 0; k < WORDS; k++) words[i * WORDS + k] = is_needed[i] ? 0 : published;
    }
    wait_for_words(words, board + tile.board + (left > 0 ? publisher * tile.pitch : 0), tile.pitch << shift);
    partial total = {0};
    KILN_UNROLL for (int i = 0; i < READS; i++) {
        element_words bits;
        KILN_UNROLL for (int k = 0; k < WORDS; k++) bits.at[k] = (uint32_t)words[i * WORDS + k];
        total = join(total, (partial){from_words(bits), is_needed[i]});
    }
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
    KILN_SHARED partial by_digit[CHAINED ? MOST_DIGITS : 1][WIDTH];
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

/* A narrow tile's width is rounded up, which leaves some threads without a column. */
static bool has_chunk(void) { return TILE_COLUMNS == WIDTH || own_column() < TILE_COLUMNS; }

/* Scans in place, starting again at `first_start` and every `length` rows after it. Gives the last result. */
static element scan_chunk(element *chunk, int first_start, int length) {
    if (!has_chunk()) return 0;
    element total = chunk[0];
    int next_start = first_start == 0 ? length : first_start;
    KILN_UNROLL for (int i = 1; i < DEPTH; i++) {
        element next = chunk[i * TILE_COLUMNS], both = combine(total, next);
        chunk[i * TILE_COLUMNS] = total = i == next_start ? next : both;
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
        element own = chunk[i * TILE_COLUMNS], both = combine(before.value, own);
        chunk[i * TILE_COLUMNS] = i < first_start ? both : own;
    }
}

/* ---- Moving tiles ---- */

/* A tile is scanned in shared memory, so that global accesses are wide and coalesced, and few registers are
 * held during the wait. An odd number of rows between chunks spreads them over the banks. */
enum {
    TILE_SIZE = TILE_ROWS * TILE_COLUMNS,
    CHUNK_SIZE = DEPTH * TILE_COLUMNS,
    PADDING = DEPTH % 2 ? 0 : TILE_COLUMNS,
    TILE_RUNS = TILE_SIZE / RUN,
    ROUNDS = (TILE_RUNS + THREADS - 1) / THREADS,
    ROW_RUNS = WIDTH > RUN ? WIDTH / RUN : 1, /* Of a wide tile. */
    ROUND_ROWS = THREADS / ROW_RUNS
};

static unsigned staged_at(unsigned place) { return place + place / CHUNK_SIZE * PADDING; }

static void stage_run(element *staged, unsigned run, element_run values) {
    element copied[RUN];
    KILN_UNROLL for (unsigned i = 0; i < RUN; i++) copied[i] = values.at[i];
    if (PADDING % RUN == 0) {
        kiln_store_wide(&staged[staged_at(run * RUN)], copied, RUN);
        return;
    }
    KILN_UNROLL for (unsigned i = 0; i < RUN; i++) staged[staged_at(run * RUN + i)] = copied[i];
}

static void store_run(const element *staged, unsigned run, result *target) {
    element values[RUN];
    result converted[RUN];
    if (PADDING % RUN == 0) {
        kiln_load_wide(values, &staged[staged_at(run * RUN)], RUN);
    } else {
        KILN_UNROLL for (unsigned i = 0; i < RUN; i++) values[i] = staged[staged_at(run * RUN + i)];
    }
    KILN_UNROLL for (unsigned i = 0; i < RUN; i++) converted[i] = (result)values[i];
    kiln_store_wide(target, converted, RUN);
}

static bool moves_run(int round) {
    return (round + 1) * THREADS <= TILE_RUNS || round * THREADS + own_thread() < TILE_RUNS;
}

static element_run fetch_run(long tile, long first_column, int round) {
#if NARROW
    (void)first_column;
    return load_run(tile * TILE_RUNS + own_thread() + (long)round * THREADS);
#else
    return load_run_in_row(tile * TILE_ROWS + own_thread() / ROW_RUNS + (long)round * ROUND_ROWS,
                           first_column / RUN + own_thread() % ROW_RUNS);
#endif
}

/* Loads go in batches that are all in flight at once. */
static void load_tile(element *staged, long tile, long first_column) {
    enum { BATCH = 14 };
    KILN_UNROLL for (int first = 0; first < ROUNDS; first += BATCH) {
        element_run loaded[BATCH] = {0};
        KILN_UNROLL for (int i = 0; i < BATCH && first + i < ROUNDS; i++) if (moves_run(first + i))
            loaded[i] = fetch_run(tile, first_column, first + i);
        KILN_UNROLL for (int i = 0; i < BATCH && first + i < ROUNDS; i++) if (moves_run(first + i))
            stage_run(staged, (first + i) * THREADS + own_thread(), loaded[i]);
    }
}

static void store_narrow_tile(const element *staged, result *target, unsigned count) {
    for (unsigned run = own_thread(); run < count / RUN; run += THREADS)
        store_run(staged, run, &target[run * RUN]);
    unsigned last = count / RUN * RUN + own_thread();
    if (last < count) target[last] = (result)staged[staged_at(last)];
}

static void store_wide_tile(const element *staged, result *target, long pitch, unsigned rows,
                            unsigned columns) {
    unsigned run = own_thread() % ROW_RUNS;
    if (run * RUN >= columns) return;
    for (unsigned row = own_thread() / ROW_RUNS; row < rows; row += ROUND_ROWS)
        store_run(staged, row * ROW_RUNS + run, &target[row * pitch + run * RUN]);
}

void scan(long rows, long columns, long length, result *results, volatile uint64_t *board) {
    KILN_SHARED element staged[CHUNKS * (CHUNK_SIZE + PADDING)];
    unsigned ticket = CHAINED ? take_ticket(board) : (unsigned)kiln_group_id(0);
    unsigned tiles_across = NARROW ? 1 : (unsigned)((columns + WIDTH - 1) / WIDTH);
    long first_column = (long)(ticket % tiles_across) * WIDTH;
    tile_place tile = {.number = ticket / tiles_across,
                       .board = 1 + (first_column + own_column()) * WORDS,
                       .pitch = (long)tiles_across * WIDTH * WORDS};
    load_tile(staged, tile.number, first_column);
    kiln_barrier();

    element *chunk = staged + own_chunk() * (CHUNK_SIZE + PADDING) + own_column();
    if (SHORT_LENGTH)
        scan_chunk(chunk, 0, SHORT_LENGTH);
    else
        scan_tile(chunk, length, board, tile);
    kiln_barrier();

    result *target = results + tile.number * TILE_ROWS * (NARROW ? NARROW : columns) + first_column;
    unsigned tile_rows = (unsigned)at_most(rows - tile.number * TILE_ROWS, TILE_ROWS);
    if (NARROW)
        store_narrow_tile(staged, target, tile_rows * NARROW);
    else
        store_wide_tile(staged, target, columns, tile_rows, (unsigned)at_most(columns - first_column, WIDTH));
}
