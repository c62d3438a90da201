/* The checker itself must tell declarations apart. */
#include "check.h"

enum vendor_mode { VENDOR_FAST };
struct vendor_handle;
vendor_mode vendor_call(vendor_handle *handle, vendor_mode mode, const int64_t *extents, float alpha);

template <class Ours> constexpr bool matches = abi::is_called_alike((Ours *)nullptr, &vendor_call, false);

static_assert(matches<int(void *, int, const int64_t *, float)>);
static_assert(!matches<int(void *, int, const int64_t *)>, "a parameter too few");
static_assert(!matches<int(void *, int64_t, const int64_t *, float)>, "a wider integer");
static_assert(!matches<int(void *, int, const int *, float)>, "a pointer to narrower integers");
static_assert(!matches<int(void *, int, const int64_t *, int)>, "an integer for a float");
static_assert(!matches<void(void *, int, const int64_t *, float)>, "no result");

CHECK_FUNCTION(int, vendor_call, REQUIRED, (void *, int, const int64_t *, float))
CHECK_FUNCTION(int, vendor_novelty, OPTIONAL, (void))
static_assert(!abi::is_called_alike((int (*)()) nullptr, &::vendor_novelty, false), "a missing function");
