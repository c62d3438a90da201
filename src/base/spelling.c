#include "base/spelling.h"

#include "base/letters.h"

#include <string.h>

enum { LONGEST_NAME = 63, CONTEXT_BEFORE = 60, CONTEXT_AFTER = 40 };

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int rows[3][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        int *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (int j = 0; j <= b_length; j++) {
            row[j] = i + j;
            if (i == 0 || j == 0) continue;
            int replaced = above[j - 1] + (lower_case(a[i - 1]) != lower_case(b[j - 1]));
            row[j] = (int)smaller(replaced, smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = (int)smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void offer_name(suggestion *nearest, const char *known) {
    size_t typed_length = strlen(nearest->typed), known_length = strlen(known);
    if (typed_length > LONGEST_NAME || known_length > LONGEST_NAME) return;
    int distance = edit_distance(nearest->typed, (int)typed_length, known, (int)known_length);
    if (distance > 1 + (int)typed_length / 3 || (nearest->best && distance >= nearest->distance)) return;
    nearest->best = known;
    nearest->distance = distance;
}

static bool continues_character(char byte) { return ((unsigned char)byte & 0xc0) == 0x80; }

static bool ends_line(char byte) { return byte == '\0' || byte == '\n' || byte == '\r'; }

static void append_per_character(text *out, const char *from, const char *to, char mark) {
    for (; from < to; from++)
        if (!continues_character(*from)) append_bytes(out, &mark, 1);
}

void append_caret(text *out, const char *source, size_t offset, size_t length) {
    const char *place = source + offset, *start = place, *end = place;
    while (start > source && !ends_line(start[-1]) &&
           (place - start < CONTEXT_BEFORE || continues_character(*start)))
        start--;
    while (!ends_line(*end) && (end - place < CONTEXT_AFTER || continues_character(*end))) end++;
    bool cut_before = start > source && !ends_line(start[-1]);

    append(out, "\n    %s", cut_before ? "..." : "");
    for (const char *at = start; at < end; at++) append_bytes(out, (unsigned char)*at < ' ' ? " " : at, 1);
    append(out, "%s\n    %s", ends_line(*end) ? "" : "...", cut_before ? "   " : "");
    append_per_character(out, start, place, ' ');
    append(out, "^");
    if (place < end) append_per_character(out, place + 1, place + smaller((int64_t)length, end - place), '~');
}
