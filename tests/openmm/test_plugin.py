"""The plugin in OpenMM's CUDA platform, against the Reference platform.

TEST_DEVICE is `gpu`, or `virtual` for the virtual GPUs, on which OpenMM's own kernels compute nothing.
"""

import os
import subprocess
import sys
import tempfile
import unittest
import unittest.mock

import numpy as np
import openmm
from openmm import NonbondedForce

from support import (
    RECIPROCAL,
    RECTANGULAR,
    TRICLINIC,
    catch_stderr,
    count_sums,
    draw_positions,
    error,
    evaluate,
    make_context,
    make_force,
    make_system,
    rng,
)

IS_VIRTUAL = os.environ.get("TEST_DEVICE") == "virtual"
MOLECULES = 60
BECAUSE = "hyfft: OpenMM computes the reciprocal part itself, because "
TOLERANCES = {"single": 1e-4, "mixed": 1e-4, "double": 1e-7}  # forces are rounded to 2^-32

needs_openmms_kernels = unittest.skipIf(IS_VIRTUAL, "OpenMM's own kernels do not run on the virtual GPUs")


def small_force(method=NonbondedForce.PME):
    force = make_force(MOLECULES, method)
    force.setPMEParameters(2.5, 15, 15, 21)
    force.setLJPMEParameters(2.0, 9, 15, 9)
    return force


