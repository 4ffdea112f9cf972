"""Calls follow a slow producer and precede a consumer, on streams that do not wait for stream 0."""

import functools
import os
from unittest import mock

import numpy as np

import hyfft
from support import (
    WORLD,
    TestCase,
    context,
    each_library,
    filled,
    gpu,
    one_rank,
    poisoned,
    random,
    to_library,
)

SIZE = (32, 24, 20)
CYCLES = 400_000_000  # a fifth of a second


@functools.cache
def spin_kernel(cupy):
    body = "for (const long long start = clock64(); clock64() - start < cycles;) {}"
    return cupy.RawKernel(f'extern "C" __global__ void spin(long long cycles) {{ {body} }}', "spin")


class SideStream:
    """A new stream of CuPy or PyTorch."""

    def __init__(self, library):
        self.library = library
        self.is_cupy = library.__name__ == "cupy"
        self.stream = library.cuda.Stream(non_blocking=True) if self.is_cupy else library.cuda.Stream()

    def current(self):
        return self.stream if self.is_cupy else self.library.cuda.stream(self.stream)

    def is_busy(self):
        return not (self.stream.done if self.is_cupy else self.stream.query())

    def synchronize_device(self):
        (self.library.cuda.Device() if self.is_cupy else self.library.cuda).synchronize()

    def copy(self, sources, targets, after_cycles=0):
        with self.current():
            if self.is_cupy:
                spin_kernel(self.library)((1,), (1,), (np.int64(after_cycles),))
            else:
                self.library.cuda._sleep(after_cycles)
            for source, target in zip(sources, targets, strict=True):
                target[...] = source


@gpu
class Streams(TestCase):
    def check(self, library, call):
        plan, side = hyfft.Plan(context(), SIZE, complex), SideStream(library)
        grid = random(SIZE, complex)
        values = filled(library, plan.make_field(library), plan.problem.field, grid)
        field, spectrum, copies = (
            plan.make_field(library),
            plan.make_spectrum(library),
            plan.make_spectrum(library),
        )
        # The first rounds load kernels and record graphs, which may wait for the device and hide a mistake.
        for cycles in (0, 0, 0, 0, CYCLES):
            poisoned([*field, *spectrum, *copies])
            side.synchronize_device()
            side.copy(values, field, cycles)
            call(plan, field, spectrum, side)
            has_returned_early = side.is_busy()
            side.copy(spectrum, copies)
            side.stream.synchronize()
            self.assert_holds(copies, plan.problem.spectrum, np.fft.fftn(grid))
        self.assertTrue(has_returned_early or WORLD.size > 1)

    @each_library
    def test_the_current_stream(self, library):
        def call(plan, field, spectrum, side):
            with side.current():
                plan.forward(field, spectrum)

        self.check(library, call)

    @each_library
    def test_a_given_stream(self, library):
        self.check(library, lambda plan, field, spectrum, side: plan.forward(field, spectrum, side.stream))

    @each_library
    def test_a_list_of_addresses(self, library):
        def call(plan, field, spectrum, side):
            address = side.stream.ptr if side.is_cupy else side.stream.cuda_stream
            plan.forward(field, spectrum, [address] * len(plan.devices))

        self.check(library, call)

    @one_rank
    @each_library
    @mock.patch.dict(os.environ, HYFFT_DEVICES="0")
    def test_fftn_is_on_the_current_stream(self, library):
        self.addCleanup(hyfft.clear_cache)
        side, grid = SideStream(library), random(SIZE, complex)
        values, array, copy = (to_library(library, grid) for _ in range(3))
        for cycles in (0, 0, 0, 0, CYCLES):
            poisoned([array, copy])
            side.synchronize_device()
            side.copy([values], [array], cycles)
            with side.current():
                side.copy([hyfft.fftn(array)], [copy])
            side.stream.synchronize()
            self.assert_close(copy, np.fft.fftn(grid))
