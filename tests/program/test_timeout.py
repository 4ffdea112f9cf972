"""With HYFFT_TIMEOUT, every command ends although one of its ranks has been stopped."""

import os
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from program import ProgramTest, hyfft

CASE = Path(__file__).parents[1] / "data" / "pme" / "coarse_nyquist.txt"
JOB = {"ranks": 2, "parts": 1, "LD_PRELOAD": os.environ["TEST_LATE_RANK"]}


class Timeout(ProgramTest):
    def test_a_stopped_rank_ends_every_command(self) -> None:
        with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(8) as pool:
            folder = Path(name)
            np.save(folder / "in.npy", np.ones((4, 4)))
            runs = {
                (*command, function): pool.submit(
                    hyfft,
                    *command,
                    before=["timeout", "60"],
                    **JOB,
                    TEST_RANK=str(rank),
                    TEST_STOP_IN=function,
                    HYFFT_TIMEOUT="2",
                )
                for command, rank, function in [
                    (["pme", CASE], 1, "MPI_Barrier"),
                    (
                        ["flow", "--size", 8, "--until", 0.01, "--velocity", folder / "u.npy"],
                        0,
                        "MPI_Barrier",
                    ),
                    (["transform", folder / "in.npy", folder / "out.npy"], 0, "MPI_Bcast"),
                    (["bench", "--size", "8x8x8", "--op", "halo"], 1, "MPI_Barrier"),
                    (["bench", "--size", "8x8x8", "--suite", "strong"], 0, "MPI_Barrier"),
                    (["tune", "--size", "8x8x8"], 1, "MPI_Comm_dup"),
                    (["check", "--size", "8x8x8"], 1, "MPI_Allreduce"),
                    (["info"], 1, "MPI_Finalize"),
                ]
            }
            for key, future in runs.items():
                with self.subTest(key):
                    run = future.result()
                    self.assertNotIn(run.returncode, (0, 124), run.stderr)
                    self.assertIn("raise HYFFT_TIMEOUT", run.stderr)
            self.assertEqual(os.listdir(folder), ["in.npy"])

    def test_ranks_may_sleep_through_a_row_that_takes_longer(self) -> None:
        flags = ["--size", "8x8x8", "--suite", "strong"]
        report = self.report("bench", *flags, **JOB, TEST_SLOW="1", HYFFT_TIMEOUT="3")
        self.assertEqual([case["ranks"] for case in report["cases"]], [1, 2])


if __name__ == "__main__":
    unittest.main()
