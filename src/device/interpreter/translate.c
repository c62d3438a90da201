/* From IR to steps. It recurses as deeply as regions nest, which preparing a kernel limits. */
#include "base/error.h"
#include "base/heap.h"
#include "device/interpreter/registers.h"

/* Where lanes wait for the others. Until the end of translation a step's target is a label. */
typedef struct {
    int label, slot;
} junction;

typedef struct {
    const ir_function *source;
    int number, entry_label;
    lane_register *parameters, *results;
} routine;

/* A region that is being translated. */
typedef struct level {
    struct level *outer;
    const ir_region *region;
    junction next; /* The JOIN that follows the region. */
    junction exit; /* The JOIN that follows its IF, LOOP or function. */
    held_values held;
} level;

typedef struct {
    program *made;
    const ir_function *kernel;
    arena scratch;
    loop_flavour flavour;
    register_file registers;
    ARENA_LIST(step) steps;
    ARENA_LIST(int) labels;
    ARENA_LIST(program_input) inputs;
    ARENA_LIST(routine *) routines;
    const routine *current;
    int first_buffer; /* Of the current function. */
    int next_slot, slot_count;
} translator;

static void translate_region(translator *t, level *outer, const ir_region *region, junction next,
                             junction exit);

static void add_step(translator *t, step added) { ARENA_PUSH(&t->scratch, &t->steps, added); }

static lane_register use(translator *t, const ir_value *value) { return use_value(&t->registers, value); }

static lane_register define_varying(translator *t, level *in, const ir_value *value) {
    return define_value(&t->registers, &in->held, value, BANK_VARYING);
}

static const char *keep_string(translator *t, const char *string) {
    return string ? arena_string(&t->made->memory, string, strlen(string)) : NULL;
}

/* ---- Values ---- */

static void add_compute(translator *t, lane_loop loop, lane_register result, lane_register operand) {
    add_step(t, (step){.kind = STEP_COMPUTE, .result = result, .operands = {operand}, .as.loop = loop});
}

static void add_copy(translator *t, lane_register to, lane_register from) {
    add_compute(t, find_copy_loop(t->flavour, to.size), to, from);
}

static void translate_pure(translator *t, level *in, const ir_instruction *at) {
    step made = {.kind = STEP_COMPUTE};
    register_bank bank = BANK_UNIFORM;
    for (int i = 0; i < at->operand_count; i++) {
        made.operands[i] = use(t, at->operands[i]);
        if (made.operands[i].bank == BANK_VARYING) bank = BANK_VARYING;
    }
    made.result = define_value(&t->registers, &in->held, at->results[0], bank);
    ir_type to = at->results[0]->type, from = at->operands[at->operand_count - 1]->type;
    if (at->op == IR_CONVERT && !find_conversion_loop(t->flavour, to, from)) {
        ir_type stopover = conversion_stopover(from);
        lane_register halfway = borrow_register(&t->registers, &in->held, bank, stopover);
        add_compute(t, find_conversion_loop(t->flavour, stopover, from), halfway, made.operands[0]);
        made.operands[0] = halfway;
        from = stopover;
    }
    made.as.loop = at->op == IR_CONVERT    ? find_conversion_loop(t->flavour, to, from)
                   : at->op == IR_BIT_CAST ? find_copy_loop(t->flavour, made.result.size)
                                           : find_lane_loop(t->flavour, at->op, from);
    if (!made.as.loop)
        leave_arena(&t->scratch, fail_internally(cause(
                                     "the interpreter cannot run op %d in kernel %s, which is not prepared",
                                     at->op, t->made->name)));
    add_step(t, made);
}

