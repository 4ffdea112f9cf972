"""A transform in up to three dimensions, planned once and run many times."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Any, Literal, TypeAlias, get_args, overload

from . import _core, _dtypes
from ._context import Context
from ._layouts import Layout, View, layouts_from, three
from ._operation import Footprint, Operation, check_three_axes, members_of
from ._pools import retry_for_memory
from ._side import Field, Side
from ._types import Array, Arrays, DType, Index3, Option, Product, Streams

# In the order of their constants in C.
Kind: TypeAlias = Literal["fourier", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4", "none"]
Scaling: TypeAlias = Literal["none", "forward", "backward", "symmetric"]
Multiplier: TypeAlias = Literal["real", "complex"]
Wire: TypeAlias = Literal["exact", "narrow"]


@dataclasses.dataclass(frozen=True)
class Problem:
    """What to transform, as `hyfft::Problem` says. All but the layouts must be the same on all ranks."""

    size: Index3
    field: Sequence[Layout] = ()
    spectrum: Sequence[Layout] = ()
    _: dataclasses.KW_ONLY
    scaling: Scaling = "none"
    in_place: bool = False
    overwrite_input: bool = False
    multipliers: Sequence[Multiplier] = ()
    batch: int = 1
    kept: Index3 = (0, 0, 0)
    support: Index3 = (0, 0, 0)
    workspace_limit: int = 0
    borrows_scratch: bool = False
    kinds: tuple[Kind, Kind, Kind] = ("fourier", "fourier", "fourier")
    halved_axis: int | None = None
    transposes_1d: bool = False
    computing_parts: int = 0
    wire: Wire = "exact"


class Plan(Operation):
    """Transforms between a field of `dtype` and its spectrum. A size stands for `Problem(size)`.

    Forward is exp(-i...), and a real field has a half spectrum. `options` are those of `hyfft::Options`.
    """

    _handle: _core.Plan

    def __init__(self, context: Context, problem: Problem | Index3, dtype: DType, **options: Option) -> None:
        self._handle = retry_for_memory(_core.Plan, *_request(context, problem, dtype, options))
        self._problem = problem = dataclasses.replace(
            _problem_of(problem),
            field=layouts_from(self._handle.field_layouts()),
            spectrum=layouts_from(self._handle.spectrum_layouts()),
        )
        value = _dtypes.name_of(dtype)
        mode = _dtypes.complex_of(value) if "fourier" in problem.kinds else value
        self._field = Side("field", value, problem.field, problem.batch, problem.overwrite_input)
        self._spectrum = Side("spectrum", mode, problem.spectrum, problem.batch, problem.overwrite_input)
        self._multipliers = tuple(map(self._multiplier_side, problem.multipliers))

    @staticmethod
    def dry_run(context: Context, problem: Problem | Index3, dtype: DType, **options: Option) -> Footprint:
        """Collective. What such a plan would take, without allocating its workspace."""
        return Footprint(*retry_for_memory(_core.dry_run, *_request(context, problem, dtype, options)))

    @staticmethod
    def predict(
        context: Context, problem: Problem | Index3, dtype: DType, **options: Option
    ) -> dict[str, Any]:
        """The time, traffic and memory that the cost model expects, on a context from `Context.imagine`."""
        prediction: dict[str, Any] = json.loads(_core.predict(*_request(context, problem, dtype, options)))
        return prediction

    @property
    def problem(self) -> Problem:
        """The problem with all of this rank's layouts and strides filled in."""
        return self._problem

    @property
    def spectrum_size(self) -> Index3:
        """The extents of the grid that the spectrum's boxes tile."""
        return three(self._handle.spectrum_size())

    @property
    def multiplier_layouts(self) -> tuple[Layout, ...]:
        """Where a multiplier lies: one array for each of `devices`, indexed as the spectrum is."""
        return layouts_from(self._handle.multiplier_layouts())

    def frequency(self, axis: int, index: int) -> int:
        """The mode at an index of the spectrum."""
        return _core.Plan.frequency(self._handle, axis, index)

    def make_field(self, library: ModuleType | None = None) -> Field:
        """Zeroed arrays of `numpy`, `cupy` or `torch`; for an in-place plan, with room for both sides."""
        return self._field.make(library, [self._spectrum] if self._problem.in_place else [])

    def make_spectrum(self, library: ModuleType | None = None, *, sharing: Field | None = None) -> Field:
        """For an in-place plan, `sharing` is one of its fields, whose memory and library then serve."""
        if sharing is None:
            return self._spectrum.make(library, [self._field] if self._problem.in_place else [])
        if not self._problem.in_place:
            raise ValueError("this plan is not in place; expected no `sharing`")
        if not isinstance(sharing, Field) or sharing._side is not self._field:
            raise ValueError("`sharing` is not this plan's field; expected what its make_field gave")
        return self._spectrum.make_sharing(sharing)

    def make_multiplier(self, kind: Multiplier, library: ModuleType | None = None) -> Field:
        return self._multiplier_side(kind).make(library)

    def use_scratch(self, arrays: Sequence[Array]) -> None:
        """For a plan that borrows its scratch: a dense array on each of `devices`, aligned to 256 bytes."""
        views = [View.of(array) for array in arrays]
        if not all(view.is_writable and view.is_dense for view in views):
            raise ValueError("a scratch array is read-only or has gaps; expected writable, dense ones")
        _core.Plan.use_scratch(
            self._handle,
            [view.address for view in views],
            min((view.bytes for view in views), default=0),
            tuple(arrays),
        )

    def forward(self, field: Arrays, spectrum: Arrays, streams: Streams = None) -> None:
        _core.Plan.forward(self._handle, self._field, field, self._spectrum, spectrum, streams)

    def backward(self, spectrum: Arrays, field: Arrays, streams: Streams = None) -> None:
        _core.Plan.backward(self._handle, self._spectrum, spectrum, self._field, field, streams)

    @overload
    def convolve(
        self, input: Arrays, multiplier: Arrays, output: Arrays, streams: Streams = None
    ) -> None: ...

    @overload
    def convolve(self, input: Arrays, products: Sequence[Product], /, *, streams: Streams = None) -> None: ...

    def convolve(self, input: Arrays, multiplier: Any, output: Any = None, streams: Streams = None) -> None:
        """`backward(multiplier * forward(input))`, with both scalings, in fewer passes and exchanges.

        With `products`, the same for a multiplier and an output for each of `Problem.multipliers`.
        `streams` must then be given by name.
        """
        products = multiplier if output is None else ((multiplier, output),)
        _core.Plan.convolve(self._handle, self._field, input, self._multipliers, products, streams)

    def _multiplier_side(self, kind: Multiplier) -> Side:
        of_precision = (_dtypes.real_of, _dtypes.complex_of)[number_of("a multiplier", kind, Multiplier)]
        return Side("multiplier", of_precision(self._field.dtype), self.multiplier_layouts)


