/* Shorthand for building a kernel by hand and running it on the current device. */
#ifndef KILN_TESTS_DEVICE_SKETCH_H
#define KILN_TESTS_DEVICE_SKETCH_H

#include "device/device.h"
#include "ir/build.h"
#include "support/test.h"

/* The builder of the function being sketched. */
extern ir_builder *const b;

/* Frees the last sketch and its buffers, and starts a kernel. */
void sketch(const char *name);
/* A buffer of the kernel and the device memory behind it, which is left unwritten if `initial` is NULL. */
ir_buffer *global(const char *name, size_t bytes, const void *initial);
/* Another buffer of the kernel, which starts `offset` bytes into the memory of an earlier one. */
ir_buffer *alias(const char *name, const ir_buffer *earlier, size_t offset);
ir_buffer *shared(const char *name, size_t bytes);
ir_value *parameter(ir_type type, uint64_t bits);
buffer *memory_of(const ir_buffer *global_buffer);
/* Frees the memory now, and leaves its address among the arguments. */
void free_memory_of(const ir_buffer *global_buffer);

/* These end the kernel if it is still open. `run` also waits. */
kiln_status launch_sketch(launch_extents extents);
kiln_status run(uint32_t groups, uint32_t group_size);
kiln_status fetch(const ir_buffer *global_buffer, void *host);

stream *test_stream(void);
/* Runs a test's body in a child process, where no device is open yet if this process has opened none. */
void run_in_child(const test_case *test);
#define TEST_IN_CHILD(name) TEST_WITH_RUNNER(name, run_in_child)

#define U32(value) ir_integer(b, IR_U32, value)
#define OP(op, x, y) ir_binary(b, IR_##op, x, y)
#define VALUES(...) ((ir_value *const[]){__VA_ARGS__})
#define LOCAL_ID ir_thread_query(b, IR_LOCAL_ID, 0)
#define GROUP_ID ir_thread_query(b, IR_GROUP_ID, 0)
#define GLOBAL_ID OP(ADD, OP(MULTIPLY, GROUP_ID, ir_thread_query(b, IR_GROUP_SIZE, 0)), LOCAL_ID)
#define LOAD(buffer, index) ir_load_one(b, buffer, IR_U32, index, NULL)
#define STORE(buffer, index, value) ir_store_one(b, buffer, index, NULL, value)
#define WHEN(condition) \
    for (ir_instruction *branch = ir_begin_if(b, condition, false); branch; ir_end(b, branch), branch = NULL)

static inline ir_access volatile_word(ir_buffer *in) {
    return (ir_access){in, IR_U32, 1, .flags = IR_ACCESS_VOLATILE};
}
/* Spins until the word is not 0. */
void wait_for_flag(ir_buffer *flags, ir_value *index);

#endif