static lane_register find_query(translator *t, ir_op query, int axis) {
    for (int i = 0; i < t->inputs.count; i++) {
        const program_input *input = &t->inputs.items[i];
        if (input->is_query && input->query == query && input->axis_or_slot == axis) return input->into;
    }
    register_bank bank = query == IR_LOCAL_ID || query == IR_LANE_ID ? BANK_VARYING : BANK_UNIFORM;
    program_input input = {true, query, axis, reserve_register(&t->registers, bank, IR_U32)};
    ARENA_PUSH(&t->scratch, &t->inputs, input);
    return input.into;
}

/* ---- Memory, and threads together ---- */

static program_site *add_site(translator *t, const ir_instruction *at) {
    program_site *site = NEW(&t->made->memory, program_site);
    *site = (program_site){.op = at->op, .number = t->made->sites.count};
    if (at->op == IR_FENCE) site->scope = at->as.scope;
    if (at->position)
        site->position = (ir_position){keep_string(t, at->position->file), keep_string(t, at->position->text),
                                       at->position->line, at->position->column};
    ARENA_PUSH(&t->made->memory, &t->made->sites, site);
    return site;
}

static const program_site *add_access_site(translator *t, const ir_instruction *at) {
    program_buffer *accessed = t->made->buffers.items[t->first_buffer + at->as.access.buffer->id];
    int size = ir_type_size(at->as.access.type);
    if (!accessed->smallest_element || size < accessed->smallest_element) accessed->smallest_element = size;
    accessed->is_written |= at->op != IR_LOAD;
    program_site *site = add_site(t, at);
    site->access = at->as.access;
    site->access.buffer = NULL;
    site->buffer = accessed;
    site->index_type = at->operands[IR_INDEX_OPERAND]->type;
    return site;
}

static void translate_access(translator *t, level *in, const ir_instruction *at) {
    int given = at->operand_count - IR_FIRST_DATA_OPERAND;
    lane_register *data = NEW_ARRAY(&t->made->memory, lane_register, given + at->result_count);
    step made = {.kind = STEP_ACCESS, .as.at = {add_access_site(t, at), data}};
    for (int i = 0; i < IR_FIRST_DATA_OPERAND; i++)
        if (at->operands[i]) made.operands[i] = use(t, at->operands[i]);
    for (int i = 0; i < given; i++) data[i] = use(t, at->operands[IR_FIRST_DATA_OPERAND + i]);
    for (int i = 0; i < at->result_count; i++)
        made.result = data[given + i] = define_varying(t, in, at->results[i]);
    add_step(t, made);
}

static void translate_meeting(translator *t, level *in, const ir_instruction *at) {
    add_step(t, (step){.kind = STEP_MEET, .as.at.site = add_site(t, at)});
    if (!at->result_count) return;
    step made = {.kind = at->op == IR_SHUFFLE ? STEP_SHUFFLE : STEP_BALLOT, .as.shuffle = at->as.shuffle};
    for (int i = 0; i < at->operand_count; i++) made.operands[i] = use(t, at->operands[i]);
    made.result = define_varying(t, in, at->results[0]);
    add_step(t, made);
}

static void add_buffer(translator *t, const ir_buffer *declared) {
    program *made = t->made;
    program_buffer *added = NEW(&made->memory, program_buffer);
    *added = (program_buffer){.declared = *declared, .number = made->buffers.count};
    added->declared.name = keep_string(t, declared->name ? declared->name : "unnamed");
    ARENA_PUSH(&made->memory, &made->buffers, added);
    if (declared->space == IR_SPACE_CONSTANT)
        added->declared.data = arena_copy(&made->memory, declared->data, declared->bytes);
    if (declared->space != IR_SPACE_SHARED && declared->space != IR_SPACE_PRIVATE) return;
    size_t *total = declared->space == IR_SPACE_SHARED ? &made->shared_bytes : &made->private_bytes;
    added->offset = *total;
    *total += (size_t)round_up((int64_t)declared->bytes, 16);
    if (declared->space == IR_SPACE_PRIVATE) add_step(t, (step){.kind = STEP_RENEW, .as.renewed = added});
}

/* ---- Control flow ---- */

