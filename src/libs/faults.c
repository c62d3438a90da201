#include "libs/faults.h"

#include "base/log.h"

kiln_status fail_in_library(const library_binding *library, const library_site *site, const char *action,
                            int status, library_fault fault) {
    static const struct {
        kiln_status code;
        const char *meaning, *advice;
    } faults[] = {[LIBRARY_LACKS_MEMORY] = {KILN_ERROR_MEMORY, "it could not get memory of its own",
                                            "Free some arrays, or leave it room with KILN_MEMORY_LIMIT"},
                  [LIBRARY_DECLINES] = {KILN_ERROR_UNSUPPORTED, "it does not do this on this card",
                                        "Install a release that supports the card"},
                  [LIBRARY_FAILS] = {KILN_ERROR_DEVICE, "it or earlier work on the device went wrong",
                                     "Run `kiln doctor`"}};
    const char *name = component_rows[library->library].name;
    return fail(faults[fault].code,
                cause("%s (%s) failed on %s in %s, with status %d: %s", name, library->opened.path,
                      device_name(stream_device(site->on)), action, status, faults[fault].meaning),
                remedy("%s; or set KILN_WITHOUT=%s.", faults[fault].advice, name));
}

kiln_status consult_optional_library(stream *on, kiln_status (*ask)(const library_site *site, void *context),
                                     void *context) {
    error_checkpoint before;
    set_error_checkpoint(&before);
    kiln_status status = consult_library(on, ask, context);
    if (status != KILN_OK)
        log_message(KILN_LOG_INFO, "going without a library: %s", kiln_last_error()->cause);
    return_to_error_checkpoint(&before);
    return status;
}
