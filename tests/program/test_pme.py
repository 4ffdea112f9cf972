"""hyfft pme and hyfft bench --op pme as users run them, against OpenMM's results and direct Ewald sums."""

import itertools
import re
import tempfile
import unittest
from pathlib import Path

import numpy as np
from program import BASELINE, ProgramTest, hyfft

CASES = Path(__file__).parents[1] / "data" / "pme"
LIMITS = {"f64": 1e-10, "f32": 2e-5}
SMALL = """\
# Three charges
cell 2 0 0 0.3 2.1 0 -0.2 0.4 1.9
alpha 2.5
grid 10 9 12
order 5
coulomb 138.9
atoms 3
0.1 0.2 0.3 1
1.4 0.9 1.2 -0.5
0.7 1.6 0.4 -0.5
"""


def stored_result(path):
    rows = [line.split() for line in path.read_text().splitlines() if not line.startswith("#")]
    header = {row[0]: np.array(row[1:], float) for row in rows[:8]}
    return {
        "energy": header["energy"][0],
        "virial": header["virial"],
        "forces": np.array(rows[8:], float)[:, 4:],
    }


def case_text(cell, alpha, grid, order, positions, charges):
    atoms = np.column_stack([positions, charges])
    rows = [["cell", *np.ravel(cell)], ["alpha", alpha], ["grid", *grid], ["order", order], ["coulomb", 1]]
    return "".join(" ".join(map(str, row)) + "\n" for row in [*rows, ["atoms", len(atoms)], *atoms])


def ewald_sum(cell, alpha, positions, charges, highest=9):
    """The reciprocal sum, with no grid."""
    indices = np.array([k for k in itertools.product(range(-highest, highest + 1), repeat=3) if any(k)])
    m = indices @ np.linalg.inv(cell).T
    square = (m**2).sum(1)
    decay = (np.pi / alpha) ** 2
    green = np.exp(-decay * square) / (np.pi * abs(np.linalg.det(cell)) * square)
    waves = charges * np.exp(2j * np.pi * m @ positions.T)
    structure = waves.sum(1)
    energies = green * abs(structure) ** 2 / 2
    virial = energies.sum() * np.eye(3) - 2 * (m.T * energies * (1 / square + decay)) @ m
    return {
        "energy": energies.sum(),
        "virial": virial[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]],
        "forces": 2 * np.pi * (waves.T * green * structure.conj()).imag @ m,
    }


def differences(found, expected):
    return {
        key: np.abs(np.subtract(found[key], expected[key])).max() / np.abs(expected[key]).max()
        for key in ["energy", "virial", "forces"]
    }


