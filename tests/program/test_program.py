"""The hyfft program as users run it, against NumPy."""

import os
import resource
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np
from program import BASELINE, DEVICE, PROGRAM, ProgramTest, hyfft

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

    def test_an_interrupted_run_leaves_nothing(self):
        np.save(self.input, np.ones((256, 256, 256), "u1"))
        environment = {**os.environ, "HYFFT_DEVICES": DEVICE}
        with subprocess.Popen([PROGRAM, "transform", self.input, self.output], env=environment) as run:
            while run.poll() is None and not any(draft.stat().st_size for draft in self.folder.glob(".*")):
                time.sleep(0.002)
            run.terminate()
        self.assertEqual(run.returncode, -signal.SIGTERM)
        self.assertEqual(list(self.folder.iterdir()), [self.input])

    def test_output_that_cannot_be_written(self):
        np.save(self.input, np.ones(4))
        self.assert_fails(
            hyfft("transform", self.input, self.folder / "no" / "out.npy", ranks=2), 1, "cannot write"
        )
        self.assert_fails(hyfft("transform", self.input, self.folder), 1, "not a plain file")


class Bench(ProgramTest):
    def check(self, flags, **options):
        report = self.report("bench", "--precision", "f64", *flags.split(), **options)
        self.assertLess(report["error"], 4e-15)
        self.assertGreater(report["seconds"], 0)
        return report

    def test_checks_then_times(self):
        flags = ["--size", "24x16x10", "--kind", "R2C", "--precision", "f64", "--scaling", "symmetric"]
        report = self.report("bench", *flags, "--layout", "slab", "--vs", BASELINE, ranks=2)
        self.assertTrue(0 < report["error"] < 2e-15)
        self.assertEqual(report["exchanged_bytes"], 24 * 16 * 6 * 16 * 3 // 4)
        for key in ["seconds", "backward_seconds", "baseline_seconds", "passes", "workspace_bytes"]:
            self.assertGreater(report[key], 0, key)

    def test_batches_and_pruning(self):
        for kind, op, layout in [
            ("r2c", "fft", "slab"),
            ("c2c", "fft", "brick"),
            ("r2c", "convolve", "pencil"),
        ]:
            with self.subTest(kind=kind, op=op):
                flags = ["--size", "24x15x12", "--kind", kind, "--precision", "f64", "--op", op]
                flags += ["--layout", layout, "--batch", "3", "--kept", "16x9x5"]
                self.assertTrue(0 < self.report("bench", *flags, ranks=2)["error"] < 4e-15)

    def test_kinds(self):
        for kind, kinds, more in [
            ("r2r", "dct1,dct2,dct3", "--scaling symmetric"),
            ("r2r", "dct4,dst1,dst2", "--kept 7x5x4"),
            ("c2c", "dst3,none,dst4", "--batch 2"),
            ("r2c", "fourier,fourier,dct1", "--halved-axis 0 --kept 0x6x5 --layout brick"),
        ]:
            for op in ["fft", "convolve"]:
                with self.subTest(kinds=kinds, op=op):
                    report = self.check(
                        f"--size 12x9x10 --op {op} --kind {kind} --kinds {kinds} {more}", ranks=2
                    )
                    self.assertEqual((report["kind"], report["kinds"]), (kind, kinds.split(",")))

    def test_fewer_dimensions_use_all_parts(self):
        for flags in [
            "--size 48x40",
            "--size 48x40 --layout slab --kind r2c",
            "--size 48x1x40 --layout pencil",
            "--size 3600",
            "--size 3600 --layout slab",
            "--size 3600 --transposed",
        ]:
            with self.subTest(flags=flags):
                report = self.check(flags, ranks=2)
                self.assertEqual(report["computing_parts"], 4)
                self.assertGreater(report["exchanged_bytes"], 0)

    def test_long_axes(self):
        for flags in ["--size 131071", "--size 90000 --transposed", "--size 2x5001 --kinds fourier,dst3"]:
            with self.subTest(flags=flags):
                self.check(flags)

    def test_computing_parts(self):
        self.assert_fails(hyfft("bench", "--size", "16x12x10", "--workspace-limit", 1), 1, "the least that")
        flags = "--size 16x12x10 --layout one --computing-parts"
        self.assertEqual(self.check(f"{flags} 1", ranks=2)["exchanged_bytes"], 0)
        self.assertGreater(self.check(f"{flags} All", ranks=2)["exchanged_bytes"], 0)
        self.assertEqual(self.check(f"{flags} Auto", ranks=2)["computing_parts"], "auto")
        self.assert_fails(hyfft("bench", "--computing-parts", 5, ranks=2), 1, "only 4 parts")

    def test_a_narrow_wire(self):
        for flags, error in [("--precision f64", 2e-8), ("--op pme --sums", 2.4e-4)]:
            with self.subTest(flags=flags):
                arguments = f"--size 16x12x10 --wire narrow {flags}".split()
                report = self.report("bench", *arguments, ranks=2, HYFFT_IPC_RANKS="1")
                self.assertTrue(error / 4 < report["error"] < error * 4, report)

    def test_a_halo_is_exact(self):
        report = self.check("--size 16x6x4 --op halo --kind r2c --layout slab --width 2", ranks=2)
        self.assertEqual(report["error"], 0)
        self.assertGreater(report["exchanged_bytes"], 0)
        for flags in [
            "--size 5x6x4 --layout brick --width 7 --batch 2",
            "--size 3",
            "--size 6x5 --layout one",
        ]:
            with self.subTest(flags=flags):
                self.assertEqual(self.check(f"--op halo {flags}", ranks=2)["error"], 0)

    def test_the_baseline_takes_batches_and_fewer_dimensions(self):
        for flags in ["--size 64 --batch 3", "--size 9x8 --batch 3 --kind r2c --op convolve"]:
            report = self.check(f"{flags} --vs {BASELINE}")
            self.assertGreater(report["baseline_seconds"], 0)
            self.assertEqual(report["baseline_differences"], [])

    def test_says_how_the_baseline_differs(self):
        run = hyfft("bench", "--size", "8x8", "--kinds", "dct2,fourier", "--kept", "4x0", "--vs", BASELINE)
        self.assertIn("does a Fourier transform on every axis, and keeps all modes", run.stdout)

    def test_a_reshape_is_exact(self):
        flags = ["--size", "16x12x10", "--op", "reshape", "--kind", "r2c", "--precision", "f64"]
        report = self.report("bench", *flags, "--layout", "slab", ranks=2)
        self.assertEqual(report["error"], 0)
        self.assertEqual(report["exchanged_bytes"], 16 * 12 * 10 * 8 * 3 // 4)

    def test_convolutions(self):
        for kind, layout, ranks, parts in [
            ("r2c", "brick", 2, 2),
            ("c2c", "pencil", 2, 2),
            ("r2c", "slab", 0, 1),
        ]:
            with self.subTest(kind=kind, layout=layout):
                flags = ["--size", "24x15x10", "--kind", kind, "--precision", "f64", "--scaling", "forward"]
                flags += ["--op", "convolve", "--layout", layout, "--vs", BASELINE]
                report = self.report("bench", *flags, ranks=ranks, parts=parts)
                self.assertTrue(0 < report["error"] < 4e-15)
                self.assertEqual(report["op"], "convolve")
                self.assertEqual(report["launch"], "graph" if parts == 1 and DEVICE != "host" else "stream")
                self.assertIsNone(report["backward_seconds"])
                for key in ["seconds", "baseline_seconds", "passes"]:
                    self.assertGreater(report[key], 0, key)

    def test_says_how_it_launched_and_refuses_a_graph_of_several_parts(self):
        self.assertIn(
            "launched one by one", hyfft("bench", "--size", "8x8x8", "--launch", "stream", parts=1).stdout
        )
        self.assert_fails(
            hyfft("bench", "--size", "8x8x8", "--launch", "graph"), 1, "one rank with one GPU part"
        )

    def test_a_suite_takes_the_place_of_the_size(self):
        self.assert_fails(hyfft("bench", "--suite", "fft", "--size", "8"), 2, "excludes")

    def test_dry_run_allocates_nothing(self):
        report = self.report("bench", "--size", "8192x4096x4096", "--dry-run", parts=8)
        self.assertGreater(report["workspace_bytes"], 2**40 // 8)
        self.assertIsNone(report["seconds"])

    def test_a_described_machine_is_predicted_for(self):
        machine = Path(__file__).parents[2] / "machines" / "perlmutter.json"
        flags = ["bench", "--size", "2048x2048x2048", "--machine", str(machine)]
        report = self.report(*flags, "--dry-run", "--gpus", "16", "--layout", "slab")
        self.assertEqual((report["predicted"], report["nodes"]), (True, 4))
        self.assertEqual(report["exchanged_bytes"], 15 * 2**32)
        self.assertGreater(report["seconds"], report["network_bytes"] / 100e9)
        self.assertIn("DOES NOT FIT", hyfft(*flags, "--dry-run").stdout)
        self.assert_fails(hyfft(*flags), 2, "requires --dry-run")

    def test_a_grid_too_large_is_refused(self):
        self.assert_fails(hyfft("bench", "--size", "8192x8192x8192", ranks=2), 1, "bytes are needed")

    def test_usage(self):
        for words, flags in [
            ("not one to three extents", "--size 8x8x8x8"),
            ("one extent or several", "--size 16,384"),
            ("excludes --kind c2c", "--op pme --kind c2c"),
            ("takes no --vs", "--dry-run --vs fftw"),
            ("dct5 not in", "--kinds dct2,dct5,none"),
            ("one entry for each axis", "--size 8x8 --kinds dct2"),
            ("no Fourier axis", "--kind r2r"),
            ("axis 1 has 1 point", "--size 8x1 --kinds dct1,dct1"),
            ("needs a 1-D size", "--size 8x8 --transposed"),
            ("needs --op halo", "--width 2"),
            ("takes no --vs", "--op halo --vs fftw"),
            ("takes no --wire", "--op reshape --wire narrow"),
            ("--computing-parts", "--computing-parts some"),
        ]:
            with self.subTest(flags=flags):
                self.assert_fails(hyfft("bench", *flags.split()), 2, words)
        self.assert_fails(hyfft("bench", "--kind", "dct", ranks=2), 2, "c2c,r2c")
        self.assert_fails(hyfft("transform", "a", "b", "--last-size", 4), 2, "requires --backward")
        self.assert_fails(hyfft("benhc"), 2, "benhc")
        self.assert_fails(hyfft(), 2, "A command is required")
        self.assertEqual(hyfft("--help").returncode, 0)

    def test_leading_zeros_do_not_make_a_number_octal(self):
        report = self.report("bench", "--dry-run", "--batch", "010", "--computing-parts", "009", parts=9)
        self.assertEqual((report["batch"], report["computing_parts"]), (10, 9))


class Info(ProgramTest):
    def test_lists_parts_and_warns_of_a_mistyped_setting(self):
        report = self.report("info", ranks=2, parts=3, HYFFT_STREAM="2")
        self.assertEqual([part["rank"] for part in report["parts"]], [0, 0, 0, 1, 1, 1])
        place = ("host", None) if DEVICE == "host" else ("cuda", int(DEVICE))
        self.assertEqual({(part["device"], part.get("ordinal")) for part in report["parts"]}, {place})
        self.assertIsInstance(report["cuda_aware_mpi"], bool)
        self.assertIn("HYFFT_STREAM is not a setting", report["warnings"][0])
        self.assertIn("part 1:", hyfft("info").stdout)

    def test_a_bad_setting_is_an_error(self):
        self.assert_fails(
            hyfft("info", ranks=2, HYFFT_STREAMS="many"), 1, "valid values are auto, or 1 to 32"
        )

    def test_catches_a_rank_bound_to_one_core(self):
        if self.report("info")["ranks"][0]["node_cores"] < 2:
            self.skipTest("it needs two cores")
        bound = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        self.assertIn("--bind-to none", self.report("info", before=bound)["warnings"][0])
        self.assertIn("--bind-to none", hyfft("bench", "--dry-run", before=bound).stderr)
        self.assertEqual(hyfft("bench", "--dry-run", before=bound, HYFFT_LOG="off").stderr, "")


if __name__ == "__main__":
    unittest.main()
