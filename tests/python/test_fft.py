"""The fftn family against NumPy's."""

import concurrent.futures
import os
import unittest
from unittest import mock

import numpy as np

import hyfft
from hyfft import _plan_cache, _transform
from support import (
    DEVICE,
    LIBRARIES,
    ON_GPU,
    TestCase,
    alone,
    each_library,
    one_rank,
    poisoned,
    random,
    to_library,
    to_numpy,
    use_devices,
    use_helpers,
)

NAMES = ("fftn", "ifftn", "rfftn", "irfftn")
CASES = [
    ((6, 5, 4), {}),
    ((17,), {"norm": "ortho"}),
    ((6, 7), {"axes": (1, 0), "norm": "forward"}),
    ((6, 1, 5), {"s": (4, 3, 9), "axes": (0, 1, 2)}),
    ((3, 1, 4), {"s": (4, 1), "axes": (2, 1)}),
    ((2, 3, 4, 5, 6), {"axes": (-3, -2, -1)}),
    ((4, 5, 6, 3), {"axes": (2, 0, 1)}),
    ((2, 3, 2, 4, 2, 5, 2), {"s": (4, 3, 5), "axes": (1, 5, 3), "norm": "ortho"}),
    ((3, 2, 4, 3, 5), {}),
    ((0, 4), {"axes": (1,)}),
]


def input_for(name, shape, real=float):
    return random(shape, real if name == "rfftn" else np.result_type(real, np.complex64))


