"""The arrays that make up one argument of a call: what they must be, and how to make them."""

from collections.abc import Iterable
from types import ModuleType
from typing import Any, NamedTuple, NoReturn, TypeAlias

from . import _core, _dtypes
from ._layouts import Box, Layout, dense_strides, span_of
from ._libraries import choose_library
from ._types import Shape

# As in C++: a device, and how many arrays before it have that too.
Part: TypeAlias = tuple[int, int]


class Geometry(NamedTuple):
    device: int
    shape: Shape
    strides: Shape

    @staticmethod
    def of(layout: Layout, batch: int) -> "Geometry":
        box, device, strides, batch_stride = layout
        shape = (batch, *Box(*box).extents)
        dense = dense_strides(shape)
        full = (batch_stride or dense[0], *(strides if any(strides) else dense[1:]))
        return Geometry(device, shape, full) if batch > 1 else Geometry(device, shape[1:], full[1:])


class Field(list[Any]):
    """This rank's arrays of one grid, zeroed when made: a list with one for each of `layouts`.

    The `make_` methods make it, of `numpy`, `cupy` or `torch`. It refuses the operations that mean one thing
    for a list and another for an array: arithmetic, `copy` and assignment to a slice.
    """

    layouts: tuple[Layout, ...]
    _side: "Side"
    _module: ModuleType | None
    _memory: dict[Part, Any]

    def _refuse_arithmetic(self, other: object) -> NoReturn:
        raise TypeError(
            "a Field is a list of arrays, and has no arithmetic; write `for array in field: array *= 2` "
            "for the values, or `[*field, *other]` to join lists"
        )

    __add__ = __radd__ = __iadd__ = __mul__ = __rmul__ = __imul__ = _refuse_arithmetic
    __sub__ = __isub__ = __truediv__ = __itruediv__ = _refuse_arithmetic

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, slice):
            raise TypeError(
                "assigning to a slice of a Field would replace its arrays; write `field[i][...] = values`"
            )
        super().__setitem__(index, value)

    def copy(self) -> NoReturn:
        raise TypeError(
            "a Field is a list of arrays; use `copy.deepcopy(field)` to copy the values, or `list(field)` "
            "for another list of the same arrays"
        )

    def __reduce__(self) -> tuple[type[list[Any]], tuple[list[Any]]]:
        """A copy or a pickle is a plain list of the arrays."""
        return list, (list(self),)


class Side(_core.Side):
    def __init__(
        self, name: str, dtype: str, layouts: Iterable[Layout], batch: int = 1, is_overwritten: bool = False
    ) -> None:
        self.dtype = dtype
        self.layouts = tuple(layouts)
        self.arrays = [Geometry.of(layout, batch) for layout in self.layouts]
        super().__init__(name, dtype, self.arrays, is_overwritten)

    def make(self, module: ModuleType | None, room_for: Iterable["Side"] = ()) -> Field:
        """New arrays, in memory that would also hold those of the other sides."""
        needs = [side._bytes_by_part() for side in (self, *room_for)]
        memory = {}
        for part in needs[0]:
            size = max(need.get(part, 0) for need in needs)
            memory[part] = _allocate(module, part, size)
        return self._view(module, memory)

    def make_sharing(self, field: Field) -> Field:
        """Arrays that start where those of `field` do, on the parts that it has."""
        memory = {
            part: field._memory[part] if part in field._memory else _allocate(field._module, part, size)
            for part, size in self._bytes_by_part().items()
        }
        return self._view(field._module, memory)

    def _bytes_by_part(self) -> dict[Part, int]:
        """In the order of the arrays."""
        devices = [array.device for array in self.arrays]
        return {
            (device, devices[:i].count(device)): span_of(shape, strides) * _dtypes.size_of(self.dtype)
            for i, (device, shape, strides) in enumerate(self.arrays)
        }

    def _view(self, module: ModuleType | None, memory: dict[Part, Any]) -> Field:
        field = Field()
        field.layouts, field._side, field._module, field._memory = self.layouts, self, module, memory
        for (device, shape, strides), start in zip(self.arrays, memory.values(), strict=True):
            library = choose_library(module, device)
            if 0 in shape:
                field.append(library.make("zeros", shape, self.dtype, device))
            else:
                field.append(library.view(start, shape, strides, self.dtype))
        return field


def _allocate(module: ModuleType | None, part: Part, size: int) -> Any:
    device, _ = part
    whole = size + -size % 16  # PyTorch takes bytes for elements only if none are left over
    return choose_library(module, device).make("zeros", (whole,), "uint8", device)
