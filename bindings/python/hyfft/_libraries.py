"""What differs between NumPy, CuPy and PyTorch. Neither of the last two is imported unasked."""

import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from types import ModuleType
from typing import Any

import numpy as np

from . import _dtypes
from ._graphs import Graph
from ._layouts import HOST
from ._types import Shape

IMMUTABLE = ("jax", "jaxlib", "tensorflow")  # the packages whose arrays never change


class Library:
    """NumPy, and what can be done with an array of a library that is not known here.

    view.cpp calls the members up to `current_stream` in every transform, so they must be quick.
    """

    # DLPack's table of C functions, if the library has one. It then takes the place of `current_stream`.
    exchange: object = None
    # Called with each array that a call will write to.
    mark_written: Callable[[Any], None] | None = None

    def export(self, array: Any) -> object:
        """What nanobind can import with no copy and no wait, or what `exchange` can look at."""
        return array

    def is_immutable(self, array: Any) -> bool:
        """Whether it must not be written to, although its DLPack may not say so."""
        if isinstance(array, np.ndarray):
            return False
        if any(base.__module__.partition(".")[0] in IMMUTABLE for base in type(array).__mro__):
            return True
        interface = getattr(array, "__cuda_array_interface__", None)
        return interface is not None and bool(interface["data"][1])

    def current_stream(self, device: int) -> int:
        raise TypeError("only the current streams of CuPy and PyTorch are known; pass `streams`")

    def adopt(self, value: Any) -> tuple[Any, int]:
        """The value as an array of this library, and its device."""
        return np.asarray(value), HOST

    def on(self, device: int) -> AbstractContextManager[object]:
        """Makes the device current."""
        return nullcontext()

    def allocates_for(self, graph: Graph, device: int) -> bool:
        """Whether the library itself keeps what it allocates during this capture for the graph."""
        return False

    def make(self, how: str, shape: Shape, dtype: str, device: int) -> Any:
        """A dense array. `how` is "empty" or "zeros"."""
        if device != HOST:
            raise ValueError(f"NumPy cannot make an array on GPU {device}; expected CuPy or PyTorch")
        return getattr(np, how)(shape, dtype)

    def view(self, memory: Any, shape: Shape, strides: Shape, dtype: str) -> Any:
        """An array at the start of an array of bytes."""
        return np.ndarray(shape, dtype, memory, strides=_in_bytes(strides, dtype))


class CuPy(Library):
    def __init__(self, cupy: ModuleType) -> None:
        self._cupy = cupy

    def export(self, array: Any) -> object:
        if not array.flags.c_contiguous and any(stride % array.itemsize for stride in array.strides):
            raise ValueError(f"an array has the strides {array.strides}, in bytes; expected whole elements")
        return array.__dlpack__(stream=-1)  # by default, it would make stream 0 wait for the current one

    def is_immutable(self, array: Any) -> bool:
        return False

    def current_stream(self, device: int) -> int:
        address: int = self._cupy.cuda.get_current_stream(device).ptr
        return address

    def adopt(self, value: Any) -> tuple[Any, int]:
        if value.data.ptr % value.itemsize:  # not even CuPy could copy it
            raise ValueError(f"the array is not aligned to {value.itemsize} bytes, as its elements must be")
        return value, value.device.id

    def on(self, device: int) -> AbstractContextManager[object]:
        scope: AbstractContextManager[object] = self._cupy.cuda.Device(device)
        return scope

    def make(self, how: str, shape: Shape, dtype: str, device: int) -> Any:
        if device == HOST:
            raise ValueError("CuPy cannot make an array on the host; expected NumPy or PyTorch")
        with self.on(device):
            return getattr(self._cupy, how)(shape, dtype)

    def view(self, memory: Any, shape: Shape, strides: Shape, dtype: str) -> Any:
        return self._cupy.ndarray(shape, dtype, memptr=memory.data, strides=_in_bytes(strides, dtype))


