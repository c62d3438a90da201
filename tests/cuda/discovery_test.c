/* Which libcuda is started, in set-ups where the loader's first would not do. */
#include "base/loader_path.h"
#include "cuda/tree.h"
#include "device/cuda/driver.h"
#include "device/cuda/driver_files.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define MODULE "580.65.06"
#define GOOD "system/libcuda.so." MODULE
#define GIVES_999_FOR_A_CONTEXT "failing_symbol=cuDevicePrimaryCtxRetain\nfailing_code=999\n"

static void put_driver(const char *folder, const char *number, const char *plan) {
    const char *name = arena_format(&tree_memory, "libcuda.so.%s", number);
    put_library(arena_format(&tree_memory, "%s/%s", folder, name));
    put_text(arena_format(&tree_memory, "%s/%s.plan", folder, name), plan);
    put_link(arena_format(&tree_memory, "%s/libcuda.so.1", folder), name);
}

static void put_nvml(const char *plan) {
    put_copy("first/libnvidia-ml.so.1", FAKE_NVML);
    put_text("first/libnvidia-ml.so.1.plan", plan);
}

/* The folder "first" comes before the one with the driver that matches the kernel module. */
static void set_up_machine(void) {
    enter_tree();
    put_text("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  " MODULE
                                           "  Release Build\nGCC version:  gcc version 12.2.0\n");
    put_driver("system", MODULE, "");
    setenv("LD_LIBRARY_PATH", in_tree("first:system"), 1);
}

#define EXPECT_DRIVER(expected)                                                              \
    do {                                                                                     \
        EXPECT_OK(start_cuda());                                                             \
        EXPECT_THAT(!strcmp(cuda.library.path, in_tree(expected)), "%s", cuda.library.path); \
        EXPECT(cuda.device_count == 1);                                                      \
    } while (0)

static driver_verdict first_verdict(void) { return cuda.discovery.candidates.items[0].verdict; }

static bool has_real_driver(void) {
    enter_tree();
    return list_driver_files(&tree_memory, "libcuda.so.1").count > 0;
}

ISOLATED_TEST(a_healthy_start_loads_the_first_driver_and_never_asks_nvml) {
    set_up_machine();
    put_nvml("");
    put_library("system/libnvidia-ptxjitcompiler.so.1");
    EXPECT_DRIVER(GOOD);
    EXPECT(!strcmp(cuda.discovery.module.name, MODULE) && cuda.discovery.chosen->is_proven);
    EXPECT(!is_loaded("first/libnvidia-ml.so.1") && !is_loaded("system/libnvidia-ptxjitcompiler.so.1"));
}

ISOLATED_TEST(the_toolkits_stub_is_passed_over_unloaded) {
    set_up_machine();
    put_library("cuda/lib64/stubs/libcuda.so");
    put_link("first/libcuda.so.1", "../cuda/lib64/stubs/libcuda.so");
    EXPECT_DRIVER(GOOD);
    EXPECT(first_verdict() == DRIVER_STUB && !is_loaded("first/libcuda.so.1"));
}

ISOLATED_TEST(a_stub_copied_elsewhere_is_known_by_its_error_and_unloaded) {
    set_up_machine();
    put_library("first/libcuda.so.1");
    put_text("first/libcuda.so.1.plan", "failing_symbol=cuInit\nfailing_code=34\n");
    EXPECT_DRIVER(GOOD);
    EXPECT(first_verdict() == DRIVER_STUB && !is_loaded("first/libcuda.so.1"));
}

ISOLATED_TEST(a_library_of_the_wrong_elf_class_is_passed_over) {
    set_up_machine();
    put_foreign_library("first/libcuda.so.1");
    EXPECT_DRIVER(GOOD);
    EXPECT(first_verdict() == DRIVER_WRONG_ELF_CLASS);
}

/* Where the machine has a driver of its own, a pin keeps that one from rescuing the test. */
static void leave_only_the_first(bool has_real) {
    setenv("LD_LIBRARY_PATH", in_tree("first"), 1);
    if (has_real) setenv("KILN_CUDA_DRIVER", in_tree("first/libcuda.so.1"), 1);
}

