"""Sees an array of any number of axes as what a plan takes: a batch of grids of three."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ._layouts import Box, Layout, View, three
from ._types import Index3, Shape

MAX_BATCH = 1 << 20


class Grouping(NamedTuple):
    """The axes of the array that make up the batch, and each axis of the grid."""

    batch: Shape
    grid: tuple[Shape, ...]

    def size(self, shape: Shape) -> Index3:
        return three(points(axes, shape) for axes in self.grid)

    def layout(self, view: View) -> Layout:
        batch_stride, *strides = (view.strides[axes[-1]] if axes else 1 for axes in (self.batch, *self.grid))
        return Layout(Box((0, 0, 0), self.size(view.shape)), view.device, three(strides), batch_stride)


def points(axes: Sequence[int], shape: Shape) -> int:
    return math.prod(shape[axis] for axis in axes)


def regroup(shape: Shape, transformed: Shape, strides: Shape, batch_leads: bool) -> Grouping | None:
    """Neighbouring axes that are not transformed become one, if their strides allow it.

    None if too many are left. With `batch_leads`, only the first of them may be the batch.
    """
    groups: list[Shape] = []
    for axis, length in enumerate(shape):
        follows_idle = bool(groups) and groups[-1][0] not in transformed
        if axis in transformed:
            groups.append((axis,))
        elif length > 1 and follows_idle and strides[groups[-1][-1]] == strides[axis] * length:
            groups[-1] += (axis,)
        elif length > 1:
            groups.append((axis,))

    # The last resort, since a batch is not cut among the GPUs as an axis is.
    batch: Shape = ()
    if len(groups) > 3:
        idle = [axes for axes in (groups[:1] if batch_leads else groups) if axes[0] not in transformed]
        batches = [axes for axes in idle if points(axes, shape) <= MAX_BATCH]
        if len(groups) > 4 or not batches:
            return None
        groups.remove(batch := batches[0])
    return Grouping(batch, ((),) * (3 - len(groups)) + tuple(groups))
