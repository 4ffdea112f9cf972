"""`hyfft transform` as users run it, against NumPy."""

import resource
import signal
import tempfile
import unittest
from pathlib import Path

import numpy as np
from program import ProgramTest, hyfft

RANDOM = np.random.default_rng(1)


def random_array(shape, dtype):
    values = RANDOM.uniform(0, 100, shape)
    if np.dtype(dtype).kind in "ifc":
        values -= 50
    if np.dtype(dtype).kind == "c":
        values = values + 1j * RANDOM.uniform(-50, 50, shape)
    return (values > 50 if dtype is bool else values).astype(dtype)


def widen(array):
    return array.astype(complex if array.dtype.kind == "c" else float)


def matrix_of(kind, n):
    """SciPy's unnormalised dct and dst, as its manual defines them."""
    k, j = np.ogrid[:n, :n]
    numerator, denominator, single_columns = {
        "dct1": (k * j, n - 1, [0, -1]),
        "dct2": (k * (2 * j + 1), 2 * n, []),
        "dct3": ((2 * k + 1) * j, 2 * n, [0]),
        "dct4": ((2 * k + 1) * (2 * j + 1), 4 * n, []),
        "dst1": ((k + 1) * (j + 1), n + 1, []),
        "dst2": ((k + 1) * (2 * j + 1), 2 * n, []),
        "dst3": ((2 * k + 1) * (j + 1), 2 * n, [-1]),
        "dst4": ((2 * k + 1) * (2 * j + 1), 4 * n, []),
    }[kind]
    wave = np.cos if kind.startswith("dct") else np.sin
    matrix = 2 * wave(np.pi * (numerator % (2 * denominator)) / denominator)
    matrix[:, single_columns] /= 2
    return matrix


def transformed(array, kinds):
    """With all modes of a Fourier axis."""
    for axis, kind in enumerate(kinds.split(",")):
        if kind == "fourier":
            array = np.fft.fft(array, axis=axis)
        elif kind != "none":
            array = np.apply_along_axis(matrix_of(kind, array.shape[axis]).dot, axis, array)
    return array


