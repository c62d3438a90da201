"""Seeds and dictionaries for the fuzzers. Most are gathered from the other tests, so they grow with them."""

import ast
import io
import itertools
import json
import re
import struct
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
C_STRING = r'"((?:[^"\\\n]|\\.)*)"'
NUMBERS = """0 1 -1 2 16 17 32 64 255 65536 2147483647 2147483648 4294967295 4294967296 1099511627776
    4611686018427387904 9223372036854775807 -9223372036854775808 18446744073709551615 1e308 1e-320 -0.0 nan inf"""


def read(*patterns: str) -> str:
    return "\n".join(path.read_text() for pattern in patterns for path in sorted(ROOT.glob(pattern)))


def words_in(*patterns: str) -> set[str]:
    """The short strings of a parser's source are the words that it knows."""
    return set(NUMBERS.split()) | set(re.findall(r'"([^"\\\s]{1,24})"', read(*patterns)))


def arguments_of(macro: str, source: str) -> Iterator[str]:
    for found in re.finditer(macro + r"\(", source):
        depth = 1
        for token in re.compile(C_STRING + r"|'(?:[^'\\]|\\.)+'|[()]").finditer(source, found.end()):
            depth += (token[0] == "(") - (token[0] == ")")
            if not depth:
                yield source[found.end() : token.start()]
                break


def expressions() -> Iterator[str]:
    sys.path.insert(0, str(ROOT / "tests/python"))
    import cases  # It imports SciPy, which the other fuzzers do without.

    for lines in re.findall(r'= """\n(.*?)"""', read("tests/python/test_expressions.py"), re.DOTALL):
        yield from lines.splitlines()
    yield from re.findall(r"(?:EXPECT_VALUE|status_of)\(" + C_STRING, read("tests/expr/*.c"))
    yield "linalg.norm(ones((4294967296, 3, 0)), 1, (2, 0))"
    for case in cases.all_cases():
        inputs = {
            name: f"full({x.shape},1,{x.dtype})" if isinstance(x, (np.ndarray, np.generic)) else repr(x)
            for name, x in case.variants[-1].items()
        }
        yield "".join(f"{name}={value};" for name, value in inputs.items()) + case.text


def expression_words() -> set[str]:
    rows = re.findall(r'\{\{"([\w.]+)",\s+"[^"]*",\s+"([^"]*)"', read("src/expr/functions/*.c"))
    keywords = {f",{keyword}" for _, signature in rows for keyword in re.findall(r"\w+=", signature)}
    types = {str(np.dtype(code)) for code in "?bhilBHILefdFD"}
    return words_in("src/expr/*.c") | {f"{name}(" for name, _ in rows} | keywords | types


def kernels() -> Iterator[str]:
    source = read("tests/front/*.c", "tests/kernel/*.c", "examples/*.c")
    for arguments in arguments_of("KILN_KERNELS", source):
        text = arguments.partition(",")[2]
        yield text
        yield from re.findall(r"^    static void .*?^    \}", text, re.DOTALL | re.MULTILINE)
    for arguments in arguments_of("TEST_AGAINST_HOST", source):
        _, name, text = arguments.split(",", 2)
        yield f"#define MIX(x) h += (x)\n{text}\nvoid k(uint64_t *p) {{ *p = {name}(p[1], p[2]); }}"
    for body in re.findall(r"\bF\(" + C_STRING, source):
        yield f"void f(float *in, float *out) {{ {body} }}"
    for text in re.findall(C_STRING, source):
        if re.search(r"\) \{|^#|;$", text):
            yield text.replace("\\n", "\n").replace('\\"', '"').replace("\\\\", "\\")


def kernel_words() -> set[str]:
    names = set(re.findall(r"\b(?:kiln|KILN)_\w*[a-zA-Z0-9]\b\(?", read("include/kiln/builtins.h")))
    pieces = {"if (", "for (int i = 0; i < 4; i++)", "while (", "break;", "continue;", "return;", "(float)"}
    return words_in("src/front/*.c") | names | pieces | {"\n#define ", "\n#if ", "\n#else\n", "\n#endif\n"}


def sample_arrays() -> Iterator[np.ndarray]:
    shapes = itertools.cycle([(), (3,), (2, 3), (0, 2), (2, 1, 2)])
    for code, shape in zip("?bhilBHILefdFD", shapes, strict=False):
        yield np.ones(shape, code)
    yield np.ones((2, 3), ">c8", order="F")


def npy_files() -> Iterator[bytes]:
    others = [np.zeros(2, [("x", "<f4")]), np.array(["a"]), np.zeros(1, "M8[s]"), np.zeros(2, "V2")]
    for array, major in zip([*sample_arrays(), *others], itertools.cycle([1, 2, 3]), strict=False):
        file = io.BytesIO()
        np.lib.format.write_array(file, array, (major, 0))
        yield file.getvalue()


