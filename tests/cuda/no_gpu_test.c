#include "device/back_end.h"
#include "support/test.h"

#include <stdlib.h>

TEST(a_machine_without_an_nvidia_gpu_has_no_devices_and_no_error) {
    /* NOLINTNEXTLINE(cert-env33-c): a fixed command, independent of the code under test. */
    if (system("test -e /dev/nvidiactl -o -e /dev/dxg || grep -qs 0x10de /sys/bus/pci/devices/*/vendor") == 0)
        SKIP("this machine has NVIDIA hardware");
    unsetenv("KILN_CUDA_DRIVER");
    int count = -1;
    EXPECT_OK(cuda_back_end.count_devices(&count));
    EXPECT(count == 0 && kiln_last_error()->code == KILN_OK);
}
