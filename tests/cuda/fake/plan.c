#include "cuda/fake/plan.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 16 };
static char lines[MOST_LINES][128];

/* It runs before the library's other constructors. */
__attribute__((constructor(101))) static void read_plan(void) {
    Dl_info own;
    char library[PATH_MAX], path[PATH_MAX + sizeof ".plan"];
    if (!dladdr(lines, &own) || !realpath(own.dli_fname, library)) return;
    snprintf(path, sizeof path, "%s.plan", library);
    FILE *file = fopen(path, "re");
    if (!file) return;
    for (int i = 0; i < MOST_LINES && fgets(lines[i], sizeof lines[i], file); i++)
        lines[i][strcspn(lines[i], "\n")] = '\0';
    (void)fclose(file);
}

const char *planned_word(const char *name, const char *otherwise) {
    size_t length = strlen(name);
    for (int i = 0; i < MOST_LINES; i++)
        if (!strncmp(lines[i], name, length) && lines[i][length] == '=') return lines[i] + length + 1;
    return otherwise;
}

int planned_number(const char *name, int otherwise) {
    const char *word = planned_word(name, NULL);
    return word ? (int)strtol(word, NULL, 10) : otherwise;
}
