/* Showing a plan, or its kernels' code, in place of running it. */
#include "schedule/evaluate.h"
#include "schedule/host_step.h"
#include "schedule/request.h"

#include "base/settings.h"
#include "kiln/arrays.h"

#include <inttypes.h>
#include <string.h>

typedef enum { FORM_PLAN, FORM_IR, FORM_PTX, FORM_C, FORM_HIP, FORM_COUNT } output_form;

/* A form with a `usual_target` is code in a language, for that target unless another is chosen. */
static const struct {
    const char *name, *title, *usual_target;
    target_language language;
} forms[FORM_COUNT] = {{.name = "plan"},
                       {.name = "ir"},
                       {"ptx", "PTX", "sm_90", TARGET_PTX},
                       {"c", "the host's C", "cpu", TARGET_C},
                       {"hip", "HIP C", "gfx942", TARGET_HIP}};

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
    for (*form = 0; *form < FORM_COUNT; ++*form)
        if (!strcmp(name, forms[*form].name)) return KILN_OK;
    return refuse(KILN_ERROR_VALUE, cause("there is no form \"%s\"", name),
                  "Ask for \"plan\", \"ir\", \"ptx\", \"hip\" or \"c\".");
}

/* The setting is for one vendor's cards, whose targets' names all start alike. */
static bool is_target_of(const char *target, output_form form) {
    return !strncmp(target, forms[form].usual_target, strlen("sm_"));
}

static kiln_status choose_abilities(const device *owner, output_form form, const char *target,
                                    device_abilities *abilities) {
    const char *usual = forms[form].usual_target, *forced = setting("KILN_TARGET");
    *abilities = *abilities_of(owner);
    if (!target && usual && (form == FORM_C || abilities->target.language != forms[form].language))
        target = forced && is_target_of(forced, form) ? forced : usual;
    if (target) TRY(abilities_of_target(target, abilities));
    if (!usual || abilities->target.language == forms[form].language) return KILN_OK;
    return refuse(KILN_ERROR_VALUE,
                  cause("target \"%s\" does not run %s", abilities->target.name, forms[form].title),
                  remedy("Choose a target such as \"%s\".", usual));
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
