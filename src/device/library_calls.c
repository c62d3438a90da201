#include "device/library_calls.h"

#include "device/state.h"

void **library_state(const library_site *site, component library) { return &site->on->libraries[library]; }

kiln_status consult_library(stream *on, kiln_status (*ask)(const library_site *site, void *context),
                            void *context) {
    const back_end *driver = on->owner->driver;
    library_site site = {.on = on};
    TRY(check_not_forked(on->owner));
    if (driver->enter) TRY(driver->enter(on->native, &site.native));
    kiln_status status = ask(&site, context);
    if (driver->leave) driver->leave(on->native);
    return status;
}

static kiln_status run_call(const library_site *site, void *context) {
    const library_call *call = context;
    return call->run(site, call->arguments);
}

kiln_status call_library(stream *on, const library_call *call, const buffer_use *uses, int use_count) {
    TRY(check_not_forked(on->owner));
    for (int i = 0; i < use_count; i++) TRY(order_use(on, uses[i].used, uses[i].writes));
    TRY(consult_library(on, run_call, (void *)call));
    count_one(COUNT_LAUNCHES);
    for (int i = 0; i < use_count; i++) TRY(announce_use(on, uses[i].used));
    return KILN_OK;
}
