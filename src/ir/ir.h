/* The intermediate representation: typed SSA over scalars, with structured control flow.
 * A function and all that it points to, callees aside, live in one arena. A field that changes the code
 * belongs in fingerprint.c and archive.c too. */
#ifndef KILN_IR_IR_H
#define KILN_IR_IR_H

#include "base/arena.h"
#include "base/text.h"
#include "ir/ops.h"

/* Arithmetic takes the 32- and 64-bit types, and the bitwise ops also take IR_BOOL. The narrower types are
 * only loaded, stored, converted, bit-cast, selected, shuffled and passed. IR_BOOL is a byte in memory,
 * where anything but 0 is true. */
typedef enum {
    IR_BOOL,
    IR_I8,
    IR_I16,
    IR_I32,
    IR_I64,
    IR_U8,
    IR_U16,
    IR_U32,
    IR_U64,
    IR_F16,
    IR_BF16,
    IR_F32,
    IR_F64,
    IR_TYPE_COUNT
} ir_type;

static inline bool ir_is_signed(ir_type type) { return type >= IR_I8 && type <= IR_I64; }
static inline bool ir_is_integer(ir_type type) { return type >= IR_I8 && type <= IR_U64; }
static inline bool ir_is_float(ir_type type) { return type >= IR_F16; }
static inline int ir_type_size(ir_type type) { return "\1\1\2\4\10\1\2\4\10\2\2\4\10"[type]; }
const char *ir_type_name(ir_type type);

typedef struct ir_instruction ir_instruction;
typedef struct ir_region ir_region;
typedef struct ir_function ir_function;

typedef enum {
    IR_VALUE_CONSTANT,  /* Belongs to no region, and can be used anywhere in its function. */
    IR_VALUE_PARAMETER, /* Of the function. */
    IR_VALUE_CARRIED,   /* A parameter of the body of the loop that is its `definition`. */
    IR_VALUE_RESULT     /* Of `definition`; visible after it in its region and in the regions nested there. */
} ir_value_kind;

typedef struct {
    ir_value_kind kind;
    ir_type type;
    int id;                     /* Unique in its function, and below its `value_count`. */
    int slot;                   /* A parameter's place among the arguments. */
    uint64_t bits;              /* A constant, zero-extended from the type's size. */
    int64_t limit;              /* If it is not 0, a parameter is known to be at least 0 and below this. */
    ir_instruction *definition; /* Of a result or a carried value. */
} ir_value;

typedef enum {
    IR_SPACE_GLOBAL,  /* Device memory whose address is a kernel argument. */
    IR_SPACE_SHARED,  /* One for each group of a kernel. */
    IR_SPACE_PRIVATE, /* One for each thread, in each call of its function. */
    IR_SPACE_CONSTANT /* A table in the code. */
} ir_space;

/* Untyped memory. Each access names its buffer, so there are no pointers. All but the global ones are
 * aligned to 16 bytes. Only kernels have global and shared buffers. */
typedef struct {
    ir_space space;
    int id; /* Its place in its function's `buffers`. */
    const char *name;
    bool read_only;   /* Nothing changes what is read through it while the kernel runs. */
    int slot;         /* Global: the argument that holds its address. Indices may be negative. */
    size_t bytes;     /* Other spaces. One shared buffer may have 0, and is then sized by the launch. */
    const void *data; /* Constant. */
} ir_buffer;

typedef enum {
    IR_ACCESS_VOLATILE = 1, /* Threads communicate through it: uncached, never merged, and no race. */
    IR_ACCESS_ONCE = 2      /* A hint that the data is not used again, so caches need not keep it. */
} ir_access_flags;

typedef enum {
    IR_ATOMIC_ADD,
    IR_ATOMIC_MINIMUM,
    IR_ATOMIC_MAXIMUM,
    IR_ATOMIC_AND,
    IR_ATOMIC_OR,
    IR_ATOMIC_XOR,
    IR_ATOMIC_EXCHANGE,
    IR_ATOMIC_COMPARE_EXCHANGE
} ir_atomic_kind;

/* `count` consecutive elements of `type`, at the byte (index + offset) * size of the buffer. The index is an
 * i32, u32 or i64 operand, widened before the offset is added. The count is a power of two, the whole is at
 * most 16 bytes, and its address is a multiple of its size. */
typedef struct {
    ir_buffer *buffer;
    ir_type type;
    int count;
    int32_t offset;
    unsigned flags;
    ir_atomic_kind atomic;
} ir_access;

/* The operands of a load, store or atomic. */
enum { IR_INDEX_OPERAND, IR_PREDICATE_OPERAND, IR_FIRST_DATA_OPERAND };

