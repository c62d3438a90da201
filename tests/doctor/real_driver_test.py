"""Traps laid for NVIDIA's own driver. KILN_TEST_OLD_DRIVER may name a folder with an older libcuda.so.1."""

import os
import re
import tempfile
import unittest
from pathlib import Path

from machines import HAS_ADDRESS_SANITIZER, complaints, read_findings, run

MODULE_VERSION = Path("/proc/driver/nvidia/version")


def release_in(string):
    return [int(part) for part in re.search(r"\d{3,}\.\d+", string)[0].split(".")]


class RealDriver(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if not MODULE_VERSION.exists() or not Path("/dev/nvidiactl").exists():
            raise unittest.SkipTest("this machine has no NVIDIA GPU")

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="kiln-doctor-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = {**os.environ, "KILN_CACHE_DIR": folder.name, "CUDA_CACHE_DISABLE": "1"}
        for name in ("KILN_DEVICE", "KILN_ROCM_HOME"):
            self.environment.pop(name, None)

    def complaints(self, **options):
        return complaints(
            read_findings(run("kiln", "doctor", "--json", environment=self.environment, **options))
        )

    def error_id(self, how, **options):
        return run("tests/doctor_first_use", "", how, environment=self.environment, **options).stdout.split(
            "\n"
        )[0]

    def expect_passed_over(self, folder, kind):
        self.environment["LD_LIBRARY_PATH"] = f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
        done = run(
            "kiln", "eval", "sum(arange(100001) * 2)", "--device", "cuda", environment=self.environment
        )
        self.assertEqual((done.stdout, done.stderr), ("10000100000\n", ""))
        self.assertEqual(self.complaints(), [(kind, "warning")])

    def test_a_healthy_machine_has_no_error_or_warning(self):
        self.assertEqual(self.complaints(), [])

    def test_the_gpu_computes_with_the_toolkits_stub_first(self):
        stub = next(Path("/usr/local").glob("cuda*/lib64/stubs/libcuda.so"), None)
        if not stub:
            self.skipTest("there is no toolkit under /usr/local")
        (self.folder / "libcuda.so.1").symlink_to(stub)
        self.expect_passed_over(self.folder, "stub-driver")

    def test_the_gpu_computes_with_an_old_compat_library_first(self):
        folders = [
            Path(os.environ.get("KILN_TEST_OLD_DRIVER", self.folder)),
            *Path("/usr/local").glob("cuda*/compat"),
        ]
        module = release_in(MODULE_VERSION.read_text())
        files = [file for folder in folders for file in folder.glob("libcuda.so.[0-9][0-9][0-9].*")]
        old = next((file for file in files if release_in(file.name) < module), None)
        if not old:
            self.skipTest("there is no libcuda older than the kernel module")
        self.expect_passed_over(old.parent, "compat-too-old")

    def test_an_empty_cuda_visible_devices_is_named(self):
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        self.assertEqual(self.complaints(), [("visible-devices", "error")])
        self.assertEqual(self.error_id("ask"), "visible-devices")

    @unittest.skipIf(HAS_ADDRESS_SANITIZER, "AddressSanitizer cannot start under a limit on address space")
    def test_a_low_limit_on_address_space_is_named(self):
        self.assertEqual(self.complaints(address_limit=1 << 30), [("address-space", "error")])
        self.assertEqual(self.error_id("ask", address_limit=1 << 30), "address-space")

    def test_use_after_a_fork_is_named(self):
        self.assertEqual(self.error_id("fork"), "forked")


if __name__ == "__main__":
    unittest.main()
