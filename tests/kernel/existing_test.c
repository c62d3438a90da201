#include "device/cuda/driver.h"
#include "device/cuda/tools.h"
#include "support/test.h"

#include <locale.h>

#define NEEDS_GPU \
    if (strncmp(test_device(), "cuda", 4) != 0) SKIP("CUDA code runs only on an NVIDIA GPU")

static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                          ".visible .entry number(.param .u32 first, .param .u64 out) {\n"
                          ".reg .b32 %r<2>; .reg .b64 %d<2>;\n"
                          "ld.param.u32 %r0, [first]; ld.param.u64 %d0, [out]; mov.u32 %r1, %tid.x;\n"
                          "add.s32 %r0, %r0, %r1; mad.wide.u32 %d1, %r1, 4, %d0; st.u32 [%d1], %r0; ret; }\n";
static const char number[] = "void number(int first, int out[4]);";
#define FOUR kiln_grouped(KILN_GRID(4), KILN_GRID(4))

static const char cuda_c[] =
    "struct line { char unused; double slope; float start; };\n"
    "extern \"C\" __global__ void apply(short n, line f, const float *x, float *y) {\n"
    "    extern __shared__ float staged[];\n"
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < n) staged[15000 + i] = x[i], y[i] = f.slope * staged[15000 + i] + f.start + EXTRA; }\n";
typedef struct {
    char unused;
    double slope;
    float start;
} line;
static const char apply[] = "typedef struct { char unused; double slope; float start; } line;"
                            "void apply(short n, line f, const float x[n], float y[n]);";
static const char *const flags[] = {"-DEXTRA=0.25", NULL};

static bool has_nvrtc(void) {
    char path[PATH_MAX];
    return locate_component(COMPONENT_NVRTC, &(machine_fit){0}, path) == KILN_OK;
}

TEST(cuda_code_is_refused_on_the_cpu) {
    kiln_module *module;
    EXPECT_OK(kiln_set_device("cpu"));
    EXPECT_ERROR(kiln_module_from_image(ptx, sizeof ptx, number, &module), KILN_ERROR_DEVICE,
                 "needs an NVIDIA GPU");
    EXPECT(!module);
    EXPECT_ERROR(kiln_module_from_cuda(cuda_c, flags, apply, &module), KILN_ERROR_DEVICE,
                 "the device is cpu");
    EXPECT_ERROR(kiln_module_from_image_file("/no/such.ptx", number, &module), KILN_ERROR_FILE,
                 "/no/such.ptx");
    EXPECT_ERROR(kiln_module_from_image(ptx, sizeof ptx, "void number(in x);", &module), KILN_ERROR_NAME,
                 "<declarations>");
}

TEST(nvrtc_makes_a_cubin_or_for_a_newer_card_ptx_and_leaves_the_locale_alone) {
    if (!has_nvrtc()) SKIP("NVRTC is not installed");
    text cubin = {0}, code = {0};
    bool has_locale = setlocale(LC_ALL, "C.UTF-8");
    EXPECT_OK(compile_with_nvrtc(&(machine_fit){.capability = 80}, cuda_c, flags, &cubin));
    EXPECT_OK(compile_with_nvrtc(&(machine_fit){.capability = 990}, cuda_c, flags, &code));
    EXPECT(!strcmp(setlocale(LC_ALL, NULL), has_locale ? "C.UTF-8" : "C") &&
           uselocale(NULL) == LC_GLOBAL_LOCALE);
    EXPECT(!strncmp(cubin.data, "\177ELF", 4) && strstr(code.data, ".entry apply"));
    free_text(&cubin);
    free_text(&code);
    EXPECT_ERROR(compile_with_nvrtc(&(machine_fit){.capability = 80}, cuda_c, NULL, &code), KILN_ERROR_SYNTAX,
                 "\"EXTRA\" is undefined");
}

TEST_ON_EVERY_DEVICE(ptx_writes_through_a_view_and_spares_earlier_readers) {
    NEEDS_GPU;
    KILN_SCOPE;
    kiln_module *module;
    int32_t got[8];
    kiln_array *a = kiln_from_host((int32_t[8]){1, 1, 1, 1, 1, 1, 1, 1}, KILN_SHAPE(8), KILN_I32);
    kiln_array *earlier = kiln_sum(a, KILN_ALL_AXES);
    EXPECT_OK(kiln_module_from_image(ptx, sizeof ptx - 1, number, &module));
    EXPECT_OK(kiln_launch(module, "number", FOUR, 10, kiln_slice(a, "::2")));
    EXPECT_OK(kiln_to_host(a, KILN_I32, got, sizeof got));
    EXPECT(!memcmp(got, (int32_t[]){10, 1, 11, 1, 12, 1, 13, 1}, sizeof got) && kiln_item(earlier) == 8);
    EXPECT_ERROR(kiln_launch(module, "number", FOUR, 10, a), KILN_ERROR_SHAPE, "'out'");
}

