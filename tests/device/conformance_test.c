/* Every device gives the host's bits for every part of the IR. */
#include "base/error.h"
#include "base/floats.h"
#include "device/device.h"
#include "emit/corpus.h"
#include "support/test.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static bool is_nan_cell(ir_type type, uint64_t cell) {
    return ir_is_float(type) && cell == stored_cell(type, cell) &&
           isnan(f64_from_bits(ir_fold_conversion(IR_F64, type, low_bits(type, cell))));
}

/* Reports the first wrong cell of each column. */
static void compare_output(const sample *s, const uint64_t *output) {
    for (int c = 0; c < s->columns.count; c++) {
        column checked = s->columns.items[c];
        for (int t = 0; t < s->threads; t++) {
            uint64_t got = output[c * s->threads + t], expected = s->expected.items[c * s->threads + t];
            if (got == expected || (is_nan_cell(checked.type, got) && is_nan_cell(checked.type, expected)))
                continue;
            report_failure(__FILE__, __LINE__,
                           "%s, column %d (%s), cell %d: got %016" PRIx64 ", not %016" PRIx64,
                           s->b.function->name, c, checked.label, t, got, expected);
            break;
        }
    }
}

static kiln_status run_in(device *owner, sample *s, buffer *input, buffer *output, uint64_t *cells) {
    stream *on = current_stream(owner);
    kernel *code;
    for (int i = 0; i < s->expected.count; i++) cells[i] = UNTOUCHED;
    TRY(find_kernel(owner, s->b.function, &code));
    TRY(upload(on, input, 0, s->input.items, (size_t)s->input.count * sizeof *cells));
    TRY(upload(on, output, 0, cells, (size_t)s->expected.count * sizeof *cells));
    s->arguments[0] = buffer_address(input);
    s->arguments[1] = buffer_address(output);
    TRY(launch_kernel(on, code, &s->extents, s->arguments, (buffer_use[]){{input, false}, {output, true}},
                      2));
    TRY(download(on, cells, output, 0, (size_t)s->expected.count * sizeof *cells));
    compare_output(s, cells);
    return KILN_OK;
}

static kiln_status run_sample(sample *s) {
    device *owner;
    TRY(current_device(&owner));
    buffer *input = NULL, *output = NULL;
    size_t output_bytes = (size_t)s->expected.count * sizeof(uint64_t);
    uint64_t *cells = malloc(output_bytes);
    kiln_status status =
        cells ? allocate_buffer(current_stream(owner), output_bytes, &output) : KILN_ERROR_MEMORY;
    if (status == KILN_OK)
        status = allocate_buffer(current_stream(owner), (size_t)s->input.count * sizeof *cells, &input);
    if (status == KILN_OK) status = run_in(owner, s, input, output, cells);
    if (input) free_buffer(input);
    if (output) free_buffer(output);
    free(cells);
    return status;
}

static void expect_to_conform(const sample_family *family) {
    device *owner;
    EXPECT_OK(current_device(&owner));
    EXPECT_OK(visit_samples(family, abilities_of(owner), run_sample));
}

#define CONFORMS(sentence, family) \
    TEST_ON_EVERY_DEVICE(sentence) { expect_to_conform(&(family)); }

CONFORMS(arithmetic_is_exact_on_every_pair_of_edge_cases, arithmetic_samples)
CONFORMS(division_by_a_constant_is_exact, division_samples)
CONFORMS(every_conversion_rounds_once_and_saturates, conversion_samples)
CONFORMS(accesses_of_every_width_reach_every_space, access_samples)
CONFORMS(an_index_is_widened_before_its_offset_is_added, far_index_samples)
CONFORMS(shared_buffers_stay_apart_up_to_the_devices_limit, shared_memory_samples)
CONFORMS(atomics_return_the_old_value_and_lose_no_update, atomic_samples)
CONFORMS(threads_know_their_place_in_three_dimensions, query_samples)
CONFORMS(a_shuffle_from_outside_the_subgroup_gives_the_threads_own_value, shuffle_samples)
CONFORMS(threads_work_together_after_others_have_returned, exited_lane_samples)
CONFORMS(branches_and_loops_carry_their_values, control_flow_samples)
CONFORMS(calls_pass_and_return_every_type, call_samples)
