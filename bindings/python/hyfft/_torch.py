"""The `fftn` family as PyTorch operators, `torch.ops.hyfft`, so that its tracers and transforms see them.

Importing this module registers them.
"""

import ctypes
import functools
import weakref
from collections.abc import Callable
from typing import Any

import torch

from . import _core
from ._arguments import FUNCTIONS, Axes, Lengths, Norm, Request, check_like_result, check_norm
from ._libraries import PyTorch
from ._transform import transform

_operators = torch.library.Library("hyfft", "DEF")
_library = PyTorch(torch)


def call(name: str, a: Any, s: Lengths, axes: Axes, norm: Norm, out: Any) -> Any:
    check_norm(norm)
    if out is not None and _is_eager(a, out):
        return transform(name, a, s, axes, norm, out)  # which saves a copy
    overloads = getattr(torch.ops.hyfft, name)
    if torch.jit.is_tracing() and s is not None and any(isinstance(n, torch.Tensor) for n in s):
        lengths = [n if isinstance(n, torch.Tensor) else torch.full((), n) for n in s]
        result = overloads.traced_lengths(a, lengths, _list(axes), norm)
    else:
        result = overloads.default(a, _list(s), _list(axes), norm)
    if out is None:
        return result
    _check_output(out, result)
    return out.copy_(result)


def _list(values: Lengths) -> Any:
    return values if values is None or isinstance(values, torch.fx.Proxy) else list(values)


def _is_eager(*tensors: Any) -> bool:
    """Whether nothing but hyfft needs to know of the call."""
    return (
        not torch.compiler.is_compiling()
        and torch._C._len_torch_dispatch_stack() == 0
        and not torch._C._are_functorch_transforms_active()
        and all(isinstance(tensor, torch.Tensor) and _library.refusal(tensor) is None for tensor in tensors)
    )


def _check_output(out: Any, result: Any) -> None:
    if isinstance(out, torch.fx.Proxy):
        raise TypeError("torch.fx cannot check `out`; expected none")
    if not isinstance(out, torch.Tensor):
        raise TypeError(f"out is a {type(out).__name__}; expected an array of the input's library")
    if out.requires_grad and torch.is_grad_enabled():
        raise ValueError(PyTorch.NO_GRADIENTS)
    check_like_result((out.dtype, out.shape, out.device), (result.dtype, result.shape, result.device))


def _compute(name: str, a: Any, s: Lengths = None, axes: Axes = None, norm: Norm = None) -> Any:
    return transform(name, a.detach(), s, axes, norm, None)


def _describe(name: str, a: Any, s: Lengths = None, axes: Axes = None, norm: Norm = None) -> Any:
    shape, dtype = Request.of(name, tuple(a.shape), a.dtype, s, axes, norm).output
    return a.new_empty(shape, dtype=getattr(torch, dtype))


def _refuse_derivatives(name: str, a: Any, *arguments: Any) -> Any:
    if a.requires_grad and torch.is_grad_enabled():
        raise ValueError(PyTorch.NO_GRADIENTS)
    if _library.has_tangent(a):
        raise ValueError(PyTorch.NO_TANGENTS)
    with torch._C._AutoDispatchBelowAutograd():
        return getattr(torch.ops.hyfft, name).default(a, *arguments)


def _read_lengths(name: str, a: Any, s: list[Any], axes: Axes, norm: Norm) -> Any:
    """Under `torch.jit.trace` a shape holds tensors, so that the trace serves other shapes too."""
    return getattr(torch.ops.hyfft, name).default(a, [int(n) for n in s], axes, norm)


def _register(name: str) -> None:
    def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
        return functools.partial(_core.call_python, function, name)

    _operators.define(f"{name}(Tensor a, SymInt[]? s=None, int[]? axes=None, str? norm=None) -> Tensor")
    _operators.impl(name, kernel(_compute), "CompositeExplicitAutograd")
    _operators.impl(name, kernel(_refuse_derivatives), "Autograd")
    torch.library.register_fake(f"hyfft::{name}", functools.partial(_describe, name), lib=_operators)
    overload = f"{name}.traced_lengths"
    _operators.define(f"{overload}(Tensor a, Tensor[] s, int[]? axes, str? norm) -> Tensor")
    _operators.impl(overload, kernel(_read_lengths), "CompositeImplicitAutograd")


def _stay_registered() -> None:
    """PyTorch would remove the operators at exit, when daemon threads and exit handlers may call them."""
    for reference in weakref.getweakrefs(_operators):
        if isinstance(reference.__callback__, weakref.finalize):
            reference.__callback__.detach()
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(_operators))


for _name in FUNCTIONS:
    _register(_name)
_stay_registered()