class PyTorch(Library):
    """`Tensor.__dlpack__` takes microseconds, and refuses any GPU but the current one. So it is not used."""

    NO_GRADIENTS = "hyfft records no gradients; expected a tensor that needs none: use detach()"
    NO_TANGENTS = "hyfft has no forward-mode derivatives; expected a tensor with no tangent: use detach()"
    ALTERNATIVE = "call the plan outside, or use the hyfft.fftn family"

    def __init__(self, torch: ModuleType) -> None:
        self._torch = torch
        self._forward_ad = torch.autograd.forward_ad
        self.exchange = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
        self.mark_written = torch.autograd.graph.increment_version

    def export(self, array: Any) -> object:
        if (refusal := self.refusal(array)) is not None:
            raise ValueError(refusal)
        return self._torch.utils.dlpack.to_dlpack(array) if self.exchange is None else array

    def refusal(self, tensor: Any) -> str | None:
        """Why work on the tensor's memory, of which PyTorch learns nothing, would give a wrong result."""
        torch = self._torch
        if torch._C._is_tracing():
            return f"torch.jit.trace cannot record a plan's call; {self.ALTERNATIVE}"
        if self._is_making_fx():
            return f"make_fx and torch.export cannot record a plan's call; {self.ALTERNATIVE}"
        if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
            return f"vmap and the rest of torch.func cannot follow a plan's call; {self.ALTERNATIVE}"
        if tensor.is_meta or type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            return f"a {'meta tensor' if tensor.is_meta else type(tensor).__name__} has no memory to work on"
        if tensor.requires_grad:
            return self.NO_GRADIENTS
        if self.has_tangent(tensor):
            return self.NO_TANGENTS
        if tensor.is_conj() or tensor.is_neg():
            return "a tensor is a lazy conjugate or negative; use resolve_conj().resolve_neg()"
        return None

    def has_tangent(self, tensor: Any) -> bool:
        return (
            self._forward_ad._current_level >= 0 and self._forward_ad.unpack_dual(tensor).tangent is not None
        )

    def _is_making_fx(self) -> bool:
        if not (self._torch._C._len_torch_dispatch_stack() or self._torch._C._len_torch_function_stack()):
            return False
        tracer = sys.modules.get("torch.fx.experimental.proxy_tensor")
        return tracer is not None and tracer.get_proxy_mode() is not None

    def is_immutable(self, array: Any) -> bool:
        return False

    def current_stream(self, device: int) -> int:
        address: int = self._torch._C._cuda_getCurrentRawStream(device)
        return address

    def adopt(self, value: Any) -> tuple[Any, int]:
        if not (value.is_cpu or value.is_cuda):
            raise ValueError(f"the tensor is on {value.device}; expected cpu or cuda")
        tensor = value.resolve_conj().resolve_neg()
        return tensor, tensor.get_device()  # which is HOST on the host

    def allocates_for(self, graph: Graph, device: int) -> bool:
        if graph.has_torch_pool is None:
            graph.has_torch_pool = self._allocates_from_graph_pool(device)
        return graph.has_torch_pool

    def _allocates_from_graph_pool(self, device: int) -> bool:
        """It does if it began the capture itself."""
        if self._torch.cuda.get_allocator_backend() != "native":  # allocations are nodes of the graph
            return True
        probe = self.make("empty", (1,), "uint8", device)
        return any(
            0 <= probe.data_ptr() - segment["address"] < segment["total_size"]
            for segment in self._torch.cuda.memory_snapshot()
            if any(segment["segment_pool_id"])
        )

    def make(self, how: str, shape: Shape, dtype: str, device: int) -> Any:
        place = "cpu" if device == HOST else f"cuda:{device}"
        return getattr(self._torch, how)(shape, dtype=getattr(self._torch, dtype), device=place)

    def view(self, memory: Any, shape: Shape, strides: Shape, dtype: str) -> Any:
        return memory.view(getattr(self._torch, dtype)).as_strided(shape, strides)


def _in_bytes(strides: Shape, dtype: str) -> Shape:
    return tuple(stride * _dtypes.size_of(dtype) for stride in strides)


@functools.lru_cache
def library_of(array_type: type) -> Library:
    if (cupy := sys.modules.get("cupy")) and issubclass(array_type, cupy.ndarray):
        return CuPy(cupy)
    if (torch := sys.modules.get("torch")) and issubclass(array_type, torch.Tensor):
        return PyTorch(torch)
    return Library()


def choose_library(module: ModuleType | None, device: int) -> Library:
    """The given one. Else NumPy on the host, and on a GPU the first of CuPy and PyTorch that is installed."""
    if module is None and device != HOST:
        names = [name for name in ("cupy", "torch") if importlib.util.find_spec(name)]
        if not names:
            raise ModuleNotFoundError("arrays on a GPU need CuPy or PyTorch, but neither is installed")
        module = importlib.import_module(names[0])
    if module is None or module is np:
        return Library()
    if getattr(module, "__name__", None) not in ("cupy", "torch"):
        raise TypeError(f"the library is {module!r}; expected the module numpy, cupy or torch")
    return CuPy(module) if module.__name__ == "cupy" else PyTorch(module)
