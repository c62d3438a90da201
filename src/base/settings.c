#include "base/settings.h"

#include "base/error.h"
#include "base/letters.h"
#include "base/log.h"
#include "base/shortage.h"
#include "base/spelling.h"
#include "base/system_files.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
enum { MOST_COMPLAINTS = 10 };

#define AS_NAME(name) "KILN_" #name,
const char *const setting_names[SETTING_COUNT] = {SETTINGS(AS_NAME)};

typedef struct {
    const char *value, *source;
} saved_setting;

static arena settings_memory;
static saved_setting saved[SETTING_COUNT];
static string_list complaints, files_tried;

/* A set-user-id program must not let its caller choose which code is loaded. */
static const char *variable(const char *name) { return secure_getenv(name); }

static int number_of(const char *name) {
    for (int i = 0; i < SETTING_COUNT; i++)
        if (!strcmp(name, setting_names[i])) return i;
    return -1;
}

/* ---- One line ---- */

static const char *skip_blanks(const char *at) { return at + strspn(at, BLANKS); }

static const char *describe_unknown(arena *memory, const char *name) {
    char *capitals = arena_format(memory, "%s%s", starts_with_word(name, "KILN") ? "" : "KILN_", name);
    for (char *letter = capitals; *letter; letter++) *letter = upper_case(*letter);
    suggestion nearest = {.typed = capitals};
    for (int i = 0; i < SETTING_COUNT; i++) offer_name(&nearest, setting_names[i]);
    if (!nearest.best) return arena_format(memory, "there is no setting %.64s", name);
    return arena_format(memory, "there is no setting %.64s; did you mean %s?", name, nearest.best);
}

/* These two give what is wrong, or NULL. As in a shell, # starts a comment only after a blank. */
static const char *read_value(arena *memory, const char *start, const char **value) {
    const char *first = skip_blanks(start), *end = first;
    if (*first == '"' || *first == '\'') {
        end = strchr(first + 1, *first);
        if (!end) return "the quote is not closed";
        const char *rest = skip_blanks(end + 1);
        if (*rest && *rest != '#') return "there is more after the closing quote";
        *value = arena_string(memory, first + 1, (size_t)(end - first - 1));
        return NULL;
    }
    while (*end && !(*end == '#' && strchr(BLANKS, end[-1]))) end++;
    while (end > first && strchr(BLANKS, end[-1])) end--;
    *value = arena_string(memory, first, (size_t)(end - first));
    const char *home = variable("HOME");
    if (home && starts_with(*value, "~/")) *value = arena_format(memory, "%s%s", home, *value + 1);
    return NULL;
}

static const char *read_line(arena *memory, const char *line, const char *source) {
    line = skip_blanks(line);
    if (!*line || *line == '#') return NULL;
    if (starts_with(line, "export ")) line = skip_blanks(line + strlen("export "));
    size_t length = strcspn(line, "=" BLANKS);
    const char *name = arena_string(memory, line, length), *sign = skip_blanks(line + length), *value = NULL;
    if (!length || *sign != '=') return "a line should be NAME=VALUE, such as KILN_DEVICE=cpu";
    int number = number_of(name);
    if (number < 0) return describe_unknown(memory, name);
    const char *fault = read_value(memory, sign + 1, &value);
    if (!fault) saved[number] = (saved_setting){value, source};
    return fault;
}

/* ---- The files ---- */

static void complain(arena *memory, const char *place, const char *fault) {
    if (complaints.count < MOST_COMPLAINTS)
        ARENA_PUSH(memory, &complaints, arena_format(memory, "%s is ignored: %s", place, fault));
}

static void read_settings_file(arena *memory, const char *path) {
    const char *content = read_small_file(memory, path);
    if (!content && errno != ENOENT && errno != ENOTDIR && errno != EACCES)
        complain(memory, path, strerror(errno));
    /* A home that this user cannot enter is usual under sudo, but a file that it cannot read is a fault. */
    if (!content && errno == EACCES && access(path, F_OK) == 0) complain(memory, path, strerror(EACCES));
    if (content && strlen(content) >= LARGEST_SMALL_FILE) {
        complain(memory, path, "a file of settings must be smaller than 1 MiB");
        return;
    }
    if (content && starts_with(content, BYTE_ORDER_MARK)) content += strlen(BYTE_ORDER_MARK);
    string_list lines = split_string(memory, content, "\n");
    for (int i = 0; i < lines.count; i++) {
        const char *source = arena_format(memory, "%s:%d", path, i + 1);
        const char *fault = read_line(memory, lines.items[i], source);
        if (fault) complain(memory, source, fault);
    }
}