static int new_label(translator *t) {
    ARENA_PUSH(&t->scratch, &t->labels, 0);
    return t->labels.count - 1;
}

static void place_label(translator *t, int label) { t->labels.items[label] = t->steps.count; }

/* Junctions are joined in the reverse of the order in which they are opened, so slots form a stack. */
static junction open_junction(translator *t) {
    junction opened = {new_label(t), t->next_slot++};
    t->slot_count = (int)larger(t->slot_count, t->next_slot);
    return opened;
}

static void join(translator *t, junction joined, int label_if_idle) {
    place_label(t, joined.label);
    add_step(t, (step){.kind = STEP_JOIN, .target = label_if_idle, .as.flow.slot = joined.slot});
    t->next_slot--;
}

static void add_move(translator *t, lane_register to, lane_register from) {
    if (to.bank != from.bank || to.offset != from.offset)
        add_step(t, (step){.kind = STEP_MOVE, .result = to, .operands = {from}});
}

/* Gives the operands to `targets` as if all at once, since a loop may swap the values that it carries. */
static void pass_values(translator *t, level *in, const ir_instruction *at, ir_value *const *targets) {
    lane_register *sources = NEW_ARRAY(&t->scratch, lane_register, at->operand_count);
    for (int i = 0; i < at->operand_count; i++) {
        sources[i] = use(t, at->operands[i]);
        bool is_overwritten = false;
        for (int j = 0; j < i; j++) is_overwritten |= targets[j] == at->operands[i];
        if (!is_overwritten) continue;
        lane_register saved = borrow_register(&t->registers, &in->held, BANK_VARYING, targets[i]->type);
        add_copy(t, saved, sources[i]);
        sources[i] = saved;
    }
    for (int i = 0; i < at->operand_count; i++)
        add_move(t, register_of(&t->registers, targets[i]), sources[i]);
}

static void leave_for(translator *t, const level *in, junction destination) {
    if (destination.label != in->next.label)
        add_step(t, (step){.kind = STEP_LEAVE, .as.flow.slot = destination.slot});
}

static void translate_jump(translator *t, level *in, const ir_instruction *at) {
    const ir_instruction *owner = at->op == IR_YIELD ? in->region->owner : at->as.target;
    const level *left = in;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): in valid IR the target encloses the jump. */
    while (left->region->owner != owner) left = left->outer;
    bool repeats = owner->op == IR_LOOP && at->op != IR_BREAK;
    pass_values(t, in, at, repeats ? left->region->carried : owner->results);
    leave_for(t, in, repeats ? left->next : left->exit);
}

static void translate_return(translator *t, level *in, const ir_instruction *at) {
    if (t->current->source == t->kernel) {
        add_step(t, (step){.kind = STEP_RETIRE});
        return;
    }
    for (int i = 0; i < at->operand_count; i++) add_move(t, t->current->results[i], use(t, at->operands[i]));
    const level *body = in;
    while (body->outer) body = body->outer;
    leave_for(t, in, body->exit);
}

static bool does_nothing(const ir_region *region) {
    return !region || !region->first || (region->first->op == IR_YIELD && !region->first->operand_count);
}

static void translate_if(translator *t, level *in, const ir_instruction *at) {
    lane_register condition = use(t, at->operands[0]);
    for (int i = 0; i < at->result_count; i++) define_varying(t, in, at->results[i]);
    /* Threads that return go first, so that a barrier on the other side does not count on them. */
    bool then_first = does_nothing(at->regions[1]) || at->regions[1]->last->op != IR_RETURN;
    const ir_region *first = at->regions[!then_first], *second = at->regions[then_first];
    junction exit = open_junction(t), middle = does_nothing(second) ? exit : open_junction(t);
    add_step(t, (step){.kind = STEP_SPLIT,
                       .target = middle.label,
                       .operands = {condition},
                       .as.flow = {middle.slot, then_first}});
    translate_region(t, in, first, middle, exit);
    if (!does_nothing(second)) {
        join(t, middle, exit.label);
        translate_region(t, in, second, exit, exit);
    }
    join(t, exit, in->next.label);
}

