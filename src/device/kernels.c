/* The cache of loaded kernels, launches, and the reports of their failed checks. */
#include "device/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct kernel {
    table_entry entry; /* Its hash also stands for the kernel in a fault record. */
    ir_fingerprint fingerprint;
    device *owner;
    native_kernel native;
    int source_slot_count;
    uint32_t group_size[3]; /* Zeros if a launch may choose. */
    size_t shared_bytes;    /* Without what the launch adds. */
    arena memory;           /* For what follows. */
    const char *name;
    int check_count;
    ir_check *checks;
};

/* ---- Loading ---- */

kiln_status load_source(device *owner, arena *memory, const ir_function *source, prepared_kernel *prepared,
                        native_kernel *loaded) {
    *prepared = (prepared_kernel){0};
    TRY(prepare_kernel(memory, source, &owner->abilities.target, prepared));
    return owner->driver->load_kernel(owner->native, prepared, loaded);
}

typedef struct {
    kernel *made;
    const ir_function *source;
    prepared_kernel prepared;
} compilation;

static const char *keep_string(arena *memory, const char *string) {
    return string ? arena_string(memory, string, strlen(string)) : "";
}

static kiln_status keep_description(arena *memory, void *context) {
    const compilation *c = context;
    const ir_function *function = c->prepared.function;
    kernel *made = c->made;
    made->name = keep_string(memory, c->source->name);
    made->source_slot_count = c->source->slot_count;
    for (int axis = 0; axis < 3; axis++) made->group_size[axis] = (uint32_t)c->source->group_size[axis];
    for (int i = 0; i < function->buffers.count; i++)
        if (function->buffers.items[i]->space == IR_SPACE_SHARED)
            made->shared_bytes += (size_t)round_up((int64_t)function->buffers.items[i]->bytes, 16);
    made->check_count = c->prepared.checks.count;
    made->checks = NEW_ARRAY(memory, ir_check, made->check_count);
    for (int i = 0; i < made->check_count; i++) {
        const ir_check *check = c->prepared.checks.items[i];
        made->checks[i] =
            (ir_check){check->code, keep_string(memory, check->cause), keep_string(memory, check->remedy)};
    }
    return KILN_OK;
}

static kiln_status compile(arena *scratch, void *context) {
    compilation *c = context;
    TRY(load_source(c->made->owner, scratch, c->source, &c->prepared, &c->made->native));
    return with_arena(&c->made->memory, keep_description, c);
}

static bool has_fingerprint(const void *entry, const void *fingerprint) {
    return !memcmp(&((const kernel *)entry)->fingerprint, fingerprint, sizeof(ir_fingerprint));
}

static kernel *look_up(device *owner, const ir_fingerprint *fingerprint) {
    take_lock(&owner->lock);
    kernel *found = table_find(&owner->kernels, fingerprint->words[0], has_fingerprint, fingerprint);
    drop_lock(&owner->lock);
    return found;
}

static kiln_status add_kernel(device *owner, const ir_function *source, const ir_fingerprint *fingerprint,
                              kernel **added) {
    kernel *made = allocate(sizeof *made);
    if (!made) return KILN_ERROR_MEMORY;
    *made = (kernel){.fingerprint = *fingerprint, .owner = owner};
    arena scratch = {0};
    kiln_status status = with_arena(&scratch, compile, &(compilation){.made = made, .source = source});
    free_arena(&scratch);
    take_lock(&owner->lock);
    if (status == KILN_OK) status = table_insert(&owner->kernels, &made->entry, fingerprint->words[0]);
    drop_lock(&owner->lock);
    if (status != KILN_OK) {
        free_arena(&made->memory);
        free(made);
        return status;
    }
    count_one(COUNT_COMPILATIONS);
    *added = made;
    return KILN_OK;
}

kiln_status find_kernel(device *owner, const ir_function *source, kernel **found) {
    TRY(check_not_forked(owner));
    ir_fingerprint fingerprint;
    TRY(ir_take_fingerprint(source, &fingerprint));
    if ((*found = look_up(owner, &fingerprint))) return KILN_OK;
    take_lock(&owner->compile_lock);
    *found = look_up(owner, &fingerprint);
    kiln_status status = *found ? KILN_OK : add_kernel(owner, source, &fingerprint, found);
    drop_lock(&owner->compile_lock);
    return status;
}

/* ---- Launching ---- */

