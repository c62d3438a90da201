/* Structured control flow as labels and branches, and the choice of emitter for each instruction. */
#include "emit/ptx/writer.h"

#include "base/error.h"
#include "ir/op_info.h"

/* An IF or LOOP that is being written. */
typedef struct ptx_construct {
    const ir_instruction *instruction;
    int start, end;
    const ir_region *before_end; /* The region that needs no branch to reach `end`. */
    struct ptx_construct *outer;
} ptx_construct;

static const ptx_construct *find_construct(const ptx_writer *w, const ir_instruction *instruction) {
    const ptx_construct *found = w->innermost;
    while (found->instruction != instruction) found = found->outer;
    return found;
}

/* All at once: a source that an earlier move would overwrite is saved first. */
static void copy_values(ptx_writer *w, int count, ir_value *const *to, ir_value *const *from) {
    const char **sources = NEW_ARRAY(w->module->memory, const char *, (size_t)count);
    for (int i = 0; i < count; i++) {
        sources[i] = ptx_operand(w, from[i]);
        for (int earlier = 0; earlier < i; earlier++)
            if (sources[i] == w->registers[to[earlier]->id])
                sources[i] = ptx_compute(w, to[i]->type, ptx_opcode(w, "mov", ptx_register_type(to[i]->type)),
                                         "%s", sources[i]);
    }
    for (int i = 0; i < count; i++) {
        const char *destination = ptx_in_register(w, to[i]);
        if (destination != sources[i])
            ptx_line(w, "mov.%s %s, %s", ptx_register_type(to[i]->type), destination, sources[i]);
    }
}

static void write_exit(ptx_writer *w, const ir_instruction *exit) {
    if (exit->op == IR_RETURN) {
        ptx_store_slots(w, "results", exit->operand_count, exit->operands);
        ptx_line(w, "ret");
        return;
    }
    const ir_instruction *left = exit->op == IR_YIELD ? exit->parent->owner : exit->as.target;
    const ptx_construct *construct = find_construct(w, left);
    bool repeats = exit->op == IR_CONTINUE;
    copy_values(w, exit->operand_count, repeats ? left->regions[0]->carried : left->results, exit->operands);
    if (exit->op != IR_YIELD || exit->parent != construct->before_end)
        ptx_line(w, "bra L%d", repeats ? construct->start : construct->end);
}

static bool does_nothing(const ir_region *region) {
    return region->first->op == IR_YIELD && region->first->operand_count == 0;
}

/* The then-region goes after the function's hot code, so that the usual path takes no branch. */
static void write_rare_if(ptx_writer *w, ptx_construct *branch, const char *condition) {
    ir_region *const *regions = branch->instruction->regions;
    ptx_line(w, "@%s bra L%d", condition, branch->start);
    branch->before_end = regions[1];
    w->code = &w->cold;
    ptx_place_label(w, branch->start);
    ptx_region(w, regions[0]);
    w->code = &w->hot;
    ptx_region(w, regions[1]);
}

static void write_if(ptx_writer *w, ptx_construct *branch) {
    ir_region *const *regions = branch->instruction->regions;
    const char *condition = ptx_in_register(w, branch->instruction->operands[0]);
    if (branch->instruction->as.rare && w->code == &w->hot) {
        write_rare_if(w, branch, condition);
        return;
    }
    bool has_else = !does_nothing(regions[1]);
    branch->before_end = regions[has_else];
    ptx_line(w, "@!%s bra L%d", condition, has_else ? branch->start : branch->end);
    ptx_region(w, regions[0]);
    if (!has_else) return;
    ptx_place_label(w, branch->start);
    ptx_region(w, regions[1]);
}

static void write_loop(ptx_writer *w, const ptx_construct *loop) {
    const ir_region *body = loop->instruction->regions[0];
    copy_values(w, body->carried_count, body->carried, loop->instruction->operands);
    ptx_place_label(w, loop->start);
    /* Unrolling code that seldom runs would only lengthen its compilation, and the optimiser has already
     * unrolled a user's loops as far as pays. */
    if (w->function->grid_rank || w->code == &w->cold) ptx_line(w, ".pragma \"nounroll\"");
    ptx_region(w, body);
}

