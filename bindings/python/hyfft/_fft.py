"""The `fftn` family, as in NumPy, on this process's GPUs."""

import sys
from typing import Any

from numpy.typing import ArrayLike

from ._arguments import Axes, Lengths, Norm
from ._transform import transform
from ._types import Array


def _can_register_operators(torch: Any) -> bool:
    return hasattr(getattr(torch, "library", None), "register_fake")


if _can_register_operators(sys.modules.get("torch")):  # a saved trace needs them before any call
    from . import _torch  # noqa: F401


def fftn(
    a: Array | ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Any:
    """`numpy.fft.fftn`. The result has the library and the device of `a`."""
    return _call("fftn", a, s, axes, norm, out)


def ifftn(
    a: Array | ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Any:
    """`numpy.fft.ifftn`. The result has the library and the device of `a`."""
    return _call("ifftn", a, s, axes, norm, out)


def rfftn(
    a: Array | ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Any:
    """`numpy.fft.rfftn`. The result has the library and the device of `a`."""
    return _call("rfftn", a, s, axes, norm, out)


def irfftn(
    a: Array | ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Any:
    """`numpy.fft.irfftn`. The result has the library and the device of `a`."""
    return _call("irfftn", a, s, axes, norm, out)


def _call(name: str, a: Any, s: Lengths, axes: Axes, norm: Norm, out: Any) -> Any:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(a, (torch.Tensor, torch.fx.Proxy)):
        if not _can_register_operators(torch):
            raise TypeError(f"hyfft.{name} needs PyTorch 2.4 or later for a tensor, not {torch.__version__}")
        from ._torch import call

        return call(name, a, s, axes, norm, out)
    return transform(name, a, s, axes, norm, out)
