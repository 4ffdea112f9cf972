"""hyfft flow as users run it, against published figures and a solver in NumPy."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
from program import ProgramTest, hyfft

# Time, energy and enstrophy at Reynolds number 1600, as NVIDIA published them with cuDecomp 0.7 (512^3).
PUBLISHED = [(0.5, 0.12476379496139, 0.38419546162541), (1.0, 0.12451526736698, 0.41505496036902)]

# So coarse that the highest kept modes matter. The last step is a short one.
SIZE, REYNOLDS, DT, UNTIL = 12, 50, 0.1, 2.03
COARSE = ["flow", "--size", SIZE, "--reynolds", REYNOLDS, "--dt", DT, "--until", UNTIL]
WAVES = np.array(np.meshgrid(*[np.fft.fftfreq(SIZE, 1 / SIZE)] * 3, indexing="ij"))
AXES = (1, 2, 3)


def table(report):
    return np.array([[row["time"], row["energy"], row["enstrophy"]] for row in report["history"]])


def curl(modes):
    return np.fft.ifftn(1j * np.cross(WAVES, modes, axis=0), axes=AXES).real


def coarse_velocity(steps=50):
    """Computed differently from the program: in rotational form, with explicit viscosity."""
    square = (WAVES**2).sum(0)
    is_kept = (3 * abs(WAVES) < SIZE).all(0)

    def slope(modes):
        velocity = np.fft.ifftn(modes, axes=AXES).real
        force = is_kept * np.fft.fftn(np.cross(velocity, curl(modes), axis=0), axes=AXES)
        return force - WAVES * (WAVES * force).sum(0) / np.maximum(square, 1) - square * modes / REYNOLDS

    x, y, z = 2 * np.pi / SIZE * np.indices((SIZE,) * 3)
    start = np.array([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y), 0 * x]) * np.cos(z)
    modes, dt = np.fft.fftn(start, axes=AXES), UNTIL / steps
    for _ in range(steps):
        a = slope(modes)
        b = slope(modes + dt / 2 * a)
        c = slope(modes + dt / 2 * b)
        modes = modes + dt / 6 * (a + 2 * b + 2 * c + slope(modes + dt * c))
    return np.fft.ifftn(modes, axes=AXES).real


class Flow(ProgramTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.csv, self.npy = self.folder / "history.csv", self.folder / "velocity.npy"
        self.files = ["--history", self.csv, "--velocity", self.npy]

    def test_it_matches_the_published_figures(self):
        history = table(self.report("flow", "--size", 64, "--dt", 0.025, "--until", 1, parts=1))
        np.testing.assert_allclose(history[0], [0, 1 / 8, 3 / 8], rtol=1e-14)
        np.testing.assert_allclose(history[[20, 40]], PUBLISHED, rtol=1e-8)

    def test_ranks_parts_masks_and_precisions_agree(self):
        expected = table(self.report(*COARSE, parts=1))
        for flags, ranks, parts, limit in [
            ([], 3, 3, 1e-13),  # more parts than the spectrum has planes
            (["--mask"], 2, 2, 1e-13),
            (["--precision", "f32"], 0, 2, 1e-5),
        ]:
            with self.subTest(flags=flags):
                found = table(self.report(*COARSE, *flags, ranks=ranks, parts=parts))
                np.testing.assert_allclose(found, expected, rtol=limit)

    def test_the_files_hold_the_history_and_the_last_velocity(self):
        history = table(self.report(*COARSE, *self.files, ranks=2))
        np.testing.assert_allclose(history[:, 0], [*np.arange(21) * DT, UNTIL], rtol=1e-15)
        self.assertEqual(self.csv.read_text().splitlines()[0], "time,energy,enstrophy")
        np.testing.assert_array_equal(np.loadtxt(self.csv, delimiter=",", skiprows=1), history)

        velocity = np.load(self.npy)
        modes = np.fft.fftn(velocity, axes=AXES)
        self.assertLess(abs((WAVES * modes).sum(0)).max() / SIZE**3, 1e-14)
        means = [(field**2).sum(0).mean() / 2 for field in (velocity, curl(modes))]
        np.testing.assert_allclose(means, history[-1, 1:], rtol=1e-13)
        np.testing.assert_allclose(velocity, coarse_velocity(), atol=1e-6)

    def test_it_shows_progress_and_the_time_of_each_stage(self):
        run = hyfft("flow", "--size", 8, "--until", 0.07, "--precision", "f32", "--velocity", self.npy)
        self.assertIn("step 7 of 7: time 0.07,", run.stderr)  # although 0.07 / 0.01 > 7
        for stage in ["backward", "stress", "forward", "advance", "diagnostics", "step"]:
            self.assertRegex(run.stdout, rf"(?m)^{stage} +[\d.]+ ms$")
        self.assertAlmostEqual((np.load(self.npy) ** 2).sum(0).mean() / 2, 1 / 8, places=3)

    def test_a_blow_up_is_an_error_that_leaves_the_files_alone(self):
        self.csv.write_text("earlier")
        run = hyfft("flow", "--size", 16, "--dt", 2, "--until", 100, *self.files, ranks=2)
        self.assert_fails(run, 1, "blew up")
        self.assertEqual(list(self.folder.iterdir()), [self.csv])
        self.assertEqual(self.csv.read_text(), "earlier")

    def test_bad_input_is_refused(self):
        for flags, status, words in [
            (["--size", 3], 2, "--size"),
            (["--dt", 0], 2, "--dt"),
            (["--reynolds", "nan"], 2, "--reynolds"),
            (["--dt", 1e-9], 1, "raise --dt"),
            (["--history", self.folder / "missing" / "history.csv"], 1, "cannot write"),
            (["--history", self.csv, "--velocity", f"/.{self.csv}"], 1, "the same file"),
        ]:
            with self.subTest(flags=flags):
                self.assert_fails(hyfft("flow", *flags), status, words)


if __name__ == "__main__":
    unittest.main()