static void write_construct(ptx_writer *w, const ir_instruction *instruction) {
    ptx_construct construct = {.instruction = instruction, .start = ptx_new_label(w), .outer = w->innermost};
    construct.end = ptx_new_label(w);
    w->innermost = &construct;
    if (instruction->op == IR_IF)
        write_if(w, &construct);
    else
        write_loop(w, &construct);
    w->innermost = construct.outer;
    ptx_place_label(w, construct.end);
}

static void declare_block(ptx_writer *w, const char *name, int slot_count) {
    if (slot_count)
        ptx_line(w, ".param .align %d .b8 %s[%d]", PTX_SLOT_BYTES, name, slot_count * PTX_SLOT_BYTES);
}

static void write_call(ptx_writer *w, const ir_instruction *call) {
    const char *callee = ptx_function(w->module, call->as.callee);
    append(w->code, "\t{\n");
    declare_block(w, "passed", call->operand_count);
    declare_block(w, "returned", call->result_count);
    ptx_store_slots(w, "passed", call->operand_count, call->operands);
    ptx_line(w, "call %s%s, (%s)", call->result_count ? "(returned), " : "", callee,
             call->operand_count ? "passed" : "");
    for (int i = 0; i < call->result_count; i++)
        w->registers[call->results[i]->id] = ptx_load_slot(w, "returned", i, call->results[i]->type);
    append(w->code, "\t}\n");
}

static const char *write_select(ptx_writer *w, ir_value *const *operands) {
    const char *condition = ptx_in_register(w, operands[0]), *if_true = ptx_operand(w, operands[1]);
    return ptx_select(w, operands[1]->type, condition, if_true, ptx_operand(w, operands[2]));
}

/* For an instruction with one result. Returns its register, which may be that of an operand. */
static const char *write_value(ptx_writer *w, const ir_instruction *instruction) {
    const char *approximated = ptx_approximation(w, instruction);
    if (approximated) return approximated;
    if (ir_is_arithmetic(instruction->op)) return ptx_arithmetic(w, instruction);
    ir_value *const *operands = instruction->operands;
    switch (instruction->op) {
    case IR_SELECT: return write_select(w, operands);
    case IR_CONVERT:
        return ptx_convert(w, instruction->results[0]->type, operands[0]->type,
                           ptx_in_register(w, operands[0]));
    case IR_BIT_CAST: return ptx_in_register(w, operands[0]);
    case IR_LOCAL_ID:
    case IR_GROUP_ID:
    case IR_GROUP_SIZE:
    case IR_GROUP_COUNT:
    case IR_LANE_ID: return ptx_thread_query(w, instruction);
    case IR_ATOMIC: return ptx_atomic(w, instruction);
    case IR_SHUFFLE: return ptx_shuffle(w, instruction);
    case IR_BALLOT: return ptx_ballot(w, instruction);
    default:
        leave_arena(w->module->memory,
                    fail_internally(cause("%s reached the PTX emitter unprepared: it holds %s",
                                          w->function->name, ir_ops[instruction->op].name)));
    }
}

static void write_instruction(ptx_writer *w, const ir_instruction *instruction) {
    ptx_locate(w, instruction->position);
    switch (instruction->op) {
    case IR_LOAD: ptx_load(w, instruction); break;
    case IR_STORE: ptx_store(w, instruction); break;
    case IR_FENCE:
    case IR_BARRIER:
    case IR_SUBGROUP_BARRIER: ptx_synchronize(w, instruction); break;
    case IR_CALL: write_call(w, instruction); break;
    case IR_IF:
    case IR_LOOP: write_construct(w, instruction); break;
    case IR_YIELD:
    case IR_BREAK:
    case IR_CONTINUE:
    case IR_RETURN: write_exit(w, instruction); break;
    default: {
        const char *result = write_value(w, instruction);
        w->registers[instruction->results[0]->id] = result;
    }
    }
}

void ptx_region(ptx_writer *w, const ir_region *region) {
    int addresses_outside = w->addresses.count;
    for (const ir_instruction *at = region->first; at; at = at->next) write_instruction(w, at);
    w->addresses.count = addresses_outside;
}
