"""Moving a grid with no transform: from one set of boxes to another, and between ghosts and their owners."""

import dataclasses
from collections.abc import Sequence
from types import ModuleType

from . import _core, _dtypes
from ._context import Context
from ._layouts import Box, Layout
from ._operation import Operation, members_of
from ._pools import retry_for_memory
from ._side import Field, Side
from ._types import Arrays, DType, Index3, Option, Streams

MOVED = (*_dtypes.TRANSFORMED, "int32", "uint32", "int64", "uint64")


@dataclasses.dataclass(frozen=True)
class ReshapeProblem:
    """Over all ranks, the boxes of each side tile the grid exactly."""

    size: Index3
    source: Sequence[Layout] = ()
    target: Sequence[Layout] = ()
    _: dataclasses.KW_ONLY
    batch: int = 1


class Reshape(Operation):
    """Moves a grid from any boxes and strides to any others, bit for bit. It takes integers too."""

    _handle: _core.Reshape

    def __init__(self, context: Context, problem: ReshapeProblem, dtype: DType, **options: Option) -> None:
        with context._agree():
            name = _dtypes.name_of(dtype)
            element = _dtypes.constant_of(name, MOVED)
            form = _core.ReshapeForm(members_of(problem, ReshapeProblem))
            settings = _core.Options(options)
        self._handle = retry_for_memory(_core.Reshape, context._handle, element, form, settings)
        self._source = Side("source", name, problem.source, problem.batch)
        self._target = Side("target", name, problem.target, problem.batch)

    def make_source(self, library: ModuleType | None = None) -> Field:
        """Zeroed arrays of `numpy`, `cupy` or `torch`, one for each layout."""
        return self._source.make(library)

    def make_target(self, library: ModuleType | None = None) -> Field:
        return self._target.make(library)

    def forward(self, source: Arrays, target: Arrays, streams: Streams = None) -> None:
        _core.Reshape.forward(self._handle, self._source, source, self._target, target, streams)

    def backward(self, target: Arrays, source: Arrays, streams: Streams = None) -> None:
        _core.Reshape.backward(self._handle, self._target, target, self._source, source, streams)


@dataclasses.dataclass(frozen=True)
class HaloProblem:
    """The boxes of `arrays` include their ghosts. Over all ranks, those `owned` tile the grid exactly."""

    size: Index3
    arrays: Sequence[Layout] = ()
    owned: Sequence[Box] = ()
    _: dataclasses.KW_ONLY
    periodic: tuple[bool, bool, bool] = (True, True, True)
    batch: int = 1


class Halo(Operation):
    """Ghost cells: copies of the points that other arrays own."""

    _handle: _core.Halo

    def __init__(self, context: Context, problem: HaloProblem, dtype: DType, **options: Option) -> None:
        with context._agree():
            name = _dtypes.name_of(dtype)
            element = _dtypes.constant_of(name)
            form = _core.HaloForm(members_of(problem, HaloProblem))
            settings = _core.Options(options)
        self._handle = retry_for_memory(_core.Halo, context._handle, element, form, settings)
        self._arrays = Side("halo", name, problem.arrays, problem.batch)

    def fill(self, arrays: Arrays, streams: Streams = None) -> None:
        """Gives each ghost its owner's value."""
        _core.Halo.fill(self._handle, self._arrays, arrays, streams)

    def add(self, arrays: Arrays, streams: Streams = None) -> None:
        """Adds each ghost to its owner, in a fixed order. The ghosts keep their values."""
        _core.Halo.add(self._handle, self._arrays, arrays, streams)
