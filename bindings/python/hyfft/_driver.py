"""What the package asks of CUDA's driver itself. A process that has arrays on a GPU has loaded it."""

import ctypes
import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_thread = threading.local()


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def gpus_in_use() -> list[int]:
    """Those on which this process has a primary context."""
    count, device, flags, is_active = (ctypes.c_int() for _ in range(4))
    try:
        _driver().cuDeviceGetCount(ctypes.byref(count))
    except OSError:
        return []
    ordinals = []
    for ordinal in range(count.value):
        _driver().cuDeviceGet(ctypes.byref(device), ordinal)
        _driver().cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(is_active))
        if is_active:
            ordinals.append(ordinal)
    return ordinals


def capture_id(stream: int) -> int | None:
    """The number of the capture that a stream is in, which is unique in the process, or None."""
    status, number = ctypes.c_int(), ctypes.c_uint64()
    _driver().cuStreamGetCaptureInfo_v2(
        ctypes.c_void_p(stream), ctypes.byref(status), ctypes.byref(number), None, None, None
    )
    return number.value if status.value == 1 else None  # CU_STREAM_CAPTURE_STATUS_ACTIVE


@contextmanager
def relaxed_capture() -> Iterator[None]:
    """Lets a pool call `cudaMalloc` on this thread, which would end a capture in CUDA's default mode."""
    mode = ctypes.c_int(2)  # CU_STREAM_CAPTURE_MODE_RELAXED
    _driver().cuThreadExchangeStreamCaptureMode(ctypes.byref(mode))
    _thread.is_capturing = True
    try:
        yield
    finally:
        _thread.is_capturing = False
        _driver().cuThreadExchangeStreamCaptureMode(ctypes.byref(mode))


def is_in_relaxed_capture() -> bool:
    return getattr(_thread, "is_capturing", False)
