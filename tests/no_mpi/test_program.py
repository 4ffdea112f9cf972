"""Each command of a hyfft program that was built without MPI, on two parts."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
from program import ProgramTest, hyfft

from test_pme import CASES, stored_result


class WithoutMpi(ProgramTest):
    def test_info(self):
        report = self.report("info")
        self.assertEqual((report["mpi"], len(report["ranks"]), len(report["parts"])), ("none", 1, 2))

    def test_transform_against_numpy(self):
        grid = np.random.default_rng(1).random((12, 10, 9))
        with tempfile.TemporaryDirectory() as folder:
            field, spectrum = Path(folder, "field.npy"), Path(folder, "spectrum.npy")
            np.save(field, grid)
            self.report("transform", field, spectrum, "--layout", "slab")
            np.testing.assert_allclose(np.load(spectrum), np.fft.rfftn(grid), atol=1e-11)

    def test_pme_against_openmm(self):
        case = CASES / "water_triclinic.txt"
        report = self.report("pme", case, "--precision", "f64", "--steps", 1)
        self.assertAlmostEqual(report["energy"] / stored_result(case)["energy"], 1, delta=1e-10)

    def test_commands_that_check_themselves(self):
        for command in (
            "bench --size 12x10x8 --vs exchange --timings",
            "bench --size 12x10x8 --op halo",
            "bench --size 12x10x8 --op pme --sums",
            "bench --size 12x10x8 --suite strong",
            "check --size 12x10x8",
            "tune --size 12x10x8 --seconds 0.1",
            "flow --size 8 --dt 0.1 --until 0.2",
        ):
            with self.subTest(command):
                self.report(*command.split())

    def test_an_error_ends_the_program(self):
        self.assert_fails(hyfft("info", HYFFT_CHUNKS="many"), 1, "hyfft: error: ")


if __name__ == "__main__":
    unittest.main()
