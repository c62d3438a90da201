#include "base/error.h"
#include "emit/corpus.h"
#include "emit/ptx.h"
#include "support/ptxas.h"

static text emitted;

static kiln_status prepare_and_emit(arena *memory, void *context) {
    const sample *s = context;
    prepared_kernel prepared;
    TRY(prepare_kernel(memory, s->b.function, &s->abilities->target, &prepared));
    return emit_ptx(prepared.function, &s->abilities->target, &emitted);
}

static kiln_status emit_sample(sample *s) { return with_arena(s->memory, prepare_and_emit, s); }

static kiln_status assemble_sample(sample *s) {
    free_text(&emitted);
    TRY(emit_sample(s));
    text messages = {0};
    kiln_status status = KILN_OK;
    if (!assemble_ptx(text_string(&emitted), test_tier(), &messages))
        status = fail_internally(cause("%s: %s", s->b.function->name, text_string(&messages)));
    free_text(&messages);
    return status;
}

static device_abilities abilities_for(const target_description *target) {
    return (device_abilities){.target = *target, .shared_bytes = 96 << 10};
}

/* The text of all the family's samples, which lasts until the next call. */
static const char *ptx_of(const sample_family *family, const char *tier) {
    target_description target;
    free_text(&emitted);
    if (describe_target(tier, &target) != KILN_OK) return "";
    device_abilities abilities = abilities_for(&target);
    return visit_samples(family, &abilities, emit_sample) == KILN_OK ? text_string(&emitted) : "";
}

TEST_ON_EVERY_TIER(every_sample_assembles) {
    const sample_family *families[] = {ALL_SAMPLE_FAMILIES};
    device_abilities abilities = abilities_for(test_tier());
    for (size_t i = 0; i < COUNT_OF(families); i++)
        EXPECT_OK(visit_samples(families[i], &abilities, assemble_sample));
}

TEST_ON_EVERY_TIER(the_assembler_refuses_a_wrong_instruction) {
    text wrong = {0}, messages = {0};
    append(&wrong, "%s.entry wrong() { jump; }\n", ptx_of(&query_samples, test_tier()->name));
    bool refused =
        !assemble_ptx(text_string(&wrong), test_tier(), &messages) && strstr(text_string(&messages), "jump");
    free_text(&wrong);
    free_text(&messages);
    EXPECT(refused);
}

TEST(floating_arithmetic_can_be_neither_fused_nor_flushed) {
    const char *ptx = ptx_of(&arithmetic_samples, "sm_90");
    EXPECT(strstr(ptx, "mul.rn.f32") && strstr(ptx, "add.rn.f64"));
    const char *loose[] = {"mul.f", "add.f", "sub.f", ".ftz", ".approx", ".full"};
    for (size_t i = 0; i < COUNT_OF(loose); i++) EXPECT_THAT(!strstr(ptx, loose[i]), "it has %s", loose[i]);
}

TEST(division_by_a_constant_needs_no_divide_instruction) {
    const char *ptx = ptx_of(&division_samples, "sm_90");
    EXPECT(strstr(ptx, "mul.hi.s64") && !strstr(ptx, "div.") && !strstr(ptx, "rem."));
}

TEST(a_tier_uses_the_instructions_that_it_has) {
    EXPECT(strstr(ptx_of(&arithmetic_samples, "sm_80"), "min.NaN.f32"));
    EXPECT(strstr(ptx_of(&conversion_samples, "sm_80"), "cvt.rn.bf16.f32"));
    EXPECT(strstr(ptx_of(&atomic_samples, "sm_60"), "atom.global.add.f64"));
}

TEST(accesses_are_wide_and_carry_their_hints) {
    const char *ptx = ptx_of(&access_samples, "sm_90");
    EXPECT(strstr(ptx, "ld.global.cs.nc.v4.b32") && strstr(ptx, "st.global.cs.v2.f64"));
    EXPECT(strstr(ptx, "ld.volatile.global.v4.f32") && strstr(ptx, "mul.wide.u32"));
    EXPECT(strstr(ptx, ".reqntid 256, 1, 1"));
}

TEST(a_rare_region_comes_after_the_usual_path) {
    const char *ptx = ptx_of(&control_flow_samples, "sm_90");
    const char *rare_loop = strstr(ptx, "nounroll"), *end_of_usual_path = strstr(ptx, "\tret;");
    EXPECT(rare_loop && end_of_usual_path && end_of_usual_path < rare_loop);
}

TEST(a_capability_gets_the_highest_tier_not_above_it) {
    const char *pairs[][2] = {
        {"sm_50", "sm_50"}, {"sm_61", "sm_60"}, {"sm_75", "sm_70"}, {"sm_89", "sm_80"}, {"sm_120", "sm_90"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        target_description target;
        EXPECT_OK(describe_target(pairs[i][0], &target));
        EXPECT_THAT(!strcmp(target.name, pairs[i][1]), "%s gave %s", pairs[i][0], target.name);
    }
}

TEST(an_unknown_target_is_refused_with_the_known_names) {
    const char *names[] = {"", "sm_", "sm_35", "sm_90a", "sm_-90", "sm_99999999999", "gfx"};
    target_description target;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        EXPECT_ERROR(describe_target(names[i], &target), KILN_ERROR_VALUE, "sm_50, sm_60");
}
