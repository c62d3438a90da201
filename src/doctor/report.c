/* An examination as text for people, and as JSON. */
#include "doctor/examination.h"

#include "base/json.h"

#include <string.h>

static const char *const severity_names[SEVERITY_COUNT] = {"error", "warning", "note"};

static int widest_label(const fact_list *facts, int width) {
    for (int i = 0; i < facts->count; i++) width = (int)larger(width, (int64_t)strlen(facts->items[i].label));
    return width;
}

/* Long lines are left to the terminal, so that a command in one can be pasted whole. */
static void write_row(text *out, const char *label, int width, const char *value) {
    for (; value; label = "") {
        int length = (int)strcspn(value, "\n");
        append(out, "  %-*s  %.*s\n", width, label, length, value);
        value = value[length] ? value + length + 1 : NULL;
    }
}

static void write_section(text *out, const char *title, const fact_list *facts, int width) {
    append(out, "%s\n", title);
    for (int i = 0; i < facts->count; i++)
        write_row(out, facts->items[i].label, width, facts->items[i].value);
    append(out, "\n");
}

static void write_finding(text *out, const finding *found) {
    enum { WIDTH = sizeof "evidence" - 1 };
    append(out, "%s: %s\n", severity_names[found->severity], found->id);
    write_row(out, "cause", WIDTH, found->cause);
    write_row(out, "evidence", WIDTH, found->evidence);
    write_row(out, "remedy", WIDTH, found->remedy);
    append(out, "\n");
}

void write_report(text *out, const examination *exam) {
    int width = widest_label(&exam->facts, widest_label(&exam->trials, 0));
    write_section(out, "Kiln " KILN_VERSION " sees", &exam->facts, width);
    write_section(out, "It tried", &exam->trials, width);
    for (int i = 0; i < exam->findings.count; i++) write_finding(out, &exam->findings.items[i]);
    const finding *gravest = exam->findings.items;
    if (!is_healthy(exam))
        append(out, "A device cannot be used. Start with %s: %s.\n", gravest->id, gravest->cause);
    else if (exam->findings.count && gravest->severity == SEVERITY_WARNING)
        append(out, "Every device runs kernels, but see the warnings above.\n");
    else
        append(out, "Every device runs kernels.\n");
}

void write_json_report(text *out, const examination *exam) {
    append(out, "{\"ok\": %s, \"findings\": [", is_healthy(exam) ? "true" : "false");
    for (int i = 0; i < exam->findings.count; i++) {
        const finding *found = &exam->findings.items[i];
        const fact fields[] = {{"id", found->id},
                               {"severity", severity_names[found->severity]},
                               {"cause", found->cause},
                               {"evidence", found->evidence},
                               {"remedy", found->remedy}};
        append(out, "%s\n  {", i ? "," : "");
        for (size_t j = 0; j < COUNT_OF(fields); j++) {
            append(out, "%s\"%s\": ", j ? ",\n   " : "", fields[j].label);
            append_json_string(out, fields[j].value);
        }
        append(out, "}");
    }
    append(out, "]}\n");
}
