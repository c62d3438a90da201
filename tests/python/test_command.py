"""Options, exit statuses, the prompt, and the header's macros under each compiler."""

import os
import pty
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import ROOT


def test_the_sine_of_a_file_is_one_kernel(kiln):
    array = np.random.default_rng(0).normal(size=(32, 32))
    kiln.save(a=array)
    done = kiln.run("eval", "b * sin(a)", "a=a.npy", "b=2.5", "-o", "out.npy", "--stats")
    assert (done.returncode, done.stdout) == (0, "")
    assert f"device: {kiln.device}" in done.stderr and "launches: 1\n" in done.stderr
    np.testing.assert_allclose(kiln.load("out"), 2.5 * np.sin(array), rtol=1e-15, strict=True)


def test_an_input_may_be_a_number_or_a_list(host):
    inputs = ["a=-3", "b=1e-3", "c=1+2j", "d=True", "f=[1, 2]"]
    assert host.output("eval", "a, b, c, d, f", *inputs) == "(-3, 0.001, (1+2j), True, array([1, 2]))\n"


def test_an_expression_may_start_with_a_minus(host):
    assert host.output("eval", "-h", "h=2") == "-2\n"
    assert host.output("eval", "--", "--o", "o=2") == "2\n"


def test_the_device_option_overrides_the_setting(host):
    assert host.output("eval", "ones(1).device", "--device=sim") == "sim\n"
    assert "abacus" in host.error("eval", "ones(1)", "--device", "abacus")


def test_code_for_a_target_needs_no_gpu_and_opens_none(host):
    del host.environment["KILN_DEVICE"]
    host.environment["LD_DEBUG"] = "libs"
    host.save(a=np.ones(100))
    done = host.run("eval", "sin(a)", "a=a.npy", "--emit", "ptx", "--target", "sm_90")
    assert done.returncode == 0 and ".target sm_90" in done.stdout
    assert "libcuda" not in done.stderr


def test_the_target_setting_chooses_the_tier_to_emit(host):
    host.environment["KILN_TARGET"] = "sm_60"
    assert ".target sm_60" in host.output("eval", "sin(arange(4.0))", "--emit", "ptx")


@pytest.mark.parametrize("form", ["plan", "ir"])
def test_emitting_runs_nothing(kiln, form):
    done = kiln.run("eval", "sin(arange(100.0))", "--emit", form, "--stats")
    assert done.stdout and "launches: 0\n" in done.stderr


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("evla 1", "Did you mean eval?"),
        ("--verbose", "no option '--verbose'"),
        ("eval", "no expression"),
        ("eval a + b", "put that in quotes"),
        ("eval a a=", "not NAME=FILE"),
        ("eval a a=1 a=2", "'a' is given twice"),
        ("eval 1 --stat", "Did you mean --stats?"),
        ("eval 1 -o", "needs a value"),
        ("eval 1 -o --stats", "needs a value"),
        ("eval a a=1 -o a.csv --decimal ,", "there is none"),
        ("eval 1 --emit asm", "not 'asm'"),
        ("eval 1 --target sm_90", "goes with --emit"),
        ("cache clear", "Did you mean --clear?"),
    ],
)
def test_wrong_usage_has_status_2(host, words, reason):
    assert reason in host.error(*words.split(), status=2)


def test_help_and_version_go_to_standard_output(host):
    assert "kiln cache [--clear]" in host.output("--help")
    assert "--emit" in host.output("eval", "--help")
    assert re.fullmatch(r"kiln \d+\.\d+\.\d+\n", host.output("--version"))


@pytest.mark.parametrize("words", [["eval", "arange(9)"], ["eval", "1", "-o", "-"], ["--help"], []])
def test_lost_output_is_a_failure(host, words):
    with open("/dev/full", "w") as full:
        assert host.error(*words, stdout=full, input="1\n2\n").count("No space left") == 1
    reader, writer = os.pipe()
    os.close(reader)
    assert "Broken pipe" in host.error(*words, stdout=writer, input="1\n")
    os.close(writer)


def test_clearing_the_cache_leaves_other_files(host):
    host.environment["KILN_CACHE_DIR"] = str(host.folder)
    (host.folder / "notes.txt").write_text("mine")
    report = host.output("cache", "--clear")
    assert str(host.folder) in report and "entries  0" in report
    assert (host.folder / "notes.txt").exists()


def test_the_prompt_keeps_names_and_goes_on_after_an_error(kiln):
    done = kiln.run(input="\ufeffa = [1,  # (\r\n     2]\r\n\r\nb\r\na * \\\r\n 2\r\nexit()\r\na\r\n")
    assert (done.returncode, done.stdout) == (1, "[2 4]\n")
    assert done.stderr.count("kiln: ") == 1


def test_the_prompt_shows_itself_only_on_a_terminal(host):
    assert host.run(input="6 * 7").stderr == ""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"(6 *\n7)\noops\n\x04")
    done = host.run(stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, done.stdout) == (0, "42\n")
    assert ">>> ... >>> " in done.stderr


def test_a_value_may_be_nan_or_infinite_however_it_is_spelled(host):
    assert host.output("eval", "[a, b, c]", "a=NaN", "b=-Infinity", "c=inf") == host.output(
        "eval", "[nan, -inf, inf]"
    )