static kiln_status check_extents(const kernel *code, const launch_extents *extents) {
    const device *owner = code->owner;
    const uint32_t *size = extents->group_size, *groups = extents->groups, *fixed = code->group_size;
    uint32_t most = (uint32_t)owner->abilities.max_group_size;
    if (size[0] - 1 >= most || size[1] - 1 >= most || size[2] - 1 >= most ||
        size[0] * size[1] * size[2] > most)
        return fail(
            KILN_ERROR_VALUE,
            cause("kernel %s is launched in groups of %u x %u x %u threads, and a group on %s has 1 to %u",
                  code->name, size[0], size[1], size[2], owner->name, most),
            "Choose a group size in that range.");
    if (fixed[0] && memcmp(size, fixed, sizeof code->group_size) != 0)
        return fail(
            KILN_ERROR_VALUE,
            cause("kernel %s is launched in groups of %u x %u x %u threads, but is written for %u x %u x %u",
                  code->name, size[0], size[1], size[2], fixed[0], fixed[1], fixed[2]),
            "Launch it with the group size that it is written for.");
    if (groups[0] - 1 >= INT32_MAX || groups[1] - 1 >= UINT16_MAX || groups[2] - 1 >= UINT16_MAX)
        return fail(KILN_ERROR_VALUE,
                    cause("kernel %s is launched with %u x %u x %u groups", code->name, groups[0], groups[1],
                          groups[2]),
                    "Use 1 to 2147483647 groups on the fastest axis, and 1 to 65535 on the others.");
    if (code->shared_bytes + extents->shared_bytes > owner->abilities.shared_bytes)
        return fail(KILN_ERROR_UNSUPPORTED,
                    cause("kernel %s needs %zu bytes of shared memory, and a group on %s has %zu", code->name,
                          code->shared_bytes + extents->shared_bytes, owner->name,
                          owner->abilities.shared_bytes),
                    "Make its shared arrays smaller.");
    return KILN_OK;
}

kiln_status launch_kernel(stream *on, kernel *code, const launch_extents *extents, uint64_t *arguments,
                          const buffer_use *uses, int use_count) {
    device *owner = on->owner;
    TRY(check_not_forked(owner));
    if (code->owner != owner)
        return fail_internally(
            cause("kernel %s of %s is launched on %s", code->name, code->owner->name, owner->name));
    TRY(check_extents(code, extents));
    for (int i = 0; i < use_count; i++) TRY(order_use(on, uses[i].used, uses[i].writes));
    int slot_count = code->source_slot_count;
    if (code->check_count) {
        arguments[slot_count++] = owner->fault_address;
        arguments[slot_count++] = code->entry.hash;
    }
    TRY(owner->driver->launch(on->native, code->native, extents, arguments, slot_count));
    count_one(COUNT_LAUNCHES);
    return KILN_OK;
}

/* ---- Failed checks ---- */

static bool matches_any(const void *entry, const void *key) {
    (void)entry, (void)key;
    return true;
}

static void fill_in(char *out, size_t capacity, const char *pattern, const int64_t *values) {
    size_t length = 0;
    for (int used = 0; *pattern && length + sizeof "-9223372036854775808" < capacity; pattern++) {
        if (pattern[0] == '{' && pattern[1] == '}' && used < IR_MAX_CHECK_VALUES) {
            length += (size_t)snprintf(out + length, capacity - length, "%" PRId64, values[used++]);
            pattern++;
        } else {
            out[length++] = *pattern;
        }
    }
    out[length] = '\0';
}

kiln_status report_failed_check(const device *on, const fault_record *record) {
    const kernel *failed = table_find(&on->kernels, record->kernel, matches_any, NULL);
    if (!failed || record->check >= (uint32_t)failed->check_count)
        return fail_internally(cause("a kernel on %s overwrote the record of failed checks", on->name));
    const ir_check *check = &failed->checks[record->check];
    char filled[CAUSE_CAPACITY];
    fill_in(filled, sizeof filled, check->cause, record->values);
    const uint32_t *id = record->global_id;
    return fail(check->code,
                id[1] || id[2]
                    ? cause("%s (kernel %s, thread (%u, %u, %u), on %s)", filled, failed->name, id[0], id[1],
                            id[2], on->name)
                    : cause("%s (kernel %s, thread %u, on %s)", filled, failed->name, id[0], on->name),
                check->remedy);
}
