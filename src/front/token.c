#include "front/token.h"

#include "base/error.h"
#include "base/letters.h"
#include "base/spelling.h"

#include <stdio.h>

typedef struct {
    const char *text;
    size_t length;
} spelling;

static bool is_spelled(const void *entry, const void *key) {
    const char *text = ((const c_name *)entry)->text;
    const spelling *wanted = key;
    return !strncmp(text, wanted->text, wanted->length) && !text[wanted->length];
}

c_name *c_find_name(const table *names, const char *text, size_t length) {
    return table_find(names, hash_bytes(0, text, length), is_spelled, &(spelling){text, length});
}

c_name *c_intern(table *names, const char *text, size_t length) {
    c_name *name = c_find_name(names, text, length);
    if (name) return name;
    name = NEW(names->memory, c_name);
    name->text = arena_string(names->memory, text, length);
    (void)table_insert(names, &name->entry, hash_bytes(0, text, length));
    return name;
}

static int span_length(c_span span) {
    const c_location *first = &span.first->location, *last = &span.last->location;
    if (first->file != last->file || last->offset < first->offset) return first->length;
    return last->offset + last->length - first->offset;
}

char *c_span_text(arena *memory, c_span span) {
    const c_location *at = &span.first->location;
    return arena_string(memory, at->file->text + at->offset, (size_t)span_length(span));
}

void c_refuse(arena *memory, c_span span, kiln_status code, const char *remedy_text, const char *format,
              ...) {
    char reason[CAUSE_CAPACITY / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    const c_location *at = &span.first->location;
    text caret = {0};
    append_caret(&caret, at->file->text, (size_t)at->offset, (size_t)span_length(span));
    fail(code, cause("%s:%d:%d: %s%s", at->file->name, at->line, at->column, reason, text_string(&caret)),
         remedy_text);
    free_text(&caret);
    leave_arena(memory, code);
}

/* ---- Tokenizing ---- */

typedef struct {
    table *names;
    const c_file *file;
    const char *at, *line_start;
    int line;
} scanner;

static bool starts_name(char c) { return is_letter(c) || c == '_'; }

static c_location locate(const scanner *s, int length) {
    return (c_location){s->file, (int)(s->at - s->file->text), length, s->line,
                        (int)(s->at - s->line_start) + 1};
}

static void advance(scanner *s) {
    if (*s->at++ != '\n') return;
    s->line++;
    s->line_start = s->at;
}

static bool skip_line_splice(scanner *s) {
    if (s->at[0] != '\\' || s->at[1 + (s->at[1] == '\r')] != '\n') return false;
    s->at = strchr(s->at, '\n');
    advance(s);
    return true;
}

static void skip_block_comment(scanner *s) {
    const char *end = strstr(s->at + 2, "*/");
    if (!end)
        c_refuse(s->names->memory, c_at(&(c_token){.location = locate(s, 2)}), KILN_ERROR_SYNTAX,
                 "Close it with */.", "this comment never ends");
    while (s->at < end + 2) advance(s);
}

/* Tells whether a line ended. */
static bool skip_space(scanner *s) {
    for (bool line_ended = false;;) {
        char c = *s->at;
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            line_ended |= c == '\n';
            advance(s);
        } else if (c == '/' && s->at[1] == '*') {
            skip_block_comment(s);
        } else if (c == '/' && s->at[1] == '/') {
            while (*s->at && *s->at != '\n')
                if (!skip_line_splice(s)) s->at++;
        } else if (!skip_line_splice(s)) {
            return line_ended;
        }
    }
}

static int number_length(const char *text) {
    int length = 1;
    for (;; length++) {
        char c = text[length], before = (char)(text[length - 1] | 32);
        bool is_exponent_sign = (c == '+' || c == '-') && (before == 'e' || before == 'p');
        if (!is_digit(c) && !starts_name(c) && c != '.' && !is_exponent_sign) return length;
    }
}

/* 0 if the line ends first. That is no error yet, as the line may be one that an #if skips. */
static int quoted_length(const char *text) {
    for (int i = 1; text[i] && text[i] != '\n'; i++) {
        if (text[i] == text[0]) return i + 1;
        if (text[i] == '\\' && text[i + 1] && text[i + 1] != '\n') i++;
    }
    return 0;
}

static int punctuation_length(const char *text) {
    char c = text[0], next = text[1];
    if (c == '.') return next == '.' && text[2] == '.' ? 3 : 1;
    if ((c == '<' || c == '>') && next == c) return text[2] == '=' ? 3 : 2;
    if (next == '=') return strchr("<>=!+-*/%&|^", c) ? 2 : 1;
    if (next == c) return strchr("+-&|#", c) ? 2 : 1;
    int length = 1;
    while ((text[length] & 0xc0) == 0x80) length++; /* A stray UTF-8 character stays whole for its message. */
    return c == '-' && next == '>' ? 2 : length;
}

static void scan_token(scanner *s, c_token *token) {
    const char *text = token->text = s->at;
    if (!*text) {
        token->kind = TOKEN_END;
        token->starts_line = true;
    } else if (starts_name(*text)) {
        token->kind = TOKEN_NAME;
        while (starts_name(text[token->length]) || is_digit(text[token->length])) token->length++;
        token->name = c_intern(s->names, text, (size_t)token->length);
    } else if (is_digit(*text) || (*text == '.' && is_digit(text[1]))) {
        token->kind = TOKEN_NUMBER;
        token->length = number_length(text);
    } else if ((*text == '"' || *text == '\'') && quoted_length(text)) {
        token->kind = *text == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
        token->length = quoted_length(text);
    } else {
        token->kind = TOKEN_PUNCTUATION;
        token->length = punctuation_length(text);
    }
    token->location = locate(s, token->length);
    s->at += token->length;
}

c_token *c_tokenize(table *names, const char *file_name, const char *text) {
    if (strlen(text) > FRONT_MAX_TEXT_BYTES)
        leave_arena(names->memory,
                    fail(KILN_ERROR_UNSUPPORTED,
                         cause("%s: the text is longer than %d bytes", file_name, FRONT_MAX_TEXT_BYTES),
                         "Split it, and pass large tables as arrays."));
    c_file *file = arena_copy(names->memory, &(c_file){file_name, text}, sizeof *file);
    scanner s = {names, file, text, text, 1};
    c_token *first = NULL;
    for (c_token **link = &first;; link = &(*link)->next) {
        const char *previous_end = s.at;
        c_token *token = NEW(names->memory, c_token);
        token->starts_line = skip_space(&s) || !first;
        token->follows_space = s.at != previous_end;
        scan_token(&s, token);
        *link = token;
        if (token->kind == TOKEN_END) return first;
    }
}
