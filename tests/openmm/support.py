"""Random systems, and the means to evaluate them."""

import contextlib
import os
import tempfile

import numpy as np
import openmm
from openmm import NonbondedForce, unit

RECIPROCAL = 1  # its force group
RECTANGULAR = np.diag([2.1, 2.4, 2.8])
TRICLINIC = np.array([[2.3, 0, 0], [0.7, 2.2, 0], [-0.9, 0.6, 2.6]])

rng = np.random.default_rng()


def make_force(molecules, method=NonbondedForce.PME):
    """Charged molecules of two atoms. There are only three kinds, so the CUDA platform reorders them."""
    force = NonbondedForce()
    force.setNonbondedMethod(method)
    force.setCutoffDistance(0.9)
    force.setReciprocalSpaceForceGroup(RECIPROCAL)
    kinds = rng.uniform([[0.4, 0.2, 0.3], [-0.4, 0.1, 0.1]], [[0.8, 0.3, 1.0], [-0.2, 0.2, 0.5]], (3, 2, 3))
    for kind in rng.integers(3, size=molecules):
        first, second = (force.addParticle(*parameters) for parameters in kinds[kind])
        force.addException(first, second, 0, 1, 0)
    return force


def make_system(cell, *forces):
    system = openmm.System()
    system.setDefaultPeriodicBoxVectors(*cell)
    for _ in range(forces[0].getNumParticles()):
        system.addParticle(10)
    for force in forces:
        system.addForce(force)
    return system


def draw_positions(cell, molecules):
    """Near the sites of a lattice, so that no two overlap, and in any of 27 images of the cell."""
    side = int(np.ceil(molecules ** (1 / 3)))
    sites = np.stack(np.unravel_index(rng.permutation(side**3)[:molecules], (side,) * 3), axis=1)
    centres = ((sites + rng.uniform(0, 0.2, sites.shape)) / side + rng.integers(-1, 2, sites.shape)) @ cell
    bonds = rng.normal(size=sites.shape)
    bonds *= 0.05 / np.linalg.norm(bonds, axis=1, keepdims=True)
    return np.stack([centres - bonds, centres + bonds], axis=1).reshape(-1, 3)


def make_context(system, platform, **properties):
    return openmm.Context(
        system, openmm.VerletIntegrator(0.001), openmm.Platform.getPlatform(platform), properties
    )


def evaluate(context, groups=frozenset({RECIPROCAL})):
    state = context.getState(energy=True, forces=True, groups=set(groups))
    return (
        state.getPotentialEnergy().value_in_unit_system(unit.md_unit_system),
        state.getForces(asNumpy=True).value_in_unit_system(unit.md_unit_system),
    )


def error(values, wanted):
    return np.linalg.norm(values - wanted) / np.linalg.norm(wanted)


@contextlib.contextmanager
def catch_stderr():
    """Yields a list, which gets the lines at the end."""
    lines = []
    original = os.dup(2)
    with tempfile.TemporaryFile("w+") as file:
        os.dup2(file.fileno(), 2)
        try:
            yield lines
        finally:
            os.dup2(original, 2)
            os.close(original)
            file.seek(0)
            lines += file.read().splitlines()


def count_sums(log):
    """How many reciprocal sums hyfft has taken, by what HYFFT_LOG=info printed."""
    return sum("spreads and gathers" in line for line in log)