ISOLATED_TEST(a_library_of_the_wrong_elf_class_is_named_when_there_is_no_other) {
    bool has_real = has_real_driver();
    set_up_machine();
    put_foreign_library("first/libcuda.so.1");
    leave_only_the_first(has_real);
    EXPECT_ERROR(start_cuda(), KILN_ERROR_DEVICE, in_tree("first/libcuda.so.1"));
    EXPECT(!strcmp(kiln_last_error()->id, "wrong-elf-class") && strstr(kiln_error_text(), "32-bit"));
}

ISOLATED_TEST(files_that_cannot_be_loaded_are_passed_over) {
    set_up_machine();
    put_text("empty/libcuda.so.1", "");
    put_link("dangling/libcuda.so.1", "libcuda.so.470.0");
    put_library("cut/libcuda.so.1");
    EXPECT(truncate(in_tree("cut/libcuda.so.1"), 4096) == 0);
    put_copy("other/libcuda.so.1", FAKE_NVML);
    setenv("LD_LIBRARY_PATH", in_tree("empty:dangling:cut:other:system"), 1);
    EXPECT_DRIVER(GOOD);
    for (int i = 0; i < 4; i++) EXPECT(cuda.discovery.candidates.items[i].verdict == DRIVER_BROKEN);
}

ISOLATED_TEST(an_old_compat_library_is_passed_over_with_its_compiler) {
    set_up_machine();
    put_driver("first", "535.54.03", "");
    put_library("first/libnvidia-ptxjitcompiler.so.1");
    put_library("system/libnvidia-ptxjitcompiler.so.1");
    EXPECT_DRIVER(GOOD);
    EXPECT(first_verdict() == DRIVER_TOO_OLD && !is_loaded("first/libcuda.so.1"));
    EXPECT(is_loaded("system/libnvidia-ptxjitcompiler.so.1"));
}

ISOLATED_TEST(a_copy_takes_its_release_from_the_file_that_it_was_copied_from) {
    set_up_machine();
    put_library("first/libcuda.so.535.54.03");
    put_library("first/libcuda.so.1");
    EXPECT_DRIVER(GOOD);
    EXPECT(first_verdict() == DRIVER_TOO_OLD);
}

ISOLATED_TEST(a_compat_library_that_dropped_the_v100_is_passed_over_without_a_trial) {
    set_up_machine();
    put_driver("first", "590.44.01", "");
    put_nvml("name=Tesla V100-SXM2-32GB\ncapability=70\n");
    EXPECT_DRIVER(GOOD);
    EXPECT(first_verdict() == DRIVER_UNSUPPORTED_CARD);
    EXPECT(strstr(cuda.discovery.candidates.items[0].objection, "V100"));
}

ISOLATED_TEST(a_compat_library_that_gives_999_is_passed_over_when_nothing_foretold_it) {
    set_up_machine();
    put_driver("first", "590.44.01", GIVES_999_FOR_A_CONTEXT);
    put_nvml("result=999\n");
    EXPECT_DRIVER(GOOD);
    EXPECT(first_verdict() == DRIVER_UNSUPPORTED_CARD && !is_loaded("first/libcuda.so.1"));
}

ISOLATED_TEST(a_compat_library_that_gives_999_on_a_v100_is_named_when_there_is_no_other) {
    bool has_real = has_real_driver();
    set_up_machine();
    put_driver("first", "590.44.01", GIVES_999_FOR_A_CONTEXT "capability=70\n");
    put_nvml("name=Tesla V100-SXM2-32GB\ncapability=70\nrelease=" MODULE "\n");
    leave_only_the_first(has_real);
    EXPECT_ERROR(kiln_set_device("cuda"), KILN_ERROR_DEVICE, "590.44.01");
    EXPECT(!strcmp(kiln_last_error()->id, "compat-unsupported-card"));
}

ISOLATED_TEST(a_compat_library_is_passed_over_on_a_consumer_card) {
    set_up_machine();
    put_driver("first", "590.44.01", "");
    put_nvml("name=NVIDIA GeForce RTX 4090\ncapability=89\n");
    EXPECT_DRIVER(GOOD);
}

ISOLATED_TEST(a_compat_library_that_suits_the_card_is_used) {
    set_up_machine();
    put_driver("first", "590.44.01", "");
    put_nvml("name=NVIDIA H100 80GB HBM3\ncapability=90\n");
    EXPECT_DRIVER("first/libcuda.so.590.44.01");
}