class Transform(ProgramTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.input = self.folder / "in.npy"
        self.output = self.folder / 'the "out" é.npy'

    def check(self, array, expected, dtype, *flags, **options):
        if array is not None:
            np.save(self.input, array)
        report = self.report("transform", self.input, self.output, *flags, **options)
        result = np.load(self.output)
        self.assertEqual(report["output"], str(self.output))
        self.assertEqual((result.shape, result.dtype), (expected.shape, np.dtype(dtype)))
        limit = 1e-6 if np.finfo(dtype).bits == 32 else 2e-15
        self.assertLess(np.linalg.norm(result - expected) / np.linalg.norm(expected), limit)

    def test_every_type_and_byte_order(self):
        singles = ["<f2", ">f2", "<f4", ">f4", "<c8", ">c8"]
        doubles = [bool, "i1", "u1", ">i2", "<u2", "<i4", ">u4", ">i8", "<u8", ">f8", ">c16"]
        for dtype in singles + doubles:
            with self.subTest(dtype=dtype):
                array = random_array((6, 5, 7), dtype)
                transform = np.fft.fftn if array.dtype.kind == "c" else np.fft.rfftn
                self.check(array, transform(widen(array)), "c8" if dtype in singles else "c16")

    def test_layouts_and_orders_on_several_ranks(self):
        array = random_array((12, 9, 10), "f8")
        for layout in ["slab", "Pencil", "brick"]:
            for order in "CF":
                with self.subTest(layout=layout, order=order):
                    saved = np.asarray(array, order=order)
                    self.check(saved, np.fft.rfftn(array), "c16", "--layout", layout, ranks=3, parts=4)

    def test_backward(self):
        array = random_array((6, 8, 5), "c16")
        self.check(array, np.fft.ifftn(array), "c16", "--backward")
        self.check(array.real, np.fft.ifftn(array.real), "c16", "--backward")
        for last in [8, 9]:
            expected = np.fft.irfftn(array, (6, 8, last), (0, 1, 2))
            self.check(array, expected, "f8", "--backward", "--last-size", last, ranks=2)

    def test_fewer_dimensions(self):
        for shape in [(17,), (360,), (14, 10), (14, 1, 10)]:
            for layout in [[], ["--layout", "slab"], ["--layout", "brick"], ["--layout", "one"]]:
                with self.subTest(shape=shape, layout=layout):
                    array = np.asfortranarray(random_array(shape, "c16"))
                    self.check(array, np.fft.fftn(array), "c16", *layout, ranks=2)
            half = np.fft.rfftn(array.real)
            self.check(array.real, half, "c16", "--layout", "pencil", parts=3)
            self.check(half, array.real, "f8", "--backward", "--last-size", shape[-1], parts=3)

    def test_kinds_with_no_fourier_axis_keep_the_type(self):
        for kinds, shape, dtype in [
            ("dct1,dct2,dct3", (6, 5, 8), "f8"),
            ("dct4,dst1,dst2", (7, 6, 5), "f4"),
            ("dst3,none,dst4", (5, 4, 6), "c16"),
            ("dct2,dst2", (9, 8), "f8"),
            ("dct2", (30,), "f8"),
        ]:
            with self.subTest(kinds=kinds):
                array = random_array(shape, dtype)
                spectrum = transformed(widen(array), kinds)
                self.check(array, spectrum, dtype, "--kinds", kinds, ranks=2)
                self.check(spectrum.astype(dtype), array, dtype, "--kinds", kinds, "--backward", parts=3)

    def test_the_halved_axis(self):
        for kinds, shape, flags, half in [
            ("dct2,fourier,none", (6, 9, 4), [], np.s_[:, :5]),
            ("fourier,fourier,dct1", (6, 8, 5), ["--halved-axis", 0], np.s_[:4]),
            ("fourier,fourier", (7, 6), ["--halved-axis", 0, "--layout", "slab"], np.s_[:4]),
        ]:
            with self.subTest(kinds=kinds):
                array = random_array(shape, "f8")
                spectrum = transformed(array, kinds)[half]
                self.check(array, spectrum, "c16", "--kinds", kinds, *flags, ranks=2)
                back = ["--backward", "--last-size", shape[0 if flags else 1]]
                self.check(spectrum, array, "f8", "--kinds", kinds, *flags, *back)

    def test_kinds_as_people_type_them(self):
        array = random_array((4, 6, 5), "c16")
        np.save(self.input, array)
        self.report("transform", "--kinds", " DCT2 ,\tFourier, none ", self.input, self.output)
        np.testing.assert_allclose(np.load(self.output), transformed(array, "dct2,fourier,none"))

    def test_pruning(self):
        array = random_array((12, 7, 10), "f8")
        whole = np.fft.rfftn(array)
        kept = np.ix_([0, 1, 2, -2, -1], range(7), range(3))
        self.check(array, whole[kept], "c16", "--kept", "5x0x3", "--layout", "pencil", ranks=2)
        padded = np.zeros_like(whole)
        padded[kept] = whole[kept]
        back = ["--backward", "--size", "12x7x10", "--last-size", 10]
        self.check(whole[kept], np.fft.irfftn(padded), "f8", *back, ranks=2)

    def test_pruning_a_cosine_axis(self):
        array = random_array((9, 8), "f8")
        spectrum = transformed(array, "dct2,none")[:4]
        self.check(array, spectrum, "f8", "--kinds", "dct2,none", "--kept", "4,0")
        smooth = matrix_of("dct3", 9)[:, :4] @ spectrum / 18
        self.check(spectrum, smooth, "f8", "--kinds", "dct2,none", "--backward", "--size", "9x8")

    def test_later_versions_of_the_format(self):
        array = random_array((3, 4, 5), "c16")
        for version in [(2, 0), (3, 0)]:
            with self.input.open("wb") as file:
                np.lib.format.write_array(file, array, version)
            self.check(None, np.fft.fftn(array), "c16")

    def test_output_may_replace_input(self):
        self.output = self.input
        array = random_array((4, 4, 4), "c16")
        self.check(array, np.fft.fftn(array), "c16", ranks=2)

    def refuses(self, words, *flags, **options):
        self.output.write_bytes(b"earlier result")
        before = set(self.folder.iterdir())
        self.assert_fails(hyfft("transform", self.input, self.output, *flags, **options), 1, words)
        self.assertEqual(self.output.read_bytes(), b"earlier result")
        self.assertEqual(set(self.folder.iterdir()), before)

    def test_damaged_files(self):
        self.refuses("No such file")
        np.save(self.input, np.ones((4, 4, 4)))
        good = self.input.read_bytes()
        for words, content in [
            ("it is empty", b""),
            ("not a .npy file", b"1, 2, 3\n"),
            ("a .npz archive", b"PK\x03\x04"),
            ("within its header", good[:40]),
            ("cut short: 511 bytes", good[:-1]),
            ("version 9", good[:6] + b"\x09" + good[7:]),
            ("no valid 'shape'", good.replace(b"(4, 4, 4)", b"(4,-4, 4)")),
            ("no valid 'shape'", good.replace(b"(4, 4, 4)", b"(4  4, 4)")),
            (
                "too few for the shape",
                good.replace(b"4, 4, 4), }" + b" " * 18, b"4294967296, 4294967296, 4), }"),
            ),
            ("copied as text", good.replace(b"\n", b"\r\n")),
        ]:
            with self.subTest(words=words):
                self.input.write_bytes(content)
                self.refuses(words)
        self.refuses("copied as text", ranks=3)

    def test_the_longest_headers(self):
        def limit_stack():
            resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))

        for words, shape in [("4900 dimensions", b"1," * 4900), ("no valid 'shape'", b" " * 9800 + b"x")]:
            with self.subTest(words=words):
                header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (%b), }\n" % shape
                self.input.write_bytes(b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header)
                self.refuses(words, setup=limit_stack)

    def test_arrays_that_cannot_be_transformed(self):
        for words, array in [
            ("4 dimensions", np.ones((2, 2, 2, 2))),
            ("0 dimensions", np.float32(1)),
            ("no elements", np.ones((2, 0, 2))),
            ("of type '<U1'", np.array(["a"])),
            ("of type record", np.zeros(3, "f4,f4")),
        ]:
            with self.subTest(words=words):
                np.save(self.input, array)
                self.refuses(words)

    def test_flags_that_do_not_fit_the_file(self):
        np.save(self.input, np.ones((4, 5)))
        for words, flags in [
            ("one entry for each axis", "--kinds dct2,dct2,dct2"),
            ("one entry for each axis", "--kept 2"),
            ("one entry for each axis", "--backward --size 8"),
            ("has only 4x3 modes", "--kept 4x4"),
            ("axis 0 has the kind none", "--kinds none,dct2 --kept 3x0"),
            ("the last axis is 1", "--halved-axis 2"),
            ("not a Fourier axis", "--kinds dct2,fourier --halved-axis 0"),
            ("needs --last-size", "--backward --halved-axis 0"),
            ("come from 8 or 9 points", "--backward --last-size 5"),
            ("no Fourier axis to halve", "--backward --last-size 8 --kinds dct2,none"),
            ("has only 3x5 modes", "--backward --size 3x5"),
            ("gives the halved axis 12 points", "--backward --size 4x12 --last-size 10"),
        ]:
            with self.subTest(flags=flags):
                self.refuses(words, *flags.split())
        np.save(self.input, np.ones((4, 5), complex))
        self.refuses("this one is complex", "--halved-axis", 0, ranks=2)

    def test_a_write_that_fails_leaves_nothing(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (24 << 20, 24 << 20))

        np.save(self.input, np.ones((160, 160, 160), "u1"))
        # Open MPI's daemon would restore the signal.
        self.refuses("File too large", setup=limit_files, OMPI_MCA_ess_singleton_isolated="1")

    def test_output_that_cannot_be_written(self):
        np.save(self.input, np.ones(4))
        self.assert_fails(
            hyfft("transform", self.input, self.folder / "no" / "out.npy", ranks=2), 1, "cannot write"
        )
        self.assert_fails(hyfft("transform", self.input, self.folder), 1, "not a plain file")


if __name__ == "__main__":
    unittest.main()
