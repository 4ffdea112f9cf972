"""hyfft.Pme on the host, against the reciprocal part of OpenMM's Reference platform."""

import unittest

import numpy as np
from openmm import NonbondedForce, unit

import hyfft
from support import (
    RECTANGULAR,
    TRICLINIC,
    draw_positions,
    error,
    evaluate,
    make_context,
    make_force,
    make_system,
)

COULOMB = 138.93545764438198
ALPHA = 2.9
MOLECULES = 150


def parameters_of(force):
    rows = (force.getParticleParameters(i) for i in range(force.getNumParticles()))
    return np.array([[value.value_in_unit_system(unit.md_unit_system) for value in row] for row in rows]).T


class AgainstReference(unittest.TestCase):
    def check(self, interaction, cell, size):
        force = make_force(MOLECULES, NonbondedForce.LJPME)
        force.setPMEParameters(ALPHA, *size)
        force.setLJPMEParameters(ALPHA, *size)
        charge, sigma, epsilon = parameters_of(force)
        if interaction == "coulomb":
            epsilon[:] = 0
            charges = charge
            background = np.pi * charge.sum() ** 2 / (2 * np.linalg.det(cell) * ALPHA**2)
            constant = -COULOMB * (ALPHA / np.sqrt(np.pi) * (charge**2).sum() + background)
        else:
            charge[:] = 0
            charges = np.sqrt(4 * epsilon * sigma**6)
            constant = ALPHA**6 / 12 * (charges**2).sum()
        for index, parameters in enumerate(zip(charge, sigma, epsilon, strict=True)):
            force.setParticleParameters(index, *parameters)
        positions = draw_positions(cell, MOLECULES)
        reference = make_context(make_system(cell, force), "Reference")
        reference.setPositions(positions)
        energy, wanted = evaluate(reference)

        problem = hyfft.AtomsProblem(size, len(charges), order=5, interaction=interaction)
        for dtype, tolerance in (np.float64, 1e-12), (np.float32, 2e-5):
            pme = hyfft.Pme(hyfft.Context(devices=[hyfft.HOST]), problem, dtype)
            pme.set_ewald(cell, ALPHA, COULOMB)
            forces = np.full(positions.shape, np.nan, dtype)
            sums = pme.compute_and_sum(positions.astype(dtype), charges.astype(dtype), forces)
            self.assertLess(error(sums.energy, energy - constant), tolerance)
            self.assertLess(error(forces, wanted), tolerance)

    def test_both_interactions(self):
        for interaction in "coulomb", "dispersion":
            for cell, size in (
                (RECTANGULAR, (20, 21, 24)),
                (TRICLINIC, (15, 21, 25)),
                (TRICLINIC, (24, 24, 28)),
            ):
                with self.subTest(interaction=interaction, size=size):
                    self.check(interaction, cell, size)


if __name__ == "__main__":
    unittest.main()
