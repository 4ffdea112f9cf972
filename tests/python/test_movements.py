"""Reshapes and halos against NumPy's indexing."""

import numpy as np

from hyfft import Box, Halo, HaloProblem, Layout, Reshape, ReshapeProblem
from support import TestCase, context, each_library, filled, poisoned, random, to_library, to_numpy

SIZE = (8, 6, 5)


class Movements(TestCase):
    @each_library
    def test_a_reshape_keeps_the_bits_of_a_batch_of_integers(self, library):
        source, target = context().split(SIZE, (0, 1, 1)), context().split(SIZE, (1, 2, 2))
        for dtype in ("int32", "int64"):
            reshape = Reshape(context(), ReshapeProblem(SIZE, source, target, batch=2), dtype)
            grid = np.random.default_rng(0).integers(1, np.iinfo(dtype).max, (2, *SIZE), dtype)
            moved, back = reshape.make_target(library), reshape.make_source(library)
            reshape.forward(filled(library, reshape.make_source(library), source, grid), moved)
            reshape.backward(moved, back)
            for array, layout in zip([*moved, *back], target + source, strict=True):
                np.testing.assert_array_equal(to_numpy(array), grid[(..., *layout.box.slices)])

    @each_library
    def test_a_halo_fills_and_adds_along_its_periodic_axes(self, library):
        slabs = context().split(SIZE, (0, 1, 1))
        owned = [slab.box for slab in slabs]
        boxes = [Box((lower[0] - 1, -1, 0), (upper[0] + 1, 6, 5)) for lower, upper in owned]
        layouts = [Layout(box, slab.device) for box, slab in zip(boxes, slabs, strict=True)]
        halo = Halo(context(), HaloProblem(SIZE, layouts, owned, periodic=(True, False, True)), float)
        grid = random(SIZE, float)
        arrays = poisoned([to_library(library, np.empty(box.extents)) for box in boxes])
        interiors = filled(library, [array[1:-1, 1:] for array in arrays], slabs, grid)

        halo.fill(arrays)
        for array, box in zip(arrays, boxes, strict=True):
            self.assert_close(array[:, 1:], grid[np.arange(box.lower[0], box.upper[0]) % 8])
            self.assertTrue(np.isnan(to_numpy(array[:, 0])).all())
        halo.add(arrays)
        self.assert_holds(interiors, slabs, 2 * grid)  # in slabs of two planes, each has one ghost
