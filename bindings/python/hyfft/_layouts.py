"""The values that describe where a grid lies."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from . import _core, _dtypes
from ._types import Array, Index3, Shape

HOST: Final = -1
"""The host's cores and memory. Any other device is a GPU, by its CUDA ordinal."""


def three(values: Iterable[int]) -> Index3:
    a, b, c = values
    return a, b, c


class Box(NamedTuple):
    """The points with `lower[axis] <= index < upper[axis]` on every axis. It may be empty."""

    lower: Index3
    upper: Index3

    @property
    def extents(self) -> Index3:
        return three(upper - lower for lower, upper in zip(self.lower, self.upper, strict=True))

    @property
    def volume(self) -> int:
        return math.prod(self.extents)

    @property
    def slices(self) -> tuple[slice, ...]:
        """What picks the box out of an array of the whole grid."""
        return tuple(map(slice, self.lower, self.upper))


class Layout(NamedTuple):
    """One array: a box of the grid in one device's memory. Strides count elements; zeros mean dense."""

    box: Box
    device: int = HOST
    strides: Index3 = (0, 0, 0)
    batch_stride: int = 0

    def offset(self, point: Index3) -> int:
        """Where a point of the box is in the first field, in elements from the array's start."""
        strides = self.strides if any(self.strides) else dense_strides(self.box.extents)
        return sum(n * stride for n, stride in zip(Box(self.box.lower, point).extents, strides, strict=True))

    @staticmethod
    def of(array: Array, lower: Index3 = (0, 0, 0)) -> Layout:
        """That of an array whose first element is the point `lower`.

        Its last three axes are the grid's, and a fourth is the batch. Any that it lacks have one point.
        """
        view = View.of(array)
        if (missing := 4 - len(view.shape)) < 0:
            raise ValueError(f"the array has {len(view.shape)} axes; expected a batch and three at most")
        _, *extents = (1,) * missing + view.shape
        batch_stride, *strides = (1,) * missing + view.strides
        upper = three(first + extent for first, extent in zip(lower, extents, strict=True))
        return Layout(Box(lower, upper), view.device, three(strides), batch_stride)


class View(NamedTuple):
    """Where the elements of an array are."""

    address: int
    dtype: str
    device: int
    shape: Shape
    strides: Shape
    is_writable: bool

    @staticmethod
    def of(array: object) -> View:
        address, dtype, device, shape, strides, is_writable = _core.look_at(array)
        return View(address, dtype, device, shape, strides, is_writable).cropped(shape)

    @staticmethod
    def dense(shape: Shape, dtype: str, device: int) -> View:
        """That of a new array in C order, but for its address."""
        return View(0, dtype, device, shape, dense_strides(shape), True).cropped(shape)

    def cropped(self, shape: Shape) -> View:
        # Libraries give an axis of one point any stride, zero included.
        strides = tuple(1 if n == 1 else stride for n, stride in zip(shape, self.strides, strict=True))
        return self._replace(shape=shape, strides=strides)

    def transposed(self, order: Shape) -> View:
        shape, strides = (tuple(values[axis] for axis in order) for values in (self.shape, self.strides))
        return self._replace(shape=shape, strides=strides)

    @property
    def memory_order(self) -> Shape | None:
        """The axes from the slowest to the fastest. None if that is C order, or if they have no order."""
        long_axes = [axis for axis, length in enumerate(self.shape) if length > 1]
        by_stride = sorted(long_axes, key=lambda axis: -self.strides[axis])
        if by_stride == long_axes or not self.is_nested:
            return None
        return (*(axis for axis in range(len(self.shape)) if axis not in long_axes), *by_stride)

    @property
    def is_nested(self) -> bool:
        """Whether each stride steps over all that the smaller ones reach, as those of a layout must."""
        span = 1
        for stride, length in sorted(zip(self.strides, self.shape, strict=True)):
            if length > 1 and stride < span:
                return False
            span += stride * (length - 1)
        return True

    @property
    def is_dense(self) -> bool:
        axes = zip(self.shape, self.strides, dense_strides(self.shape), strict=True)
        return all(n <= 1 or stride == dense for n, stride, dense in axes)

    @property
    def bytes(self) -> int:
        """From its first element to the end of its last."""
        return span_of(self.shape, self.strides) * _dtypes.size_of(self.dtype)


def dense_strides(shape: Sequence[int]) -> Shape:
    strides = [1] * len(shape)
    for axis in reversed(range(1, len(shape))):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


def span_of(shape: Shape, strides: Shape) -> int:
    """How many elements lie from an array's first to its last."""
    return 0 if 0 in shape else 1 + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))


def layouts_from(layouts: Iterable[_core._Layout]) -> tuple[Layout, ...]:
    return tuple(
        Layout(Box(three(lower), three(upper)), device, three(strides), batch_stride)
        for (lower, upper), device, strides, batch_stride in layouts
    )
