#include "schedule/naming.h"

#include "base/letters.h"
#include "ir/op_info.h"
#include "schedule/traffic.h"

#include <string.h>

enum { MOST_WORDS = 6 };

const char *reduction_word(ir_op op, bool gives_position) {
    switch (op) {
    case IR_ADD: return "sum";
    case IR_MULTIPLY: return "prod";
    case IR_MINIMUM: return gives_position ? "argmin" : "min";
    case IR_MAXIMUM: return gives_position ? "argmax" : "max";
    case IR_AND: return "all";
    case IR_OR: return "any";
    default: return "reduce";
    }
}

static const char *word_for(const term *named) {
    if (named->kind == TERM_REDUCE) return reduction_word(named->op, named->gives_position);
    if (named->kind == TERM_CALL) return named->function->name;
    return named->kind == TERM_APPLY && named->op != IR_CONVERT ? ir_ops[named->op].name : NULL;
}

const char *name_kernel(const draft *kernel) {
    const char *words[MOST_WORDS];
    int count = 0;
    term_list live = live_terms(kernel);
    for (int i = 0; i < live.count && count < MOST_WORDS; i++) {
        const char *word = word_for(live.items[i]);
        for (int k = 0; word && k < count; k++)
            if (!strcmp(words[k], word)) word = NULL;
        if (word) words[count++] = word;
    }
    char *name = arena_format(kernel->memory, "%s", count ? words[0] : "copy");
    for (int k = 1; k < count; k++) name = arena_format(kernel->memory, "%s_%s", name, words[k]);
    for (char *letter = name; *letter; letter++) *letter = lower_case(*letter);
    return name;
}