typedef enum { IR_SHUFFLE_INDEX, IR_SHUFFLE_XOR, IR_SHUFFLE_UP, IR_SHUFFLE_DOWN } ir_shuffle_kind;
typedef enum { IR_SCOPE_GROUP, IR_SCOPE_DEVICE, IR_SCOPE_SYSTEM } ir_scope;

enum { IR_MAX_CHECK_VALUES = 6 };
/* What a failed check reports. Each "{}" in `cause` stands for the next of its values, which are i64;
 * "{u}" prints one as unsigned. */
typedef struct {
    kiln_status code;
    const char *cause, *remedy;
} ir_check;

/* A place in kernel C. `text` is the construct as written, or NULL. */
typedef struct {
    const char *file, *text;
    int line, column;
} ir_position;

struct ir_instruction {
    ir_op op;
    int mark; /* Scratch space for a pass that owns the function. */
    int operand_count, result_count;
    ir_value **operands, **results;
    ir_region *regions[2]; /* IF: then and else. LOOP: the body. */
    union {
        ir_access access;          /* LOAD, STORE, ATOMIC */
        int axis;                  /* LOCAL_ID, GROUP_ID, GROUP_SIZE, GROUP_COUNT; 0 is the fastest */
        ir_shuffle_kind shuffle;   /* SHUFFLE */
        ir_scope scope;            /* FENCE */
        const ir_check *check;     /* CHECK */
        const ir_function *callee; /* CALL */
        bool rare;                 /* IF: the then-region seldom runs */
        bool unroll;               /* LOOP: unroll it fully if the number of turns is a constant */
        ir_instruction *target;    /* BREAK, CONTINUE: any enclosing loop */
    } as;
    const ir_position *position; /* NULL in generated code. */
    ir_region *parent;
    ir_instruction *previous, *next;
};

/* A list of instructions whose last, and no other, is a YIELD, BREAK, CONTINUE or RETURN. */
struct ir_region {
    ir_instruction *owner; /* NULL for the body of a function. */
    ir_instruction *first, *last;
    int carried_count;
    ir_value **carried;
};

/* A kernel's arguments are one block of 8-byte slots: an address, or a scalar in the low bytes. Once it
 * is optimised it may take a few more, to report failed checks. */
enum { IR_MAX_SLOTS = 496, IR_RESERVED_SLOTS = 2 };

/* How a kernel is to be compiled. Zero is the usual way. */
typedef struct {
    bool fast_math;    /* Speed may come before the last bits, and before the same bits everywhere. */
    bool line_info;    /* The machine code says which line of kernel C each instruction is from. */
    int max_registers; /* For each thread, or 0. */
} ir_code_options;

struct ir_function {
    arena *memory;
    const char *name; /* Any text; emitters make an identifier of it. */
    bool is_kernel;
    bool out_of_line;    /* Calls to it stay calls. All others are inlined. */
    bool is_optimised;   /* It comes from ir_optimise... */
    bool is_pure;        /* ...which found that a call does nothing but give results. */
    int group_size[3];   /* Of a kernel, if every launch uses the same; otherwise zeros. */
    int resident_groups; /* A hint, or 0: spare enough registers for this many to share a processor. */
    ir_code_options code;
    /* These are zeros but for a user's kernel, whose loops and indices are as a person wrote them. */
    int grid_rank;        /* How many axes its user counts. */
    int grid_limit;       /* If it is not 0, no axis has more threads than this. */
    bool is_part_of_grid; /* Its first three parameters are the i64 ids of the launch's first group. */
    ARENA_LIST(ir_value *) parameters;
    ARENA_LIST(ir_type) result_types;
    ARENA_LIST(ir_buffer *) buffers;
    int slot_count, value_count;
    ir_region *body;
};

/* KILN_ERROR_INTERNAL, naming the instruction, if the function or a callee breaks a rule of the IR. */
kiln_status ir_verify(const ir_function *function);

/* The function and its callees, as text. */
void ir_print(text *out, const ir_function *function);

/* Equal for two functions exactly when they have the same code, whatever their own names and value ids. */
typedef struct {
    uint64_t words[2];
} ir_fingerprint;
kiln_status ir_take_fingerprint(const ir_function *function, ir_fingerprint *fingerprint);

/* Computes an arithmetic op, or a CONVERT, on the bits of constants. */
uint64_t ir_fold(ir_op op, ir_type type, const uint64_t *operands);
uint64_t ir_fold_conversion(ir_type to, ir_type from, uint64_t bits);

#endif
