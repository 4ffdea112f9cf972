"""As much of CuPy as hyfft and the tests beside this file use, on CUDA's runtime alone, for the virtual GPUs.

Like CuPy's, its pool gives freed memory at once to the next array of the same stream.
"""

import collections
import ctypes
import types
import weakref
from ctypes import byref, c_int, c_size_t, c_void_p

import numpy as np

_runtime = ctypes.CDLL("libcudart.so.13")
_idle = collections.defaultdict(list)  # addresses, by device, stream and size
_streams = collections.defaultdict(int)  # the current one, by device
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def call(name, *arguments):
    assert (status := getattr(_runtime, name)(*arguments)) == 0, f"{name} gave the status {status}"


def query(kind, name, *arguments):
    call(name, byref(result := kind()), *arguments)
    return result.value


class Device:
    def __init__(self, id):
        self.id = id

    def __enter__(self):
        self._outer = query(c_int, "cudaGetDevice")
        call("cudaSetDevice", self.id)

    def __exit__(self, *_):
        call("cudaSetDevice", self._outer)


class Stream:
    """One of the current device, which does not wait for stream 0."""

    def __init__(self):
        self._device, self.ptr = (
            query(c_int, "cudaGetDevice"),
            query(c_void_p, "cudaStreamCreateWithFlags", 1),
        )

    def __enter__(self):
        _streams[self._device] = self.ptr
        return c_void_p(self.ptr)

    def __exit__(self, *_):
        _streams[self._device] = 0


class ndarray:
    """NumPy keeps the shape and the strides, in a view of the GPU's memory that it never reads."""

    def __init__(self, view, device):
        self._view = view
        self.data = types.SimpleNamespace(ptr=view.ctypes.data, device_id=device)
        for name in ("shape", "strides", "dtype", "itemsize", "flags"):
            setattr(self, name, getattr(view, name))

    @property
    def device(self):
        return Device(self.data.device_id)

    def __len__(self):
        return len(self._view)

    def __getitem__(self, index):
        return ndarray(self._view[index], self.device.id)

    def transpose(self, order):
        return ndarray(self._view.transpose(order), self.device.id)

    def __dlpack__(self, stream):
        capsule = self._view.__dlpack__()
        (c_int * 2).from_address(_capsule_pointer(capsule, b"dltensor") + 8)[:] = 2, self.device.id  # kDLCUDA
        return capsule

    def set(self, values):
        self._copy(
            self.data.ptr, (dense := np.ascontiguousarray(values, self.dtype)).ctypes.data, dense.nbytes
        )

    def get(self):
        """It waits for the current stream alone. The array must have no gaps."""
        values = np.empty_like(self._view)
        self._copy(values.ctypes.data, self.data.ptr, values.nbytes)
        call("cudaStreamSynchronize", c_void_p(_streams[self.device.id]))
        return values

    def _copy(self, target, source, size):
        stream = c_void_p(_streams[self.device.id])
        with self.device:
            call("cudaMemcpyAsync", c_void_p(target), c_void_p(source), c_size_t(size), 4, stream)


def empty(shape, dtype):
    device, size = query(c_int, "cudaGetDevice"), int(np.prod(shape)) * np.dtype(dtype).itemsize
    idle = _idle[device, _streams[device], size]
    address = idle.pop() if idle else query(c_void_p, "cudaMalloc", c_size_t(size))
    weakref.finalize(memory := (ctypes.c_char * size).from_address(address), idle.append, address)
    return ndarray(np.ndarray(shape, dtype, memory), device)


def array(values):
    (result := empty(values.shape, values.dtype)).set(values)
    return result


def spoil_idle_memory():
    for (device, stream, size), addresses in _idle.items():
        with Device(device):
            for address in addresses:
                call("cudaMemsetAsync", c_void_p(address), 255, c_size_t(size), c_void_p(stream))


def _current_stream(device):
    return types.SimpleNamespace(ptr=_streams[device])


cuda = types.SimpleNamespace(Device=Device, Stream=Stream, get_current_stream=_current_stream)