/* The XDG specification says to ignore a relative path. */
static bool add_folder(arena *memory, const char *folder, const char *rest) {
    if (!folder || folder[0] != '/') return false;
    const char *path = arena_format(memory, "%s%s/kiln/settings", folder, rest);
    if (!has_string(&files_tried, path)) ARENA_PUSH(memory, &files_tried, path);
    return true;
}

static kiln_status read_every_file(arena *memory, void *unused) {
    (void)unused;
    if (!add_folder(memory, variable("XDG_CONFIG_HOME"), ""))
        add_folder(memory, variable("HOME"), "/.config");
    string_list shared = split_string(memory, variable("XDG_CONFIG_DIRS"), ":");
    for (int i = 0; i < shared.count; i++) add_folder(memory, shared.items[i], "");
    const char *root = *system_root() ? resolve_path(memory, system_root()) : "";
    if (root) add_folder(memory, arena_format(memory, "%s/etc", root), "/xdg");
    if (root) add_folder(memory, arena_format(memory, "%s/etc", root), "");
    /* The last line read wins, so the strongest file comes last. */
    for (int i = files_tried.count; i-- > 0;) read_settings_file(memory, files_tried.items[i]);
    return KILN_OK;
}

static kiln_status read_once(void) {
    complaints = files_tried = (string_list){0};
    return with_arena(&settings_memory, read_every_file, NULL);
}

static single_attempt reading;

kiln_status read_saved_settings(void) { return attempt_once(&reading, read_once); }

static bool are_files_read(void) {
    if (reading.is_settled) return true;
    error_checkpoint before;
    set_error_checkpoint(&before);
    read_saved_settings();
    return_to_error_checkpoint(&before);
    return reading.is_settled;
}

static void warn_once(void) {
    static atomic_bool has_warned;
    if (has_warned || !reading.is_settled || atomic_exchange(&has_warned, true)) return;
    for (int i = 0; i < files_tried.count && is_logged(KILN_LOG_DEBUG); i++)
        log_message(KILN_LOG_DEBUG, "%s %s", files_tried.items[i],
                    access(files_tried.items[i], F_OK) == 0 ? "holds settings" : "does not exist");
    for (int i = 0; i < complaints.count; i++) log_message(KILN_LOG_WARNING, "%s", complaints.items[i]);
}

/* ---- Asking ---- */

/* A variable wins even when it is empty, which is how a user undoes a saved pin. */
static saved_setting look_up(const char *name) {
    const char *value = variable(name);
    int number = are_files_read() ? number_of(name) : -1;
    saved_setting found = value || number < 0 ? (saved_setting){value, "environment"} : saved[number];
    return found.value && *found.value ? found : (saved_setting){NULL, NULL};
}

const char *setting_source(const char *name) { return look_up(name).source; }

const char *setting(const char *name) {
    const char *value = look_up(name).value;
    warn_once();
    return value;
}

/* The log may ask while a message is being made, so this leaves alone the space that `cause` writes in. */
static kiln_status refuse_choice(const char *name, const char *given, const char *const *values) {
    char fault[160], advice[160] = "Set it to ";
    snprintf(fault, sizeof fault, "%s is \"%.64s\", which is not one of its values", name, given);
    for (; *values; values++) {
        size_t length = strlen(advice);
        const char *following = !values[1] ? ", or unset it." : values[2] ? ", " : " or ";
        snprintf(advice + length, sizeof advice - length, "%s%s", *values, following);
    }
    return fail(KILN_ERROR_VALUE, fault, advice);
}

kiln_status read_choice(const char *name, const char *const *values, int *chosen) {
    const char *given = look_up(name).value;
    if (!given) return KILN_OK;
    int place = 0;
    while (values[place] && strcmp(given, values[place]) != 0) place++;
    if (!values[place]) return refuse_choice(name, given, values);
    *chosen = place;
    return KILN_OK;
}
