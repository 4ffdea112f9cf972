"""PME solves against the formula in NumPy."""

import numpy as np

from hyfft import Plan, PmeProblem, PmeSolver, Problem
from support import WORLD, TestCase, context, each_library, filled, poisoned, random, to_library, to_numpy

SIZE = (12, 10, 9)
CELL = np.array([[2.0, 0, 0], [0.3, 1.8, 0], [-0.2, 0.4, 1.7]])
ALPHA, COULOMB = 1.2, 3.0
CHARGE = random(SIZE, float)


def influence(cell):
    """On the half spectrum, for splines of order 4."""
    waves = np.stack(np.meshgrid(*(np.fft.fftfreq(n, 1 / n) for n in SIZE), indexing="ij"), -1)[:, :, :5]
    squares = np.square(waves @ np.linalg.inv(cell).T).sum(-1)
    squares[0, 0, 0] = np.inf
    moduli = np.square((2 + np.cos(2 * np.pi * waves / SIZE)) / 3).prod(-1)
    return (
        COULOMB * np.exp(-((np.pi / ALPHA) ** 2) * squares) / (np.pi * np.linalg.det(cell) * squares * moduli)
    )


def potential_of(table):
    return np.fft.irfftn(table * np.fft.rfftn(CHARGE), SIZE, (0, 1, 2), norm="forward")


def energy_of(table):
    return (CHARGE * potential_of(table)).sum() / 2


def virial_of(i, j, step=1e-5):
    strain = np.zeros((3, 3))
    strain[i, j] = step
    more, less = (energy_of(influence(CELL @ (np.eye(3) + sign * strain))) for sign in (1, -1))
    return (less - more) / (2 * step)


class Solves(TestCase):
    def prepare(self, library, **members):
        solver = PmeSolver(context(), PmeProblem(SIZE, **members), float)
        solver.set_ewald(CELL, ALPHA, COULOMB)
        charge = filled(library, solver.make_grid(library), solver.problem.grid, CHARGE)
        return solver, charge, poisoned(solver.make_grid(library))

    @each_library
    def test_the_potential_and_its_sums(self, library):
        solver, charge, potential = self.prepare(library)
        solver.solve(charge, potential)
        self.assert_holds(potential, solver.problem.grid, potential_of(influence(CELL)))

        energy, virial = solver.solve_and_sum(charge, potential)
        np.testing.assert_allclose(energy, energy_of(influence(CELL)), 1e-12)
        pairs = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]
        np.testing.assert_allclose(virial, [virial_of(*pair) for pair in pairs], atol=1e-7 * energy)

        shares = [to_library(library, np.full(7, np.nan)) for _ in solver.devices]
        solver.solve_and_share(charge, potential, shares)
        np.testing.assert_allclose(WORLD.allreduce(sum(map(to_numpy, shares))), [energy, *virial], 1e-12)

    @each_library
    def test_a_cell_that_is_set_on_a_stream(self, library):
        solver, charge, potential = self.prepare(library)
        solver.set_ewald(1.1 * CELL, ALPHA, COULOMB, streams=0)
        solver.solve(charge, potential)
        self.assert_holds(potential, solver.problem.grid, potential_of(influence(1.1 * CELL)))

    def test_the_wire_reaches_solvers_and_plans(self):
        self.assertIn(
            "wire is narrow", PmeSolver(context(), PmeProblem(SIZE, wire="narrow"), float).describe()
        )
        self.assertIn("wire is narrow", Plan(context(), Problem(SIZE, wire="narrow"), float).describe())

    @each_library
    def test_a_multiplier_lives_as_long_as_its_solver(self, library):
        solver, charge, potential = self.prepare(library, borrows_multiplier=True)
        table = random((12, 10, 5), float, 1)
        arrays = filled(library, solver.make_multiplier(library), solver.multiplier_layouts, table)
        solver.use_multiplier(arrays)
        arrays.clear()
        poisoned(solver.make_multiplier(library))  # it would get the memory, had that been freed
        solver.solve(charge, potential)
        self.assert_holds(potential, solver.problem.grid, potential_of(table))
