#include "command.h"

#include "device/disk_cache.h"

#include <inttypes.h>
#include <stdio.h>

static kiln_status show_cache(bool clears) {
    cache_report cache;
    if (clears) TRY(clear_cache());
    TRY(describe_cache(&cache));
    printf("folder   %s\nentries  %" PRIu64 "\nbytes    %" PRIu64 "\nlimit    %" PRIu64 "\n", cache.folder,
           cache.entry_count, cache.bytes, CACHE_LIMIT_BYTES);
    return KILN_OK;
}

static exit_status run(char **words) {
    bool clears = false;
    const option options[] = {{"--clear", .flag = &clears}, {0}};
    return read_options(&cache_command, words, options, false) ? report(show_cache(clears)) : EXIT_MISUSED;
}

const subcommand cache_command = {"cache", "kiln cache [--clear]",
                                  "Shows where compiled kernels are kept, and their size.",
                                  "\n  --clear   remove them first\n", run};
