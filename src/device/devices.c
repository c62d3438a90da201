/* Lists devices, finds them by name and opens them. A driver is started only when its devices are asked for.
 */
#include "kiln/devices.h"
#include "base/letters.h"
#include "base/settings.h"
#include "base/spelling.h"
#include "device/back_ends.h"
#include "device/interpreter/host.h"
#include "device/state.h"

#include <stdio.h>
#include <string.h>

static struct {
    device *devices; /* NULL until they have been counted. */
    int count;
} listings[MAX_BACK_ENDS];

static _Atomic(device *) open_devices;

const char *device_name(const device *named) { return named->name; }
const device_abilities *abilities_of(const device *asked) { return &asked->abilities; }
device *first_open_device(void) { return open_devices; }

kiln_status abilities_of_target(const char *name, device_abilities *abilities) {
    target_description target;
    TRY(describe_target(name, &target));
    *abilities = host_abilities(name, target.subgroup_width);
    abilities->target = target;
    if (target.language == TARGET_INTERPRETER || target.language == TARGET_C) return KILN_OK;
    if (target.language == TARGET_HIP) {
        /* An MI300X, or an RX 7900 XTX. */
        bool is_for_servers = target.subgroup_width == 64;
        abilities->processor_count = is_for_servers ? 304 : 48;
        abilities->memory_bytes = (size_t)(is_for_servers ? 192 : 24) << 30;
        abilities->shared_bytes = 64 << 10;
        return KILN_OK;
    }
    /* The largest card of each tier, with the shared memory that every card of it has. */
    abilities->processor_count = target.tier >= 90   ? 132
                                 : target.tier >= 80 ? 108
                                 : target.tier >= 70 ? 80
                                 : target.tier >= 60 ? 56
                                                     : 24;
    abilities->memory_bytes = (size_t)(target.tier >= 80 ? 80 : target.tier >= 60 ? 16 : 12) << 30;
    return KILN_OK;
}

kiln_status fail_for_fork(const device *lost) {
    return fail_as(
        "forked", KILN_ERROR_DEVICE,
        cause("%s cannot be used in this process: its parent started the GPU's driver before the fork",
              lost->name),
        "Fork before the first use of the GPU, or exec after the fork (in Python, use the \"spawn\" "
        "start method). The cpu device still works here.");
}

/* ---- Listing ---- */

static kiln_status make_listing(int number) {
    const back_end *driver = back_ends[number];
    int count;
    TRY(read_saved_settings());
    TRY(driver->count_devices(&count));
    device *devices = allocate_zeroed((size_t)count, sizeof *devices);
    if (!devices) return KILN_ERROR_MEMORY;
    for (int i = 0; i < count; i++) {
        devices[i].driver = driver;
        devices[i].index = i;
        devices[i].fork_depth = fork_depth;
        snprintf(devices[i].name, sizeof devices[i].name, driver->is_gpu || count > 1 ? "%s:%d" : "%s",
                 driver->name, i);
        if (driver->identify) driver->identify(i, devices[i].uuid);
    }
    listings[number].devices = devices;
    listings[number].count = count;
    return KILN_OK;
}

kiln_status list_devices(int number, device **devices, int *count) {
    kiln_status status = listings[number].devices ? KILN_OK : make_listing(number);
    *devices = listings[number].devices;
    *count = listings[number].count;
    return status;
}

/* The device at `index`, and how many there are before it, or in all. A driver that fails has no devices. */
static device *device_at(int index, int *passed) {
    error_checkpoint checkpoint;
    set_error_checkpoint(&checkpoint);
    device *found = NULL;
    *passed = 0;
    take_lock(&opening_lock);
    for (int number = 0, count; back_ends[number] && !found; number++, *passed += count) {
        device *devices;
        list_devices(number, &devices, &count);
        if (index >= *passed && index - *passed < count) found = &devices[index - *passed];
    }
    drop_lock(&opening_lock);
    return_to_error_checkpoint(&checkpoint);
    return found;
}

int kiln_device_count(void) {
    int count;
    device_at(-1, &count);
    return count;
}

const char *kiln_device_name(int index) {
    int passed;
    const device *found = device_at(index, &passed);
    return found ? found->name : NULL;
}

const char *kiln_device_uuid(int index) {
    int passed;
    const device *found = device_at(index, &passed);
    return found ? found->uuid : NULL;
}

/* ---- Opening. An attempt that fails keeps what it has achieved, for the next one. ---- */

static kiln_status furnish_device(device *opened) {
    if (!opened->memory.classes) TRY(start_pool(opened));
    stream *first;
    if (!opened->stream_count) TRY(start_stream(opened, &first));
    void *record = NULL;
    if (!opened->fault) {
        TRY(opened->driver->allocate_mapped(opened->native, sizeof(fault_record), &record,
                                            &opened->fault_address));
        opened->fault = record;
    }
    return opened->driver->is_gpu ? try_device(opened) : KILN_OK;
}

