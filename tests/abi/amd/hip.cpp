#include "check.h"

#include <hip/hip_runtime_api.h>

#include "device/hip/declarations.h"

HIP_FUNCTIONS(CHECK_FUNCTION)
HIP_CONSTANTS(CHECK_CONSTANT)

/* A pointer made from a number is no constant, so its text is compared. */
#define TEXT_OF(value) #value
#define CHECK_MARK(name, value) \
    static_assert(__builtin_strcmp(TEXT_OF(name), "((void*)0x0" #value ")") == 0, #name " has another value");
HIP_LAUNCH_MARKS(CHECK_MARK)

constexpr bool is_before_6 = HIP_VERSION_MAJOR < 6;
static_assert(sizeof(hipDeviceProp_t) ==
              (is_before_6 ? HIP_PROPERTIES_BYTES_BEFORE_6 : HIP_PROPERTIES_BYTES));
#define CHECK_PROPERTY(type, member, offset_before_6, offset)                     \
    CHECK_OFFSET(is_before_6 ? offset_before_6 : offset, hipDeviceProp_t, member) \
    static_assert(std::is_same_v<type, decltype(hipDeviceProp_t::member)>, #member " has another type");
HIP_PROPERTIES(CHECK_PROPERTY)

#define CHECK_POINTER_MEMBER(member) \
    CHECK_OFFSET(offsetof(hip_pointer, member), hipPointerAttribute_t, member)
CHECK_SIZE(hip_pointer, hipPointerAttribute_t)
CHECK_POINTER_MEMBER(device)
CHECK_POINTER_MEMBER(devicePointer)
CHECK_POINTER_MEMBER(hostPointer)
CHECK_POINTER_MEMBER(isManaged)