def test_a_bad_index_is_reported_even_if_the_result_is_no_array(kiln):
    done = kiln.run("eval", "x = ones(3); x[arange(5, 6)] = 1; x.shape")
    assert done.returncode == 1 and "KILN_ERROR_INDEX" in done.stderr


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1"])
@pytest.mark.parametrize(("mode", "kept"), [("a", "old\n"), ("w", "")])
def test_saving_to_standard_output_joins_what_else_goes_to_its_file(host, path, mode, kept):
    (log := host.folder / "log").write_text("old\n")
    with log.open(mode) as output:
        done = host.run("eval", f"print(1); save('{path}', arange(2, 4), format='csv'); 4", stdout=output)
    assert (done.returncode, log.read_text()) == (0, kept + "1\n2\n3\n4\n")


def test_saving_to_a_pipe_that_does_not_block_waits_for_its_reader(host):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with ThreadPoolExecutor() as pool, open(reading) as pipe:
        read = pool.submit(lambda: time.sleep(0.5) or pipe.read())
        done = host.run("eval", "save('/dev/stdout', arange(10**5), format='csv')", stdout=writing)
        os.close(writing)
        assert (done.returncode, read.result().split()) == (0, [str(i) for i in range(10**5)])


def test_a_save_to_a_pipe_keeps_its_place_among_what_c_prints():
    program = """
import ctypes, kiln_array as xp
ctypes.CDLL(None).puts(b"before")
xp.save("/dev/stdout", xp.arange(2), format="csv")
"""
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"PYTHONUNBUFFERED": ""},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == "before\n0\n1\n"


def test_one_array_of_an_archive_is_not_written_alone(host):
    done = host.run("eval", "ones(2)", "-o", "all.npz:w")
    assert done.returncode == 1 and "save_all" in done.stderr and not list(host.folder.glob("all*"))


def test_named_arrays_are_not_one_result(host):
    np.savez(host.folder / "in.npz", a=[1], b=[2.0])
    done = host.run("eval", "load_all('in.npz')", "-o", "out.npz")
    assert done.returncode == 1 and "call save_all" in done.stderr


def test_random_numbers_repeat_only_after_a_seed(kiln):
    seeded = {kiln.output("eval", "np.random.seed(7); randn(2, 2), rand(2)") for _ in range(2)}
    unseeded = {kiln.output("eval", "rand(4)") for _ in range(2)}
    assert (len(seeded), len(unseeded)) == (1, 2)


CALLER = """
#include <kiln.h>
int main(void) {
    kiln_array *a = kiln_expr("arange(3)");
    float scale = 2;
    if (kiln_exec("a += $2", a, kiln_expr("sum(a)", a))) return 1;
    return kiln_item(kiln_expr("scale * $2[2]", scale, kiln_slice(a, "%d:", 0))) != 10;
}
"""


@pytest.mark.parametrize(
    "compiler", ["gcc -std=c11", "clang -std=c11", "g++ -std=c++11 -xc++", "clang++ -xc++"]
)
def test_the_macros_work_without_warnings_in_c_and_cpp(host, build, compiler):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"{compiler.split()[0]} is not installed")
    if not (build / "libkiln.so").exists():
        pytest.skip("libkiln.so is not built")
    (host.folder / "caller.c").write_text(CALLER)
    flags = ["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror", f"-I{ROOT}/include"]
    linking = [f"-L{build}", f"-Wl,-rpath,{build}", "-lkiln"]
    subprocess.run([*compiler.split(), *flags, "caller.c", *linking], cwd=host.folder, check=True)
    subprocess.run([host.folder / "a.out"], env=host.environment, check=True)


@pytest.mark.parametrize(("operand", "is_taken"), [("double(Rate())", True), ("Rate()", False)])
def test_cpp_refuses_an_operand_that_only_converts_to_a_number(operand, is_taken):
    if not shutil.which("c++"):
        pytest.skip("c++ is not installed")
    source = f"""#include <kiln.h>
        struct Rate {{ operator double() const {{ return 0.5; }} }};
        kiln_array *scaled(kiln_array *a) {{ return kiln_mul(a, {operand}); }}"""
    command = ["c++", "-fsyntax-only", f"-I{ROOT}/include", "-xc++", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True, check=False)
    assert (done.returncode == 0, "cast this one" in done.stderr) == (is_taken, not is_taken)


def test_a_kernel_shows_its_code_and_its_resources(host):
    source = "void fill(long n, T a[n][n]) { KILN_SHARED T s[8]; s[0] = 1; a[kiln_global_id(0)][kiln_global_id(1)] = s[0]; }"
    (host.folder / "fill.c").write_text(source)
    kernel = ["kernel", "fill.c", "fill", "T=double", "--group", "4x32"]
    ptx = host.output(*kernel, "--emit", "ptx", "--target", "sm_80", "--max-registers", "40", "--line-info")
    assert all(
        part in ptx for part in (".reqntid 32, 4, 1", ".maxnreg 40", '.file 1 "fill.c"', "st.global.f64")
    )
    assert re.search(r"group size +128\nshared bytes +64\n", host.output(*kernel))
    for misuse in (["--emit", "hex"], ["--target", "sm_80"], ["--group", "4x"], ["T"]):
        assert host.run(*kernel[:4], *misuse).returncode == 2


def test_hip_is_emitted_for_the_wave_size_of_a_chip_that_is_not_present(host):
    words = ("eval", "sum(ones((64, 4096), dtype=float32), axis=1)", "--emit", "hip", "--target")
    wide, narrow = (host.output(*words, chip) for chip in ("gfx90a", "gfx1030"))
    assert "ds_bpermute" in wide and "% 64u" in wide and "% 32u" not in wide
    assert "% 32u" in narrow and "% 64u" not in narrow
    assert "does not run HIP C" in host.error(*words, "sm_90")
