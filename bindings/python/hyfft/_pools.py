"""Takes back the idle memory of CuPy's and PyTorch's pools when hyfft cannot allocate what it needs."""

import re
import sys
from collections.abc import Callable
from typing import TypeVar

from . import _core, _driver, _graphs

Result = TypeVar("Result")


def lacks_memory(error: Exception) -> bool:
    if isinstance(error, MemoryError) or re.search("out of memory|are free", str(error)):
        return True
    # cuFFT reports a lack of memory under several statuses, but during a capture they stand for the capture.
    return "cuFFT failed" in str(error) and not _driver.is_in_relaxed_capture()


def release_idle_memory() -> None:
    _graphs.release_expired()
    if cupy := sys.modules.get("cupy"):
        default = cupy.get_default_memory_pool()
        pools = {default, getattr(cupy.cuda.get_allocator(), "__self__", default)}
        for device in _driver.gpus_in_use():  # making another one current would take memory on it
            with cupy.cuda.Device(device):
                for pool in pools:
                    if hasattr(pool, "free_all_blocks"):
                        pool.free_all_blocks()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()


def retry_for_memory(make: Callable[..., Result], *arguments: object) -> Result:
    """`make(*arguments)`. It may be collective, since all ranks then get the same error."""
    try:
        return make(*arguments)
    except _core.Error as error:
        if not lacks_memory(error):
            raise
    release_idle_memory()
    return make(*arguments)
