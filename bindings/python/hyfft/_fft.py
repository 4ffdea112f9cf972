"""The functions of `numpy.fft`, on arrays of NumPy, CuPy, PyTorch and JAX."""

import sys
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Axes, Lengths, Norm, RepeatedAxisError, adjoint_norm, axis_by_axis, one_length
from ._transform import transform
from ._types import Array

Function = TypeVar("Function")


class OneAxisFunction(Protocol):
    def __call__(
        self,
        a: Array | ArrayLike,
        n: int | None = None,
        axis: int = -1,
        norm: Norm = None,
        out: Array | None = None,
        *,
        dim: int | None = None,
    ) -> Any: ...


class ManyAxesFunction(Protocol):
    def __call__(
        self,
        a: Array | ArrayLike,
        s: Lengths = None,
        axes: Axes = ...,
        norm: Norm = None,
        out: Array | None = None,
        *,
        dim: Axes = None,
    ) -> Any: ...


def _can_register_operators(torch: Any) -> bool:
    return hasattr(getattr(torch, "library", None), "register_fake")


_operators: Any = None  # the module, once it is imported


def _is_tensor(a: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and (isinstance(a, torch.Tensor) or isinstance(a, torch.fx.Proxy))  # noqa: SIM101


def _import_operators() -> Any:
    if not _can_register_operators(torch := sys.modules["torch"]):
        raise TypeError(f"hyfft needs PyTorch 2.4 or later for a tensor, not {torch.__version__}")
    global _operators
    import hyfft._torch

    _operators = hyfft._torch
    return _operators


if _can_register_operators(sys.modules.get("torch")):  # a saved trace needs them before any call
    _import_operators()


def call(name: str, a: Any, s: Lengths, axes: Axes, norm: Norm, out: Any) -> Any:
    """Does what the function of many axes with that name does."""
    if name == "hfftn":
        return call("irfftn", _conjugate(a), s, axes, adjoint_norm(norm), out)
    if name == "ihfftn":
        modes = _conjugate(call("rfftn", a, s, axes, adjoint_norm(norm), out))
        if out is not None:
            out[...] = modes
        return modes if out is None else out
    try:
        if _is_tensor(a):
            return (_operators or _import_operators()).call(name, a, s, axes, norm, out)
        return transform(name, a, s, axes, norm, out)
    except RepeatedAxisError:
        *earlier, last = axis_by_axis(name, np.shape(a), s, axes)
    for arguments in earlier:
        a = call(arguments[0], a, *arguments[1:], norm, None)
    return call(last[0], a, *last[1:], norm, out)


def _conjugate(a: Any) -> Any:
    if _is_tensor(a):
        return a.conj().resolve_conj()
    return a.conj() if hasattr(a, "conj") else np.conj(a)


def _either(axes: Any, default: Any, dim: Any) -> Any:
    if axes != default:
        raise TypeError("`dim` is PyTorch's name for the axes, which were given too; expected one of them")
    return dim


def _named(function: Function, name: str) -> Function:
    attributes: Any = function
    attributes.__name__ = attributes.__qualname__ = name
    attributes.__doc__ = f"As `{name}` of NumPy or SciPy. The result has the library and the device of `a`."
    return function


def _of_one_axis(name: str) -> OneAxisFunction:
    general = name + "n"

    def function(
        a: Any, n: Any = None, axis: int = -1, norm: Norm = None, out: Any = None, *, dim: int | None = None
    ) -> Any:
        axes = (axis if dim is None else _either(axis, -1, dim),)
        return call(general, a, one_length(n), axes, norm, out)

    return _named(function, name)


def _of_many_axes(name: str) -> ManyAxesFunction:
    general, default = name[:-1] + "n", (-2, -1) if name.endswith("2") else None

    def function(
        a: Any,
        s: Lengths = None,
        axes: Axes = default,
        norm: Norm = None,
        out: Any = None,
        *,
        dim: Axes = None,
    ) -> Any:
        return call(general, a, s, axes if dim is None else _either(axes, default, dim), norm, out)

    return _named(function, name)


fft, ifft, rfft, irfft, hfft, ihfft = map(_of_one_axis, ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"))
fft2, ifft2, rfft2, irfft2 = map(_of_many_axes, ("fft2", "ifft2", "rfft2", "irfft2"))
fftn, ifftn, rfftn, irfftn = map(_of_many_axes, ("fftn", "ifftn", "rfftn", "irfftn"))
hfft2, ihfft2, hfftn, ihfftn = map(_of_many_axes, ("hfft2", "ihfft2", "hfftn", "ihfftn"))


def fftshift(x: Array | ArrayLike, axes: Axes = None, *, dim: Axes = None) -> Any:
    """`numpy.fft.fftshift`, by the library of `x`."""
    return _fft_module_for(x).fftshift(x, axes if dim is None else _either(axes, None, dim))


def ifftshift(x: Array | ArrayLike, axes: Axes = None, *, dim: Axes = None) -> Any:
    """`numpy.fft.ifftshift`, by the library of `x`."""
    return _fft_module_for(x).ifftshift(x, axes if dim is None else _either(axes, None, dim))


def _fft_module_for(x: object) -> Any:
    if _is_tensor(x):
        return sys.modules["torch"].fft
    jax = sys.modules.get("jax")
    return jax.numpy.fft if jax and isinstance(x, jax.Array) else np.fft  # which passes CuPy's arrays to CuPy