class Pair:
    """One system on both platforms. `sums` is how many reciprocal sums hyfft must take."""

    def __init__(self, *forces, cell=TRICLINIC, sums=1, **properties):
        self.system = make_system(cell, *forces)
        self.tolerance = TOLERANCES[properties.setdefault("Precision", "double")]
        with catch_stderr() as self.log:
            self.cuda = make_context(self.system, "CUDA", **properties)
        assert count_sums(self.log) == sums, self.log
        self.reference = make_context(self.system, "Reference")
        self.contexts = self.cuda, self.reference
        self.move(cell)

    def move(self, cell):
        positions = draw_positions(cell, self.system.getNumParticles() // 2)
        for context in self.contexts:
            context.setPeriodicBoxVectors(*cell)
            context.setPositions(positions)

    def set_parameter(self, name, value):
        for context in self.contexts:
            context.setParameter(name, value)

    def update(self, force):
        for context in self.contexts:
            force.updateParametersInContext(context)

    def check(self, groups=frozenset({RECIPROCAL}), tolerance=0):
        energy, forces = evaluate(self.cuda, groups)
        energies, wanted = zip(*(evaluate(self.reference, {group}) for group in groups), strict=True)
        errors = abs(energy - sum(energies)) / np.abs(energies).sum(), error(forces, sum(wanted))
        np.testing.assert_array_less(errors, max(self.tolerance, tolerance))


def scale_particles(force, charge=1, epsilon=1):
    for index in range(force.getNumParticles()):
        parameters = force.getParticleParameters(index)
        force.setParticleParameters(index, parameters[0] * charge, parameters[1], parameters[2] * epsilon)
    return force


class ReciprocalPart(unittest.TestCase):
    def test_each_precision(self):
        for precision in TOLERANCES:
            Pair(small_force(), cell=RECTANGULAR, Precision=precision).check()
            Pair(small_force(NonbondedForce.LJPME), sums=2, Precision=precision).check()

    def test_hyffts_own_transform_which_larger_grids_get(self):
        with unittest.mock.patch.dict(os.environ, HYFFT_KERNELS="own"):
            Pair(small_force(), Precision="mixed").check()

    def test_each_interaction_of_ljpme_alone(self):
        Pair(scale_particles(small_force(NonbondedForce.LJPME), charge=0)).check()
        Pair(scale_particles(small_force(NonbondedForce.LJPME), epsilon=0)).check()

    def test_the_grids_are_those_that_openmm_chooses(self):
        force = make_force(MOLECULES)
        force.setEwaldErrorTolerance(0.005)
        self.assertEqual(force.getPMEParametersInContext(Pair(force).cuda)[1:], [12, 12, 12])
        force = small_force(NonbondedForce.LJPME)
        force.setLJPMEParameters(2.0, 11, 13, 17)
        self.assertEqual(force.getLJPMEParametersInContext(Pair(force, sums=2).cuda), [2.0, 12, 14, 18])

    def test_a_new_cell_and_new_positions(self):
        pair = Pair(small_force())
        for scales in (1, 1, 1), (1.03, 0.98, 1.05):
            pair.move(TRICLINIC * scales)
            pair.check()

    def test_forces_alone_and_energy_alone(self):
        pair = Pair(small_force())
        for getter, wanted in ("getForces", {"forces": True}), ("getPotentialEnergy", {"energy": True}):
            pair.move(TRICLINIC)
            states = (context.getState(**wanted, groups={RECIPROCAL}) for context in pair.contexts)
            self.assertLess(
                error(*(np.array(getattr(state, getter)()._value) for state in states)), pair.tolerance
            )

    def test_other_groups_get_none_of_it(self):
        pair = Pair(small_force())
        pair.check()
        energy, forces = evaluate(pair.cuda, {2})
        self.assertEqual((energy, np.abs(forces).max()), (0, 0))

    def test_it_is_in_the_forces_group_by_default(self):
        force = small_force()
        force.setReciprocalSpaceForceGroup(-1)
        force.setForceGroup(30)
        force.setIncludeDirectSpace(False)
        Pair(force).check({30})

    def test_without_a_pme_stream(self):
        Pair(small_force(), DisablePmeStream="true").check()

    def test_two_forces(self):
        Pair(small_force(), small_force(NonbondedForce.LJPME), sums=3).check()

    def test_two_contexts_and_a_reinitialised_one(self):
        first, second = Pair(small_force()), Pair(small_force(), Precision="mixed")
        first.check()
        with catch_stderr():
            second.cuda.reinitialize(preserveState=True)
        del first
        second.check()

    def test_parameter_offsets(self):
        force = small_force(NonbondedForce.LJPME)
        for name, default in ("a", 0.5), ("b", 0):
            force.addGlobalParameter(name, default)
        for name, particle in ("a", 7), ("b", 7), ("b", 50), ("a", 31):
            force.addParticleParameterOffset(name, particle, *rng.uniform(0.05, 0.3, 3))
        pair = Pair(force, sums=2)
        pair.check()
        pair.set_parameter("b", 0.8)
        evaluate(pair.cuda, {2})
        pair.check()
        force.setParticleParameterOffset(2, "b", 50, -1, 0, 0.2)
        pair.update(force)
        pair.check()

    def test_charges_from_offsets_alone(self):
        force = scale_particles(small_force(), charge=0)
        force.addGlobalParameter("a", 0)
        for particle, charge in (3, 1), (40, -0.5):
            force.addParticleParameterOffset("a", particle, charge, 0, 0)
        pair = Pair(force)
        self.assertEqual(evaluate(pair.cuda)[0], 0)
        pair.set_parameter("a", 1)
        pair.check()

    def test_an_update_that_makes_reordered_molecules_differ(self):
        force = small_force(NonbondedForce.LJPME)
        pair = Pair(force, sums=2)
        pair.check()
        for particle in range(0, 2 * MOLECULES, 5):
            force.setParticleParameters(particle, *rng.uniform(0.1, 0.3, 3))
        pair.update(force)
        pair.check()
        pair.move(TRICLINIC)  # which reorders them again
        pair.check()

    def test_a_change_counts_only_after_an_update(self):
        force = small_force()
        pair = Pair(force)
        scale_particles(force, charge=2)
        pair.check()

    def test_a_context_goes_on_after_a_position_was_nan(self):
        pair = Pair(small_force(NonbondedForce.LJPME), sums=2)
        positions = draw_positions(TRICLINIC, MOLECULES)
        positions[5, 1] = np.nan
        pair.cuda.setPositions(positions)
        energy, forces = evaluate(pair.cuda)
        self.assertTrue(np.isnan(energy))
        self.assertGreater(np.abs(forces).min(), 1e8)
        pair.move(TRICLINIC)
        with catch_stderr() as log:
            pair.check()
        self.assertIn("has a position that is not finite", "".join(log))

    def test_offsets_cancel_an_epsilon(self):
        force = small_force(NonbondedForce.LJPME)
        force.setParticleParameters(9, 0.5, 0.3, 0.3)
        for name, epsilon in ("a", -0.1), ("b", -0.2):
            force.addGlobalParameter(name, 0)
            force.addParticleParameterOffset(name, 9, 0, 0, epsilon)
        pair = Pair(force, sums=2)
        pair.cuda.setParameter("a", 1)
        pair.cuda.setParameter("b", 1)
        force.setParticleParameters(9, 0.5, 0.3, 0)
        force.updateParametersInContext(pair.reference)
        pair.check()


class LeftToOpenMM(unittest.TestCase):
    def check(self, method, reason, **properties):
        pairs = [Pair(small_force(method), cell=RECTANGULAR, sums=0, **properties) for _ in range(2)]
        self.assertEqual([pair.log for pair in pairs], [[reason] if reason else [], []])
        if not IS_VIRTUAL:
            pairs[0].check({0, RECIPROCAL}, tolerance=1e-3)

    def test_a_cutoff_needs_no_word(self):
        self.check(NonbondedForce.CutoffPeriodic, None)

    def test_ewald(self):
        self.check(NonbondedForce.Ewald, BECAUSE + "the nonbonded method is Ewald, which has no grid")

    def test_several_gpus(self):
        self.check(NonbondedForce.PME, BECAUSE + "DeviceIndex names several GPUs", DeviceIndex="0,0")

    def test_pme_on_the_cpu(self):
        self.check(NonbondedForce.PME, BECAUSE + "UseCpuPme is true", UseCpuPme="true", Precision="single")

    def test_what_hyfft_refuses(self):
        with unittest.mock.patch.dict(os.environ, HYFFT_KERNELS="wrong"):
            (line,) = Pair(small_force(), sums=0).log
        self.assertRegex(line, BECAUSE + ".*HYFFT_KERNELS")


@needs_openmms_kernels
class WithTheDirectPart(unittest.TestCase):
    """The CUDA platform keeps its parameters in single precision, whatever the Context's.

    The cells are rectangular, since the Reference platform misses pairs of atoms far outside a triclinic one.
    """

    def test_the_whole_force(self):
        for precision in TOLERANCES:
            for method, sums in (NonbondedForce.PME, 1), (NonbondedForce.LJPME, 2):
                pair = Pair(small_force(method), cell=RECTANGULAR, sums=sums, Precision=precision)
                pair.check({0}, tolerance=1e-5)
                pair.check({0, RECIPROCAL}, tolerance=1e-5)

    def test_two_forces_with_offsets(self):
        forces = small_force(), small_force(NonbondedForce.LJPME)
        for force in forces:
            force.addGlobalParameter("a", 0.5)
            force.addParticleParameterOffset("a", 9, 0.4, 0.02, 0.1)
        Pair(*forces, cell=RECTANGULAR, sums=3).check({0, RECIPROCAL}, tolerance=1e-5)

    def test_inside_a_collective_variable(self):
        force = small_force()
        outer = openmm.CustomCVForce("2 * nonbonded")
        outer.addCollectiveVariable("nonbonded", force)
        Pair(small_force(), outer, cell=RECTANGULAR, sums=2).check({0, RECIPROCAL}, tolerance=1e-5)

    def test_steps_with_a_barostat(self):
        bonds = openmm.HarmonicBondForce()
        for first in range(0, 2 * MOLECULES, 2):
            bonds.addBond(first, first + 1, 0.1, 1e4)
        barostat = openmm.MonteCarloBarostat(1, 300, 1)
        pair = Pair(small_force(), bonds, barostat, cell=RECTANGULAR, Precision="mixed")
        pair.cuda.getIntegrator().step(30)
        state = pair.cuda.getState(positions=True)
        self.assertNotAlmostEqual(state.getPeriodicBoxVolume()._value, np.linalg.det(RECTANGULAR))
        pair.reference.setState(state)
        pair.check()
        pair.check({0, RECIPROCAL}, tolerance=1e-3)


class Loading(unittest.TestCase):
    def test_there_is_still_one_cuda_platform(self):
        names = [openmm.Platform.getPlatform(i).getName() for i in range(openmm.Platform.getNumPlatforms())]
        self.assertEqual(names.count("CUDA"), 1)

    def import_with(self, **variables):
        command = [sys.executable, "-c", "import hyfft.openmm"]
        return subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, check=False
        ).stderr

    def test_another_version_is_refused(self):
        preloaded = f"{os.environ.get('LD_PRELOAD', '')} {os.environ['TEST_OTHER_VERSION']}"
        self.assertRegex(
            self.import_with(LD_PRELOAD=preloaded), r"built for OpenMM 8\.6.*, but this is OpenMM 7\.7;"
        )

    def test_it_needs_the_cuda_platform(self):
        with tempfile.TemporaryDirectory() as empty:
            self.assertIn("needs OpenMM's CUDA platform", self.import_with(OPENMM_PLUGIN_DIR=empty))


if __name__ == "__main__":
    try:
        has_gpu = bool(openmm.Platform.getPlatform("CUDA").getDevices())
    except openmm.OpenMMException:
        has_gpu = False
    if not has_gpu and not IS_VIRTUAL:
        print("skipped: there is no GPU")
        sys.exit()
    os.environ["HYFFT_LOG"] = "info"
    import hyfft.openmm  # noqa: F401

    unittest.main()
