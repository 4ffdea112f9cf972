"""The one-line functions against NumPy's."""

import concurrent.futures
import os
import pickle
import unittest
from unittest import mock

import numpy as np

import hyfft
from hyfft import _plan_cache, _steps, _transform
from hyfft._arguments import Request
from support import (
    DEVICE,
    LIBRARIES,
    ON_GPU,
    TestCase,
    alone,
    each_library,
    on_gpus,
    one_rank,
    poisoned,
    random,
    to_library,
    to_numpy,
    use_devices,
    use_helpers,
    with_helpers_on_the_host,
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
    ((4, 5), {"s": (6, 3, 4, 8), "axes": (0, 1, -2, 1), "norm": "ortho"}),
]


def input_for(name, shape, real=float):
    return random(shape, real if name.startswith(("rfft", "ihfft")) else np.result_type(real, np.complex64))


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

    @each_library
    def test_the_functions_of_one_and_two_axes(self, library):
        for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
            array = to_library(library, input_for(name, (4, 6, 5)))
            self.check(name, array)
            self.check(name, array, n=9, axis=0, norm="forward")
            (out,) = poisoned([to_library(library, expected := self.check(name, array, n=3, axis=1))])
            self.assertIs(getattr(hyfft, name)(array, 3, out=out, dim=1), out)
            self.assert_close(out, expected)
            if "h" not in name:
                self.check(name + "2", array)
                self.check(name + "2", array, s=(3, 7), axes=(2, 0))
        for name in ("fftshift", "ifftshift"):
            self.check(name, array)
            self.check(name, array, axes=2)

    def test_minus_one_is_no_length_of_a_single_axis(self):
        self.assertRaisesRegex(ValueError, "Invalid number of FFT data points", hyfft.fft, np.ones(4), n=-1)

    def test_it_has_all_of_numpys_names(self):
        self.assertLessEqual(set(np.fft.__all__) - {"helper"}, set(hyfft.__all__))
        self.assertIs(pickle.loads(pickle.dumps(hyfft.rfft2)), hyfft.rfft2)

    @each_library
    def test_random_views_of_few_shapes_each_get_their_own_result(self, library):
        """Calls that differ in any one respect must not be taken for each other."""
        draw = np.random.default_rng(23)
        for _ in range(400):
            name, real = draw.choice(NAMES), [np.float32, float][draw.integers(2)]
            array = to_library(library, input_for(name, (4,) * draw.integers(2, 6), real))
            array = array.swapaxes(*draw.integers(array.ndim, size=2).tolist())
            array = array[tuple([slice(2), slice(1, 3), slice(0, 4, 2)][i] for i in draw.integers(3, size=2))]
            axes = draw.permutation(array.ndim)[: draw.integers(1, 3)].tolist()
            s = [None, draw.integers(1, 4, len(axes)).tolist()][draw.integers(2)]
            self.check(name, array, s=s, axes=axes, norm=[None, "forward"][draw.integers(2)])

    @each_library
    def test_a_repeated_call_decides_nothing_again(self, library):
        with mock.patch.object(_transform, "plan_steps", wraps=_transform.plan_steps) as plan_steps:
            for seed in range(3):
                self.check("rfftn", to_library(library, random((5, 6), float, seed)), s=[4, 8], axes=[0, 1])
        self.assertEqual(plan_steps.call_count, 1)

    @each_library
    def test_calls_that_differ_in_one_respect_are_told_apart(self, library):
        grid = to_library(library, random((8, 8), complex))
        for _ in range(2):
            for array in (
                grid,
                grid.T,
                grid[:4],
                grid[::2],
                to_library(library, random((8, 8), "complex64")),
            ):
                for arguments in (
                    {},
                    {"axes": (0,)},
                    {"axes": [1]},
                    {"s": (3,), "axes": (1,)},
                    {"norm": "ortho"},
                ):
                    self.check("fftn", array, **arguments)

    @each_library
    def test_a_view_is_not_copied_and_gives_its_order_to_the_result(self, library):
        array = to_library(library, random((4, 5, 6), complex))
        with mock.patch.object(_steps.Copy, "run", side_effect=AssertionError):
            self.check("fftn", array[:, :3], s=(4,), axes=(2,))
            self.check("fftn", array.swapaxes(0, 2), axes=(0,))
        self.assertEqual(hyfft.Layout.of(hyfft.fftn(array.swapaxes(0, 2))).strides, (1, 6, 30))

    @each_library
    def test_a_field_is_padded_without_a_copy(self, library):
        with mock.patch.object(_steps.Copy, "run", side_effect=AssertionError):
            for name in "fftn", "rfftn":
                array = to_library(library, input_for(name, (3, 1, 4, 2, 5)))
                self.check(name, array[0, 0, :, 0], s=(9, 8), axes=(0, 1))
                self.check(name, array, s=(7, 3, 2), axes=(2, 1, 0))
                self.check(name, array, s=(4, 2, 5, 3, 7), axes=range(5), norm="ortho")

    def test_a_host_array_travels_to_the_parts_and_back(self):
        for most_points, parts in ((10**6, 1), (0, 4)):
            hyfft.clear_cache()
            with on_gpus(), mock.patch.object(_steps, "MAX_POINTS_ON_ONE_GPU", most_points):
                self.check_cases(lambda array: array[::-1] if parts == 1 else np.asfortranarray(array))  # noqa: B023
            self.assertEqual(max(len(entry.plan.devices) for entry in _plan_cache._entries.values()), parts)

    @unittest.skipUnless(hyfft._core.has_fftw, "the host needs FFTW")
    def test_a_host_array_stays_if_the_gpus_lack_memory(self):
        lack = hyfft._core.Error("out of memory")
        with on_gpus(), mock.patch.object(_steps.StagedPlanCall, "_find_plan", side_effect=lack):
            self.check_cases(np.asfortranarray)

    def test_a_host_array_travels_only_if_it_is_large_and_the_cores_are_few(self):
        for shape, axes, threads, travels in [
            ((256, 256, 256), None, 2, True),
            ((256, 256, 256), None, 16, False),
            ((64, 64, 64), None, 1, False),
            ((1 << 20, 16), (1,), 1, False),
        ]:
            with (
                mock.patch.object(_plan_cache, "host_threads", return_value=threads),
                mock.patch.object(
                    _plan_cache, "default_context", return_value=mock.Mock(devices=[0])
                ) as gpus,
            ):
                request = Request.of("rfftn", shape, float, None, axes, None)
                self.assertEqual((_steps.is_faster_on_gpus(request), gpus.called), (travels, travels))
        self.assertGreaterEqual(_plan_cache.host_threads(), 1)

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
            (TypeError, "given too", hyfft.fft, {"axis": 0, "dim": 1}),
            (TypeError, "float", hyfft.fft, {"n": 4.0}),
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

    @with_helpers_on_the_host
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
