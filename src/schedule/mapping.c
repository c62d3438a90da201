#include "schedule/mapping.h"

#include "schedule/traffic.h"

#include <inttypes.h>

enum {
    GROUP_SIZE = 256,
    THREADS_PER_PROCESSOR = 2048,
    CODE_BUDGET = 640,      /* Instructions that unrolling may grow a kernel's body to. */
    BYTES_IN_FLIGHT = 32,   /* What a thread should load before it waits, to hide memory's latency. */
    LONGEST_SMALL_AXIS = 8, /* An innermost axis up to this is unrolled when threads reduce together. */
    KEPT_ELEMENTS = 16,     /* Of a row, in each thread's registers. */
    MOST_KEPT_ELEMENTS = 32,
    LEAST_SPLIT_ELEMENTS = 32, /* For each thread, or a second kernel costs more than it saves. */
    SPLIT_GROUPS_PER_PROCESSOR = 32,
    TILE_LANES = 16
};

typedef struct {
    draft *kernel;
    traffic data;
    int64_t wanted_threads; /* To fill the device. */
} mapper;

static int64_t power_of_two_above(int64_t value) {
    int64_t power = 1;
    while (power < value) power *= 2;
    return power;
}

static int clamped(int64_t value, int64_t least, int64_t most) {
    return (int)larger(least, smaller(value, most));
}

static variable *innermost(const axis_list *axes) {
    return axes->count ? axes->items[axes->count - 1] : NULL;
}

/* The axes of the set that are not unrolled, with the one that data is most contiguous along last. */
static axis_list ordered_axes(const mapper *map, variable_set set) {
    const algebra *indices = &map->kernel->logical.indices;
    axis_list axes = {0};
    double ranks[KILN_MAX_RANK];
    for (set &= variables_of_kind(indices, VARIABLE_AXIS); set; set &= set - 1) {
        variable *next = indices->free[__builtin_ctzll(set)];
        double rank = stride_rank(&map->data, next);
        int at = axes.count++;
        for (; at > 0 && ranks[at - 1] < rank; at--) {
            axes.items[at] = axes.items[at - 1];
            ranks[at] = ranks[at - 1];
        }
        axes.items[at] = next;
        ranks[at] = rank;
    }
    return axes;
}

/* How many copies of the kernel's body the code budget allows, as a power of two. */
static int affordable_copies(const mapper *map) {
    return (int)larger(1, power_of_two_above(CODE_BUDGET / larger(map->data.cost, 1) + 1) / 2);
}

static int vector_for(const mapper *map, const axis_list *axes) {
    if (axes->count == 0) return 1;
    return (int)smaller(vector_along(map->kernel, &map->data, innermost(axes)),
                        larger(4, affordable_copies(map)));
}

/* How many times to repeat `points` points of the axes so that enough loads are in flight. */
static int unroll_for(const mapper *map, int points, int bytes_in_flight, int most) {
    const algebra *indices = &map->kernel->logical.indices;
    variable_set unrolled = variables_of_kind(indices, VARIABLE_UNROLLED);
    int64_t bytes = 0;
    for (int i = 0; i < map->data.streams.count; i++) {
        const stream_of_data *next = &map->data.streams.items[i];
        if (next->access->kind == TERM_LOAD && is_heavy(&map->data, next))
            bytes += next->element_bytes * size_of_set(indices, next->access->depends & unrolled);
    }
    int64_t wanted = power_of_two_above(divide_up(bytes_in_flight, larger(bytes, 1) * points));
    return clamped(smaller(wanted, affordable_copies(map) / points), 1, most);
}

static int64_t elements_per_step(const span *of) { return (int64_t)of->unroll * of->lanes * of->vector; }

static span *add_rows(mapper *map, const axis_list *axes, int unroll, int lanes, int vector) {
    span *rows = new_span(map->kernel, SPAN_ROWS, axes);
    rows->unroll = unroll;
    rows->lanes = lanes;
    rows->vector = vector;
    rows->groups = divide_up(size_of(axes), elements_per_step(rows));
    ARENA_PUSH(map->kernel->memory, &map->kernel->grid, rows);
    return rows;
}

static axis_list take_axis(axis_list *from, const variable *taken) {
    axis_list alone = {0}, rest = {0};
    for (int i = 0; i < from->count; i++) {
        axis_list *into = from->items[i] == taken ? &alone : &rest;
        into->items[into->count++] = from->items[i];
    }
    *from = rest;
    return alone;
}

/* The axis that the first store runs along, and another that much of the data is contiguous along. */
static bool find_disagreement(const mapper *map, variable **stored, variable **loaded) {
    variable_set rows = map->kernel->row_set;
    *stored = *loaded = NULL;
    for (int i = 0; i < map->data.streams.count && !*stored; i++)
        if (map->data.streams.items[i].access->kind == TERM_STORE)
            *stored = map->data.streams.items[i].nearest;
    for (int i = 0; i < map->data.streams.count && *stored; i++) {
        const stream_of_data *next = &map->data.streams.items[i];
        if (is_heavy(&map->data, next) && next->nearest != *stored && (next->nearest->depends & rows) &&
            (next->access->index->depends & (*stored)->depends))
            *loaded = next->nearest;
    }
    return *loaded && (*stored)->extent >= TILE_LANES && (*loaded)->extent >= TILE_LANES;
}

