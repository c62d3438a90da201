#include "base/text.h"

#include "base/heap.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static locale_t c_locale;

static void make_c_locale(void) { c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); }

/* Returns the thread's locale, for `uselocale` to put back. */
static locale_t use_c_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return uselocale(c_locale);
}

static bool make_room(text *out, size_t more) {
    size_t wanted = out->length + more + 1;
    if (!out->failed && wanted > out->capacity)
        out->failed = !grow_list(&out->data, &out->capacity, wanted, 1);
    return !out->failed;
}

void append_list(text *out, const char *format, va_list arguments) {
    if (!make_room(out, 64)) return;
    locale_t previous = use_c_locale();
    va_list again;
    va_copy(again, arguments);
    size_t room = out->capacity - out->length;
    size_t length = (size_t)larger(0, vsnprintf(out->data + out->length, room, format, arguments));
    if (length >= room && make_room(out, length))
        vsnprintf(out->data + out->length, length + 1, format, again);
    va_end(again);
    uselocale(previous);
    if (!out->failed) out->length += length;
    out->data[out->length] = '\0';
}

void append(text *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_list(out, format, arguments);
    va_end(arguments);
}

void append_bytes(text *out, const void *bytes, size_t length) {
    if (!make_room(out, length)) return;
    if (length) memcpy(out->data + out->length, bytes, length);
    out->length += length;
    out->data[out->length] = '\0';
}

const char *text_string(const text *from) { return from->data ? from->data : ""; }

kiln_status text_status(const text *of) { return of->failed ? KILN_ERROR_MEMORY : KILN_OK; }

void free_text(text *unneeded) {
    free(unneeded->data);
    *unneeded = (text){0};
}

double parse_double(const char *start, const char **end) {
    locale_t previous = use_c_locale();
    double value = strtod(start, (char **)end);
    uselocale(previous);
    return value;
}

float parse_float(const char *start, const char **end) {
    locale_t previous = use_c_locale();
    float value = strtof(start, (char **)end);
    uselocale(previous);
    return value;
}
