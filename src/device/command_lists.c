#include "device/command_lists.h"

#include "base/log.h"
#include "device/state.h"

#include <string.h>

_Thread_local command_list *open_command_list;

typedef struct {
    buffer *used;
    bool is_temporary;
    bool is_needed; /* By a later command, while the list is pruned from its end. */
} list_entry;

/* A command, or else the moment at which a temporary's old content stops mattering. */
typedef struct {
    command work;
    int *entries; /* For each of its uses. */
    int reborn;   /* The entry of that temporary, or -1. */
} list_step;

struct command_list {
    device *owner;
    uint64_t id;
    arena memory;
    LIST(list_entry) entries;
    LIST(buffer *) spares;
    LIST(list_step) steps;
    /* Once it is finished: */
    LIST(buffer_use) uses;
    LIST(command) commands;
    uint64_t launch_count;
    bool has_effects;
};

kiln_status new_command_list(device *owner, command_list **made) {
    static _Atomic uint64_t list_count;
    if (!(*made = allocate_zeroed(1, sizeof **made))) return KILN_ERROR_MEMORY;
    (*made)->owner = owner;
    (*made)->id = ++list_count;
    return KILN_OK;
}

void free_command_list(command_list *list) {
    if (!list) return;
    for (size_t i = 0; i < list->commands.count && !is_lost_to_fork(list->owner); i++)
        if (list->commands.items[i].kind == COMMAND_GRAPH)
            list->owner->driver->graphs->release(list->owner->native, list->commands.items[i].as.graph);
    for (size_t i = 0; i < list->entries.count; i++) free_buffer(list->entries.items[i].used);
    free(list->entries.items);
    free(list->spares.items);
    free(list->steps.items);
    free(list->uses.items);
    free(list->commands.items);
    free_arena(&list->memory);
    free(list);
}

/* ---- Buffers ---- */

static kiln_status enter_buffer(command_list *list, buffer *used, bool is_temporary) {
    if (used->list_id == list->id) return KILN_OK;
    if (!LIST_PUSH(&list->entries, ((list_entry){used, is_temporary, false}))) return KILN_ERROR_MEMORY;
    used->list_id = list->id;
    used->list_entry = (int)list->entries.count - 1;
    used->other_owners++;
    return KILN_OK;
}

static kiln_status check_device(const command_list *list, const stream *on) {
    if (on->owner == list->owner) return KILN_OK;
    return fail(KILN_ERROR_DEVICE,
                cause("work on %s cannot be part of a recording on %s", on->owner->name, list->owner->name),
                "Do it before kiln_begin_recording or after kiln_end_recording.");
}

static buffer *take_spare(command_list *list, size_t bytes) {
    for (size_t i = list->spares.count; i-- > 0;) {
        buffer *spare = list->spares.items[i];
        if (spare->bytes != bytes) continue;
        list->spares.items[i] = list->spares.items[--list->spares.count];
        spare->other_owners++;
        return spare;
    }
    return NULL;
}

kiln_status allocate_temporary(command_list *list, stream *on, size_t bytes, buffer **allocated) {
    TRY(check_device(list, on));
    if (!LIST_RESERVE(&list->steps, list->steps.count + 1) ||
        !LIST_RESERVE(&list->entries, list->entries.count + 1) ||
        !LIST_RESERVE(&list->spares, list->entries.count + 1))
        return KILN_ERROR_MEMORY;
    if (!(*allocated = take_spare(list, bytes))) TRY(allocate_from_pool(on, bytes, allocated));
    TRY(enter_buffer(list, *allocated, true));
    list->steps.items[list->steps.count++] = (list_step){.reborn = (*allocated)->list_entry};
    return KILN_OK;
}

void return_temporary(command_list *list, buffer *unneeded) {
    if (unneeded->list_id == list->id && list->entries.items[unneeded->list_entry].is_temporary)
        list->spares.items[list->spares.count++] = unneeded;
}

void set_buffer_tenant(buffer *temporary, void *tenant) { temporary->tenant = tenant; }