ISOLATED_TEST(a_compat_library_that_refuses_the_module_gives_way) {
    set_up_machine();
    put_driver("first", "590.44.01", "failing_symbol=cuInit\nfailing_code=803\n");
    put_nvml("name=NVIDIA H100 80GB HBM3\ncapability=90\n");
    EXPECT_DRIVER(GOOD);
    EXPECT(first_verdict() == DRIVER_MISMATCHED);
}

ISOLATED_TEST(a_failure_that_is_not_the_librarys_is_kept_and_no_other_is_tried) {
    set_up_machine();
    put_driver("first", MODULE, "failing_symbol=cuInit\nfailing_code=999\n");
    EXPECT_ERROR(start_cuda(), KILN_ERROR_DEVICE, "999");
    EXPECT(!is_loaded("system/libcuda.so.1"));
}

ISOLATED_TEST(nvml_gives_the_modules_release_where_proc_does_not) {
    set_up_machine();
    EXPECT(unlink(in_tree("proc/driver/nvidia/version")) == 0);
    put_driver("first", "535.54.03", "");
    put_nvml("release=" MODULE "\n");
    EXPECT_DRIVER(GOOD);
}

ISOLATED_TEST(under_wsl_the_library_from_windows_is_used) {
    enter_tree();
    put_text("dev/dxg", "");
    put_driver("first", "535.54.03", "");
    put_driver("usr/lib/wsl/lib", "1.1", "");
    setenv("LD_LIBRARY_PATH", in_tree("first:usr/lib/wsl/lib"), 1);
    EXPECT_DRIVER("usr/lib/wsl/lib/libcuda.so.1.1");
    EXPECT(first_verdict() == DRIVER_NOT_FOR_WSL);
}

ISOLATED_TEST(a_libcuda_that_the_process_has_loaded_is_used) {
    set_up_machine();
    put_driver("elsewhere", "590.44.01", "");
    EXPECT(dlopen(in_tree("elsewhere/libcuda.so.1"), RTLD_NOW));
    EXPECT_DRIVER("elsewhere/libcuda.so.590.44.01");
    EXPECT(cuda.discovery.was_loaded);
}

ISOLATED_TEST(a_pinned_driver_is_used_even_if_discovery_would_pass_it_over) {
    set_up_machine();
    put_driver("elsewhere", "535.54.03", "");
    put_text("etc/kiln/settings",
             arena_format(&tree_memory, "KILN_CUDA_DRIVER=%s\n", in_tree("elsewhere/libcuda.so.1")));
    EXPECT_DRIVER("elsewhere/libcuda.so.535.54.03");
}

ISOLATED_TEST(a_pinned_driver_that_fails_is_an_error_though_a_good_one_is_there) {
    set_up_machine();
    put_driver("first", "590.44.01", "failing_symbol=cuInit\nfailing_code=804\n");
    setenv("KILN_CUDA_DRIVER", in_tree("first/libcuda.so.1"), 1);
    EXPECT_ERROR(start_cuda(), KILN_ERROR_DEVICE, "804");
    EXPECT(!is_loaded("system/libcuda.so.1"));
}

ISOLATED_TEST(the_loaders_cache_comes_between_the_variable_and_the_defaults) {
    enter_tree();
    put_copy("etc/ld.so.cache", "/etc/ld.so.cache");
    setenv("LD_LIBRARY_PATH", "/one/::/one;/two", 1);
    search_folders folders = list_loader_folders(&tree_memory, given.scratch, "libc.so.6");
    EXPECT(!strcmp(folders.items[0].path, "/one") && !strcmp(folders.items[1].path, "."));
    EXPECT(!strcmp(folders.items[2].path, "/two") && !strcmp(folders.items[3].origin, "ld.so.cache"));
    const char *cached = folders.items[3].path + strlen(given.scratch);
    EXPECT(access(arena_format(&tree_memory, "%s/libc.so.6", cached), F_OK) == 0);
    EXPECT(!strcmp(folders.items[folders.count - 1].path, in_tree("usr/lib")));
}

ISOLATED_TEST(a_loaders_cache_that_is_cut_short_is_ignored) {
    enter_tree();
    put_copy("etc/ld.so.cache", "/etc/ld.so.cache");
    for (off_t length = 1024; length > 0; length -= 8) {
        EXPECT(truncate(in_tree("etc/ld.so.cache"), length) == 0);
        search_folders folders = list_loader_folders(&tree_memory, given.scratch, "lib");
        EXPECT(strcmp(folders.items[0].origin, "ld.so.cache") != 0);
    }
}
