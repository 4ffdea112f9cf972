"""From atoms to forces, against Ewald's sum with no grid."""

import functools
import itertools
import unittest

import numpy as np

from hyfft import AtomsProblem, Error, Pme, choose_pme_parameters
from support import (
    NAMES,
    WORLD,
    TestCase,
    alone,
    context,
    each_library,
    one_rank,
    random,
    to_library,
    to_numpy,
)

if "torch" in NAMES:
    import torch

CELL = np.array([[2.0, 0, 0], [0.3, 1.8, 0], [-0.2, 0.4, 1.7]])
ALPHA, SIZE = choose_pme_parameters(CELL, cutoff=1.5, tolerance=1e-7, order=8)
COUNT = 9
POSITIONS, CHARGES = 3 * random((COUNT, 3), float), random((COUNT,), float, 1)


def ewald_sum():
    """The forces and the potentials."""
    m = np.array([k for k in itertools.product(range(-8, 9), repeat=3) if any(k)]) @ np.linalg.inv(CELL).T
    square = (m**2).sum(1)
    green = np.exp(-((np.pi / ALPHA) ** 2) * square) / (np.pi * np.linalg.det(CELL) * square)
    waves = np.exp(2j * np.pi * POSITIONS @ m.T)
    terms = waves * green * (CHARGES @ waves).conj()
    return 2 * np.pi * CHARGES[:, None] * (terms.imag @ m), terms.real.sum(1)


FORCES, POTENTIALS = ewald_sum()


def prepare(dtype=float, **members):
    pme = Pme(alone(), AtomsProblem(SIZE, COUNT, order=8, **members), dtype)
    pme.set_ewald(CELL, ALPHA)
    return pme


class Steps(TestCase):
    def assert_near(self, found, expected):
        np.testing.assert_allclose(to_numpy(found), expected, rtol=0, atol=2e-5)

    @each_library
    def test_each_box_gives_its_atoms(self, library):
        boxes = context().split(SIZE, (0, 1, 1))
        pme = Pme(context(), AtomsProblem(SIZE, COUNT, order=8, boxes=boxes), float)
        pme.set_ewald(CELL, ALPHA)
        planes = POSITIONS @ np.linalg.inv(CELL)[:, 0] % 1 * SIZE[0]
        owned = [(box.lower[0] <= planes) & (planes < box.upper[0]) for box, *_ in boxes]
        positions, charges, forces, potentials = (
            [to_library(library, array[mine]) for mine in owned]
            for array in (POSITIONS, CHARGES, np.nan * FORCES, np.nan * POTENTIALS)
        )
        sums = pme.compute_and_sum(positions, charges, forces, potentials)
        self.assert_near(np.array(sums.energy), CHARGES @ POTENTIALS / 2)
        for mine, force, potential in zip(owned, forces, potentials, strict=True):
            self.assert_near(force, FORCES[mine])
            self.assert_near(potential, POTENTIALS[mine])

        shares = [to_library(library, np.full(7, np.nan)) for _ in pme.devices]
        pme.compute_and_share(positions, charges, None, shares)
        np.testing.assert_allclose(
            WORLD.allreduce(sum(map(to_numpy, shares))), [sums.energy, *sums.virial], 1e-12
        )

    @one_rank
    @each_library
    def test_views_and_fixed_point(self, library):
        pme = prepare("float32")
        fours = to_library(library, np.column_stack([POSITIONS, CHARGES]).astype("float32"))
        planes = to_library(library, np.full((3, COUNT + 2), 2**20))
        pme.compute(fours[:, :3], fours[:, 3], planes.T[:COUNT], adds=True, fixed_point_scale=2**20)
        self.assert_near(to_numpy(planes).T / 2**20 - 1, np.vstack([FORCES, np.zeros((2, 3))]))
        self.assertEqual(pme.compute_and_sum(fours[:0, :3], fours[:0, 3], None).energy, 0)

    @one_rank
    def test_the_interaction_is_passed_on(self):
        self.assertIn("dispersion", prepare(interaction="dispersion").describe())
        self.assertLess(
            choose_pme_parameters(CELL, 1, 1e-3).alpha,
            choose_pme_parameters(CELL, 1, 1e-3, 4, "dispersion").alpha,
        )

    @one_rank
    @each_library
    def test_mistakes_are_named(self, library):
        pme = prepare()
        x, q, f = (to_library(library, array) for array in (POSITIONS, CHARGES, FORCES))
        for kind, words, arguments in [
            (ValueError, r"positions array 0: it has the shape \(3, 9\); expected \(atoms, 3\)", (x.T, q, f)),
            (ValueError, r"charges array 0: it has the shape \(8,\); expected \(9,\)", (x, q[1:], f)),
            (ValueError, "expected positive ones", (x, library.broadcast_to(q[:1], (COUNT,)), f)),
            (ValueError, "has 2 forces arrays", (x, q, [f, f])),
            (
                TypeError,
                "holds float32; expected float64 or int64",
                (x, q, to_library(library, FORCES.astype("f4"))),
            ),
            (Error, "the potentials of box 0 overlap the forces", (x, q, f, f[:, 1])),
        ]:
            with self.subTest(words=words), self.assertRaisesRegex(kind, words):
                pme.compute(*arguments)
        x[4, 1] = float("inf")
        with self.assertRaisesRegex(Error, "atom 4 of box 0 has a position that is not finite"):
            pme.compute_and_sum(x, q, f)