static void translate_loop(translator *t, level *in, const ir_instruction *at) {
    const ir_region *body = at->regions[0];
    for (int i = 0; i < at->result_count; i++) define_varying(t, in, at->results[i]);
    for (int i = 0; i < body->carried_count; i++)
        add_copy(t, define_varying(t, in, body->carried[i]), use(t, at->operands[i]));
    junction exit = open_junction(t), next_turn = open_junction(t);
    int top = new_label(t);
    place_label(t, top);
    translate_region(t, in, body, next_turn, exit);
    join(t, next_turn, exit.label);
    add_step(t, (step){.kind = STEP_REPEAT, .target = top});
    join(t, exit, in->next.label);
}

/* ---- Functions ---- */

static const routine *find_routine(translator *t, const ir_function *source) {
    for (int i = 0; i < t->routines.count; i++)
        if (t->routines.items[i]->source == source) return t->routines.items[i];
    routine *added = NEW(&t->scratch, routine);
    *added = (routine){source, t->routines.count, new_label(t),
                       NEW_ARRAY(&t->scratch, lane_register, source->parameters.count),
                       NEW_ARRAY(&t->scratch, lane_register, source->result_types.count)};
    register_bank bank = source == t->kernel ? BANK_UNIFORM : BANK_VARYING;
    for (int i = 0; i < source->parameters.count; i++)
        added->parameters[i] = reserve_register(&t->registers, bank, source->parameters.items[i]->type);
    for (int i = 0; i < source->result_types.count; i++)
        added->results[i] = reserve_register(&t->registers, BANK_VARYING, source->result_types.items[i]);
    ARENA_PUSH(&t->scratch, &t->routines, added);
    return added;
}

static void translate_call(translator *t, level *in, const ir_instruction *at) {
    const routine *callee = find_routine(t, at->as.callee);
    for (int i = 0; i < at->operand_count; i++) add_copy(t, callee->parameters[i], use(t, at->operands[i]));
    add_step(t, (step){.kind = STEP_CALL, .target = callee->entry_label, .as.flow.slot = callee->number});
    for (int i = 0; i < at->result_count; i++)
        add_copy(t, define_varying(t, in, at->results[i]), callee->results[i]);
}

static void translate_instruction(translator *t, level *in, const ir_instruction *at) {
    switch (at->op) {
    case IR_LOCAL_ID:
    case IR_GROUP_ID:
    case IR_GROUP_SIZE:
    case IR_GROUP_COUNT:
    case IR_LANE_ID:
    case IR_SUBGROUP_WIDTH:
        pin_value(&t->registers, at->results[0], find_query(t, at->op, at->as.axis));
        break;
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC: translate_access(t, in, at); break;
    case IR_FENCE:
    case IR_BARRIER:
    case IR_SUBGROUP_BARRIER:
    case IR_SHUFFLE:
    case IR_BALLOT: translate_meeting(t, in, at); break;
    case IR_CALL: translate_call(t, in, at); break;
    case IR_IF: translate_if(t, in, at); break;
    case IR_LOOP: translate_loop(t, in, at); break;
    case IR_YIELD:
    case IR_BREAK:
    case IR_CONTINUE: translate_jump(t, in, at); break;
    case IR_RETURN: translate_return(t, in, at); break;
    case IR_CHECK:
        leave_arena(&t->scratch,
                    fail_internally(cause("kernel %s has a check, so it is not prepared", t->made->name)));
    default: translate_pure(t, in, at);
    }
}

static void translate_region(translator *t, level *outer, const ir_region *region, junction next,
                             junction exit) {
    level *in = NEW(&t->scratch, level);
    *in = (level){.outer = outer, .region = region, .next = next, .exit = exit};
    for (const ir_instruction *at = region->first; at; at = at->next) {
        translate_instruction(t, in, at);
        release_values(&t->registers, &in->held);
    }
}

