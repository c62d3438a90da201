"""The ways to run a case: NumPy, and Kiln from C, from text and from Python. Each gives a list of results."""

import ast
import ctypes
import functools
import hashlib
import os
import subprocess
from pathlib import Path

import numpy as np
import scipy
from cases import all_cases
from conftest import BUILD, ROOT

import kiln_array
from kiln_array import _array, _errors, _library, _values

kiln_expr_n = _library.declare("kiln_expr_n", ctypes.c_void_p)

LIBRARY = Path(os.environ["KILN_LIBRARY"]).resolve()
MOST_RESULTS = 32
C_TYPES = {
    bool: ("bool ", ".as.integer"),
    int: ("int64_t ", ".as.integer"),
    float: ("double ", ".as.real"),
    complex: ("kiln_arg ", ""),
}
C_PRELUDE = """#include <kiln.h>
#include <math.h>
#include <string.h>
#define CHECK(call) do { kiln_status status_ = (call); if (status_ != KILN_OK) return status_; } while (0)
#define DTYPE(dtype) ((kiln_arg){KILN_ARG_DTYPE, 0, {.integer = (dtype)}})
#define TEXT(string) ((kiln_arg){KILN_ARG_TEXT, 0, {.text = (string)}})
#define NOTHING ((kiln_arg){KILN_ARG_NONE, 0, {0}})
#define RESULT(value) do { \\
    kiln_arg *result_ = &results_[(*count_)++]; \\
    *result_ = KILN_ARG(value); \\
    if (result_->kind != KILN_ARG_ARRAY) break; \\
    CHECK(kiln_check(result_->as.array)); \\
    result_->as.array = kiln_keep(result_->as.array, KILN_NO_SCOPE); \\
} while (0)
"""


def as_list(value):
    return list(value) if isinstance(value, (tuple, list)) else [value]


def split_text(text):
    """The statements, and the final expression."""
    *statements, last = (ast.unparse(statement) for statement in ast.parse(text).body)
    return "".join(f"{statement}\n" for statement in statements), last


def run_python(text, namespace, inputs):
    statements, last = split_text(text)
    names = {**namespace, **inputs}
    exec(statements, names)  # noqa: S102 - running the same text as Python is the comparison
    return eval(last, names)


def to_kiln(value):
    if not isinstance(value, (np.ndarray, np.generic)):
        return value
    if value.flags.c_contiguous:
        return kiln_array.asarray(value)
    return kiln_array.asarray(np.repeat(value.T, 2, axis=0)[::-1])[::-2].T


def kiln_inputs(inputs):
    """Fresh arrays for each run, since a case may write to them."""
    return {name: to_kiln(value) for name, value in inputs.items()}


def is_array_of(value, name):
    return isinstance(value, (np.ndarray, np.generic)) and value.dtype.name == name


def from_numpy(case, inputs):
    """Unlike Kiln's routes, this keeps a tuple apart from a lone result."""
    narrow = [value.dtype for value in inputs.values() if case.widen and is_array_of(value, "bfloat16")]
    rounds_back = narrow and not any(is_array_of(value, "float32") for value in inputs.values())
    copies = {
        name: value.astype("float32" if narrow and value.dtype == narrow[0] else value.dtype)
        if isinstance(value, np.ndarray)
        else value
        for name, value in inputs.items()
    }
    with np.errstate(all="ignore"):
        if callable(case.reference):
            value = case.reference(*copies.values())
        else:
            value = run_python(case.reference, {**vars(np), "np": np, "scipy": scipy}, copies)
        return [
            x.astype(narrow[0]) if rounds_back and is_array_of(x, "float32") else x for x in as_list(value)
        ]


def from_python(case, inputs):
    return run_python(case.text, {**vars(kiln_array), "np": kiln_array}, kiln_inputs(inputs))


def _run_text(function, text, inputs):
    values = list(inputs.values())
    encoder = _values.Encoder(b"text", values)
    return function(text.encode(), ", ".join(inputs).encode(), len(values), encoder.encode_all(values))