/* Each thread takes a block that is a vector wide along both axes, so both kinds of access stay wide. */
static void map_tiles(mapper *map, axis_list axes, const variable *stored, const variable *loaded) {
    axis_list across = take_axis(&axes, stored), down = take_axis(&axes, loaded);
    int most = affordable_copies(map) >= 16 ? 8 : 2;
    add_rows(map, &across, 1, TILE_LANES, (int)smaller(vector_for(map, &across), most));
    add_rows(map, &down, 1, GROUP_SIZE / TILE_LANES, (int)smaller(vector_for(map, &down), most));
    if (axes.count) add_rows(map, &axes, 1, 1, 1);
}

static void map_elementwise(mapper *map) {
    axis_list axes = ordered_axes(map, map->kernel->row_set);
    int64_t size = size_of(&axes), subgroup = map->kernel->abilities->target.subgroup_width;
    variable *stored, *loaded;
    /* Small work is quickest, to compile and to run, with a thread for each element. */
    if (size <= map->wanted_threads / 2) {
        add_rows(map, &axes, 1, size <= subgroup ? (int)subgroup : GROUP_SIZE, 1);
    } else if (find_disagreement(map, &stored, &loaded)) {
        map_tiles(map, axes, stored, loaded);
    } else {
        int vector = vector_for(map, &axes);
        add_rows(map, &axes, unroll_for(map, vector, BYTES_IN_FLIGHT, vector == 1 ? 4 : 2), GROUP_SIZE,
                 vector);
    }
}

/* Chooses the loop over the columns, given their lanes and vector, and splits it if there are few `groups`.
 */
static void map_column_loop(mapper *map, int64_t groups, int row_points, bool can_split) {
    span *columns = map->kernel->columns;
    int64_t turns = divide_up(size_of(&columns->axes), (int64_t)columns->lanes * columns->vector);
    int points = columns->vector * row_points;
    int most_kept = clamped(larger(affordable_copies(map), KEPT_ELEMENTS), 1, MOST_KEPT_ELEMENTS);
    if (turns == 1 || (turns * points <= most_kept && has_several_stages(map->kernel))) {
        columns->unroll = (int)turns;
        return;
    }
    columns->unroll =
        (int)smaller(unroll_for(map, points, 2 * BYTES_IN_FLIGHT, 8), power_of_two_above(turns));
    int64_t steps = divide_up(turns, columns->unroll), processors = map->kernel->abilities->processor_count;
    bool is_device_idle = groups < processors * (has_several_stages(map->kernel) ? 1 : 8);
    if (can_split && is_device_idle && turns * columns->vector >= 2 * LEAST_SPLIT_ELEMENTS)
        columns->groups = smaller(divide_up(processors * SPLIT_GROUPS_PER_PROCESSOR, groups),
                                  turns * columns->vector / LEAST_SPLIT_ELEMENTS);
    columns->steps = divide_up(steps, columns->groups);
    columns->groups = divide_up(steps, columns->steps);
}

static int lanes_for_columns(const mapper *map, int64_t rows, int64_t vectors, int vector) {
    const device_abilities *abilities = map->kernel->abilities;
    if (has_several_stages(map->kernel)) {
        int64_t kept = larger(1, smaller(KEPT_ELEMENTS, larger(4, affordable_copies(map))) / vector);
        int64_t lanes = power_of_two_above(divide_up(vectors, kept + kept / 4));
        return clamped(lanes, smaller(8, power_of_two_above(vectors) / 2 + (vectors == 1)),
                       smaller(1024, abilities->max_group_size));
    }
    int lanes = clamped(power_of_two_above(divide_up(vectors, 4)), 1, abilities->target.subgroup_width);
    while (lanes < GROUP_SIZE && vectors >= 4 * (int64_t)lanes && rows * lanes < map->wanted_threads)
        lanes *= 2;
    return lanes;
}

/* Neighbouring threads take neighbouring columns. */
static void map_along_columns(mapper *map, const axis_list *rows, bool can_split) {
    span *columns = map->kernel->columns;
    int64_t count = size_of(&columns->axes), row_count = size_of(rows);
    columns->vector = vector_for(map, &columns->axes);
    while (row_count > 1 && count % columns->vector != 0) columns->vector /= 2;
    columns->lanes = lanes_for_columns(map, row_count, divide_up(count, columns->vector), columns->vector);
    ARENA_PUSH(map->kernel->memory, &map->kernel->grid, columns);
    int least_lanes = map->kernel->abilities->target.subgroup_width / columns->lanes;
    int row_lanes = clamped(row_count == 1 ? least_lanes : GROUP_SIZE / columns->lanes, 1, GROUP_SIZE);
    map_column_loop(map, add_rows(map, rows, 1, row_lanes, 1)->groups, 1, can_split);
}

