#include "base/release.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 8 };

static size_t count_digits(const char *string) { return strspn(string, "0123456789"); }

release parse_release(const char *string) {
    release parsed = {0};
    for (const char *part = string; part && parsed.count < MAX_RELEASE_PARTS;) {
        size_t digits = count_digits(part);
        if (digits == 0 || digits > MOST_DIGITS) break;
        parsed.parts[parsed.count++] = (int)strtol(part, NULL, 10);
        memcpy(parsed.name, string, (size_t)(part - string) + digits);
        part = part[digits] == '.' ? part + digits + 1 : NULL;
    }
    return parsed;
}

release find_release(const char *string) {
    for (; string && *string; string += larger(1, (int64_t)count_digits(string))) {
        release found = parse_release(string);
        if (found.count >= 2) return found;
    }
    return (release){0};
}

int compare_releases(const release *a, const release *b) {
    for (int i = 0; i < a->count && i < b->count; i++)
        if (a->parts[i] != b->parts[i]) return a->parts[i] < b->parts[i] ? -1 : 1;
    return 0;
}
