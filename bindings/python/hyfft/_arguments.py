"""What the arguments of the `fftn` family ask for. It looks at no array's values."""

import operator
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _dtypes
from ._plan import Scaling
from ._types import DType, Shape

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
Lengths: TypeAlias = Sequence[int] | None
Axes: TypeAlias = Sequence[int] | None

SCALINGS: dict[Norm, Scaling] = {
    None: "backward",
    "backward": "backward",
    "ortho": "symmetric",
    "forward": "forward",
}


class Function(NamedTuple):
    is_forward: bool
    is_real: bool


FUNCTIONS = {
    "fftn": Function(is_forward=True, is_real=False),
    "ifftn": Function(is_forward=False, is_real=False),
    "rfftn": Function(is_forward=True, is_real=True),
    "irfftn": Function(is_forward=False, is_real=True),
}


class Request(NamedTuple):
    """A transform of the axes `axes` of a field."""

    field_shape: Shape
    mode: str  # the spectrum's dtype
    axes: Shape
    halved: int | None
    is_forward: bool
    scaling: Scaling

    @staticmethod
    def of(name: str, shape: Shape, dtype: DType, s: Lengths, axes: Axes, norm: Norm) -> "Request":
        """Lengths may be PyTorch's symbolic integers."""
        is_forward, is_real = FUNCTIONS[name]
        check_norm(norm)
        mode = _complex_type(dtype, must_be_real=is_real and is_forward)
        lengths = _lengths(shape, s, axes, ends_real=is_real and not is_forward)
        if is_real and not lengths:
            raise ValueError("a real transform needs an axis")
        field_shape = tuple(lengths.get(axis, length) for axis, length in enumerate(shape))
        halved = list(lengths)[-1] if is_real else None
        return Request(field_shape, mode, tuple(lengths), halved, is_forward, SCALINGS[norm])

    @property
    def field(self) -> tuple[Shape, str]:
        return self.field_shape, self.mode if self.halved is None else _dtypes.real_of(self.mode)

    @property
    def spectrum(self) -> tuple[Shape, str]:
        shape = (n // 2 + 1 if axis == self.halved else n for axis, n in enumerate(self.field_shape))
        return tuple(shape), self.mode

    @property
    def input(self) -> tuple[Shape, str]:
        return self.field if self.is_forward else self.spectrum

    @property
    def output(self) -> tuple[Shape, str]:
        return self.spectrum if self.is_forward else self.field


def check_norm(norm: Norm) -> None:
    if norm not in SCALINGS:
        raise ValueError(f"norm is {norm!r}; expected 'backward', 'ortho' or 'forward'")


def check_like_result(out: tuple[Any, Any, Any], result: tuple[Any, Any, Any]) -> None:
    """Each is an array's dtype, shape and device."""
    (dtype, shape, device), (wanted_dtype, wanted_shape, wanted_device) = out, result
    if dtype != wanted_dtype:
        raise TypeError(f"out holds {dtype}; expected {wanted_dtype}")
    if shape != wanted_shape:
        raise ValueError(f"out has the shape {tuple(shape)}; expected {tuple(wanted_shape)}")
    if device != wanted_device:
        raise ValueError(f"out is on the device {device}; expected the input's, {wanted_device}")


def integers(values: Sequence[int] | None) -> list[int] | None:
    return None if values is None else [operator.index(value) for value in values]


def _complex_type(dtype: object, must_be_real: bool) -> str:
    name = _dtypes.name_of(dtype)
    if must_be_real and name.startswith("complex"):
        raise TypeError(f"the array holds {name}; rfftn expects real numbers")
    if name in _dtypes.TRANSFORMED:
        return _dtypes.complex_of(name)
    if name in ("float16", "bfloat16", "complex32"):
        return "complex64"
    if name.startswith(("int", "uint", "bool")):
        return "complex128"
    raise TypeError(f"the array holds {name}; expected numbers of at most double precision")


def _lengths(shape: Shape, s: Lengths, axes: Axes, ends_real: bool) -> dict[int, int]:
    """The field's length along each transformed axis, in the order of `axes`."""
    if axes is None:
        axes = range(-len(shape if s is None else s), 0)
    if s is not None and len(s) != len(axes):
        raise ValueError(f"s has {len(s)} entries; expected one for each of {len(axes)} axes")
    lengths = {}
    for i, given in enumerate(axes):
        if not -len(shape) <= given < len(shape):
            raise IndexError(f"there is no axis {given} in an array of {len(shape)} axes")
        if (axis := given % len(shape)) in lengths:
            raise ValueError(f"axes is {axes}; expected each axis at most once")
        if s is None:
            length = 2 * (shape[axis] - 1) if ends_real and i == len(axes) - 1 else shape[axis]
        else:
            length = shape[axis] if s[i] == -1 else s[i]
        if length < 1:
            raise ValueError(f"the transform has {length} points on axis {given}; expected at least one")
        lengths[axis] = length
    return lengths
