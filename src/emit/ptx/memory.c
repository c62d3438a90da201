/* Loads, stores and atomics. */
#include "emit/ptx/writer.h"

enum { MOST_WORDS = 4 };

/* What one instruction moves. Narrow elements are packed into words, as a vector has at most four parts. */
typedef struct {
    ir_type type;
    const char *suffix;
    int count, elements_per_word;
    const char *names[MOST_WORDS];
} word_vector;

static word_vector words_of(const ir_access *access) {
    int size = ir_type_size(access->type), bytes = size * access->count;
    if (size >= 4 || (size == 2 && access->count == 1))
        return (word_vector){access->type, ptx_register_type(access->type), access->count, 1, {0}};
    if (bytes < 4) return (word_vector){IR_U32, bytes == 1 ? "u8" : "u16", 1, access->count, {0}};
    return (word_vector){IR_U32, "b32", bytes / 4, 4 / size, {0}};
}

static const char *vector_operand(ptx_writer *w, const word_vector *words) {
    const char *const *names = words->names;
    if (words->count == 1) return names[0];
    if (words->count == 2) return PTX_FORMAT(w, "{%s, %s}", names[0], names[1]);
    return PTX_FORMAT(w, "{%s, %s, %s, %s}", names[0], names[1], names[2], names[3]);
}

static const char *space_of(const ir_access *access) {
    ir_space space = access->buffer->space;
    return space == IR_SPACE_SHARED ? "shared" : space == IR_SPACE_PRIVATE ? "local" : "global";
}

static const char *transfer_opcode(ptx_writer *w, const ir_instruction *transfer, const word_vector *words) {
    const ir_access *access = &transfer->as.access;
    ir_space space = access->buffer->space;
    bool is_load = transfer->op == IR_LOAD;
    bool is_volatile =
        access->flags & IR_ACCESS_VOLATILE && (space == IR_SPACE_GLOBAL || space == IR_SPACE_SHARED);
    bool is_cached = space == IR_SPACE_GLOBAL && !is_volatile;
    bool is_streamed = is_cached && access->flags & IR_ACCESS_ONCE;
    bool never_changes = is_load && (space == IR_SPACE_CONSTANT || (is_cached && access->buffer->read_only));
    return PTX_FORMAT(w, "%s%s.%s%s%s%s.%s", is_load ? "ld" : "st", is_volatile ? ".volatile" : "",
                      space_of(access), is_streamed ? ".cs" : "", never_changes ? ".nc" : "",
                      words->count == 4   ? ".v4"
                      : words->count == 2 ? ".v2"
                                          : "",
                      words->suffix);
}

/* NULL if the access always happens. */
static const char *predicate_of(ptx_writer *w, const ir_instruction *instruction) {
    const ir_value *predicate = instruction->operands[IR_PREDICATE_OPERAND];
    bool always = !predicate || (predicate->kind == IR_VALUE_CONSTANT && predicate->bits);
    return always ? NULL : ptx_in_register(w, predicate);
}

static const char *guard(ptx_writer *w, const char *predicate) {
    return predicate ? PTX_FORMAT(w, "@%s ", predicate) : "";
}

/* It holds 0 where the predicate keeps the access from filling it. */
static const char *new_destination(ptx_writer *w, ir_type type, const char *predicate) {
    if (!predicate) return ptx_new_register(w, type);
    return ptx_compute(w, type, ptx_opcode(w, "mov", ptx_bits_type(type)), "0");
}

static void unpack(ptx_writer *w, const char *word, int count, ir_value *const *elements) {
    ir_type type = elements[0]->type;
    if (count == 2 && ir_type_size(type) == 2) {
        const char *low = ptx_in_register(w, elements[0]);
        ptx_line(w, "mov.b32 {%s, %s}, %s", low, ptx_in_register(w, elements[1]), word);
        return;
    }
    for (int i = 0; i < count; i++) {
        const char *element = i ? ptx_compute(w, IR_U32, "shr.u32", "%s, %d", word, 8 * i) : word;
        if (type == IR_BOOL) element = ptx_convert(w, IR_BOOL, count == 1 ? IR_U32 : IR_U8, element);
        w->registers[elements[i]->id] = element;
    }
}

static const char *pack(ptx_writer *w, int count, ir_value *const *elements) {
    ir_type type = elements[0]->type;
    if (count == 1) return ptx_convert(w, type == IR_BOOL ? IR_U8 : type, type, ptx_operand(w, elements[0]));
    const char *low = pack(w, count / 2, elements);
    const char *high = pack(w, count / 2, elements + count / 2);
    if (ir_type_size(type) == 2) return ptx_compute(w, IR_U32, "mov.b32", "{%s, %s}", low, high);
    return ptx_compute(w, IR_U32, "prmt.b32", "%s, %s, %s", low, high, count == 2 ? "0x40" : "0x5410");
}

