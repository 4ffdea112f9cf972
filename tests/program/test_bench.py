"""`hyfft bench` as users run it."""

import unittest
from pathlib import Path

from program import BASELINE, DEVICE, ProgramTest, hyfft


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

    def test_padding(self):
        for flags in [
            "--kind r2c --op convolve",
            "--layout pencil --kept 9x0x5 --batch 2",
            "--kind r2r --kinds dct1,dst2,dct3 --op convolve --layout one",
        ]:
            with self.subTest(flags):
                report = self.check(f"--size 24x15x12 --support 12x0x5 {flags}", ranks=2)
                self.assertEqual(report["support"], [12, 0, 5])
        self.assertIn("only 8x8 points", hyfft("bench", "--size", "8x8", "--support", "9x4").stderr)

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
        text = hyfft(*flags, "--dry-run").stdout
        self.assertIn("DOES NOT FIT", text)
        self.assertRegex(text, r"ways to launch it\n.*ranks per node.*\n +1 +- +- +0 +\d.*\n +4 +- +- +0 +\d")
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


if __name__ == "__main__":
    unittest.main()
