"""Mistakes raise what was expected, and leave no rank waiting."""

import os
import signal
import sys
import unittest
from unittest import mock

import numpy as np

import hyfft
from hyfft import Layout, Plan, PmeProblem, PmeSolver, Problem
from support import (
    DEVICE,
    LIBRARIES,
    NAMES,
    ON_GPU,
    WORLD,
    TestCase,
    alone,
    context,
    each_library,
    gpu,
    random,
    several_ranks,
    to_library,
)

SIZE = (8, 6, 4)


class Mistakes(TestCase):
    @each_library
    def test_in_arrays_and_streams(self, library):
        plan = Plan(alone(), SIZE, "float32")
        grid, (spectrum,) = random(SIZE, "float32"), plan.make_spectrum(library)
        field = to_library(library, grid)
        transposed = to_library(library, grid.swapaxes(0, 2).copy()).swapaxes(0, 2)
        for error, text, arguments in [
            (
                TypeError,
                "field array 0: it holds float64; expected float32",
                [to_library(library, grid.astype(float)), spectrum],
            ),
            (TypeError, "spectrum array 0: it holds float32; expected complex64", [field, field]),
            (ValueError, r"shape \(7, 6, 4\); expected \(8, 6, 4\)", [field[1:], spectrum]),
            (ValueError, r"shape \(8, 6\); expected", [field[..., 0], spectrum]),
            (ValueError, r"strides \(1, 8, 48\); expected \(24, 4, 1\)", [transposed, spectrum]),
            (ValueError, "2 field arrays; expected a list of 1", [[field, field], spectrum]),
            (TypeError, "no array", [None, spectrum]),
            (TypeError, "no array", [field, "spectrum"]),
            (TypeError, "'fast' is no stream", [field, spectrum, "fast"]),
            (hyfft.Error, "^the call has 2 streams", [field, spectrum, [0, 0]]),
        ]:
            with self.assertRaisesRegex(error, text):
                plan.forward(*arguments)
        plan.forward(field, spectrum, 0)
        self.assert_close(spectrum, np.fft.rfftn(grid))

    @unittest.skipIf(ON_GPU, "only NumPy has read-only arrays")
    def test_a_read_only_array_serves_only_as_an_input_that_is_left_intact(self):
        plan = Plan(alone(), SIZE, float)
        field, spectrum = random(SIZE, float), plan.make_spectrum()
        field.flags.writeable = False
        plan.forward(field, spectrum)
        with self.assertRaisesRegex(ValueError, "field array 0: it is read-only"):
            plan.backward(spectrum, field)
        with self.assertRaisesRegex(ValueError, "field array 0: it is read-only"):
            Plan(alone(), Problem(SIZE, overwrite_input=True), float).forward(field, spectrum)

    def test_a_read_only_array_whose_dlpack_does_not_say_so(self):
        plan = Plan(alone(), SIZE, complex)
        (field,), (spectrum,) = plan.make_field(), plan.make_spectrum()

        class Foreign:
            def __init__(self, is_read_only):
                self.__cuda_array_interface__ = {"data": (0, is_read_only)}

            def __dlpack__(self, **_):
                return spectrum.__dlpack__()

        plan.forward(field, Foreign(False), 0)
        with self.assertRaisesRegex(ValueError, "spectrum array 0: it is read-only"):
            plan.forward(field, Foreign(True), 0)

    def test_an_mpi4py_of_another_mpi(self):
        with (
            mock.patch.object(hyfft._core, "communicator_bytes", 12 - hyfft._core.communicator_bytes),
            self.assertRaisesRegex(hyfft.Error, "built with another MPI"),
        ):
            hyfft.Context(WORLD)

    @several_ranks
    def test_a_timeout_ends_the_wait_for_a_rank_that_makes_no_plan(self):
        WORLD.Barrier()
        impatient = hyfft.Context(WORLD, [hyfft.HOST], timeout=4)
        if WORLD.rank == 0:
            with self.assertRaisesRegex(hyfft.Error, "rank 1"):
                Plan(impatient, SIZE, float)
        WORLD.Barrier()

    @several_ranks
    def test_synchronize_reports_a_rank_in_another_call(self):
        plan = Plan(hyfft.Context(WORLD, [DEVICE]), Problem(SIZE, computing_parts=WORLD.size), complex)
        field, spectrum = plan.make_field(), plan.make_spectrum()
        with self.assertRaisesRegex(hyfft.Error, "another call"):
            plan.forward(field, spectrum, 0) if WORLD.rank == 0 else plan.backward(spectrum, field, 0)
            plan.synchronize()
        with self.assertRaisesRegex(hyfft.Error, "after its failure"):
            plan.synchronize()

    @gpu
    def test_an_array_on_another_device(self):
        plan = Plan(alone(), SIZE, float)
        with self.assertRaisesRegex(ValueError, "it is on the host; expected GPU 0"):
            plan.forward(np.zeros(SIZE), plan.make_spectrum())

    @unittest.skipUnless("torch" in NAMES, "it needs PyTorch")
    def test_tensors_that_are_more_than_their_memory(self):
        torch, plan = sys.modules["torch"], Plan(alone(), SIZE, complex)
        (field,), spectrum = plan.make_field(torch), plan.make_spectrum(torch)
        with self.assertRaisesRegex(ValueError, "resolve_conj"):
            plan.forward(field.conj(), spectrum)
        with self.assertRaisesRegex(ValueError, "detach"):
            plan.forward(field.requires_grad_(), spectrum)

    def test_in_a_problem_on_one_rank_are_raised_on_all(self):
        is_wrong = WORLD.rank == WORLD.size - 1
        for error, text, wrong in [
            (TypeError, "the dtype is int32; expected one of float32", {"dtype": np.int32}),
            (TypeError, r"size is \(8, 6\);.* 2-D grid, write \(1, 8, 6\)", {"problem": (8, 6)}),
            (
                TypeError,
                r"write \('none', 'dct2', 'dst1'\)",
                {"problem": Problem(SIZE, kinds=("dct2", "dst1"))},
            ),
            (
                TypeError,
                r"kinds is \['dct2', 'dct2', 'dct2', ",
                {"problem": Problem(SIZE, kinds=["dct2"] * 4)},
            ),
            (
                TypeError,
                "multipliers is 'real'; expected a list",
                {"problem": Problem(SIZE, multipliers="real")},
            ),
            (TypeError, "expected a hyfft.Problem", {"problem": PmeProblem(SIZE)}),
            (TypeError, "batch is 1.5; expected an integer", {"problem": Problem(SIZE, batch=1.5)}),
            (TypeError, "expected a list of Layout", {"problem": Problem(SIZE, Layout.of(np.zeros(SIZE)))}),
            (ValueError, "scaling is 'ortho'; expected one of", {"problem": Problem(SIZE, scaling="ortho")}),
            (hyfft.Error, "the batch is 0", {"problem": Problem(SIZE, batch=0)}),
            (hyfft.Error, "no option 'chunk'", {"chunk": 2}),
        ]:
            with self.assertRaisesRegex(error if is_wrong else hyfft.Error, text):
                Plan(context(), **{"problem": SIZE, "dtype": float, **(wrong if is_wrong else {})})
        with self.assertRaisesRegex(ValueError if is_wrong else hyfft.Error, "a device is 'gpu'"):
            hyfft.Context(WORLD, ["gpu" if is_wrong else hyfft.HOST])
        with self.assertRaisesRegex(TypeError, "expected one of float32, float64$"):
            PmeSolver(context(), PmeProblem((8, 8, 8)), complex)
        with self.assertRaisesRegex(TypeError, "expected an Intracomm"):
            hyfft.Context([0, 1])

    @several_ranks
    def test_communicators_that_are_no_group(self):
        from mpi4py import MPI

        half = WORLD.Split(WORLD.rank % 2)
        between = half.Create_intercomm(0, WORLD, 1 - WORLD.rank % 2)
        for communicator, text in [(between, "is an intercommunicator"), (MPI.COMM_NULL, "MPI_COMM_NULL")]:
            with self.assertRaisesRegex(hyfft.Error, text):
                hyfft.Context(communicator, [hyfft.HOST])
        between.Free()
        half.Free()

    @several_ranks
    def test_several_ranks_in_a_forked_child(self):
        ranks = hyfft.Context(WORLD, [hyfft.HOST])
        child = os.fork()
        if child == 0:
            status = 1
            try:
                signal.alarm(20)
                for work in [lambda: Plan(ranks, SIZE, float), lambda: hyfft.Context(WORLD, [hyfft.HOST])]:
                    with self.assertRaisesRegex(hyfft.Error, "forked after MPI was initialised"):
                        work()
                status = 0
            finally:
                os._exit(status)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_a_stream_in_the_place_of_an_output(self):
        plan = Plan(alone(), Problem(SIZE, multipliers=["real", "real"]), float)
        library = LIBRARIES[0]
        products = [(plan.make_multiplier("real", library), plan.make_field(library)) for _ in range(2)]
        with self.assertRaisesRegex(ValueError, "`streams` must be given by name"):
            plan.convolve(plan.make_field(library), products, 0)

    @several_ranks
    def test_in_a_call_on_one_rank_are_raised_on_all(self):
        for error, text, damage in [
            (ValueError, "shape", lambda table, output, streams: (table, [a[1:] for a in output], streams)),
            (TypeError, "no array", lambda table, output, streams: ([None] * len(table), output, streams)),
            (TypeError, "no stream", lambda table, output, streams: (table, output, 1.5)),
        ]:
            plan = Plan(context(), Problem(SIZE, multipliers=["real"]), float)
            library = LIBRARIES[0]
            arguments = plan.make_multiplier("real", library), plan.make_field(library), None
            with self.assertRaisesRegex(*(error, text) if WORLD.rank == 1 else (hyfft.Error, "^rank 1")):
                plan.convolve(
                    plan.make_field(library), *(damage(*arguments) if WORLD.rank == 1 else arguments)
                )
                plan.synchronize()
