"""The energy of a `Pme`, with its derivatives, for PyTorch."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import torch

if TYPE_CHECKING:
    from ._atoms import Pme

# How far a central difference moves the atoms, in spacings of the grid.
DIFFERENCE_STEP = 1e-5
VIRIAL_INDICES = [[0, 3, 4], [3, 1, 5], [4, 5, 2]]


@dataclasses.dataclass(frozen=True)
class Ewald:
    pme: "Pme"
    alpha: float
    coulomb: float

    def evaluate(self, positions: Any, charges: Any, cell: Any) -> tuple[Any, Any, Any, Any]:
        """The energy, and its derivatives by the three arguments."""
        positions, charges, edges = positions.contiguous(), charges.contiguous(), cell.double().cpu()
        forces, potentials = torch.empty_like(positions), torch.empty_like(charges)
        self.pme.set_ewald(edges, self.alpha, self.coulomb)
        energy, virial = self.pme.compute_and_sum(positions, charges, forces, potentials)
        # The virial is that of a strain which moves the atoms with the cell, but here they stay.
        stress = edges.new_tensor([[virial[index] for index in row] for row in VIRIAL_INDICES])
        by_cell = torch.linalg.solve(edges.T, (positions.double().T @ forces.double()).cpu() - stress)
        return positions.new_tensor(energy), -forces, potentials, by_cell.to(cell)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def energy(pme: "Pme", positions: Any, charges: Any, cell: Any, alpha: float, coulomb: float) -> Any:
    for name, given in (("positions", positions), ("charges", charges)):
        if not isinstance(given, torch.Tensor):
            raise TypeError(f"the {name} are a {type(given).__name__}; expected a tensor of PyTorch")
    if not (isinstance(cell, torch.Tensor) and cell.is_floating_point()):
        cell = torch.as_tensor(cell, dtype=torch.float64)
    if any(isinstance(number, torch.Tensor) and number.requires_grad for number in (alpha, coulomb)):
        raise ValueError("the energy has no derivative by alpha or coulomb; expected plain numbers")
    return Energy.apply(Ewald(pme, alpha, coulomb), positions, charges, cell)[0]


class Energy(torch.autograd.Function):  # type: ignore[misc]
    """The first derivatives are outputs too, so a second derivative brings their cotangents to `backward`."""

    @staticmethod
    def forward(ewald: Ewald, *arguments: Any) -> Any:
        return ewald.evaluate(*(argument.detach() for argument in arguments))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> None:
        ctx.ewald = inputs[0]
        ctx.save_for_backward(*inputs[1:], *outputs[1:])
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, weight: Any, *direction: Any) -> tuple[Any, ...]:
        arguments, derivatives = (saved := ctx.saved_tensors)[:3], saved[3:]
        gradients = [0 if weight is None else weight.to(each.device) * each for each in derivatives]
        if any(part is not None for part in direction):
            products = HessianProduct.apply(ctx.ewald, *arguments, *direction)
            gradients = [first + second for first, second in zip(gradients, products, strict=True)]
        elif weight is None:
            return None, None, None, None
        return None, *gradients


class HessianProduct(torch.autograd.Function):  # type: ignore[misc]
    """It is a function of its own so that a third derivative is refused, and not lost."""

    @staticmethod
    def forward(ewald: Ewald, *tensors: Any) -> Any:
        return _hessian_product(ewald, tensors)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> NoReturn:
        raise RuntimeError("Pme.energy has first and second derivatives, but those have none")


def _hessian_product(ewald: Ewald, tensors: Sequence[Any]) -> tuple[Any, ...]:
    """The change of the first derivatives along a direction, by central differences in double precision.

    `tensors` are the positions, charges and cell, and then their parts of the direction, or None for zero.
    """
    ewald = dataclasses.replace(ewald, pme=ewald.pme._in_double_precision)
    point = [tensor.detach().double() for tensor in tensors[:3]]
    moves, charging, stretch = (
        torch.zeros_like(value) if part is None else part.detach().double()
        for value, part in zip(point, tensors[3:], strict=True)
    )
    if not all(
        part.isfinite().all() for part in (moves, charging, stretch)
    ):  # as when a scaled loss overflows
        return tuple(torch.full_like(tensor, torch.nan) for tensor in tensors[:3])
    products = [torch.zeros_like(value) for value in point]

    def add_difference(direction: Sequence[Any], step: float) -> None:
        for signed in (step, -step):
            moved = (value + signed * part for value, part in zip(point, direction, strict=True))
            for product, derivative in zip(products, ewald.evaluate(*moved)[1:], strict=True):
                product.add_(derivative, alpha=0.5 / signed)

    # The energy is quadratic in the charges, so a step as large as they are is exact, and rounds least.
    if (largest := _largest(charging)) != 0:
        add_difference((0, charging, 0), (_largest(point[1]) or 1) / largest)
    spacings = max(ewald.pme.problem.size) * _largest(torch.linalg.inv(point[2]))  # in a unit of length
    if (largest := _largest(moves) + _largest(stretch)) != 0:
        add_difference((moves, 0, stretch), DIFFERENCE_STEP / (spacings * largest))
    return tuple(product.to(tensor.dtype) for product, tensor in zip(products, tensors, strict=False))


def _largest(tensor: Any) -> float:
    return float(tensor.abs().max()) if tensor.numel() else 0