bool has_tenant(const buffer *asked) { return asked->tenant != NULL; }

kiln_status evict_tenants(command_list *from, kiln_status (*evict)(void *tenant)) {
    for (size_t i = 0; i < from->entries.count; i++) {
        const list_entry *entry = &from->entries.items[i];
        if (entry->is_temporary && entry->used->tenant) TRY(evict(entry->used->tenant));
    }
    return KILN_OK;
}

/* ---- Adding ---- */

#define KEEP(memory, pointer, count) \
    ((pointer) = arena_copy(memory, pointer, (size_t)(count) * sizeof *(pointer)))

static const image_call *keep_image_call(arena *memory, image_call call) {
    call.name = arena_string(memory, call.name, strlen(call.name));
    KEEP(memory, call.parameters, call.count);
    call.block = arena_copy(memory, call.block, call.block_bytes);
    return arena_copy(memory, &call, sizeof call);
}

static const library_call *keep_arguments(arena *memory, library_call call) {
    call.arguments = arena_copy(memory, call.arguments, call.argument_bytes);
    return arena_copy(memory, &call, sizeof call);
}

static kiln_status keep_step(arena *memory, void *context) {
    list_step *step = context;
    command *kept = &step->work;
    kept->name = arena_string(memory, kept->name, strlen(kept->name));
    KEEP(memory, kept->uses, kept->use_count);
    step->entries = NEW_ARRAY(memory, int, kept->use_count);
    for (int i = 0; i < kept->use_count; i++) step->entries[i] = kept->uses[i].used->list_entry;
    if (kept->kind == COMMAND_IMAGE) kept->as.image.call = keep_image_call(memory, *kept->as.image.call);
    if (kept->kind == COMMAND_LIBRARY) kept->as.library = keep_arguments(memory, *kept->as.library);
    if (kept->kind != COMMAND_LAUNCH) return KILN_OK;
    KEEP(memory, kept->as.launch.extents, 1);
    KEEP(memory, kept->as.launch.arguments, kept->as.launch.slot_count);
    return KILN_OK;
}

kiln_status add_command(command_list *list, stream *on, const command *added) {
    TRY(check_device(list, on));
    for (int i = 0; i < added->use_count; i++) TRY(enter_buffer(list, added->uses[i].used, false));
    list_step step = {*added, .reborn = -1};
    TRY(with_arena(&list->memory, keep_step, &step));
    return LIST_PUSH(&list->steps, step) ? KILN_OK : KILN_ERROR_MEMORY;
}

void retract_command(command_list *list) { list->steps.count--; }

/* ---- Finishing ---- */

static bool is_needed(const command_list *list, const list_step *step) {
    for (int i = 0; i < step->work.use_count; i++) {
        const list_entry *entry = &list->entries.items[step->entries[i]];
        if (step->work.uses[i].writes && (entry->is_needed || !entry->is_temporary)) return true;
    }
    return step->work.has_effects;
}

/* A scope keeps dead values alive, and a write to the step's state has them computed or copied first. Nothing
 * can ask for them after a replay. This leaves `commands` in reverse order, and `uses` by entry. */
static kiln_status prune(command_list *list) {
    if (!LIST_RESERVE(&list->uses, list->entries.count)) return KILN_ERROR_MEMORY;
    for (size_t i = 0; i < list->entries.count; i++) list->uses.items[list->uses.count++] = (buffer_use){0};
    for (size_t number = list->steps.count; number-- > 0;) {
        const list_step *step = &list->steps.items[number];
        if (step->reborn >= 0) list->entries.items[step->reborn].is_needed = false;
        if (step->reborn >= 0 || !is_needed(list, step)) continue;
        if (!LIST_PUSH(&list->commands, step->work)) return KILN_ERROR_MEMORY;
        list->has_effects |= step->work.has_effects;
        list->launch_count += !is_copy(&step->work);
        for (int i = 0; i < step->work.use_count; i++) {
            buffer_use *use = &list->uses.items[step->entries[i]];
            list->entries.items[step->entries[i]].is_needed = true;
            *use = (buffer_use){step->work.uses[i].used, use->writes || step->work.uses[i].writes};
        }
    }
    return KILN_OK;
}

