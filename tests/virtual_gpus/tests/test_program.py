"""The hyfft program on four virtual GPUs, as one rank and as four, against its results on the host."""

import unittest
from pathlib import Path

import numpy as np
from program import ProgramTest

CASE = Path(__file__).parents[2] / "data" / "pme" / "coarse_nyquist.txt"
LAUNCHES = [
    {"HYFFT_DEVICES": "3,1,0,2"},
    {"HYFFT_DEVICES": "auto", "ranks": 4, "VIRTUAL_MOST_OPEN": "1"},
]


class Program(ProgramTest):
    def assert_as_on_host(self, arguments, figures_of):
        expected = figures_of(self.report(*arguments, HYFFT_DEVICES="host"))
        for launch in LAUNCHES:
            with self.subTest(**launch):
                found = figures_of(self.report(*arguments, **launch))
                np.testing.assert_allclose(found, expected, rtol=0, atol=1e-11 * np.abs(expected).max())

    def test_flow(self):
        self.assert_as_on_host(
            ["flow", "--size", 12, "--dt", 0.1, "--until", 0.2],
            lambda report: [[row["energy"], row["enstrophy"]] for row in report["history"]],
        )

    def test_pme(self):
        self.assert_as_on_host(
            ["pme", CASE, "--steps", 2], lambda report: [report["energy"], *np.ravel(report["forces"])]
        )

    def test_bench_checks_its_own_result(self):
        for launch in LAUNCHES:
            with self.subTest(**launch):
                self.report("bench", "--op", "pme", "--sums", "--size", "16x12x10", "--vs", "cufft", **launch)
                self.report("bench", "--op", "atoms", "--size", "16x12x10", **launch)

    def test_joined_messages_are_staged_by_strided_copies(self):
        two_nodes = {"ranks": 2, "VIRTUAL_GPUS": "8", "HYFFT_DEVICES": "auto", "HYFFT_IPC_RANKS": "1"}
        self.report("bench", "--size", "16x16x16", "--layout", "slab", HYFFT_MPI_ROUTE="staged", **two_nodes)


if __name__ == "__main__":
    unittest.main()