def leaves(dtype=float):
    return [to_library(torch, array.astype(dtype)).requires_grad_() for array in (POSITIONS, CHARGES, CELL)]


def energy_without_grid(positions, charges, cell):
    indices = [k for k in itertools.product(range(-8, 9), repeat=3) if any(k)]
    m = cell.new_tensor(indices) @ torch.linalg.inv(cell).T
    square, phases = (m**2).sum(1), 2 * np.pi * positions @ m.T
    green = torch.exp(-((np.pi / ALPHA) ** 2) * square) / (np.pi * torch.linalg.det(cell) * square)
    return 3 * (green * ((charges @ phases.cos()) ** 2 + (charges @ phases.sin()) ** 2)).sum() / 2


@unittest.skipUnless("torch" in NAMES, "it needs PyTorch")
class Energy(TestCase):
    @one_rank
    def test_the_derivatives_are_those_of_ewalds_sum(self):
        def derivatives(energy, arguments):
            """The energy, its gradients, and those of a loss that is made of them."""
            first = torch.autograd.grad(value := energy(*arguments), arguments, create_graph=True)
            second = torch.autograd.grad(value + sum((each**2).sum() for each in first), arguments)
            return [to_numpy(each.detach()) for each in (value, *first, *second)]

        expected = derivatives(energy_without_grid, leaves())
        for dtype in ("float32", "float64"):
            found = derivatives(
                functools.partial(prepare(dtype).energy, alpha=ALPHA, coulomb=3), leaves(dtype)
            )
            for ours, theirs in zip(found, expected, strict=True):
                self.assertEqual(ours.dtype, dtype)
                np.testing.assert_allclose(ours, theirs, rtol=0, atol=2e-4 * np.abs(theirs).max())

    @one_rank
    def test_gradcheck_and_gradgradcheck_on_a_coarse_grid(self):
        for interaction in ("coulomb", "dispersion"):
            pme = Pme(alone(), AtomsProblem((10, 9, 8), COUNT, interaction=interaction), float)
            energy = functools.partial(pme.energy, alpha=ALPHA)
            torch.autograd.gradcheck(energy, leaves(), atol=1e-7, rtol=1e-5)
            torch.autograd.gradgradcheck(energy, leaves(), atol=1e-6, rtol=1e-4)

    @one_rank
    def test_a_loss_that_overflows_gives_nan(self):
        x, q, cell = leaves()
        (gradient,) = torch.autograd.grad(prepare().energy(x, q, cell, ALPHA), x, create_graph=True)
        self.assertTrue(torch.autograd.grad(torch.inf * gradient.sum(), q)[0].isnan().all())

    @one_rank
    def test_under_torch_func_and_compile(self):
        pme, (x, q, _) = prepare(), leaves()

        def energy(positions):
            return 2 * pme.energy(positions, q, CELL, ALPHA)

        compiled = torch.compile(energy, backend="aot_eager")
        for gradient in (torch.func.grad(energy)(x), torch.autograd.grad(compiled(x), x)[0]):
            np.testing.assert_allclose(to_numpy(gradient.detach()), -2 * FORCES, rtol=0, atol=4e-5)

    def test_what_it_cannot_do_is_refused(self):
        pme, (x, q, cell) = prepare(), leaves()
        value = pme.energy(x, q, cell, ALPHA)
        with self.assertRaisesRegex(RuntimeError, "first and second derivatives"):
            for _ in range(3):
                value = torch.autograd.grad(value, x, create_graph=True)[0][0, 0]
        with self.assertRaisesRegex(TypeError, "the charges are a ndarray"):
            pme.energy(x, CHARGES, cell, ALPHA)
        with self.assertRaisesRegex(ValueError, "no derivative by alpha"):
            pme.energy(x, q, cell, torch.tensor(ALPHA, requires_grad=True))
        divided = Pme(context(), AtomsProblem(SIZE, COUNT, boxes=context().split(SIZE, (0, 1, 1))), float)
        with self.assertRaisesRegex(ValueError, "several ranks or boxes"):
            divided.energy(x, q, cell, ALPHA)