class PmeTest(ProgramTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "case.txt"

    def save(self, text):
        self.path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.path

    def solve(self, path, *flags, **options):
        # The second step shows whatever the first leaves behind.
        return self.report("pme", path, "--steps", 2, *flags, **options)

    def assert_matches(self, found, expected, limit):
        for key, difference in differences(found, expected).items():
            self.assertLess(difference, limit, key)


class Results(PmeTest):
    def test_stored_cases(self):
        paths = sorted(CASES.glob("*.txt"))
        self.assertEqual(len(paths), 5)
        for path, precision, (ranks, parts) in itertools.product(paths, LIMITS, [(0, 1), (0, 4), (3, 2)]):
            with self.subTest(case=path.stem, precision=precision, ranks=ranks, parts=parts):
                report = self.solve(path, "--precision", precision, ranks=ranks, parts=parts)
                self.assert_matches(report, stored_result(path), LIMITS[precision])

    def test_pencils_bricks_and_more_parts_than_planes(self):
        path = CASES / "coarse_nyquist.txt"
        for layout, parts in [("pencil", 3), ("brick", 4), ("slab", 8)]:
            with self.subTest(layout=layout):
                report = self.solve(path, "--layout", layout, ranks=2, parts=parts)
                self.assert_matches(report, stored_result(path), 1e-10)

    def test_higher_orders_come_closer_to_the_ewald_sum(self):
        # The cell is left-handed, and the atoms have a net charge and lie in many of its images.
        cell = np.array([[2.0, 0.1, 0.2], [0.5, 2.2, -0.1], [-0.3, 0.4, -1.8]])
        random = np.random.default_rng(1)
        positions, charges = random.uniform(-7, 7, (20, 3)), random.uniform(-0.5, 1, 20)
        expected = ewald_sum(cell, 2.0, positions, charges)
        for order, limit in [(4, 4e-4), (5, 2e-5), (6, 2e-6), (7, 1e-7), (8, 1e-8)]:
            with self.subTest(order=order):
                path = self.save(case_text(cell, 2.0, [30, 33, 28], order, positions, charges))
                self.assert_matches(self.solve(path), expected, limit)

    def test_madelung_constant_of_rock_salt(self):
        # At this alpha, the sum in real space is below 1e-11.
        alpha = 5.0
        sites = np.array(list(itertools.product([0, 1], repeat=3)))
        charges = (-1.0) ** sites.sum(1)
        for order, limit in [(4, 5e-5), (6, 3e-7), (8, 5e-9)]:
            with self.subTest(order=order):
                path = self.save(case_text(2 * np.eye(3), alpha, [48] * 3, order, sites + 0.123, charges))
                energy = self.solve(path)["energy"] - 8 * alpha / np.sqrt(np.pi)
                self.assertAlmostEqual(-energy / 4, 1.747564594633, delta=limit)

    def test_atoms_on_the_edges_of_the_cell_and_parts_with_none(self):
        def solve(*position):
            text = case_text(2 * np.eye(3), 2.0, [8, 8, 8], 8, [position, [0.1, 0.7, 1.1]], [1, -1])
            return self.solve(self.save(text), parts=4)

        self.assert_matches(solve(-1e-20, 2, -4), solve(0, 0, 0), 1e-12)

    def test_no_atoms(self):
        report = self.solve(self.save(SMALL[: SMALL.index("atoms")] + "atoms 0"))
        self.assertEqual((report["energy"], report["forces"], report["differences"]), (0, [], {}))

    def test_copies_multiply_the_energy(self):
        path = CASES / "water_triclinic.txt"
        one = stored_result(path)
        six = {
            "energy": 6 * one["energy"],
            "virial": 6 * one["virial"],
            "forces": np.tile(one["forces"], (6, 1)),
        }
        report = self.solve(path, "--replicate", "2x1x3", ranks=2)
        self.assertEqual((report["atoms"], report["grid"]), (6 * 870, [60, 32, 108]))
        self.assert_matches(report, six, 1e-10)
        self.assertLess(max(report["differences"].values()), 1e-10)

    def test_reports_differences_and_times(self):
        path = self.save((CASES / "coarse_nyquist.txt").read_text().replace("order 5", "order 4"))
        report = self.solve(path, parts=2)
        text = hyfft("pme", path, parts=2).stdout
        for key, difference in differences(report, stored_result(path)).items():
            self.assertAlmostEqual(report["differences"][key] / difference, 1)
            self.assertRegex(text, rf"{key} +{difference:.1e}")
        self.assertAlmostEqual(float(re.search(r"energy +(\S+)", text)[1]), report["energy"])
        for stage in ["spread", "halo_add", "solve", "halo_fill", "gather", "step"]:
            self.assertGreater(report["seconds"][stage], 0)
            self.assertRegex(text, rf"{stage} +[\d.]+ ms")


class Files(PmeTest):
    def test_as_people_save_them(self):
        clean = self.solve(self.save(SMALL))
        for text in [
            "\ufeff" + SMALL.replace("\n", "\r\n"),
            SMALL.upper().replace(" ", " \t").replace("\n", "  # a note\n\n  "),
            "order +5\n"
            + SMALL.replace("order 5\n", "").replace("2.5", "0.25D+01").replace("\n", "\r").strip(),
        ]:
            with self.subTest(text=text):
                self.assert_matches(self.solve(self.save(text)), clean, 1e-13)

    def test_faults_name_their_line(self):
        for words, good, bad in [
            ("line 2: the cell is flat", "-0.2 0.4 1.9", "2.3 2.1 0"),
            ("line 2: cell takes 9 numbers, not 8", " 1.9", ""),
            ('line 3: "2,5" is not a number', "2.5", "2,5"),
            ("line 3: alpha is 0, but it must be positive", "2.5", "0"),
            ('line 3: "beta" is not cell, alpha', "alpha", "beta"),
            ("line 4: the grid is 10x4x12, but splines of order 5", "10 9", "10 4"),
            ("line 4: the grid has 1200000000 points", "10 9", "10000 10000"),
            ('line 5: the order is "9", but it must be a whole number from 4 to 8', "order 5", "order 9"),
            ("line 6: alpha was already given on line 3", "coulomb", "alpha"),
            ("line 7: a line 'coulomb' must come before", "coulomb", "energy"),
            ("line 7: 4 atoms are announced, but the file ends after 3", "atoms 3", "atoms 4"),
            ('line 7: the number of atoms is "1e12"', "atoms 3", "atoms 1e12"),
            ("line 10: more follows the 2 atoms that line 7 announces", "atoms 3", "atoms 2"),
            ('line 9: "nan" is not a finite number', "1.4", "nan"),
            ("line 9: this atom is more than the limit", "1.4", "1e300"),
            ("line 9: an atom is 4 numbers", "1.4 ", ""),
            ("line 9: this atom has 7 numbers, but the first has 4", "1.4", "1 1 1 1"),
            ("overflows in double", "0.3 1\n", "0.3 1e200\n"),
        ]:
            with self.subTest(words=words):
                text = SMALL.replace(good, bad).replace("\n", "\r\n")
                self.assert_fails(hyfft("pme", self.save(text)), 1, words)

    def test_all_ranks_stop(self):
        self.assert_fails(hyfft("pme", self.path, ranks=3), 1, "No such file")
        path = self.save(SMALL.replace("1.6", "-inf"))
        self.assert_fails(hyfft("pme", path, ranks=3), 1, 'line 10: "-inf" is not a finite number')

    def test_what_is_no_case(self):
        self.assert_fails(hyfft("pme", self.save("")), 1, "it is empty")
        self.assert_fails(hyfft("pme", self.save("# only this")), 1, "ends with no line 'atoms N'")
        self.assert_fails(hyfft("pme", self.save(SMALL.encode("utf-16"))), 1, "save it as UTF-8")

    def test_copies_beyond_the_limits(self):
        path = self.save(SMALL)
        self.assert_fails(hyfft("pme", path, "--replicate", "4294967296x4294967296x1"), 1, "the limits are")
        self.assert_fails(hyfft("pme", path, "--replicate", "2x0x2"), 2, "1 or more copies")


class Bench(ProgramTest):
    def test_checks_then_times_both_sides(self):
        for flags, ranks, parts in [
            ("--size 24x15x10 --precision f64 --sums --layout brick", 2, 2),
            ("--size 15x21x25 --sums", 0, 1),
            ("--size 32x20x18", 0, 4),
        ]:
            with self.subTest(flags=flags):
                report = self.report(
                    "bench", "--op", "pme", "--vs", BASELINE, *flags.split(), ranks=ranks, parts=parts
                )
                self.assertTrue(0 < report["error"] < (1e-14 if "f64" in flags else 2e-6), report["error"])
                self.assertEqual((report["kind"], report["sums"]), ("r2c", "--sums" in flags))
                self.assertGreater(min(report["seconds"], report["baseline_seconds"]), 0)

    def test_whole_steps(self):
        for flags, ranks, parts in [
            ("--atoms 900 --order 5 --precision f64 --sums --layout brick --arrangement shuffled", 2, 2),
            ("--arrangement slab --layout one", 2, 1),
            ("--timings", 0, 1),
        ]:
            with self.subTest(flags=flags):
                report = self.report(
                    "bench", "--op", "atoms", "--size", "20x18x24", *flags.split(), ranks=ranks, parts=parts
                )
                self.assertTrue(0 < report["error"] < (1e-13 if "f64" in flags else 3e-6), report["error"])
                self.assertEqual(
                    (report["atoms"], report["order"]), (900, 5) if "f64" in flags else (1440, 4)
                )
                self.assertGreater(report["seconds"], 0)
        self.assertGreater(report["timings"]["phase_seconds"]["spread"], 0)

    def test_usage(self):
        for words, flags in [
            ("needs --op pme", "--sums"),
            ("takes no --batch", "--op pme --batch 2"),
            ("need --op atoms", "--order 5"),
            ("takes no --vs", "--suite atoms --vs cufft"),
            ("excludes --atoms", "--suite atoms --atoms 300"),
            ("takes no --op fft", "--suite atoms --op fft"),
            ("takes no --suite pme", "--suite pme --op atoms"),
            ("three extents", "--op pme --size 64x64"),
        ]:
            with self.subTest(flags=flags):
                self.assert_fails(hyfft("bench", *flags.split()), 2, words)


if __name__ == "__main__":
    unittest.main()
