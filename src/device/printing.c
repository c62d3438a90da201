/* Writing out what kernels have printed. */
#include "base/floats.h"
#include "base/log.h"
#include "device/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

kiln_status begin_printing(device *owner, device_address *address) {
    take_lock(&owner->print_lock);
    void *queue = owner->printed;
    kiln_status status = queue ? KILN_OK
                               : owner->driver->allocate_mapped(owner->native, sizeof(print_queue), &queue,
                                                                &owner->printed_address);
    if (status == KILN_OK) owner->printed = queue;
    *address = owner->printed_address;
    if (status != KILN_OK) end_printing(owner);
    return status;
}

void end_printing(device *owner) { drop_lock(&owner->print_lock); }

/* Gives the rest of the format, or NULL if a kernel has overwritten it. */
static const char *print_conversion(const char *start, uint64_t word) {
    size_t flag_count = strspn(start + 1, PRINT_FLAGS);
    char letter = start[1 + flag_count], format[LONGEST_PRINT_FLAGS + sizeof "%lld"];
    if (!letter || flag_count > LONGEST_PRINT_FLAGS ||
        !strchr(PRINT_INTEGER_LETTERS PRINT_REAL_LETTERS, letter))
        return NULL;
    bool is_real = strchr(PRINT_REAL_LETTERS, letter), is_long = !is_real && letter != 'c';
    snprintf(format, sizeof format, "%.*s%s%c", (int)(1 + flag_count), start, is_long ? "ll" : "", letter);
    if (is_real)
        printf(format, f64_from_bits(word));
    else if (is_long)
        printf(format, (long long)word);
    else
        printf(format, (int)word);
    return start + flag_count + 2;
}

static void print_entry(const uint64_t *words, const uint64_t *end) {
    const char *format = (const char *)words,
               *last = memchr(format, 0, (size_t)(end - words) * sizeof *words);
    if (!last) return;
    words += (size_t)(last - format) / sizeof *words + 1;
    while (format && *format) {
        if (format[0] == '%' && format[1] != '%') {
            format = words < end ? print_conversion(format, *words++) : NULL;
        } else {
            putchar(*format);
            format += *format == '%' ? 2 : 1;
        }
    }
}

void drain_print_queue(device *owner) {
    print_queue *queue = owner->printed;
    uint64_t used = queue->claimed < PRINT_QUEUE_WORDS ? queue->claimed : PRINT_QUEUE_WORDS;
    for (uint64_t at = 0; at < used && queue->words[at] && queue->words[at] <= used - at;
         at += queue->words[at])
        print_entry(&queue->words[at + 1], &queue->words[at + queue->words[at]]);
    (void)fflush(stdout); /* A failure stays in the stream, for the program to find as for its own output. */
    if (queue->claimed > used)
        log_message(KILN_LOG_WARNING,
                    "kernels on %s printed %" PRIu64
                    " bytes between two waits, and all after the first %zu are lost",
                    owner->name, queue->claimed * sizeof(uint64_t), sizeof queue->words);
    memset(queue->words, 0, used * sizeof(uint64_t));
    queue->claimed = 0;
}