/* Neighbouring threads take neighbouring rows, and share a row's columns only as far as work is short. */
static void map_along_rows(mapper *map, const axis_list *rows, bool can_split) {
    span *columns = map->kernel->columns;
    int vector = map->data.cost * 4 > CODE_BUDGET / 8 ? 1 : vector_for(map, rows);
    while (innermost(rows)->extent % vector != 0) vector /= 2;
    int64_t threads = divide_up(size_of(rows), vector);
    int most_lanes = clamped(power_of_two_above(size_of(&columns->axes)) / 8, 1, GROUP_SIZE);
    int row_lanes = GROUP_SIZE;
    while (GROUP_SIZE / row_lanes < most_lanes &&
           (row_lanes / 2 >= threads ||
            (row_lanes > 32 && threads * (GROUP_SIZE / row_lanes) < map->wanted_threads)))
        row_lanes /= 2;
    columns->lanes = GROUP_SIZE / row_lanes;
    int64_t groups = add_rows(map, rows, 1, row_lanes, vector)->groups;
    ARENA_PUSH(map->kernel->memory, &map->kernel->grid, columns);
    map_column_loop(map, groups, vector, can_split);
}

/* With an innermost axis of 3, a thread that takes all of it reads whole cache lines and shares its work. */
static void unroll_small_rows(mapper *map) {
    algebra *indices = &map->kernel->logical.indices;
    axis_list rows = ordered_axes(map, map->kernel->row_set);
    variable *small = innermost(&rows);
    bool has_unrolled_rows = map->kernel->row_set & variables_of_kind(indices, VARIABLE_UNROLLED);
    if (!small || small->extent > LONGEST_SMALL_AXIS || has_unrolled_rows ||
        map->kernel->has_varying_extents || small->extent > affordable_copies(map) ||
        bytes_along(&map->data, small->depends) == 0)
        return;
    small->kind = VARIABLE_UNROLLED;
    map->data = survey_traffic(map->kernel);
}

static void map_reduction(mapper *map, bool can_split) {
    draft *kernel = map->kernel;
    unroll_small_rows(map);
    axis_list rows = ordered_axes(map, kernel->row_set),
              columns = ordered_axes(map, set_of(&kernel->column_axes));
    kernel->columns->axes = columns;
    kernel->columns->groups = kernel->columns->steps = 1;
    if (bytes_along(&map->data, set_of(&rows)) > bytes_along(&map->data, set_of(&columns)))
        map_along_rows(map, &rows, can_split);
    else
        map_along_columns(map, &rows, can_split);
}

static mapper begin_mapping(draft *kernel) {
    return (mapper){kernel, survey_traffic(kernel),
                    (int64_t)kernel->abilities->processor_count * THREADS_PER_PROCESSOR};
}

static void map_loops(const mapper *map) {
    for (int i = 0; i < map->kernel->loops.count; i++) {
        span *loop = map->kernel->loops.items[i];
        int64_t count = size_of(&loop->axes);
        /* A short fold keeps its order, so it takes one element a step. */
        loop->vector = count > SHORT_EXTENT && count % 4 == 0 && affordable_copies(map) >= 16 ? 4 : 1;
        loop->steps = count / loop->vector;
    }
}

void map_private_loops(draft *kernel) {
    mapper map = begin_mapping(kernel);
    map_loops(&map);
}

void map_draft(draft *kernel, bool can_split) {
    mapper map = begin_mapping(kernel);
    kernel->grid.count = 0;
    if (kernel->columns)
        map_reduction(&map, can_split);
    else
        map_elementwise(&map);
    map_loops(&map);
}

bool has_several_stages(const draft *kernel) {
    variable_set columns = set_of(&kernel->column_axes);
    for (int id = 0; id < kernel->logical.terms.count; id++) {
        const term *next = kernel->logical.terms.items[id];
        if (next->needs_columns && (next->depends & columns)) return true;
        if (next->over == kernel->columns && next->over && next->operands[0]->needs_columns) return true;
    }
    return false;
}

static const char *describe_span(const draft *kernel, const char *before, const span *of) {
    static const char *const roles[] = {"rows", "columns", "private"};
    return arena_format(kernel->memory,
                        "%s%s%" PRId64 " %s as %" PRId64 " groups x %" PRId64
                        " steps x %d unrolled x %d lanes x %d wide",
                        before, *before ? "\n" : "", size_of(&of->axes), roles[of->role], of->groups,
                        of->steps, of->unroll, of->lanes, of->vector);
}

const char *describe_mapping(const draft *kernel) {
    const char *summary = "";
    for (int i = 0; i < kernel->grid.count; i++)
        summary = describe_span(kernel, summary, kernel->grid.items[i]);
    for (int i = 0; i < kernel->loops.count; i++)
        summary = describe_span(kernel, summary, kernel->loops.items[i]);
    return summary;
}
