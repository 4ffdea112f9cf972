"""The reciprocal-space part of smooth particle-mesh Ewald, from atoms to forces."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from . import _core, _dtypes
from ._cached import cached_property
from ._context import Context
from ._layouts import Layout, layouts_from
from ._operation import Operation, members_of
from ._plan import number_of
from ._pme import PmeSums, edges_of, side_of_shares
from ._pools import retry_for_memory
from ._types import Arrays, DType, Index3, Option, Streams

Interaction: TypeAlias = Literal["coulomb", "dispersion"]


@dataclasses.dataclass(frozen=True)
class AtomsProblem:
    """As `hyfft::AtomsProblem` says. All but `most_atoms` and `boxes` must be the same on all ranks."""

    size: Index3
    most_atoms: int
    _: dataclasses.KW_ONLY
    order: int = 4
    boxes: Sequence[Layout] = ()
    stray: int = 1
    interaction: Interaction = "coulomb"
    computing_parts: int = 0


class PmeParameters(NamedTuple):
    alpha: float
    size: Index3


def choose_pme_parameters(
    cell: ArrayLike, cutoff: float, tolerance: float, order: int = 4, interaction: Interaction = "coulomb"
) -> PmeParameters:
    """Alpha, and a fast grid whose error in the forces is about that of the cutoff.

    At the cutoff, the pair potential of the direct sum is `tolerance` times the whole one.
    """
    number = number_of("interaction", interaction, Interaction)
    alpha, (x, y, z) = _core.choose_pme_parameters(edges_of(cell), cutoff, tolerance, order, number)
    return PmeParameters(alpha, (x, y, z))


class Pme(Operation):
    """Spreads, solves and gathers, as `hyfft::Pme` does. `dtype` is float32 or float64.

    A call takes one array for each box, in a list unless there is only one. Positions and forces have the
    shape (atoms, 3), and charges and potentials the shape (atoms,), with any positive strides. Forces of
    int64 are in fixed point. With `adds`, forces are added to what their array holds.
    """

    _handle: _core.Pme

    def __init__(self, context: Context, problem: AtomsProblem, dtype: DType, **options: Option) -> None:
        with context._agree():
            name = _dtypes.name_of(dtype)
            element = _dtypes.constant_of(name, ("float32", "float64"))
            members = members_of(problem, AtomsProblem)
            members["interaction"] = number_of("interaction", members["interaction"], Interaction)
            form = _core.PmeForm(members)
            settings = _core.Options(options)
        self._handle = retry_for_memory(_core.Pme, context._handle, element, form, settings)
        self._problem = dataclasses.replace(problem, boxes=layouts_from(self._handle.boxes()))
        self._side = _core.AtomSide(name, [layout.device for layout in self._problem.boxes])
        self._sums = side_of_shares(self.devices)
        self._context, self._options = context, options

    @property
    def problem(self) -> AtomsProblem:
        """The problem with this rank's boxes filled in."""
        return self._problem

    def set_ewald(self, cell: ArrayLike, alpha: float, coulomb: float = 1, streams: Streams = None) -> None:
        """As `PmeSolver.set_ewald`."""
        _core.Pme.set_ewald(self._handle, edges_of(cell, alpha, coulomb), alpha, coulomb, streams)

    def compute(
        self,
        positions: Arrays,
        charges: Arrays,
        forces: Arrays | None,
        potentials: Arrays | None = None,
        *,
        adds: bool = False,
        fixed_point_scale: float = 2.0**32,
        streams: Streams = None,
    ) -> None:
        arrays = positions, charges, forces, potentials
        _core.Pme.compute(self._handle, self._side, arrays, adds, fixed_point_scale, streams)

    def compute_and_share(
        self,
        positions: Arrays,
        charges: Arrays,
        forces: Arrays | None,
        shares: Arrays,
        potentials: Arrays | None = None,
        *,
        adds: bool = False,
        fixed_point_scale: float = 2.0**32,
        streams: Streams = None,
    ) -> None:
        """`shares` are seven float64 on each of `devices`, which get its share of the energy and virial."""
        arrays = positions, charges, forces, potentials
        _core.Pme.compute_and_share(
            self._handle, self._side, arrays, adds, fixed_point_scale, self._sums, shares, streams
        )

    def compute_and_sum(
        self,
        positions: Arrays,
        charges: Arrays,
        forces: Arrays | None,
        potentials: Arrays | None = None,
        *,
        adds: bool = False,
        fixed_point_scale: float = 2.0**32,
        streams: Streams = None,
    ) -> PmeSums:
        """The same, but it waits, and returns the whole sums: the same bits on every rank and run."""
        arrays = positions, charges, forces, potentials
        energy, virial = _core.Pme.compute_and_sum(
            self._handle, self._side, arrays, adds, fixed_point_scale, streams
        )
        return PmeSums(energy, tuple(virial))

    def energy(self, positions: Any, charges: Any, cell: Any, alpha: float, coulomb: float = 1) -> Any:
        """The energy as a tensor that PyTorch can differentiate twice, by the positions, charges and cell.

        It needs one rank and one box. It calls `set_ewald`, and it waits.
        """
        if self._context.ranks > 1 or len(self._problem.boxes) > 1:
            raise ValueError("this Pme has several ranks or boxes; `energy` needs all atoms in one array")
        from ._torch_pme import energy

        return energy(self, positions, charges, cell, alpha, coulomb)

    @cached_property
    def _in_double_precision(self) -> "Pme":
        """For second derivatives, which change its cell."""
        return Pme(self._context, self._problem, "float64", **self._options)
