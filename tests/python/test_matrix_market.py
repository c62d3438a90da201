"""Matrix Market files, against SciPy's reader and writer."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from cases import sample

import kiln_array

BANNER = "%%MatrixMarket matrix coordinate real general\n"
PLAIN = BANNER + "% A comment.\n2 3 3\n1 1 1.5\n2 3 -2.5e-3\n1 2 1.0e+100\n"
PLAIN_MATRIX = [[1.5, 1e100, 0], [0, 0, -2.5e-3]]


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "m.mtx").write_bytes(content if isinstance(content, bytes) else content.encode())
        with kiln_array.on_device("cpu"):
            return kiln_array.load(tmp_path / "m.mtx", format="mtx")

    return read


def with_symmetry(square, symmetry):
    mirrored = {
        "general": 0,
        "symmetric": square.T,
        "skew-symmetric": -square.T,
        "hermitian": square.conj().T,
    }
    return square + mirrored[symmetry]


@pytest.mark.parametrize("is_sparse", [True, False])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
@pytest.mark.parametrize("dtype", ["int64", "float64", "complex128"])
def test_every_symmetry_and_field_is_read_and_written(xp, tmp_path, dtype, symmetry, is_sparse):
    dense = with_symmetry(sample(dtype, (5, 5)) * sample("bool", (5, 5)), symmetry)
    dense = dense[:, :4] if symmetry == "general" else dense
    path = tmp_path / "m.mtx"
    scipy.io.mmwrite(path, scipy.sparse.coo_array(dense) if is_sparse else dense, symmetry=symmetry)
    loaded = xp.load(path)
    np.testing.assert_array_equal(np.asarray(loaded.to_dense() if is_sparse else loaded), dense, strict=True)
    xp.save(path, loaded)
    again = scipy.io.mmread(path, spmatrix=False)
    np.testing.assert_array_equal(again.toarray() if is_sparse else again, dense, strict=True)


def test_a_pattern_has_ones(read):
    matrix = read("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n1 2\n")
    assert (matrix.to_dense().tolist(), matrix.dtype) == ([[1, 1], [1, 0]], kiln_array.float64)


@pytest.mark.parametrize(
    "values",
    [
        np.array([np.inf, -np.inf, np.nan, 5e-324, 1.7976931348623157e308, 0.1, -0.0]),
        np.array([-(2**63), 2**63 - 1, 0]),
        np.array([2**64 - 1], "uint64"),
        sample("float32", (9000,)),
    ],
    ids=lambda values: values.dtype.name,
)
def test_every_value_survives_a_file(xp, tmp_path, values):
    count = len(values)
    matrix = xp.sparse.from_coo(np.arange(count), np.zeros(count, int), values, (count, 1))
    xp.save(tmp_path / "m.mtx", matrix)
    assert xp.load(tmp_path / "m.mtx").astype(matrix.dtype).values().tobytes() == values.tobytes()


SPELLINGS = {
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "blank lines": "\n" + PLAIN.replace("\n", "\n \t\n\n"),
    "upper case": PLAIN.upper(),
    "lower case": PLAIN.lower(),
    "byte order mark": "\ufeff" + PLAIN,
    "no last newline": PLAIN.rstrip(),
    "tabs and padding": PLAIN.replace(" ", " \t").replace("\n", "  \n  "),
    "late comments": PLAIN.replace("1.5\n", f"1.5 % é\n%{'x' * 5000}\n") + "% The end.\n\x1a",
    "Fortran exponents": PLAIN.replace("1.5", ".15D+01").replace("e-3", "d-03").replace("e+100", "+100"),
    "indices as reals": PLAIN.replace("2 3 -", "2.0 +3.000000e+00 -"),
    "a repeated entry": PLAIN.replace("2 3 3", "2 3 4").replace("1 1 1.5", "1 1 1\n1 1 .5"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_reads_the_same_however_it_is_spelled(read, spelling):
    assert read(SPELLINGS[spelling]).to_dense().tolist() == PLAIN_MATRIX


def of_kind(kind, body):
    return f"%%MatrixMarket matrix {kind}\n{body}"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "line 1: the file is empty"),
        ("2 3 3\n", "line 1: it does not start with %%MatrixMarket"),
        (b"\x1f\x8b\x08", "line 1: it has the byte 0x1f"),
        (PLAIN.encode("utf-16"), "line 1: it has the byte 0x00"),
        (PLAIN.replace(" general", ""), "line 1: the banner has 4 words"),
        (PLAIN.replace("real", "float"), "line 1: 'float' is not one of: real, integer"),
        (of_kind("array pattern general", "1 1\n"), "line 1: an array cannot be a pattern"),
        (BANNER, "line 1: the file ends before the sizes"),
        (PLAIN.replace("2 3 3", "2 3"), "line 3: there are 2 sizes, not 3"),
        (PLAIN.replace("2 3 3", "2 -3 3"), "line 3: the size -3"),
        (PLAIN.replace("2 3 3", f"2 {10**30} 3"), "line 3: 10+ is not an integer of 64 bits"),
        (PLAIN.replace("general", "symmetric"), "line 3: a matrix of 2 by 3 cannot be symmetric"),
        (PLAIN.replace("1 1 1.5", "0 1 1.5"), "line 4: row 0 is not from 1 to 2"),
        (PLAIN.replace("1 1 1.5", "1 4 1.5").replace("\n", "\r\n"), "line 4: column 4 is not from 1 to 3"),
        (PLAIN.replace("1 1 1.5", "1.5 1 1"), "line 4: 1.5 is not an integer"),
        (PLAIN.replace("1.5", "1,5"), "line 4: '1,5' is not a number"),
        (PLAIN.replace("1.5", "1-5"), "line 4: '1-5' is not a number"),
        (PLAIN.replace("1.5", "1.5D"), "line 4: '1.5D' is not a number"),
        (PLAIN.replace("1.5", "1e999"), "line 4: 1e999 is too large"),
        (PLAIN.replace("1.5", "1" * 2000), "line 4: a word has more than"),
        (PLAIN.replace("1.5", "1.5 0 0 0 0 0"), "line 4: an entry has 8 words"),
        (PLAIN.replace("real", "integer"), "line 4: 1.5 is not an integer"),
        (PLAIN.replace("2 3 3", "2 3 2"), "line 6: there is more after the 2 entries"),
        (PLAIN.replace("2 3 3", f"2 3 {10**17}"), f"line 6: the file ends after 3 of the {10**17} entries"),
        (of_kind("array real general", "100000000 100000000\n1\n"), "line 3: the file ends after 1 of"),
        (of_kind("array real general", f"{10**10} {10**10}\n"), "line 2: a dense matrix of .* is too large"),
        (of_kind("coordinate real symmetric", "2 2 2\n2 1 1\n1 2 1\n"), "line 4: .* on both sides"),
        (of_kind("coordinate real skew-symmetric", "1 1 1\n1 1 1\n"), "line 3: .* that is not 0"),
        (of_kind("coordinate complex hermitian", "1 1 1\n1 1 1 1\n"), "line 3: .* that is not real"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_bad_file_gets_its_line_number(read, content, words):
    with pytest.raises(ValueError, match=f"m.mtx, {words}"):
        read(content)


def test_a_file_without_its_banner_is_not_taken_for_a_table(tmp_path):
    (tmp_path / "m.mtx").write_text("1 1 1\n1 1 2.5\n")
    with pytest.raises(ValueError, match="line 1: it does not start with %%MatrixMarket"):
        kiln_array.load(tmp_path / "m.mtx")


@pytest.mark.parametrize(
    "content",
    [
        f"% remark\n{PLAIN}".encode(),
        f"% of %%MatrixMarket\n{PLAIN}".encode(),
        PLAIN.replace("%%", "%% ").encode(),
        PLAIN.encode("utf-16"),
    ],
)
def test_a_file_with_an_irregular_banner_is_refused_whatever_its_name(tmp_path, content):
    (tmp_path / "m.dat").write_bytes(content)
    with pytest.raises(ValueError, match="line 1"):
        kiln_array.load(tmp_path / "m.dat")


def test_a_vast_matrix_with_few_entries_is_read(read):
    matrix = read(f"{BANNER}{10**12} {10**12} 1\n{10**12} 1 2\n")
    assert [part.tolist() for part in matrix.to_coo()] == [[10**12 - 1], [0], [2]]


def test_a_failed_save_leaves_the_old_file(xp, tmp_path):
    (path := tmp_path / "m.mtx").write_text(PLAIN)
    with pytest.raises(ValueError, match="cannot hold an array of 3 dimensions"):
        xp.save(path, xp.ones((2, 2, 2)))
    with pytest.raises(IndexError):
        xp.save(path, xp.ones(2)[xp.asarray([5])])
    assert [each.read_text() for each in tmp_path.iterdir()] == [PLAIN]


def test_the_command_reads_and_writes_them(kiln):
    (kiln.folder / "m.MTX").write_text(PLAIN)
    assert kiln.output("eval", "A @ [2, 0, 0]", "A=m.MTX") == "[3. 0.]\n"
    kiln.output("eval", "A *= 2; A.T", "A=m.MTX", "-o", "t.mtx")
    assert (scipy.io.mmread(kiln.folder / "t.mtx", spmatrix=False).toarray().T / 2).tolist() == PLAIN_MATRIX
    assert kiln.output("eval", "A", "A=t.mtx", "-o", "-") == (kiln.folder / "t.mtx").read_text()
    assert "ends in .mtx" in kiln.error("eval", "A", "A=t.mtx", "-o", "t.npy")
    assert "not a sparse matrix of shape (3, 2)" in kiln.error("eval", "sin(A)", "A=t.mtx")
    assert kiln.output("eval", "A.shape", "A=-", input=PLAIN) == "(2, 3)\n"
