"""Compares OpenMM's CUDA platform with and without the plugin, on one GPU.

speed   ns/day of Langevin dynamics, in turns
errors  those of the reciprocal forces, against the Reference platform
drift   that of the total energy, over 100 ps with no thermostat, from other velocities in each turn
"""

import argparse
import importlib
import itertools
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import openmm
from openmm import app, unit

from support import RECIPROCAL, catch_stderr, count_sums, error, evaluate, make_context

DATA = Path(app.__file__).parent / "data"
# The copies, along each axis, of OpenMM's box of 2,685 atoms.
WATER = {"water-21k": (2, 2, 2), "water-97k": (3, 3, 4), "water-400k": (5, 5, 6), "water-1m": (7, 7, 8)}
STEP = 0.002  # ps
CUTOFF = 0.9


def make_water(copies):
    """Rigid TIP3P. It is built by hand, since ForceField takes minutes for a million atoms."""
    box = app.PDBFile(str(DATA / "tip3p.pdb"))
    edges = np.array(box.topology.getUnitCellDimensions().value_in_unit(unit.nanometer))
    corners = np.array(list(itertools.product(*map(range, copies)))) * edges
    positions = (corners[:, None] + box.getPositions(asNumpy=True).value_in_unit(unit.nanometer)).reshape(
        -1, 3
    )
    system, force = openmm.System(), openmm.NonbondedForce()
    system.setDefaultPeriodicBoxVectors(*np.diag(edges * copies))
    force.setCutoffDistance(CUTOFF)
    for first in range(0, len(positions), 3):
        for mass, *parameters in (15.999, -0.834, 0.315075, 0.635968), *2 * [(1.008, 0.417, 1, 0)]:
            system.addParticle(mass)
            force.addParticle(*parameters)
        for a, b, length in (0, 1, 0.09572), (0, 2, 0.09572), (1, 2, 0.15139):
            system.addConstraint(first + a, first + b, length)
            force.addException(first + a, first + b, 0, 1, 0)
    system.addForce(force)
    return system, positions


def make_protein(path):
    pdb = app.PDBFile(str(path))
    system = app.ForceField("amber99sb.xml", "tip3p.xml").createSystem(
        pdb.topology, app.PME, nonbondedCutoff=CUTOFF, constraints=app.HBonds, removeCMMotion=False
    )
    return system, pdb.positions


def make_case(name, method):
    villin = DATA / "test.pdb"
    system, positions = (
        make_water(WATER[name]) if name in WATER else make_protein(villin if name == "villin" else name)
    )
    (force,) = (force for force in system.getForces() if isinstance(force, openmm.NonbondedForce))
    force.setNonbondedMethod(getattr(force, method))
    force.setReciprocalSpaceForceGroup(RECIPROCAL)
    return system, positions, force


def make_both(system, positions, make_integrator, precision):
    """A Context keeps the kernels that it was made with, so the first stays OpenMM's own."""
    os.environ["HYFFT_LOG"] = "info"
    contexts = []
    for has_plugin in False, True:
        if has_plugin:
            importlib.import_module("hyfft.openmm")
        with catch_stderr() as log:
            platform = openmm.Platform.getPlatform("CUDA")
            context = openmm.Context(system, make_integrator(), platform, {"Precision": precision})
        assert (count_sums(log) > 0) == has_plugin, log
        context.setPositions(positions)
        contexts.append(context)
    return contexts


def run(context, steps):
    """The seconds that they take, and the total energy after them."""
    start = time.perf_counter()
    context.getIntegrator().step(steps)
    state = context.getState(energy=True)
    energy = (state.getPotentialEnergy() + state.getKineticEnergy()).value_in_unit(unit.kilojoule_per_mole)
    assert np.isfinite(energy)
    return time.perf_counter() - start, energy


def speed(system, positions, _force, options):
    contexts = make_both(
        system, positions, lambda: openmm.LangevinMiddleIntegrator(300, 1, STEP), options.precision
    )
    for context in contexts:
        context.setVelocitiesToTemperature(300, 1)
        run(context, 250)
    # OpenMM reorders the atoms every 250 steps.
    steps = 250 * max(1, round(options.seconds / run(contexts[0], 250)[0]))
    turns = [
        [steps * STEP * 86.4 / run(context, steps)[0] for context in contexts] for _ in range(options.turns)
    ]
    (own, hyfft), ratios = np.median(turns, axis=0), [b / a for a, b in turns]
    return (
        hyfft / own,
        f"{own:.1f} and {hyfft:.1f} ns/day; ratios from {min(ratios):.3f} to {max(ratios):.3f}",
    )


