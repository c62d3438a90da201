/* KILN_PROFILE: a profile of the whole process, which is reported when it exits. */
#include "profile/setting.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/letters.h"
#include "base/log.h"
#include "base/settings.h"
#include "kiln/profile.h"
#include "profile/cupti.h"
#include "profile/profile.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *wanted_report;

static void report_at_exit(void) {
    if (!is_profiling()) return;
    text path = {0};
    const char *mark = strstr(wanted_report, "%p");
    if (mark) append(&path, "%.*s%d%s", (int)(mark - wanted_report), wanted_report, (int)getpid(), mark + 2);
    if (kiln_end_profile(!strcmp(wanted_report, "1") ? NULL
                         : mark                      ? text_string(&path)
                                                     : wanted_report) != KILN_OK)
        log_message(KILN_LOG_WARNING, "the profile is lost: %s", kiln_last_error()->cause);
    current_observer = NULL;
    free_text(&path);
}

/* Handlers run in reverse, and a driver or CUPTI shuts down in one of its own, so Kiln's is added again after
 * each of those may have been. */
void arrange_report_at_exit(void) {
    static atomic_int arranged_for;
    int started = 1 + is_watching_library_kernels();
    if (wanted_report && atomic_exchange(&arranged_for, started) < started) (void)atexit(report_at_exit);
}

/* Nobody who writes "off" wants a file of that name. `words` has a space on each side of each. */
static bool is_among(const char *word, const char *words) {
    char spaced[16];
    return snprintf(spaced, sizeof spaced, " %s ", word) < (int)sizeof spaced && find_word(words, spaced);
}

static void begin_if_set(void) {
    const char *given = setting("KILN_PROFILE");
    if (!given || is_among(given, " 0 off no false ")) return;
    if (!(wanted_report = duplicate_string(is_among(given, " on yes true ") ? "1" : given))) return;
    begin_profile(is_trace(given));
    (void)atexit(report_at_exit);
}

void follow_profile_setting(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, begin_if_set);
}
