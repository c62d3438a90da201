/* Showing a plan, or its kernels' code, in place of running it. */
#include "schedule/evaluate.h"
#include "schedule/host_step.h"
#include "schedule/request.h"

#include "base/settings.h"
#include "kiln/arrays.h"

#include <inttypes.h>
#include <string.h>

typedef enum { FORM_PLAN, FORM_IR, FORM_PTX, FORM_C, FORM_COUNT } output_form;

typedef struct {
    planner planning;
    output_form form;
    text *out;
} explanation;

static void describe_place(const explanation *of, argument used) {
    const planner *plan = &of->planning;
    const node *value = node_at(plan, used.where);
    append(of->out, "  %s %%%d: ", used.kind == ARGUMENT_WRITES ? "writes" : "reads ", used.where);
    if (value)
        append(of->out, "%s %s\n", kiln_dtype_name(value->dtype), show_shape(shape_of(value)).text);
    else
        append(of->out, "%" PRId64 " bytes of scratch\n",
               plan->temporary_bytes.items[(size_t)used.where - plan->graph->nodes.count]);
}

static void describe_launch(const explanation *of, const launch *step, int number) {
    if (step->on_host)
        append(of->out, "kernel %d: %s, in the library\n", number, step->on_host->name);
    else
        append(of->out, "kernel %d: %s, %" PRIu32 " group%s of %" PRIu32 " threads\n", number,
               step->function->name, step->extents.groups[0], step->extents.groups[0] == 1 ? "" : "s",
               step->extents.group_size[0]);
    for (argument_kind kind = ARGUMENT_READS; kind <= ARGUMENT_WRITES; kind++)
        for (int i = 0; i < step->arguments.count; i++)
            if (step->arguments.items[i].kind == kind) describe_place(of, step->arguments.items[i]);
    for (const char *line = step->summary; *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        append(of->out, "  %.*s\n", length, line);
        line += length;
    }
}

static kiln_status show_function(const explanation *of, const ir_function *function) {
    const target_description *target = &of->planning.abilities->target;
    prepared_kernel prepared;
    TRY(prepare_kernel(of->planning.memory, function, target, &prepared));
    if (of->form != FORM_IR) return emit_kernel(&prepared, target, of->out);
    ir_print(of->out, prepared.function);
    return KILN_OK;
}

static kiln_status show_code(const explanation *of, const launch *step) {
    if (!step->on_host) return show_function(of, step->function);
    for (int i = 0; i < step->on_host->input_count; i++)
        if (step->on_host->inputs[i].function) TRY(show_function(of, step->on_host->inputs[i].function));
    return KILN_OK;
}

static int64_t stored_bytes(const planner *plan) {
    int64_t bytes = 0;
    for (int i = 0; i < plan->temporary_bytes.count; i++) bytes += plan->temporary_bytes.items[i];
    for (int i = 0; i < plan->stages.count; i++)
        for (int k = 0; k < plan->stages.items[i].outputs.count; k++)
            bytes += node_bytes(node_at(plan, plan->stages.items[i].outputs.items[k]));
    return bytes;
}

static kiln_status explain_in(arena *memory, void *context) {
    explanation *of = context;
    of->planning.memory = memory;
    TRY(plan_stages(&of->planning));
    int count = 0;
    for (int i = 0; i < of->planning.stages.count; i++) {
        const stage *next = &of->planning.stages.items[i];
        for (int k = 0; k < next->launches.count; k++) {
            if (count++ > 0) append(of->out, "\n");
            if (of->form == FORM_PLAN)
                describe_launch(of, &next->launches.items[k], count);
            else
                TRY(show_code(of, &next->launches.items[k]));
        }
    }
    if (of->form == FORM_PLAN)
        append(of->out, "%s%d kernel%s, %" PRId64 " bytes stored\n", count ? "\n" : "", count,
               count == 1 ? "" : "s", stored_bytes(&of->planning));
    return text_status(of->out);
}

static kiln_status choose_form(const char *name, output_form *form) {
    static const char *const names[FORM_COUNT] = {"plan", "ir", "ptx", "c"};
    for (*form = 0; *form < FORM_COUNT; ++*form)
        if (!strcmp(name, names[*form])) return KILN_OK;
    return refuse(KILN_ERROR_VALUE, cause("there is no form \"%s\"", name),
                  "Ask for \"plan\", \"ir\", \"ptx\" or \"c\".");
}

static kiln_status choose_abilities(const device *owner, output_form form, const char *target,
                                    device_abilities *abilities) {
    *abilities = *abilities_of(owner);
    if (!target && form == FORM_PTX && abilities->target.language != TARGET_PTX)
        target = setting("KILN_TARGET") ? setting("KILN_TARGET") : "sm_90";
    if (!target && form == FORM_C) target = "cpu";
    if (target) TRY(abilities_of_target(target, abilities));
    if (form == FORM_C && abilities->target.language != TARGET_C)
        return refuse(KILN_ERROR_VALUE, cause("target \"%s\" does not run the host's C", target),
                      "Choose the target \"cpu\".");
    if (form != FORM_PTX || abilities->target.language == TARGET_PTX) return KILN_OK;
    return refuse(KILN_ERROR_VALUE, cause("target \"%s\" does not run PTX", abilities->target.name),
                  "Choose a target such as \"sm_90\".");
}

kiln_status explain(size_t count, node *const *roots, const char *form, const char *target, text *out) {
    request graph = {0};
    device_abilities abilities;
    explanation of = {{.graph = &graph, .abilities = &abilities}, .out = out};
    TRY(choose_form(form, &of.form));
    TRY(choose_abilities(roots[0]->owner, of.form, target, &abilities));
    arena scratch = {0};
    kiln_status status = prepare_request(&graph, roots[0]->owner, count, roots);
    if (status == KILN_OK) status = with_arena(&scratch, explain_in, &of);
    free_arena(&scratch);
    free(graph.nodes.items);
    free(graph.marks.items);
    return status;
}