static void drop_unused_buffers(command_list *list) {
    size_t kept = 0;
    for (size_t i = 0; i < list->entries.count; i++) {
        if (!list->uses.items[i].used) {
            free_buffer(list->entries.items[i].used);
            continue;
        }
        if (list->uses.items[i].writes) list->uses.items[i].used->writing_list_id = list->id;
        list->entries.items[kept] = list->entries.items[i];
        list->uses.items[kept++] = list->uses.items[i];
    }
    list->entries.count = list->uses.count = kept;
}

static void reverse_commands(command *first, command *last) {
    for (; first < last; first++, last--) {
        command swapped = *first;
        *first = *last;
        *last = swapped;
    }
}

/* The commands are issued to a stream that nothing else uses, which keeps them instead of running them. */
static kiln_status capture(device *owner, const command *commands, size_t count, native_graph *graph) {
    const graph_support *graphs = owner->driver->graphs;
    if (!owner->capturing_stream) TRY(owner->driver->open_stream(owner->native, &owner->capturing_stream));
    stream on = {.owner = owner, .native = owner->capturing_stream};
    TRY(graphs->begin(on.native));
    kiln_status status = KILN_OK;
    for (size_t i = 0; i < count && status == KILN_OK; i++) status = issue_command(&on, &commands[i]);
    kiln_status ended = graphs->end(on.native, status == KILN_OK ? graph : NULL);
    return status != KILN_OK ? status : ended;
}

/* Commands that cannot become a graph are only slower. */
static bool try_capturing(device *owner, const command *commands, size_t count, command *graph) {
    error_checkpoint before;
    set_error_checkpoint(&before);
    *graph = (command){COMMAND_GRAPH, "replay", .as.graph = NULL};
    bool is_captured = capture(owner, commands, count, &graph->as.graph) == KILN_OK;
    if (!is_captured)
        log_message(KILN_LOG_INFO, "a recording goes without a graph: %s", kiln_last_error()->cause);
    return_to_error_checkpoint(&before);
    return is_captured;
}

/* A library may wait or allocate within a call, which spoils a capture, so its calls go between graphs. */
static void make_graphs(command_list *list) {
    command *commands = list->commands.items, graph;
    size_t kept = 0;
    for (size_t first = 0, end; first < list->commands.count; first = end) {
        end = first + 1;
        while (end < list->commands.count && commands[first].kind != COMMAND_LIBRARY &&
               commands[end].kind != COMMAND_LIBRARY)
            end++;
        if (end - first > 1 && try_capturing(list->owner, &commands[first], end - first, &graph))
            commands[kept++] = graph;
        else
            while (first < end) commands[kept++] = commands[first++];
    }
    list->commands.count = kept;
}

kiln_status finish_command_list(command_list *list) {
    TRY(prune(list));
    drop_unused_buffers(list);
    if (list->commands.count)
        reverse_commands(list->commands.items, list->commands.items + list->commands.count - 1);
    if (list->owner->driver->graphs) make_graphs(list);
    return KILN_OK;
}

/* ---- Replaying ---- */

bool list_has_effects(const command_list *list) { return list->has_effects; }

bool list_writes(const command_list *list, const buffer *asked) { return asked->writing_list_id == list->id; }

kiln_status replay_command_list(command_list *list) {
    device *owner = list->owner;
    stream *on = current_stream(owner);
    TRY(check_not_forked(owner));
    TRY(order_uses(on, list->uses.items, (int)list->uses.count));
    kiln_status status = KILN_OK;
    take_lock(&owner->print_lock);
    for (size_t i = 0; i < list->commands.count && status == KILN_OK; i++)
        status = issue_observed(on, &list->commands.items[i]);
    drop_lock(&owner->print_lock);
    count_up(COUNT_LAUNCHES, list->launch_count);
    kiln_status announced = announce_uses(on, list->uses.items, (int)list->uses.count);
    return status != KILN_OK ? status : announced;
}