def _problem_of(problem: Problem | Index3) -> Problem:
    return Problem(problem) if isinstance(problem, tuple | list) else problem


def number_of(name: str, word: str, words: object) -> int:
    if word not in get_args(words):
        raise ValueError(f"{name} is {word!r}; expected one of {', '.join(get_args(words))}")
    return get_args(words).index(word)


def _numbers_of(name: str, given: Any, entry_name: str, words: object) -> list[int]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"{name} is {given!r}; expected a list of {', '.join(get_args(words))}")
    return [number_of(entry_name, word, words) for word in given]


def _request(
    context: Context, problem: Problem | Index3, dtype: DType, options: dict[str, Option]
) -> tuple[_core.Context, int, _core.PlanForm, _core.Options]:
    with context._agree():
        members = members_of(_problem_of(problem), Problem)
        members["scaling"] = number_of("scaling", members["scaling"], Scaling)
        members["wire"] = number_of("wire", members["wire"], Wire)
        check_three_axes("kinds", members["kinds"], "none")
        check_three_axes("kept", members["kept"], 0)
        check_three_axes("support", members["support"], 0)
        if len(kinds := _numbers_of("kinds", members["kinds"], "a kind", Kind)) != 3:
            raise TypeError(f"kinds is {members['kinds']!r}; expected one for each of three axes")
        members["kinds"] = kinds
        members["multipliers"] = _numbers_of(
            "multipliers", members["multipliers"], "a multiplier", Multiplier
        )
        element = _dtypes.constant_of(_dtypes.name_of(dtype))
        return context._handle, element, _core.PlanForm(members), _core.Options(options)