def npz_files() -> Iterator[bytes]:
    members = list(npy_files())
    for i, member in enumerate(members):
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            archive.comment = b"remark" * (i % 3 == 0)
            for name, content in [("a.npy", member), ("\u00e9/b.npy", members[0])][: 1 + i % 2]:
                entry = zipfile.ZipInfo(name)
                entry.compress_type = zipfile.ZIP_DEFLATED if i % 4 < 2 else zipfile.ZIP_STORED
                with archive.open(entry, "w", force_zip64=i % 5 == 0) as opened:
                    opened.write(content)
        yield file.getvalue()
        yield with_zip64_end(file.getvalue())


def with_zip64_end(archive: bytes) -> bytes:
    """zipfile writes these records only for a huge archive."""
    end = archive.rindex(b"PK\5\6")
    count, size, offset = struct.unpack_from("<HII", archive, end + 10)
    record = b"PK\6\6" + struct.pack("<QHHIIQQQQ", 44, 45, 45, 0, 0, count, count, size, offset)
    locator = b"PK\6\7" + struct.pack("<IQI", 0, end, 1)
    return archive[:end] + record + locator + b"PK\5\6" + bytes(4) + b"\xff" * 12 + bytes(2)


def safetensors_files() -> Iterator[bytes]:
    """Blanks after the header leave room for longer numbers."""
    types = {"BOOL": 1, "U8": 1, "I16": 2, "BF16": 2, "F32": 4, "F64": 8, "C64": 8, "F8_E4M3": 1}
    for dtype, size in types.items():
        header = {
            "a": {"dtype": dtype, "shape": [2, 1], "data_offsets": [0, 2 * size]},
            "\u00e9\U0001f600\n": {"dtype": "I8", "shape": [0, 3], "data_offsets": [2 * size, 2 * size]},
            "__metadata__": {"format": "pt", "more": [None, True, -1.5e3, {}]},
        }
        text = (
            json.dumps(dict(list(header.items())[: 1 + size % 3]), separators=(",", ":")).encode() + b" " * 24
        )
        yield struct.pack("<Q", len(text)) + text + bytes(2 * size)


def tables() -> Iterator[bytes]:
    nodes = ast.walk(ast.parse(read("tests/python/test_tables.py")))
    strings = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    texts = [text + ending for text in strings if "\n" in text for ending in ("", "1.5,-2,3e1\n4,5,6\n")]
    for i, text in enumerate(texts):
        yield bytes([i % 256 * (i % 3 == 0)]) + text.encode("utf-16" if i % 10 == 0 else "utf-8", "replace")


def matrix_market_files() -> Iterator[str]:
    values = {"real": " -1.5e3", "integer": " 7", "complex": " 1 2.5", "pattern": ""}
    for field, symmetry in itertools.product(values, ["general", "symmetric", "skew-symmetric", "hermitian"]):
        title, value = f"{field} {symmetry}\n% remark\n", values[field]
        count = {"general": 4, "skew-symmetric": 1}.get(symmetry, 3)
        yield f"%%MatrixMarket matrix coordinate {title}3 3 2\n2 1{value}\n3 2{value}\n"
        yield f"%%MatrixMarket matrix array {title}2 2\n" + f"{value}\n" * count


def cache_entries() -> Iterator[bytes]:
    for content in (b"", b"code", Path("/bin/sh").read_bytes()[:40] + bytes(200)):
        yield b"\0" + content
        yield b"\1kiln\0\0\0\1" + struct.pack("<3Q", 3, len(content), 0) + b"key" + content


def saved_ir_changes() -> Iterator[str]:
    return (f"{place} 1 {place + 7} 0 {place + 3} 2" for place in range(1, 900, 10))


class Fuzzer(NamedTuple):
    seeds: Callable[[], Iterable[str | bytes]]
    words: Callable[[], set[str]]
    longest_input: int
    short_run: int  # Executions, with those of the seeds.


def file_words() -> set[str]:
    return words_in("src/io/**/*.c")


FUZZERS = {
    "cache": Fuzzer(cache_entries, words_in, 400, 1000),
    "expression": Fuzzer(expressions, expression_words, 300, 2000),
    "kernel": Fuzzer(kernels, kernel_words, 2500, 600),
    "matrix_market": Fuzzer(matrix_market_files, file_words, 500, 3000),
    "npy": Fuzzer(npy_files, file_words, 500, 3000),
    "npz": Fuzzer(npz_files, file_words, 800, 3000),
    "safetensors": Fuzzer(safetensors_files, file_words, 500, 3000),
    "table": Fuzzer(tables, file_words, 300, 3000),
    "saved_ir": Fuzzer(saved_ir_changes, words_in, 100, 1000),
}
