"""The derivatives of the transforms, for PyTorch. They are transforms too, and so have any order."""

from collections.abc import Callable
from typing import Any

import torch

from ._arguments import Request, adjoint_norm

OPPOSITES = {"fftn": "ifftn", "ifftn": "fftn", "rfftn": "irfftn", "irfftn": "rfftn"}


class Differentiable(torch.autograd.function._SingleLevelFunction):  # type: ignore[misc]
    """`compute(name, a, s, axes, norm)`. Unlike an `autograd.Function`, an operator's kernel may use it."""

    @staticmethod
    def forward(ctx: Any, compute: Callable[..., Any], name: str, a: Any, *arguments: Any) -> Any:
        ctx.call = name, tuple(a.shape), a.dtype, *arguments
        return compute(name, a, *arguments)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        from ._torch import call

        name, _, _, s, axes, norm = ctx.call
        return call(name, tangents[2], s, axes, norm, None)

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> tuple[Any, ...]:
        from ._torch import call

        name, shape, dtype, _, _, norm = ctx.call
        request = Request.of(*ctx.call)
        if name == "rfftn":
            gradient = _scale_paired_modes(gradient.clone(), request, 0.5)
        lengths = [request.field_shape[axis] for axis in request.axes]
        gradient = call(OPPOSITES[name], gradient, lengths, request.axes, adjoint_norm(norm), None)
        if name == "irfftn":
            gradient = _scale_paired_modes(gradient, request, 2)
        if gradient.is_complex() and not dtype.is_complex:
            gradient = gradient.real
        return None, None, _resize(gradient, shape), None, None, None


def _scale_paired_modes(modes: Any, request: Request, factor: float) -> Any:
    """Each of these modes of a half spectrum also stands for its conjugate, which is not stored."""
    assert request.halved is not None
    modes.narrow(request.halved, 1, (request.field_shape[request.halved] - 1) // 2).mul_(factor)
    return modes


def _resize(gradient: Any, shape: tuple[int, ...]) -> Any:
    """Crops what the transform padded, and pads what it cropped."""
    if gradient.shape == shape:
        return gradient
    changes = [wanted - length for length, wanted in zip(gradient.shape, shape, strict=True)]
    return torch.constant_pad_nd(gradient, [width for change in changes[::-1] for width in (0, change)])