def _text_result(statements, last, inputs, like):
    """kiln_expr gives only arrays, so a type or a string is compared within the text."""
    inputs = kiln_inputs(inputs)
    if like is None:
        return _errors.check(_run_text(_library.kiln_exec_n, statements + last, inputs))
    if not isinstance(like, (str, kiln_array.DType)):
        return _array.checked(_run_text(kiln_expr_n, statements + last, inputs))
    text = f"{statements}({last}) == like_"
    is_same = _array.checked(_run_text(kiln_expr_n, text, {**inputs, "like_": like}))
    return like if is_same else f"not {like}"


def from_text(case, inputs, like=0):
    """`like` is Python's result, which tells how many results there are and of what kind."""
    statements, last = split_text(case.text)
    if not isinstance(like, tuple):
        return [_text_result(statements, last, inputs, like)]
    return [_text_result(statements, f"({last})[{i}]", inputs, item) for i, item in enumerate(like)]


def _split_outside_brackets(text, separator):
    parts, depth, is_quoted = [""], 0, False
    for letter in text:
        is_quoted ^= letter == '"'
        depth += 0 if is_quoted else (letter in "([{") - (letter in ")]}")
        if letter == separator and depth == 0 and not is_quoted:
            parts.append("")
        else:
            parts[-1] += letter
    return parts


def _c_function(case, inputs):
    """The name and source of a case's function. Cases with the same code share one."""
    *statements, last = _split_outside_brackets(case.c, ";")
    lines = ["KILN_SCOPE", "(void)inputs_"]
    for i, (name, value) in enumerate(inputs.items()):
        c_type, member = C_TYPES.get(type(value), ("kiln_array *", ".as.array"))
        lines += [f"{c_type}{name} = inputs_[{i}]{member}", f"(void){name}"]
    lines += statements + [f"RESULT(({result}))" for result in _split_outside_brackets(last, ",")]
    body = "".join(f"    {line};\n" for line in [*lines, "return KILN_OK"])
    name = f"case_{hashlib.sha256(body.encode()).hexdigest()[:16]}"
    return (
        name,
        f"kiln_status {name}(const kiln_arg *inputs_, kiln_arg *results_, int *count_) {{\n{body}}}\n",
    )


@functools.cache
def _compiled(family):
    functions = dict(
        _c_function(c, inputs) for c in all_cases() if c.family == family for inputs in c.variants
    )
    source = C_PRELUDE + "".join(functions.values())
    headers = "".join(header.read_text() for header in sorted((ROOT / "include").rglob("*.h")))
    key = hashlib.sha256(f"{source}{headers}{LIBRARY}".encode()).hexdigest()[:16]
    path = BUILD / "cases" / f"{family}-{key}.so"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.c")
        draft.write_text(source)
        command = [
            os.environ.get("CC", "cc"),
            "-std=c11",
            "-Wall",
            "-Wextra",
            "-pedantic",
            "-Werror",
            "-shared",
        ]
        command += ["-fPIC", f"-I{ROOT}/include", draft, LIBRARY, "-lm", "-o", draft.with_suffix(".so")]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            return done.stderr
        draft.with_suffix(".so").replace(path)
        draft.unlink()
    return ctypes.CDLL(path)


def from_c(case, inputs):
    compiled = _compiled(case.family)
    assert not isinstance(compiled, str), f"the C of {case.family} does not compile:\n{compiled[:3000]}"
    values = list(kiln_inputs(inputs).values())
    results, count = ctypes.create_string_buffer(MOST_RESULTS * _values.ARG_SIZE), ctypes.c_int()
    function = compiled[_c_function(case, inputs)[0]]
    _errors.check(function(_values.Encoder(b"c", values).encode_all(values), results, ctypes.byref(count)))
    size = _values.ARG_SIZE
    return [_values.decode(results[i * size : (i + 1) * size]) for i in range(count.value)]