kiln_status open_listed_device(device *listed) {
    TRY(check_not_forked(listed));
    if (listed->stage == DEVICE_LISTED) {
        start_lock(&listed->compile_lock);
        start_lock(&listed->print_lock);
        start_lock(&listed->lock);
        listed->stage = DEVICE_LOCKS_STARTED;
    }
    if (listed->stage == DEVICE_LOCKS_STARTED) {
        TRY(listed->driver->open_device(listed->index, &listed->native, &listed->abilities));
        listed->stage = DEVICE_CONNECTED;
    }
    if (listed->stage == DEVICE_CONNECTED) {
        TRY(furnish_device(listed));
        listed->stage = DEVICE_OPEN;
        listed->number = open_devices ? open_devices->number + 1 : 0;
        listed->next_open = open_devices;
        open_devices = listed;
    }
    return KILN_OK;
}

/* ---- Names ---- */

enum { OTHER_KIND = -1, BEST_INDEX = -2 };

/* The index that `name` gives among the back end's devices. */
static int index_in_name(const char *name, const back_end *driver) {
    size_t length = strlen(driver->name);
    if (strncmp(name, driver->name, length) != 0) return OTHER_KIND;
    if (!name[length]) return BEST_INDEX;
    const char *digits = name + length + 1;
    size_t digit_count = name[length] == ':' ? strspn(digits, "0123456789") : 0;
    return digit_count && digit_count < 10 && !digits[digit_count] ? (int)strtol(digits, NULL, 10)
                                                                   : OTHER_KIND;
}

static kiln_status fail_on_name(const char *name, bool is_known_kind) {
    suggestion nearest = {.typed = name};
    text advice = {0}, listed = {0};
    const char *known;
    for (int i = 0; (known = kiln_device_name(i)); i++) {
        offer_name(&nearest, known);
        append(&listed, "%s%s", i ? ", " : "", known);
    }
    for (int number = 0; back_ends[number]; number++) offer_name(&nearest, back_ends[number]->name);
    /* The nearest name to "gpu" is "cpu", which is the one thing that it does not mean. */
    if (!is_known_kind && is_same_word(name, "gpu"))
        append(&advice, "A GPU is named by its kind, as in \"cuda:0\" or \"hip:0\". ");
    else if (nearest.best && !is_known_kind)
        append(&advice, "Did you mean \"%s\"? ", nearest.best);
    append(&advice, "The devices here are %s.", text_string(&listed));
    fail(KILN_ERROR_DEVICE,
         cause(is_known_kind ? "this machine has no device \"%.64s\"" : "there is no device named \"%.64s\"",
               name),
         text_string(&advice));
    free_text(&advice);
    free_text(&listed);
    return KILN_ERROR_DEVICE;
}

/* Leaves `found` alone if there is no such device. */
static kiln_status open_by_index(int number, int index, device **found) {
    device *devices;
    int count;
    TRY(list_devices(number, &devices, &count));
    if (!count || index >= count) return KILN_OK;
    if (index == BEST_INDEX) index = index_in_turn(back_ends[number], 0);
    TRY(open_listed_device(&devices[index]));
    *found = &devices[index];
    return KILN_OK;
}

static kiln_status find_by_uuid(const char *start, device **found) {
    const device *match = NULL, *each;
    for (int i = 0, passed; (each = device_at(i, &passed)); i++) {
        if (!starts_with_word(each->uuid, start)) continue;
        if (match)
            return fail(
                KILN_ERROR_DEVICE,
                cause("the UUIDs of both %s and %s start with \"%.64s\"", match->name, each->name, start),
                remedy("Give more of one: they are %s and %s.", match->uuid, each->uuid));
        match = each;
    }
    return match ? find_device(match->name, found) : fail_on_name(start, true);
}

kiln_status find_device(const char *name, device **found) {
    if (!name)
        return fail(KILN_ERROR_VALUE, "the name of the device is NULL",
                    "Pass a name such as \"cuda:0\" or \"cpu\".");
    if (starts_with_word(name, "GPU-")) return find_by_uuid(name, found);
    for (int number = 0; back_ends[number]; number++) {
        int index = index_in_name(name, back_ends[number]);
        if (index == OTHER_KIND) continue;
        device *opened = NULL;
        take_lock(&opening_lock);
        kiln_status status = open_by_index(number, index, &opened);
        drop_lock(&opening_lock);
        TRY(status);
        if (!opened) return fail_on_name(name, true);
        *found = opened;
        return KILN_OK;
    }
    return fail_on_name(name, false);
}
