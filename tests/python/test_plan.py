"""Plans against NumPy, on four parts over all ranks."""

import copy
import operator
import pickle
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

import hyfft
from hyfft import Layout, Plan, Problem
from support import (
    DEVICE,
    LIBRARIES,
    PARTS,
    WORLD,
    TestCase,
    alone,
    context,
    each_library,
    filled,
    one_rank,
    poisoned,
    random,
    to_library,
    to_numpy,
)

SIZE = (12, 10, 9)
AXES = (-3, -2, -1)


def aligned(library, size):
    memory = to_library(library, np.zeros(size + 256, np.uint8))
    start = -hyfft._layouts.View.of(memory).address % 256
    return memory[start : start + size]


class Plans(TestCase):
    def check(self, library, plan, grid, modes, back):
        layouts = plan.problem
        field = filled(library, plan.make_field(library), layouts.field, grid)
        spectrum, again = poisoned(plan.make_spectrum(library)), poisoned(plan.make_field(library))
        plan.forward(field, spectrum)
        self.assert_holds(spectrum, layouts.spectrum, modes)
        plan.backward(spectrum, again)
        self.assert_holds(again, layouts.field, back)

    def test_a_field_is_copied_and_pickled_as_a_list(self):
        field = Plan(context(), SIZE, float).make_field()
        for array in field:
            array[...] = 7
        for twin in copy.deepcopy(field), pickle.loads(pickle.dumps(field)):
            self.assertIs(type(twin), list)
            for mine, theirs in zip(field, twin, strict=True):
                self.assertIsNot(mine, theirs)
                np.testing.assert_array_equal(to_numpy(mine), to_numpy(theirs))

    def test_a_field_refuses_what_a_list_would_do_in_place_of_its_arrays(self):
        plan = Plan(context(), SIZE, float)
        field, other = plan.make_field(LIBRARIES[0]), plan.make_field(LIBRARIES[0])
        for operation, *operands in [
            (operator.imul, field, 2),
            (operator.mul, field, 2),
            (operator.mul, 2, field),
            (operator.iadd, field, other),
            (operator.iadd, field, np.ones(SIZE)),
            (operator.add, field, other),
            (operator.add, list(other), field),
            (operator.itruediv, field, np.float64(2)),
            (operator.setitem, field, slice(None), other),
            (hyfft.Field.copy, field),
        ]:
            with self.assertRaisesRegex(TypeError, "a Field"):
                operation(*operands)
        field[0] += 3
        self.assertEqual((len(field), to_numpy(field[0]).min()), (len(PARTS), 3))

    def test_the_context_knows_its_ranks_and_parts(self):
        self.assertEqual((context().rank, context().ranks), (WORLD.rank, WORLD.size))
        self.assertEqual(context().devices, tuple(PARTS))
        self.assertIn("parts", context().report())
        self.assertEqual([slab.box.volume for slab in context().split(SIZE, (0, 1, 1))], [270] * len(PARTS))

    @each_library
    def test_each_type_agrees_with_numpy_and_the_arrays_own_library(self, library):
        for dtype in ("float32", "float64", "complex64", "complex128"):
            name, grid = "fftn" if "complex" in dtype else "rfftn", random(SIZE, dtype)
            plan = Plan(context(), SIZE, getattr(library, dtype))
            for modes in (getattr(np.fft, name)(grid), getattr(library.fft, name)(to_library(library, grid))):
                self.check(library, plan, grid, modes, grid * grid.size)

    @each_library
    def test_a_batch_from_bricks_to_pencils(self, library):
        bricks, pencils = context().split(SIZE, (1, 2, 2)), context().split(SIZE, (2, 2, 1))
        plan = Plan(
            context(), Problem(SIZE, bricks, pencils, batch=3, scaling="symmetric"), complex, chunks=2
        )
        self.assertEqual([layout.box for layout in plan.problem.spectrum], [layout.box for layout in pencils])
        grid = random((3, *SIZE), complex)
        self.check(library, plan, grid, np.fft.fftn(grid, axes=AXES, norm="ortho"), grid)

    @each_library
    def test_kinds_and_the_halved_axis(self, library):
        problem = Problem(SIZE, kinds=("fourier", "fourier", "dct2"), halved_axis=0, scaling="backward")
        grid = random(SIZE, float)
        n, k = np.ogrid[:9, :9]
        modes = np.fft.rfftn(grid @ (2 * np.cos(np.pi * k * (2 * n + 1) / 18)), axes=(1, 0))
        self.check(library, Plan(context(), problem, float), grid, modes, grid)

        problem = Problem(SIZE, kinds=("none", "none", "dst1"), scaling="backward")
        modes = grid @ (2 * np.sin(np.pi * (k + 1) * (n + 1) / 10))
        self.check(library, Plan(context(), problem, float), grid, modes, grid)

    @each_library
    def test_padding(self, library):
        plan = Plan(context(), Problem((20, 10, 15), support=SIZE, scaling="backward"), float)
        grid = random(SIZE, float)
        self.check(library, plan, grid, np.fft.rfftn(grid, (20, 10, 15), AXES), grid)

    @each_library
    def test_pruning_with_idle_parts(self, library):
        plan = Plan(context(), Problem(SIZE, kept=(3, 1, 2), scaling="backward"), float)
        self.assertEqual(plan.spectrum_size, (3, 1, 2))
        self.assertEqual([plan.frequency(0, index) for index in range(3)], [0, 1, -1])
        grid, kept = random(SIZE, float), np.ix_([0, 1, -1], [0], [0, 1])
        modes = np.zeros((12, 10, 5), complex)
        modes[kept] = np.fft.rfftn(grid)[kept]
        self.check(library, plan, grid, modes[kept], np.fft.irfftn(modes, SIZE, AXES))

    @each_library
    def test_in_place(self, library):
        plan = Plan(context(), Problem(SIZE, in_place=True), "float32")
        field = plan.make_field(library)
        spectrum = plan.make_spectrum(sharing=field)
        self.assertEqual((field.layouts, spectrum.layouts), (plan.problem.field, plan.problem.spectrum))
        grid = random(SIZE, "float32")
        plan.forward(filled(library, field, field.layouts, grid), spectrum)
        self.assert_holds(spectrum, spectrum.layouts, np.fft.rfftn(grid))

        for foreign in (list(field), spectrum):
            with self.assertRaisesRegex(ValueError, "not this plan's field"):
                plan.make_spectrum(sharing=foreign)
        with self.assertRaisesRegex(ValueError, "not in place"):
            Plan(context(), SIZE, "float32").make_spectrum(sharing=field)

    @each_library
    def test_convolutions(self, library):
        grid, half = random(SIZE, float), (12, 10, 5)
        tables = {"real": random(half, float, 1), "complex": random(half, complex, 2)}
        for kinds in (["complex"], ["real", "complex"]):
            plan = Plan(context(), Problem(SIZE, multipliers=kinds, scaling="backward"), float)
            field = filled(library, plan.make_field(library), plan.problem.field, grid)
            products = [
                (
                    filled(
                        library, plan.make_multiplier(kind, library), plan.multiplier_layouts, tables[kind]
                    ),
                    poisoned(plan.make_field(library)),
                )
                for kind in kinds
            ]
            if len(kinds) == 1:
                plan.convolve(field, *products[0])
            else:
                plan.convolve(field, products)
            for kind, (_, output) in zip(kinds, products, strict=True):
                expected = np.fft.irfftn(tables[kind] * np.fft.rfftn(grid), SIZE, AXES)
                self.assert_holds(output, plan.problem.field, expected)

    @each_library
    def test_a_lone_strided_view_of_two_axes(self, library):
        whole = random((9, 14), complex)
        field = to_library(library, whole)[1:8, ::2]
        padded = to_library(library, np.full((8, 9), np.nan, complex))
        spectrum = padded[:7, 1:8].T
        plan = Plan(alone(), Problem((1, 7, 7), [Layout.of(field)], [Layout.of(spectrum)]), complex)
        plan.forward(field, spectrum)
        self.assert_close(spectrum, np.fft.fftn(whole[1:8, ::2]))
        self.assertEqual(np.isnan(to_numpy(padded)).sum(), 8 * 9 - 7 * 7)

    def test_an_offset_finds_its_point(self):
        array = np.arange(24).reshape(2, 3, 4)
        turned = Layout.of(array.T, (10, 20, 30))
        self.assertEqual(turned.offset((13, 21, 31)), array.T[3, 1, 1])
        self.assertEqual(Layout(Layout.of(array, (10, 20, 30)).box).offset((11, 22, 31)), array[1, 2, 1])

    @each_library
    def test_borrowed_scratch_and_a_dry_run(self, library):
        problem = Problem(SIZE, borrows_scratch=True, kept=(0, 0, 4))
        plan = Plan(context(), problem, float)
        self.assertEqual(Plan.dry_run(context(), problem, float), plan.footprint)
        self.assertGreater(plan.footprint.exchanged_bytes, 0)
        plan.use_scratch([aligned(library, plan.footprint.scratch_bytes) for _ in plan.devices])
        grid = random(SIZE, float)
        modes = np.fft.rfftn(grid)[..., :4]
        self.check(library, plan, grid, modes, np.fft.irfftn(modes, SIZE, AXES) * grid.size)

    def test_a_workspace_past_32_bits(self):
        footprint = Plan.dry_run(alone(2), (1024, 1024, 512), complex)
        self.assertEqual(footprint.exchanged_bytes, 2**32)
        self.assertEqual(footprint.workspace_bytes // 2**32, 1)

    @each_library
    def test_scratch_that_is_one_byte_short(self, library):
        plan = Plan(alone(2), Problem((16, 16, 16), borrows_scratch=True), np.float32)
        size = plan.footprint.scratch_bytes
        with self.assertRaisesRegex(hyfft.Error, f"needs {size}"):
            plan.use_scratch([aligned(library, size), aligned(library, size - 1)])

    def test_options_reach_the_plan(self):
        plans = [Plan(context(), (32, 32, 32), float, chunks=chunks) for chunks in (1, 4)]
        self.assertNotEqual(*(plan.describe() for plan in plans))

    def test_timings_are_switched_by_a_bool(self):
        timed, untimed = (Plan(context(), SIZE, float, timings=is_on) for is_on in (True, False))
        timed.forward(timed.make_field(), timed.make_spectrum())
        moved = timed.timings()["bytes"]
        self.assertEqual(moved["peer"] + moved["network"], timed.footprint.exchanged_bytes)
        with self.assertRaisesRegex(hyfft.Error, "does not time its calls"):
            untimed.timings()

    def test_a_measured_plan_is_remembered(self):
        with tempfile.TemporaryDirectory() as folder:
            options = {"effort": "measure", "tune_seconds": 0.01, "cache_dir": Path(folder)}
            self.assertIn("tuned from", Plan(context(), SIZE, float, **options).describe())
            self.assertIn("tuned as read from", Plan(context(), SIZE, float, **options).describe())

    def test_a_prediction_for_an_imagined_machine(self):
        machine = hyfft.Context.imagine(Path(__file__).parents[2] / "machines/dgx-a100.json", 16)
        size = (64, 64, 64)
        prediction = Plan.predict(machine, Problem(size, machine.split(size, (0, 1, 1))), "complex64")
        self.assertEqual((prediction["gpus"], prediction["nodes"]), (16, 2))
        self.assertEqual(prediction["exchanged_bytes"], 8 * 64**3 * 15 // 16)

    @one_rank
    def test_other_threads_run_during_a_call(self):
        if DEVICE != hyfft.HOST:
            self.skipTest("a call on a GPU does not wait")
        plan = Plan(alone(), (64, 64, 64), complex)
        field, spectrum = plan.make_field(), plan.make_spectrum()
        met = threading.Event()
        deadline = time.monotonic() + 20

        # Two threads can meet inside a plan only if it lets go of the GIL.
        def call():
            while not met.is_set() and time.monotonic() < deadline:
                try:
                    plan.forward(field, spectrum)
                except hyfft.Error as error:
                    if "two threads" in str(error):
                        met.set()

        other = threading.Thread(target=call)
        other.start()
        call()
        other.join()
        self.assertTrue(met.is_set())
