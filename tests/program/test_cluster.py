"""What the hyfft program tells of its machine: timings, scaling, tuning and the self-check."""

import json
import os
import tempfile
import unittest
from pathlib import Path

from program import ProgramTest, hyfft

BY_MPI = {"ranks": 2, "HYFFT_IPC_RANKS": "1"}
GRID_BYTES = 16 * 16 * 16 * 8


class Timings(ProgramTest):
    def test_the_links_and_a_bare_exchange(self):
        flags = ["--size", "16x16x16", "--layout", "slab", "--timings", "--vs", "exchange"]
        report = self.report("bench", *flags, **BY_MPI)
        timings = report["timings"]
        self.assertEqual(timings["network_pairs"], [[0, 1, GRID_BYTES // 4], [1, 0, GRID_BYTES // 4]])
        self.assertEqual(len(timings["stages"]), 2)
        self.assertGreater(report["baseline_seconds"], 0)

    def test_every_operation_has_a_table(self):
        for operation, call in [("convolve", "convolve"), ("pme", "solve"), ("halo", "fill")]:
            with self.subTest(operation=operation):
                run = hyfft("bench", "--size", "16x16x16", "--op", operation, HYFFT_TIMINGS="on")
                self.assertIn(f"one {call} with its steps timed", run.stdout, run.stderr)
                self.assertRegex(run.stdout, r"between peers +[1-9]")

    def test_no_messages_are_no_baseline(self):
        report = self.report("bench", "--size", "16x16x16", "--op", "reshape", "--vs", "exchange")
        self.assertEqual((report["baseline_seconds"], report["timings"]), (None, None))


class Scaling(ProgramTest):
    def test_strong(self):
        report = self.report("bench", "--suite", "strong", "--size", "16x16x16", ranks=3)
        cases = report["cases"]
        self.assertTrue(report["shares_hardware"])
        self.assertEqual([(case["parts"], case["ranks"]) for case in cases], [(1, 1), (2, 1), (4, 2), (6, 3)])
        self.assertEqual([case["exchanged_bytes"] * 4 // GRID_BYTES for case in cases[:3]], [0, 2, 3])
        for case in cases:
            self.assertLess(case["error"], 1e-6)
            self.assertAlmostEqual(case["speedup"], cases[0]["seconds"] / case["seconds"])
            self.assertAlmostEqual(case["efficiency"], case["speedup"] / case["parts"])

    def test_weak(self):
        cases = self.report("bench", "--suite", "weak", "--size", "12x1x8", parts=6)["cases"]
        self.assertEqual(
            [case["size"] for case in cases], [[12, 1, 8], [12, 1, 16], [24, 1, 16], [36, 1, 16]]
        )
        for case in cases:
            self.assertAlmostEqual(case["efficiency"], cases[0]["seconds"] / case["seconds"])

    def test_a_grid_that_does_not_fit_is_not_fatal(self):
        run = hyfft("bench", "--suite", "strong", "--size", "8192x8192x8192", ranks=2, parts=1)
        self.assertEqual((run.returncode, run.stdout.count("does not fit: ")), (0, 2), run.stderr)
        self.assertIn("overhead, not scaling", run.stdout)

    def test_nor_is_a_workspace_limit_that_cannot_be_met(self):
        report = self.report("bench", "--suite", "strong", "--size", "16x16x16", "--workspace-limit", 1)
        self.assertFalse(report["cases"][-1]["fits"])


class Tune(ProgramTest):
    def test_saves_what_a_later_plan_reads(self):
        flags = ["--size", "16x12x10", "--op", "pme"]
        with tempfile.TemporaryDirectory() as folder:
            settings = {"ranks": 2, "HYFFT_CACHE_DIR": folder}
            report = self.report("tune", *flags, "--seconds", "0.2", **settings)
            self.assertIn("tuned from", report["description"])
            self.assertEqual(report["cache_dir"], folder)

            settings.update(HYFFT_EFFORT="measure", HYFFT_TUNE_SECONDS="0.2")
            run = hyfft("bench", *flags, "--computing-parts", "auto", "--timings", **settings)
            self.assertIn("tuned as read from", run.stdout, run.stderr)
            self.assertEqual(len(os.listdir(os.path.join(folder, "tuning"))), 1)

    def test_in_place(self):
        for flags in ["--kind r2c --layout slab", "--op pme"]:
            with self.subTest(flags=flags), tempfile.TemporaryDirectory() as folder:
                arguments = f"--size 8x8x8 --in-place --seconds 0.001 {flags}".split()
                self.assertTrue(self.report("tune", *arguments, HYFFT_CACHE_DIR=folder)["in_place"])
                (file,) = Path(folder, "tuning").iterdir()
                self.assertIn("in place", json.loads(file.read_text())["problem"])

    def test_fails_if_nothing_could_be_saved(self):
        with tempfile.NamedTemporaryFile() as no_folder:
            run = hyfft("tune", "--size", "8x8x8", "--seconds", "0.01", HYFFT_CACHE_DIR=no_folder.name)
            self.assert_fails(run, 1, "no tuning was saved")

    def test_describes_the_plan_once(self):
        with tempfile.TemporaryDirectory() as folder:
            run = hyfft("tune", "--size", "8x8x8", "--seconds", "0.01", HYFFT_CACHE_DIR=folder)
            self.assertEqual((run.stdout + run.stderr).count("tuned from"), 1, run.stderr)
            self.assertIn(folder, run.stdout)

    def test_needs_a_place_to_save(self):
        self.assert_fails(hyfft("tune", ranks=2, HYFFT_CACHE_DIR="off"), 1, "no tuning could be saved")


class Check(ProgramTest):
    def check_with(self, fault, *flags, **options):
        faults = {"LD_PRELOAD": os.environ["TEST_FAULTY_MPI"], "TEST_FAULT": fault, "HYFFT_DEVICES": "host"}
        return hyfft("check", "--size", "16x12x10", "--json", *flags, ranks=2, **faults, **options)

    def test_a_sound_machine(self):
        run = hyfft("check", "--size", "16x12x10", parts=2, HYFFT_STREAM="2")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertIn("HYFFT_STREAM is not a setting", run.stdout)
        self.assertRegex(run.stdout, r"HYFFT_PEER=copy +ok +\d\.\de-07 ")
        self.assertRegex(run.stdout, "HYFFT_EXCHANGE=alltoall +unavailable +there is one rank")

    def test_finds_the_paths_that_a_fault_is_on(self):
        for fault, words in [("lose", "its relative error is"), ("flicker", "changes from call to call")]:
            with self.subTest(fault=fault):
                run = self.check_with(fault)
                report = json.loads(run.stdout)
                paths = {path["name"]: path for path in report["paths"]}
                self.assertEqual((run.returncode, report["ok"]), (1, False))
                self.assertIn(words, paths["HYFFT_MPI_ROUTE=staged"]["reason"])
                for name, result in [
                    ("HYFFT_PEER=store", "ok"),
                    ("HYFFT_MPI_ROUTE=direct", "wrong"),
                    ("HYFFT_EXCHANGE=alltoall", "ok"),
                    ("HYFFT_EXCHANGE=nccl", "unavailable"),
                ]:
                    self.assertEqual(paths[name]["result"], result, name)

    def test_names_a_path_that_hangs(self):
        run = self.check_with("hang", "--timeout", 1, HYFFT_IPC_RANKS="1")
        self.assertNotEqual(run.returncode, 0)
        self.assertIn("has spent 1 s checking your settings", run.stderr)


class Detection(ProgramTest):
    def is_cuda_aware(self, version, **variables):
        mock = {"LD_PRELOAD": os.environ["TEST_OLD_MPICH"], "TEST_VERSION": version}
        return self.report("info", **mock, **variables)["cuda_aware_mpi"]

    def test_old_mpich_is_asked_by_the_query_that_does_not_abort(self):
        self.assertTrue(self.is_cuda_aware("MPICH Version:\t3.4.3"))

    def test_cray_needs_its_switch(self):
        version = "MPI VERSION    : CRAY MPICH version 8.1.28.2 (ANL base 3.4a2)"
        self.assertFalse(self.is_cuda_aware(version))
        self.assertFalse(self.is_cuda_aware(version, MPICH_GPU_SUPPORT_ENABLED="0"))
        self.assertTrue(self.is_cuda_aware(version, MPICH_GPU_SUPPORT_ENABLED="1"))


class Failure(ProgramTest):
    def test_an_error_of_mpi_on_one_rank_ends_the_job(self):
        faults = {
            "LD_PRELOAD": os.environ["TEST_FAULTY_MPI"],
            "TEST_FAULT": "refuse",
            "HYFFT_DEVICES": "host",
        }
        for command in ["bench --size 16x12x10", "flow --size 16 --until 0.1"]:
            with self.subTest(command=command):
                run = hyfft(*command.split(), ranks=2, HYFFT_IPC_RANKS="1", **faults)
                self.assert_fails(run, 1, "rank 1: MPI failed while sending")


class Usage(ProgramTest):
    def test_flags_that_do_not_go_together(self):
        for words, flags in [
            ("excludes", "bench --timings --dry-run"),
            ("takes no --vs", "bench --vs exchange --dry-run"),
            ("takes no --computing-parts", "bench --suite strong --computing-parts 2"),
            ("takes no --op pme", "bench --suite weak --op pme"),
            ("may be 0", "bench --suite strong --size 8x0"),
            ("excludes --size", "tune --suite fft --size 8"),
            ("not a number from", "tune --seconds nan"),
            ("no extent may be 0", "check --size 0x8"),
        ]:
            with self.subTest(flags=flags):
                self.assert_fails(hyfft(*flags.split()), 2, words)


if __name__ == "__main__":
    unittest.main()