@one_rank
class Functions(TestCase):
    def setUp(self):
        use_devices(self, 4)

    def check(self, name, array, **arguments):
        before = to_numpy(array).copy()
        result = getattr(hyfft, name)(array, **arguments)
        self.assertIs(type(result), type(array))
        self.assertEqual(getattr(result, "device", None), getattr(array, "device", None))
        self.assert_close(
            result, getattr(np.fft, name)(before.astype(np.result_type(before, float)), **arguments)
        )
        np.testing.assert_array_equal(to_numpy(array), before)
        return to_numpy(result)

    def check_cases(self, convert):
        for name in NAMES:
            for shape, arguments in CASES:
                with self.subTest(name=name, shape=shape):
                    self.check(name, convert(input_for(name, shape)), **arguments)

    @each_library
    def test_lengths_axes_and_norms(self, library):
        self.check_cases(lambda array: to_library(library, array))

    def test_a_host_array_travels_to_the_parts_and_back(self):
        # Only a context of GPUs calls for this, but host parts can stand in for them.
        with mock.patch.object(_transform.Executor, "is_staged", True):
            self.check_cases(np.asfortranarray)
        self.assertEqual(len(list(_plan_cache._entries.values())[-1].plan.devices), 4)

    def test_lengths_stand_for_the_last_axes(self):
        array = random((3, 4, 5), float)
        self.assert_close(hyfft.fftn(array.tolist(), (-1, 7)), np.fft.fftn(array, (4, 7), (1, 2)))

    @each_library
    def test_the_result_has_numpys_type(self, library):
        values = np.random.default_rng(0).integers(0, 3, (4, 6))
        wider = {"bool": "D", "int16": "D", "int64": "D", "float16": "F", "float32": "F", "float64": "D"}
        for given, expected in wider.items():
            array = to_library(library, values.astype(given))
            self.assertEqual(
                [self.check(name, array).dtype.char for name in NAMES], [*expected * 3, expected.lower()]
            )

    @each_library
    def test_views(self, library):
        for name in NAMES:
            array = to_library(library, input_for(name, (4, 6, 5, 8), np.float32))
            self.check(name, array[1:, ::2, 0, 1:7])
            self.check(name, array.swapaxes(0, 3), axes=(2, 3))
            self.check(name, array[:, :5], axes=(3,))
            self.check(name, library.broadcast_to(array[0, 0, 0], (3, 8)))
        self.assert_close(hyfft.fftn(array.conj()), np.fft.fftn(to_numpy(array).conj()))

    def test_negative_strides(self):
        library = LIBRARIES[0]  # PyTorch has none
        for name in NAMES:
            for real in (np.float32, float):
                array = to_library(library, input_for(name, (6, 8), real))
                for view in (array[::-1], array[:, ::-2], library.rot90(array)):
                    expected = self.check(name, view)
                    (out,) = poisoned([to_library(library, expected)[::-1]])
                    getattr(hyfft, name)(view, out=out)
                    self.assert_close(out, expected)
        plan = hyfft.Plan(alone(), (1, 6, 8), complex)
        with self.assertRaisesRegex(ValueError, r"strides \(-8, 1\)"):
            plan.forward(array[::-1], array.copy())

    @unittest.skipUnless(LIBRARIES[0].__name__ == "cupy", "it needs CuPy")
    def test_views_that_cupy_cannot_read_are_refused(self):
        reals = LIBRARIES[0].zeros((6, 9), np.float32)
        for view, text in ((reals[:, :8], "whole elements"), (reals[0, 1:], "not aligned")):
            with self.assertRaisesRegex(ValueError, text):
                hyfft.fftn(view.view(np.complex64))

    def test_what_only_numpy_can_make(self):
        array = random((5, 6), float)
        records = np.zeros(array.shape, [("flag", "u1"), ("value", float)])
        records["value"] = array
        array.flags.writeable = False
        for view in (array, array[::-1], array.astype(">f8"), records["value"]):
            self.check("rfftn", view)

    @each_library
    def test_out(self, library):
        grid = random((4, 5, 6), complex)
        array = to_library(library, grid)
        dense, wide = poisoned(
            [to_library(library, np.zeros(shape, complex)) for shape in (grid.shape, (4, 7, 6))]
        )
        for out in (dense, wide[:, :5], array):
            self.assertIs(hyfft.fftn(array, axes=(2,), out=out), out)
            self.assert_close(out, np.fft.fft(grid))
        self.assertTrue(np.isnan(to_numpy(wide[:, 5:])).all())

    def test_mistakes(self):
        array = random((4, 6), complex)
        for error, text, function, arguments in [
            (TypeError, "expects real", hyfft.rfftn, {}),
            (ValueError, "expected 'backward'", hyfft.fftn, {"norm": "unit"}),
            (IndexError, "no axis 2", hyfft.fftn, {"axes": (2,)}),
            (ValueError, "at most once", hyfft.fftn, {"axes": (1, -1)}),
            (ValueError, "one for each", hyfft.fftn, {"s": (4, 4), "axes": (0,)}),
            (ValueError, "at least one", hyfft.fftn, {"s": (4, 0)}),
            (ValueError, "needs an axis", hyfft.irfftn, {"axes": ()}),
            (TypeError, "expected complex128", hyfft.fftn, {"out": array.real.copy()}),
            (ValueError, r"expected \(4, 10\)", hyfft.irfftn, {"out": array.real.copy()}),
            (ValueError, "read-only", hyfft.fftn, {"out": np.broadcast_to(array, (4, 6))}),
        ]:
            with self.assertRaisesRegex(error, text):
                function(array, **arguments)
        with self.assertRaisesRegex(TypeError, "expected numbers"):
            hyfft.fftn(["a", "b"])

    def test_threads_share_a_plan(self):
        arrays = [random((32, 32, 32), complex, seed) for seed in range(8)]
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            for array, result in zip(arrays, pool.map(hyfft.fftn, arrays), strict=True):
                self.assert_close(result, np.fft.fftn(array))

    @each_library
    def test_a_large_array_is_distributed_if_that_is_predicted_to_gain(self, library):
        use_helpers(self)
        if ON_GPU:
            del os.environ["HYFFT_EFFORT"]
        array = to_library(library, random((256, 256, 256), np.float32))
        modes = hyfft.rfftn(array)
        self.assert_close(modes, library.fft.rfftn(array))
        self.assert_close(hyfft.irfftn(modes), array)
        self.assertEqual([entry.plan.devices for entry in _plan_cache._entries.values()], [(DEVICE,) * 4])
