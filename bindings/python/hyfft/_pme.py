"""The reciprocal-space solve of smooth particle-mesh Ewald: from a grid of charges to one of potentials."""

import dataclasses
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _dtypes
from ._context import Context
from ._layouts import Layout, layouts_from
from ._libraries import PyTorch, library_of
from ._operation import Operation, members_of
from ._plan import Wire, number_of
from ._pools import retry_for_memory
from ._side import Field, Side
from ._types import Arrays, DType, Index3, Option, Streams


@dataclasses.dataclass(frozen=True)
class PmeProblem:
    """As `hyfft::PmeProblem` says. All but the layouts must be the same on all ranks."""

    size: Index3
    grid: Sequence[Layout] = ()
    _: dataclasses.KW_ONLY
    order: int = 4
    borrows_multiplier: bool = False
    in_place: bool = False
    computing_parts: int = 0
    wire: Wire = "exact"


class PmeSums(NamedTuple):
    energy: float
    """With no self term and no neutralising background."""
    virial: tuple[float, ...]
    """-dE / d(strain), in the order xx, yy, zz, xy, xz, yz."""


def edges_of(cell: ArrayLike, *numbers: float) -> list[float]:
    """The nine numbers of a cell. Neither it nor the other numbers may be tensors that need a derivative."""
    given: tuple[Any, ...] = cell, *numbers
    for number in given:
        if isinstance(library := library_of(number.__class__), PyTorch):
            library.export(number)  # which refuses one whose derivative or trace would be lost
    edges = np.asarray(cell, float)
    if edges.shape != (3, 3):
        raise ValueError(f"the cell has the shape {edges.shape}; expected (3, 3)")
    return [float(number) for number in edges.flat]


def side_of_shares(devices: Sequence[int]) -> _core.Side:
    return _core.Side("share", "float64", [(device, (7,), (1,)) for device in devices], False)


class PmeSolver(Operation):
    """Convolves with the influence function of `hyfft::PmeSolver`. `dtype` is float32 or float64."""

    _handle: _core.PmeSolver

    def __init__(self, context: Context, problem: PmeProblem, dtype: DType, **options: Option) -> None:
        with context._agree():
            name = _dtypes.name_of(dtype)
            element = _dtypes.constant_of(name, ("float32", "float64"))
            members = members_of(problem, PmeProblem)
            members["wire"] = number_of("wire", members["wire"], Wire)
            form = _core.PmeSolverForm(members)
            settings = _core.Options(options)
        self._handle = retry_for_memory(_core.PmeSolver, context._handle, element, form, settings)
        self._problem = dataclasses.replace(problem, grid=layouts_from(self._handle.grid_layouts()))
        self._grid = Side("grid", name, self._problem.grid)
        self._sums = side_of_shares(self.devices)

    @property
    def problem(self) -> PmeProblem:
        """The problem with all of this rank's layouts and strides filled in."""
        return self._problem

    @property
    def multiplier_layouts(self) -> tuple[Layout, ...]:
        """For a solver that borrows its multiplier: where that lies, on the half spectrum."""
        return layouts_from(self._handle.multiplier_layouts())

    def make_grid(self, library: ModuleType | None = None) -> Field:
        """Zeroed arrays of `numpy`, `cupy` or `torch`, one for each layout."""
        return self._grid.make(library)

    def make_multiplier(self, library: ModuleType | None = None) -> Field:
        return self._multiplier_side().make(library)

    def use_multiplier(self, multiplier: Arrays) -> None:
        """Each solve reads what these arrays then hold."""
        _core.PmeSolver.use_multiplier(self._handle, self._multiplier_side(), multiplier)

    def set_ewald(self, cell: ArrayLike, alpha: float, coulomb: float = 1, streams: Streams = None) -> None:
        """For all later solves, and replays of graphs that have captured one.

        The rows of `cell` are the edges along which the grid's axes run. With `streams`, the change is
        ordered on them as a solve is.
        """
        _core.PmeSolver.set_ewald(self._handle, edges_of(cell, alpha, coulomb), alpha, coulomb, streams)

    def solve(self, charge: Arrays, potential: Arrays, streams: Streams = None) -> None:
        _core.PmeSolver.solve(self._handle, self._grid, charge, self._grid, potential, streams)

    def solve_and_share(
        self, charge: Arrays, potential: Arrays, shares: Arrays, streams: Streams = None
    ) -> None:
        """`shares` are seven float64 on each of `devices`, which get its share of the energy and virial."""
        _core.PmeSolver.solve_and_share(
            self._handle, self._grid, charge, potential, self._sums, shares, streams
        )

    def solve_and_sum(self, charge: Arrays, potential: Arrays, streams: Streams = None) -> PmeSums:
        """The same, but it waits, and returns the whole sums: the same bits on every rank and run."""
        energy, virial = _core.PmeSolver.solve_and_sum(self._handle, self._grid, charge, potential, streams)
        return PmeSums(energy, tuple(virial))

    def _multiplier_side(self) -> Side:
        return Side("multiplier", self._grid.dtype, self.multiplier_layouts)
