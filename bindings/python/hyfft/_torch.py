"""The transforms as PyTorch operators, `torch.ops.hyfft`, so that its tracers and transforms see them.

Importing this module registers them.
"""

import ctypes
import functools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import _C
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from . import _core
from ._arguments import (
    FOURIER_FUNCTIONS,
    Axes,
    Lengths,
    Norm,
    Request,
    check_like_result,
    check_norm,
    integers,
)
from ._torch_derivatives import Differentiable
from ._transform import transform, transform_tensor

PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)

_operators = torch.library.Library("hyfft", "DEF")


def call(name: str, a: Any, s: Lengths, axes: Axes, norm: Norm, out: Any) -> Any:
    if _is_eager() and _is_plain(a):  # the dispatcher would take longer than a small transform
        if out is None and not a.requires_grad:
            return transform_tensor(name, a, s, axes, norm)
        if not (a.requires_grad and torch.is_grad_enabled()):
            if out is None or (_is_plain(out) and not out.requires_grad):
                return transform(name, a.detach() if a.requires_grad else a, s, axes, norm, out)
        elif out is None:
            s, axes = None if s is None else integers(s), None if axes is None else integers(axes)
            return Differentiable.apply(_compute, name, a, s, axes, norm)

    check_norm(norm)
    overloads, lengths = getattr(torch.ops.hyfft, name), _list(s)
    if torch.jit.is_tracing() and s is not None and any(isinstance(n, torch.Tensor) for n in lengths):
        lengths = [n if isinstance(n, torch.Tensor) else torch.full((), n) for n in lengths]
        result = overloads.traced_lengths(a, lengths, _list(axes), norm)
    else:
        result = overloads.default(a, lengths, _list(axes), norm)
    if out is None:
        return result
    _check_output(out, result)
    return out.copy_(result)


def _list(values: Any) -> Any:
    if values is None or isinstance(values, torch.fx.Proxy):
        return values
    return [values] if isinstance(values, (int, np.integer, torch.SymInt)) else list(values)


def _is_eager() -> bool:
    """Whether no tracer, mode or transform needs to know of a call."""
    return not (
        torch.compiler.is_compiling()
        or _C._len_torch_dispatch_stack()
        or _C._len_torch_function_stack()
        or _C._are_functorch_transforms_active()
        or _C._is_tracing()
        or forward_ad._current_level >= 0
    )


def _is_plain(tensor: Any) -> bool:
    """Whether its memory holds its values."""
    return (
        type(tensor) in PLAIN_TYPES
        and _C._has_storage(tensor)
        and (tensor.is_cuda or tensor.is_cpu)
        and not (tensor.is_conj() or tensor.is_neg() or tensor._is_zerotensor())
    )


def _check_output(out: Any, result: Any) -> None:
    if isinstance(out, torch.fx.Proxy):
        raise TypeError("torch.fx cannot check `out`; expected none")
    if not isinstance(out, torch.Tensor):
        raise TypeError(f"out is a {type(out).__name__}; expected an array of the input's library")
    check_like_result((out.dtype, out.shape, out.device), (result.dtype, result.shape, result.device))


def _compute(name: str, a: Any, s: Lengths = None, axes: Axes = None, norm: Norm = None) -> Any:
    if not (a.is_cuda or a.is_cpu):
        raise ValueError(f"the tensor is on {a.device}; expected cpu or cuda")
    return transform(name, a.detach().resolve_conj().resolve_neg(), s, axes, norm, None, keeps_order=False)


def _describe(name: str, a: Any, s: Any = None, axes: Any = None, norm: Norm = None) -> Any:
    shape, dtype = Request.of(name, tuple(a.shape), a.dtype, s, axes, norm).output
    return a.new_empty(shape, dtype=getattr(torch, dtype))


def _differentiate(name: str, a: Any, s: Lengths = None, axes: Axes = None, norm: Norm = None) -> Any:
    """Like a built-in operator, it records one level of `torch.func` and passes the call on to the next."""
    records_gradients, records_tangents = torch.is_grad_enabled(), _C._is_fwd_grad_enabled()

    def pass_on(name: str, *arguments: Any) -> Any:
        with (
            torch.set_grad_enabled(records_gradients),
            forward_ad._set_fwd_grad_enabled(records_tangents),
            _C._AutoDispatchBelowAutograd(),
        ):
            return getattr(torch.ops.hyfft, name).default(*arguments)

    if not (a.requires_grad and records_gradients) and forward_ad._current_level < 0:
        return pass_on(name, a, s, axes, norm)
    with enable_single_level_autograd_function():
        return Differentiable.apply(pass_on, name, a, s, axes, norm)


def _batch(
    name: str, _: Any, batch_axes: Any, a: Any, s: Any = None, axes: Any = None, norm: Norm = None
) -> tuple[Any, int]:
    """For `vmap`: one call transforms all entries."""
    a = a.movedim(batch_axes[0], 0)
    request = Request.of(name, tuple(a.shape[1:]), a.dtype, s, axes, norm)
    return getattr(torch.ops.hyfft, name).default(a, s, [axis + 1 for axis in request.axes], norm), 0


def _read_lengths(name: str, a: Any, s: list[Any], axes: Axes, norm: Norm) -> Any:
    """Under `torch.jit.trace` a shape holds tensors, so that the trace serves other shapes too."""
    return getattr(torch.ops.hyfft, name).default(a, [int(n) for n in s], axes, norm)


def _register(name: str) -> None:
    def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
        return functools.partial(_core.call_python, function, name)

    _operators.define(f"{name}(Tensor a, SymInt[]? s=None, int[]? axes=None, str? norm=None) -> Tensor")
    _operators.impl(name, kernel(_compute), "CompositeExplicitAutograd")
    _operators.impl(name, kernel(_differentiate), "Autograd")
    torch.library.register_fake(f"hyfft::{name}", functools.partial(_describe, name), lib=_operators)
    if hasattr(torch.library, "register_vmap"):  # before PyTorch 2.5, `vmap` makes a call for each entry
        torch.library.register_vmap(f"hyfft::{name}", functools.partial(_batch, name), lib=_operators)
    overload = f"{name}.traced_lengths"
    _operators.define(f"{overload}(Tensor a, Tensor[] s, int[]? axes, str? norm) -> Tensor")
    _operators.impl(overload, kernel(_read_lengths), "CompositeImplicitAutograd")


def _stay_registered() -> None:
    """PyTorch would remove the operators at exit, when daemon threads and exit handlers may call them."""
    for reference in weakref.getweakrefs(_operators):
        if isinstance(reference.__callback__, weakref.finalize):
            reference.__callback__.detach()
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(_operators))


for _name in FOURIER_FUNCTIONS:
    _register(_name)
_stay_registered()