static void translate_routine(translator *t, const routine *translated) {
    const ir_function *source = translated->source;
    t->current = translated;
    t->first_buffer = t->made->buffers.count;
    t->next_slot = t->slot_count;
    place_label(t, translated->entry_label);
    for (int i = 0; i < source->buffers.count; i++) add_buffer(t, source->buffers.items[i]);
    begin_function_registers(&t->registers, source);
    for (int i = 0; i < source->parameters.count; i++) {
        pin_value(&t->registers, source->parameters.items[i], translated->parameters[i]);
        program_input input = {.axis_or_slot = source->parameters.items[i]->slot,
                               .into = translated->parameters[i]};
        if (source == t->kernel) ARENA_PUSH(&t->scratch, &t->inputs, input);
    }
    junction exit = open_junction(t);
    int end = new_label(t);
    translate_region(t, NULL, source->body, exit, exit);
    join(t, exit, end);
    place_label(t, end);
    add_step(
        t, (step){.kind = source == t->kernel ? STEP_STOP : STEP_RETURN, .as.flow.slot = translated->number});
}

static char *keep_constants(translator *t) {
    size_t bytes = (size_t)t->registers.constants.count;
    char *kept = NEW_ARRAY(&t->made->memory, char, bytes + CACHE_LINE);
    kept += -(uintptr_t)kept % CACHE_LINE;
    return bytes ? memcpy(kept, t->registers.constants.items, bytes) : kept;
}

static void finish_program(translator *t) {
    program *made = t->made;
    for (int i = 0; i < t->steps.count; i++)
        t->steps.items[i].target = t->labels.items[t->steps.items[i].target];
    for (int i = 0; i < made->buffers.count; i++) {
        program_buffer *placed = made->buffers.items[i];
        if (placed->declared.space == IR_SPACE_SHARED && !placed->declared.bytes)
            placed->offset = made->shared_bytes;
    }
    program_code *code = NEW(&made->memory, program_code);
    *code = (program_code){
        .steps = arena_copy(&made->memory, t->steps.items, t->steps.count * sizeof(step)),
        .inputs = arena_copy(&made->memory, t->inputs.items, t->inputs.count * sizeof(program_input)),
        .constants = keep_constants(t),
        .input_count = t->inputs.count,
        .waiting_count = t->slot_count,
        .function_count = t->routines.count};
    memcpy(code->bank_bytes, t->registers.bank_bytes, sizeof code->bank_bytes);
    made->step_count = t->steps.count;
    made->code = code;
}

static kiln_status translate_routines(arena *scratch, void *context) {
    translator *t = context;
    t->registers.scratch = scratch;
    t->made->name = keep_string(t, t->kernel->name);
    find_routine(t, t->kernel);
    for (int i = 0; i < t->routines.count; i++) translate_routine(t, t->routines.items[i]);
    finish_program(t);
    return KILN_OK;
}

static kiln_status translate_with_scratch(arena *memory, void *context) {
    (void)memory;
    translator *t = context;
    return with_arena(&t->scratch, translate_routines, t);
}

kiln_status translate_kernel(const ir_function *source, int subgroup_width, program **translated) {
    program *made = allocate_zeroed(1, sizeof *made);
    if (!made) return KILN_ERROR_MEMORY;
    made->subgroup_width = subgroup_width;
    translator t = {.made = made, .kernel = source, .flavour = best_loop_flavour()};
    kiln_status status = with_arena(&made->memory, translate_with_scratch, &t);
    free_arena(&t.scratch);
    if (status == KILN_OK)
        *translated = made;
    else
        free_program(made);
    return status;
}

void free_program(program *unneeded) {
    free_arena(&unneeded->memory);
    free(unneeded);
}