void ptx_load(ptx_writer *w, const ir_instruction *load) {
    word_vector words = words_of(&load->as.access);
    const char *address = ptx_access_address(w, load), *predicate = predicate_of(w, load);
    for (int i = 0; i < words.count; i++) words.names[i] = new_destination(w, words.type, predicate);
    ptx_line(w, "%s%s %s, %s", guard(w, predicate), transfer_opcode(w, load, &words),
             vector_operand(w, &words), address);
    for (int i = 0; i < words.count; i++)
        unpack(w, words.names[i], words.elements_per_word,
               &load->results[(size_t)i * words.elements_per_word]);
}

void ptx_store(ptx_writer *w, const ir_instruction *store) {
    word_vector words = words_of(&store->as.access);
    const char *address = ptx_access_address(w, store), *predicate = predicate_of(w, store);
    for (int i = 0; i < words.count; i++)
        words.names[i] = pack(w, words.elements_per_word,
                              &store->operands[IR_FIRST_DATA_OPERAND + i * words.elements_per_word]);
    ptx_line(w, "%s%s %s, %s", guard(w, predicate), transfer_opcode(w, store, &words), address,
             vector_operand(w, &words));
}

/* NULL if the tier has no instruction for it. */
static const char *atomic_operation(ptx_writer *w, const ir_access *access) {
    static const char *const stems[] = {[IR_ATOMIC_ADD] = "add",       [IR_ATOMIC_MINIMUM] = "min",
                                        [IR_ATOMIC_MAXIMUM] = "max",   [IR_ATOMIC_AND] = "and",
                                        [IR_ATOMIC_OR] = "or",         [IR_ATOMIC_XOR] = "xor",
                                        [IR_ATOMIC_EXCHANGE] = "exch", [IR_ATOMIC_COMPARE_EXCHANGE] = "cas"};
    const char *stem = stems[access->atomic];
    ir_type type = access->type;
    switch (access->atomic) {
    case IR_ATOMIC_ADD:
        if (type == IR_F64 && w->module->tier < 60) return NULL;
        return ptx_opcode(w, stem, ptx_type(type == IR_I64 ? IR_U64 : type));
    case IR_ATOMIC_MINIMUM:
    case IR_ATOMIC_MAXIMUM: return ir_is_float(type) ? NULL : ptx_opcode(w, stem, ptx_type(type));
    default: return ptx_opcode(w, stem, ptx_bits_type(type));
    }
}

static const char *combine_floats(ptx_writer *w, const ir_access *access, const char *old,
                                  const char *value) {
    ir_type type = access->type;
    if (access->atomic == IR_ATOMIC_ADD)
        return ptx_compute(w, type, ptx_opcode(w, "add.rn", ptx_type(type)), "%s, %s", old, value);
    return ptx_float_extreme(w, access->atomic == IR_ATOMIC_MINIMUM ? IR_MINIMUM : IR_MAXIMUM, type, old,
                             value);
}

/* Repeats until no other thread comes between the read and the write. Leaves what was read in `old`. */
static void exchange_in_a_loop(ptx_writer *w, const ir_access *access, const char *address, const char *value,
                               const char *old) {
    const char *space = space_of(access), *bits = ptx_bits_type(access->type);
    int again = ptx_new_label(w);
    ptx_line(w, "ld.volatile.%s.%s %s, %s", space, bits, old, address);
    ptx_place_label(w, again);
    const char *assumed = ptx_compute(w, access->type, ptx_opcode(w, "mov", bits), "%s", old);
    const char *combined = combine_floats(w, access, assumed, value);
    ptx_line(w, "atom.%s.cas.%s %s, %s, %s, %s", space, bits, old, address, assumed, combined);
    const char *changed = ptx_compute(w, IR_BOOL, ptx_opcode(w, "setp.ne", bits), "%s, %s", old, assumed);
    ptx_line(w, "@%s bra L%d", changed, again);
}

const char *ptx_atomic(ptx_writer *w, const ir_instruction *atomic) {
    const ir_access *access = &atomic->as.access;
    const char *address = ptx_access_address(w, atomic), *predicate = predicate_of(w, atomic);
    const char *value = ptx_operand(w, atomic->operands[IR_FIRST_DATA_OPERAND]);
    const char *old = new_destination(w, access->type, predicate), *operation = atomic_operation(w, access);
    if (access->atomic == IR_ATOMIC_COMPARE_EXCHANGE)
        value = PTX_FORMAT(w, "%s, %s", ptx_operand(w, atomic->operands[atomic->operand_count - 1]), value);
    if (operation) {
        ptx_line(w, "%satom.%s.%s %s, %s, %s", guard(w, predicate), space_of(access), operation, old, address,
                 value);
        return old;
    }
    int skipped = ptx_new_label(w);
    if (predicate) ptx_line(w, "@!%s bra L%d", predicate, skipped);
    exchange_in_a_loop(w, access, address, value, old);
    ptx_place_label(w, skipped);
    return old;
}