static kiln_array *numbered(kiln_array *const *inputs, void *module) {
    return kiln_launch(module, "number", FOUR, 10, inputs[0]) ? kiln_error_array()
                                                              : kiln_sum(inputs[0], KILN_ALL_AXES);
}

TEST_ON_EVERY_DEVICE(a_derivative_of_ptx_is_refused_by_name) {
    NEEDS_GPU;
    KILN_SCOPE;
    kiln_module *module;
    kiln_array *a = kiln_ones(KILN_SHAPE(4), KILN_F32), *gradient;
    EXPECT_OK(kiln_module_from_image(ptx, sizeof ptx - 1, "void number(int first, float out[4]);", &module));
    EXPECT_ERROR(kiln_check(kiln_value_and_grad(numbered, module, 1, &a, &gradient)), KILN_ERROR_UNSUPPORTED,
                 "'number' cannot be differentiated: it is a cubin");
    EXPECT_ERROR(kiln_launch_reverse(module, "number", FOUR, KILN_SHADOWS(NULL, kiln_copy(a)), 10, a),
                 KILN_ERROR_UNSUPPORTED, "'number' cannot be differentiated: it is a cubin");
}

TEST_ON_EVERY_DEVICE(cuda_c_takes_structs_inferred_extents_and_much_shared_memory) {
    NEEDS_GPU;
    if (!has_nvrtc()) SKIP("NVRTC is not installed");
    KILN_SCOPE;
    kiln_module *module;
    line f = {0, 2, 100};
    kiln_array *x = kiln_from_host((float[]){1, 2, 3}, KILN_SHAPE(3), KILN_F32),
               *y = kiln_zeros(KILN_SHAPE(3), KILN_F32);
    EXPECT_OK(kiln_module_from_cuda(cuda_c, flags, apply, &module));
    EXPECT_OK(kiln_launch(module, "apply", kiln_with_shared(KILN_GRID(3), 61000), KILN_STRUCT(f),
                          kiln_add(x, 1), y));
    EXPECT(kiln_item(kiln_sum(y, KILN_ALL_AXES)) == 2 * 9 + 3 * 100.25);
}

TEST_ON_EVERY_DEVICE(an_amd_gpu_takes_hip_c_and_refuses_ptx_and_cut_code) {
    if (strncmp(test_device(), "hip", 3) != 0) SKIP("HIP code runs only on an AMD GPU");
    KILN_SCOPE;
    kiln_module *module;
    const char *source =
        "extern \"C\" __global__ void number(int first, int *out) { out[threadIdx.x] = first + threadIdx.x; }";
    const char bundle[64] = "__CLANG_OFFLOAD_BUNDLE__\2";
    kiln_array *a = kiln_zeros(KILN_SHAPE(4), KILN_I32);
    EXPECT_ERROR(kiln_module_from_image(ptx, sizeof ptx, number, &module), KILN_ERROR_FORMAT,
                 "not code for an AMD");
    EXPECT_ERROR(kiln_module_from_image(bundle, sizeof bundle, number, &module), KILN_ERROR_FORMAT,
                 "cut short");
    EXPECT_OK(kiln_module_from_cuda(source, NULL, "void number(int first, int out[4]); void other(int *out);",
                                    &module));
    EXPECT_ERROR(kiln_launch(module, "other", FOUR, a), KILN_ERROR_NAME, "extern \"C\"");
    EXPECT_OK(kiln_launch(module, "number", FOUR, 10, a));
    EXPECT(kiln_item(kiln_sum(a, KILN_ALL_AXES)) == 46);
}

TEST_ON_EVERY_DEVICE(bad_code_and_wrong_declarations_are_refused_and_the_gpu_lives_on) {
    NEEDS_GPU;
    KILN_SCOPE;
    kiln_module *module;
    kiln_array *a = kiln_zeros(KILN_SHAPE(4), KILN_I32);
    EXPECT_ERROR(kiln_module_from_image(ptx, sizeof ptx - 9, number, &module), KILN_ERROR_FORMAT, "ptxas");
    EXPECT_OK(kiln_module_from_image(ptx, sizeof ptx,
                                     "void number(long first, int *out); void other(int *out);", &module));
    EXPECT_ERROR(kiln_launch(module, "other", FOUR, a), KILN_ERROR_NAME, "extern \"C\"");
    if (cuda.get_parameter)
        EXPECT_ERROR(kiln_launch(module, "number", FOUR, 1, a), KILN_ERROR_TYPE,
                     "parameter 1 of 'number' has 4 bytes");
    EXPECT(kiln_item(kiln_sum(a, KILN_ALL_AXES)) == 0);
}
