"""The hyfft program as users run it, against NumPy.

TEST_PROGRAM and TEST_MPIEXEC name the program and the launcher. TEST_DEVICE is host, or a GPU's ordinal.
"""

import json
import os
import resource
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np

PROGRAM = os.environ["TEST_PROGRAM"]
MPIEXEC = os.environ["TEST_MPIEXEC"]
DEVICE = os.environ.get("TEST_DEVICE", "host")
RANDOM = np.random.default_rng(1)


def hyfft(*arguments, ranks=0, parts=2, before=(), setup=None, **variables):
    launcher = [MPIEXEC, "-n", str(ranks)] if ranks else []
    environment = {**os.environ, "HYFFT_DEVICES": ",".join([DEVICE] * parts), **variables}
    command = [*before, *launcher, PROGRAM, *map(str, arguments)]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=120, check=False, preexec_fn=setup
    )


def random_array(shape, dtype):
    values = RANDOM.uniform(0, 100, shape)
    if np.dtype(dtype).kind in "ifc":
        values -= 50
    if np.dtype(dtype).kind == "c":
        values = values + 1j * RANDOM.uniform(-50, 50, shape)
    return (values > 50 if dtype is bool else values).astype(dtype)


def widen(array):
    return array.astype(complex if array.dtype.kind == "c" else float)


class ProgramTest(unittest.TestCase):
    def report(self, *arguments, **options):
        run = hyfft(*arguments, "--json", **options)
        self.assertEqual(run.returncode, 0, run.stderr)
        return json.loads(run.stdout)

    def assert_fails(self, run, status, words):
        self.assertEqual(run.returncode, status, run.stderr)
        self.assertEqual(run.stderr.count(words), 1, run.stderr)
        self.assertEqual(run.stdout, "")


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
        for shape in [(17,), (6, 10)]:
            array = np.asfortranarray(random_array(shape, "f8"))
            self.check(array, np.fft.rfftn(array), "c16")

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

    def test_wrong_last_size(self):
        np.save(self.input, np.ones((4, 4, 5), complex))
        self.refuses("come from 8 or 9 points", "--backward", "--last-size", 5)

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
    def test_checks_then_times(self):
        baseline = "fftw" if DEVICE == "host" else "cufft"
        flags = ["--size", "24x16x10", "--kind", "R2C", "--precision", "f64", "--scaling", "symmetric"]
        report = self.report("bench", *flags, "--layout", "slab", "--vs", baseline, ranks=2)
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

    def test_a_reshape_is_exact(self):
        flags = ["--size", "16x12x10", "--op", "reshape", "--kind", "r2c", "--precision", "f64"]
        report = self.report("bench", *flags, "--layout", "slab", ranks=2)
        self.assertEqual(report["error"], 0)
        self.assertEqual(report["exchanged_bytes"], 16 * 12 * 10 * 8 * 3 // 4)

    def test_convolutions(self):
        baseline = "fftw" if DEVICE == "host" else "cufft"
        for kind, layout, ranks, parts in [
            ("r2c", "brick", 2, 2),
            ("c2c", "pencil", 2, 2),
            ("r2c", "slab", 0, 1),
        ]:
            with self.subTest(kind=kind, layout=layout):
                flags = ["--size", "24x15x10", "--kind", kind, "--precision", "f64", "--scaling", "forward"]
                flags += ["--op", "convolve", "--layout", layout, "--vs", baseline]
                report = self.report("bench", *flags, ranks=ranks, parts=parts)
                self.assertTrue(0 < report["error"] < 4e-15)
                self.assertEqual(report["op"], "convolve")
                self.assertEqual(report["launch"], "graph" if parts == 1 and DEVICE != "host" else "stream")
                self.assertIsNone(report["backward_seconds"])
                for key in ["seconds", "baseline_seconds", "passes"]:
                    self.assertGreater(report[key], 0, key)

    def test_says_how_it_launched_and_refuses_a_graph_of_several_parts(self):
        self.assertIn(
            "launched one by one", hyfft("bench", "--size", 8, "--launch", "stream", parts=1).stdout
        )
        self.assert_fails(hyfft("bench", "--size", 8, "--launch", "graph"), 1, "one rank with one GPU part")

    def test_a_suite_takes_the_place_of_the_size(self):
        self.assert_fails(hyfft("bench", "--suite", "fft", "--size", "8"), 2, "excludes")

    def test_dry_run_allocates_nothing(self):
        report = self.report("bench", "--size", "8192x4096x4096", "--dry-run", parts=8)
        self.assertGreater(report["workspace_bytes"], 2**40 // 8)
        self.assertIsNone(report["seconds"])

    def test_a_grid_too_large_is_refused(self):
        self.assert_fails(hyfft("bench", "--size", "8192", ranks=2), 1, "bytes are needed")

    def test_usage(self):
        self.assert_fails(hyfft("bench", "--size", "8x8"), 2, "not a size")
        self.assert_fails(hyfft("bench", "--kind", "dct", ranks=2), 2, "c2c,r2c")
        self.assert_fails(hyfft("transform", "a", "b", "--last-size", 4), 2, "requires --backward")
        self.assertEqual(hyfft("--help").returncode, 0)


class Info(ProgramTest):
    def test_lists_parts_and_warns_of_a_mistyped_setting(self):
        report = self.report("info", ranks=2, parts=3, HYFFT_STREAM="2")
        self.assertEqual([part["rank"] for part in report["parts"]], [0, 0, 0, 1, 1, 1])
        self.assertIsInstance(report["cuda_aware_mpi"], bool)
        self.assertIn("HYFFT_STREAM is not a setting", report["warnings"][0])
        self.assertIn("part 1:", hyfft("info").stdout)

    def test_a_bad_setting_is_an_error(self):
        self.assert_fails(hyfft("info", ranks=2, HYFFT_STREAMS="many"), 1, "valid values are 1 to 32")

    def test_catches_a_rank_bound_to_one_core(self):
        if self.report("info")["ranks"][0]["node_cores"] < 2:
            self.skipTest("it needs two cores")
        bound = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        self.assertIn("--bind-to none", self.report("info", before=bound)["warnings"][0])
        self.assertIn("--bind-to none", hyfft("bench", "--dry-run", before=bound).stderr)
        self.assertEqual(hyfft("bench", "--dry-run", before=bound, HYFFT_LOG="off").stderr, "")


if __name__ == "__main__":
    unittest.main()
