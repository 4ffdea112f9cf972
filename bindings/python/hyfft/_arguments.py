"""What the arguments of the one-line functions ask for. It looks at no array's values."""

import operator
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from . import _dtypes
from ._plan import Kind, Scaling
from ._types import DType, Shape

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
Lengths: TypeAlias = Sequence[int] | int | None
Axes: TypeAlias = Sequence[int] | int | None

SCALINGS: dict[Norm, Scaling] = {
    None: "backward",
    "backward": "backward",
    "ortho": "symmetric",
    "forward": "forward",
}


class Function(NamedTuple):
    is_forward: bool
    is_real: bool
    kind: Kind = "fourier"


FOURIER_FUNCTIONS = {
    "fftn": Function(is_forward=True, is_real=False),
    "ifftn": Function(is_forward=False, is_real=False),
    "rfftn": Function(is_forward=True, is_real=True),
    "irfftn": Function(is_forward=False, is_real=True),
}
# The cosine and sine transforms go by the names of their kinds.
FUNCTIONS = FOURIER_FUNCTIONS | {
    kind: Function(is_forward=True, is_real=False, kind=kind) for kind in get_args(Kind) if kind[0] == "d"
}


class RepeatedAxisError(ValueError):
    """One request cannot transform an axis twice."""


class Request(NamedTuple):
    """A transform of the axes `axes` of a field, which is zero beyond the corner `support`."""

    field_shape: Shape
    support: Shape
    field_dtype: str
    axes: Shape
    kind: Kind
    halved: int | None
    is_forward: bool
    scaling: Scaling

    @staticmethod
    def of(
        name: str, shape: Shape, dtype: DType, s: Sequence[int] | None, axes: Sequence[int] | None, norm: Norm
    ) -> "Request":
        """Lengths may be PyTorch's symbolic integers."""
        is_forward, is_real, kind = FUNCTIONS[name]
        check_norm(norm)
        given = _dtypes.name_of(dtype)
        if is_real and is_forward and given.startswith("complex"):
            raise TypeError(f"the array holds {given}; a real transform expects real numbers")
        mode = _complex_type(given)
        has_real_field = is_real or (kind != "fourier" and not given.startswith("complex"))
        pairs = _lengths(shape, s, axes, ends_real=is_real and not is_forward)
        if len(lengths := dict(pairs)) < len(pairs):
            raise RepeatedAxisError(f"the axes are {axes}; expected each axis at most once")
        if is_real and not lengths:
            raise ValueError("a real transform needs an axis")
        field_shape = tuple(lengths.get(axis, length) for axis, length in enumerate(shape))
        return Request(
            field_shape=field_shape,
            support=field_shape,
            field_dtype=_dtypes.real_of(mode) if has_real_field else mode,
            axes=tuple(lengths),
            kind=kind,
            halved=pairs[-1][0] if is_real else None,
            is_forward=is_forward,
            scaling=SCALINGS[norm],
        )

    @property
    def field(self) -> tuple[Shape, str]:
        return self.support, self.field_dtype

    @property
    def spectrum(self) -> tuple[Shape, str]:
        if self.halved is None:
            return self.field_shape, self.field_dtype
        shape = (n // 2 + 1 if axis == self.halved else n for axis, n in enumerate(self.field_shape))
        return tuple(shape), _dtypes.complex_of(self.field_dtype)

    @property
    def input(self) -> tuple[Shape, str]:
        return self.field if self.is_forward else self.spectrum

    @property
    def output(self) -> tuple[Shape, str]:
        return self.spectrum if self.is_forward else self.field

    def reading(self, shape: Shape) -> "Request":
        """The same for an input of this shape. The zeros that pad a field are then never stored."""
        if not self.is_forward or 0 in shape:
            return self
        return self._replace(support=tuple(map(min, shape, self.field_shape)))

    def along(self, axes: Shape) -> "Request":
        """The transform of these axes alone, which pads no other."""
        shape = (self.field_shape[axis] if axis in axes else n for axis, n in enumerate(self.support))
        return self._replace(field_shape=tuple(shape), axes=axes)

    def transposed(self, order: Shape) -> "Request":
        """The same for arrays whose axis i is the present axis `order[i]`."""
        return self._replace(
            field_shape=tuple(self.field_shape[axis] for axis in order),
            support=tuple(self.support[axis] for axis in order),
            axes=tuple(map(order.index, self.axes)),
            halved=None if self.halved is None else order.index(self.halved),
        )


def axis_by_axis(name: str, shape: Shape, s: Lengths, axes: Axes) -> list[tuple[str, Shape, Shape]]:
    """The name, `s` and `axes` of a call for each axis. NumPy's order matters if an axis is repeated."""
    is_forward, is_real, _ = FUNCTIONS[name]
    ends_real = is_real and not is_forward
    *others, last = _lengths(shape, None if s is None else integers(s), integers(axes), ends_real)
    calls = [*(("fftn" if is_forward else "ifftn", pair) for pair in others), (name, last)]
    return [(each, (length,), (axis,)) for each, (axis, length) in (calls if ends_real else calls[::-1])]


def check_norm(norm: Norm) -> None:
    if norm not in SCALINGS:
        raise ValueError(f"norm is {norm!r}; expected 'backward', 'ortho' or 'forward'")


def adjoint_norm(norm: Norm) -> Norm:
    """The one under which the opposite direction divides by what this direction does under `norm`."""
    check_norm(norm)
    return "backward" if norm == "forward" else "ortho" if norm == "ortho" else "forward"


def check_like_result(out: tuple[Any, Any, Any], result: tuple[Any, Any, Any]) -> None:
    """Each is an array's dtype, shape and device."""
    (dtype, shape, device), (wanted_dtype, wanted_shape, wanted_device) = out, result
    if dtype != wanted_dtype:
        raise TypeError(f"out holds {dtype}; expected {wanted_dtype}")
    if shape != wanted_shape:
        raise ValueError(f"out has the shape {tuple(shape)}; expected {tuple(wanted_shape)}")
    if device != wanted_device:
        raise ValueError(f"out is on the device {device}; expected the input's, {wanted_device}")


def one_length(n: Any) -> Lengths:
    """`n` as an `s`, in which alone -1 stands for the whole axis."""
    if isinstance(n, int) and n == -1:
        raise ValueError("Invalid number of FFT data points: -1; expected at least one")
    return None if n is None else (n,)


def integers(values: Any) -> tuple[Any, ...]:
    """A lone integer counts as a list of one, and an entry may be None."""
    try:
        return tuple(map(operator.index, values))
    except TypeError:
        entries = values if isinstance(values, Sequence) else (values,)
        return tuple(None if entry is None else operator.index(entry) for entry in entries)


def _complex_type(name: str) -> str:
    if name in _dtypes.TRANSFORMED:
        return _dtypes.complex_of(name)
    if name in ("float16", "bfloat16", "complex32"):
        return "complex64"
    if name.startswith(("int", "uint", "bool")):
        return "complex128"
    raise TypeError(f"the array holds {name}; expected numbers of at most double precision")


def _lengths(
    shape: Shape, s: Sequence[int | None] | None, axes: Sequence[int] | None, ends_real: bool
) -> list[tuple[int, int]]:
    """Each of `axes`, counted from the first, with the field's length along it."""
    if axes is None:
        axes = range(-len(shape if s is None else s), 0)
    if s is not None and len(s) != len(axes):
        raise ValueError(f"s has {len(s)} entries; expected one for each of {len(axes)} axes")
    pairs = []
    for i, axis in enumerate(axes):
        if not -len(shape) <= axis < len(shape):
            raise IndexError(f"there is no axis {axis} in an array of {len(shape)} axes")
        if (length := None if s is None else s[i]) is None:
            length = 2 * (shape[axis] - 1) if ends_real and i == len(axes) - 1 else shape[axis]
        elif length == -1:
            length = shape[axis]
        if length < 1:
            raise ValueError(
                f"Invalid number of FFT data points on axis {axis}: {length}; expected at least one"
            )
        pairs.append((axis % len(shape), length))
    return pairs