def errors(system, positions, force, options):
    contexts = make_both(system, positions, lambda: openmm.VerletIntegrator(STEP), options.precision)
    force.setIncludeDirectSpace(False)
    if options.method == "PME":  # the Reference platform would not round the sizes up
        force.setPMEParameters(*force.getPMEParametersInContext(contexts[0]))
    else:
        force.setLJPMEParameters(*force.getLJPMEParametersInContext(contexts[0]))
        force.setPMEParameters(*pme_parameters_of(system, force))
    reference = make_context(system, "Reference")
    reference.setPositions(positions)
    wanted = evaluate(reference)[1]
    own, hyfft = (error(evaluate(context)[1], wanted) for context in contexts)
    return hyfft / own, f"{own:.2e} and {hyfft:.2e}"


def pme_parameters_of(system, force):
    """A Context with LJPME does not tell them."""
    force.setNonbondedMethod(force.PME)
    with catch_stderr():
        parameters = force.getPMEParametersInContext(make_context(system, "CUDA"))
    force.setNonbondedMethod(force.LJPME)
    return parameters


def drift_from(seed, context, positions, picoseconds):
    """In kJ/mol/ps, from velocities of that seed."""
    samples = 100
    steps = round(picoseconds / samples / STEP)
    context.setPositions(positions)
    context.getIntegrator().setConstraintTolerance(1e-8)
    context.applyConstraints(1e-8)
    context.setVelocitiesToTemperature(300, seed)
    run(context, 5 * steps)
    energies = [run(context, steps)[1] for _ in range(samples)]
    return np.polyfit(np.arange(samples) * steps * STEP, energies, 1)[0]


def drift(system, positions, _force, options):
    """The energy wanders, so only the scatter between trajectories tells how certain a drift is."""
    contexts = make_both(system, positions, lambda: openmm.VerletIntegrator(STEP), options.precision)
    seeds = range(1, options.turns + 1)
    slopes = np.array(
        [
            [drift_from(seed, context, positions, options.picoseconds) for context in contexts]
            for seed in seeds
        ]
    )
    means, uncertainties = slopes.mean(axis=0), slopes.std(axis=0, ddof=1) / np.sqrt(options.turns)
    text = " and ".join(f"{a:.4f} +- {b:.4f}" for a, b in zip(means, uncertainties, strict=True))
    return abs(means[1] / means[0]), f"{text} kJ/mol/ps"


def smooth_cutoff(force):
    """The energy's jumps at the cutoff would hide a small drift that comes from the reciprocal part."""
    force.setUseSwitchingFunction(True)
    force.setSwitchingDistance(CUTOFF - 0.15)
    force.setEwaldErrorTolerance(1e-5)


def measure(name, options):
    system, positions, force = make_case(name, options.method)
    if options.smooth:
        smooth_cutoff(force)
    ratio, text = globals()[options.what](system, positions, force, options)
    print(f"{name}, {system.getNumParticles()} atoms: {ratio:.3f} times OpenMM's own ({text})", flush=True)
    return ratio


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["speed", "errors", "drift"])
    parser.add_argument(
        "systems", nargs="+", help=f"{', '.join(WATER)}, villin, or a protein's PDB file with water"
    )
    parser.add_argument("--precision", choices=["single", "mixed", "double"], default="mixed")
    parser.add_argument("--method", choices=["PME", "LJPME"], default="PME")
    parser.add_argument(
        "--smooth",
        action="store_true",
        help="switch Lennard-Jones off smoothly, and set the Ewald tolerance to 1e-5",
    )
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1, help="of one turn")
    parser.add_argument("--picoseconds", type=float, default=100, help="of the drift")
    options = parser.parse_args()
    ratios = []
    for name in options.systems:  # a process cannot unload the plugin
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            ratios.append(pool.submit(measure, name, options).result())
    print(f"Geometric mean: {np.exp(np.log(ratios).mean()):.3f}")


if __name__ == "__main__":
    main()
