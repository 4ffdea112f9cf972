"""A back end for `scipy.fft`: pass this module to `scipy.fft.set_backend` or `scipy.fft.register_backend`.

It declines what hyfft cannot do, and mistaken arguments, so that SciPy gives the result or the error.
"""

import functools
import math
import operator
import os
import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arguments import Axes, Lengths, Norm, Request, adjoint_norm, integers, one_length
from ._fft import call

__ua_domain__ = "numpy.scipy.fft"

# The entries along an axis that `orthogonalize` multiplies by the root of two in the input, and those that it
# divides by that in the output.
ORTHOGONALIZED: dict[str, tuple[list[int], list[int]]] = {
    "dct1": ([0, -1], [0, -1]),
    "dct2": ([], [0]),
    "dct3": ([0], []),
    "dst2": ([], [-1]),
    "dst3": ([-1], []),
}


def __ua_function__(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        transform = _reader_of(method.__name__)(*args, **kwargs)
    except (TypeError, ValueError, IndexError):
        return NotImplemented
    return transform()


@functools.cache
def _reader_of(name: str) -> Callable[..., Callable[[], Any]]:
    """What takes the arguments of SciPy's function, checks them and returns the transform."""
    if match := re.fullmatch("(i?[rh]?fft)([2n]?)", name):
        read = functools.partial(_read_fourier, match[1] + "n")
        if not match[2]:
            return lambda x, n=None, axis=-1, *rest, **named: read(x, one_length(n), (axis,), *rest, **named)
        default = (-2, -1) if match[2] == "2" else None
        return lambda x, s=None, axes=default, *rest, **named: read(x, s, axes, *rest, **named)
    if match := re.fullmatch("(i?)(d[cs]t)(n?)", name):
        read = functools.partial(_read_real_to_real, match[2], bool(match[1]))
        if match[3]:
            return read
        return lambda x, type=2, n=None, axis=-1, *rest, **named: read(
            x, type, one_length(n), (axis,), *rest, **named
        )
    raise ValueError(f"hyfft has no {name}")


def _read_fourier(
    name: str,
    x: Any,
    s: Lengths,
    axes: Axes,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> Callable[[], Any]:
    if plan is not None:
        raise ValueError("the plan is another back end's")
    array = _array_of(x)
    _check({"hfftn": "irfftn", "ihfftn": "rfftn"}.get(name, name), array, s, axes, norm, workers)
    return lambda: call(name, array, s, axes, norm, None)


def _read_real_to_real(
    family: str,
    is_inverse: bool,
    x: Any,
    type: int = 2,
    s: Lengths = None,
    axes: Axes = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> Callable[[], Any]:
    array = _array_of(x)
    if operator.index(type) not in (1, 2, 3, 4) or (orthogonalize is not None and array.dtype.kind == "c"):
        raise ValueError("SciPy has no such type, and ignores `orthogonalize` for complex numbers")
    kind = f"{family}{5 - type if is_inverse and type in (2, 3) else operator.index(type)}"
    norm = adjoint_norm(norm) if is_inverse else norm
    request = _check(kind, array, s, axes, norm, workers)
    if kind == "dct1" and any(request.field_shape[axis] < 2 for axis in request.axes):
        raise ValueError("it needs two points")
    if kind in ORTHOGONALIZED and (norm == "ortho" if orthogonalize is None else orthogonalize):
        return lambda: _orthogonalized(kind, array, request, norm)
    return lambda: call(kind, array, s, axes, norm, None)


def _orthogonalized(kind: str, array: Any, request: Request, norm: Norm) -> Any:
    in_input, in_output = ORTHOGONALIZED[kind]
    if in_input:
        array = array.astype(request.field_dtype)
        _scale_ends(array, request, in_input, math.sqrt(2))
    lengths = [request.field_shape[axis] for axis in request.axes]
    result = call(kind, array, lengths, request.axes, norm, None)
    _scale_ends(result, request, in_output, math.sqrt(0.5))
    return result


def _scale_ends(array: Any, request: Request, ends: list[int], factor: float) -> None:
    """The last entry is that of the transform's length, which an array that is yet to be padded lacks."""
    for axis in request.axes:
        for index in (end % request.field_shape[axis] for end in ends):
            array[(slice(None),) * axis + (slice(index, index + 1),)] *= factor


def _array_of(x: Any) -> Any:
    """SciPy decides what becomes of the arrays of other libraries."""
    cupy = sys.modules.get("cupy")
    if cupy and isinstance(x, cupy.ndarray):
        return x
    if not isinstance(x, np.ndarray | list | tuple):
        raise TypeError("it is no array of NumPy or CuPy")
    return np.asarray(x)


def _check(name: str, array: Any, s: Lengths, axes: Axes, norm: Norm, workers: int | None) -> Request:
    if workers is not None and (operator.index(workers) == 0 or workers < -(os.cpu_count() or 1)):
        raise ValueError("SciPy refuses that number of workers")
    s, axes = None if s is None else integers(s), None if axes is None else integers(axes)
    return _request_of(name, array.shape, array.dtype, s, axes, norm)


@functools.lru_cache(maxsize=256)
def _request_of(name: str, shape: Any, dtype: Any, s: Any, axes: Any, norm: Norm) -> Request:
    request = Request.of(name, shape, dtype, s, axes, norm)
    if not request.axes or (s and None in s):
        raise ValueError("SciPy has rules of its own for these")
    return request
