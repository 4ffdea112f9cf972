"""What the tests share. TEST_DEVICE is host or gpu. They run with each array library that is installed."""

import functools
import importlib
import importlib.util
import json
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
from mpi4py import MPI

import hyfft

WORLD = MPI.COMM_WORLD
ON_GPU = os.environ.get("TEST_DEVICE", "host") == "gpu"
DEVICE = 0 if ON_GPU else hyfft.HOST
PARTS = [DEVICE] * (4 // WORLD.size)
NAMES = [name for name in ("cupy" if ON_GPU else "numpy", "torch") if importlib.util.find_spec(name)]
LIBRARIES = [importlib.import_module(name) for name in NAMES]

if ON_GPU and (not LIBRARIES or hyfft.HOST in hyfft.Context(log="off").devices):
    print("skipped: there is no GPU, or neither CuPy nor PyTorch")
    raise unittest.SkipTest

one_rank = unittest.skipIf(WORLD.size > 1, "it is about one process")
several_ranks = unittest.skipIf(WORLD.size == 1, "it needs several ranks")
gpu = unittest.skipUnless(ON_GPU, "it needs a GPU")
with_helpers_on_the_host = mock.patch.object(hyfft._steps.PlanCall, "_can_take_helpers", lambda _: True)


def each_library(test):
    @functools.wraps(test)
    def run(self):
        for library in LIBRARIES:
            with self.subTest(library=library.__name__):
                test(self, library)

    del run.__wrapped__  # or pytest would take `library` for a fixture
    return run


@functools.cache
def context():
    return hyfft.Context(WORLD, PARTS, timeout=60)


def alone(parts=1):
    return hyfft.Context(devices=[DEVICE] * parts)


def use_devices(test, parts):
    """Gives the one-line functions that many parts, and an empty cache, until the test ends."""
    # A GPU would spend the test's time on compiling kernels.
    settings = {"HYFFT_DEVICES": ",".join(["0" if ON_GPU else "host"] * parts), "HYFFT_EFFORT": "instant"}
    environment = mock.patch.dict(os.environ, settings)
    environment.start()
    test.addCleanup(environment.stop)
    hyfft.clear_cache()
    test.addCleanup(hyfft.clear_cache)


def use_helpers(test):
    """Gives the one-line functions four parts, on a machine where 256 x 256 x 256 points are best shared."""
    use_devices(test, 4)
    folder = tempfile.TemporaryDirectory()
    test.addCleanup(folder.cleanup)
    machine = Path(folder.name) / "machine.json"
    rates = {
        "memory_gb_per_s": 10,
        "peer_gb_per_s": 1e5,
        "host_gb_per_s": 10,
        "pass_ratio": 10,
        "ragged_ratio": 10,
    }
    machine.write_text(json.dumps({"hyfft_machine": 1, "gpus_per_node": 4, "memory_gb": 80, **rates}))
    os.environ["HYFFT_MACHINE"] = str(machine)


def random(shape, dtype, seed=0):
    """The same on all ranks."""
    real, imaginary = np.random.default_rng(seed).uniform(-1, 1, (2, *shape))
    return np.array(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def to_library(library, array):
    if library.__name__ == "torch":
        return library.tensor(array, device="cuda:0" if ON_GPU else "cpu")
    return library.array(array)


def to_numpy(array):
    if hasattr(array, "cpu"):
        return array.cpu().numpy()
    return array.get() if hasattr(array, "get") else array


def poisoned(arrays):
    for array in arrays:
        array[...] = float("nan")
    return arrays


def filled(library, arrays, layouts, grid):
    for array, layout in zip(arrays, layouts, strict=True):
        array[...] = to_library(library, grid[(..., *layout.box.slices)])
    return arrays


def on_gpus():
    """Arrays of the host travel to the GPUs within it. Host parts can stand in for those."""
    return mock.patch.object(hyfft._steps, "is_faster_on_gpus", return_value=True)


class TestCase(unittest.TestCase):
    def assert_close(self, actual, expected, scale=None):
        actual, expected = to_numpy(actual), to_numpy(expected)
        self.assertEqual(actual.shape, expected.shape)
        scale = np.abs(expected).max(initial=0) if scale is None else scale
        self.assertLessEqual(
            np.abs(actual - expected).max(initial=0), 50 * np.finfo(actual.dtype).eps * scale
        )

    def assert_holds(self, arrays, layouts, grid):
        grid = to_numpy(grid)
        for array, layout in zip(arrays, layouts, strict=True):
            self.assert_close(array, grid[(..., *layout.box.slices)], np.abs(grid).max())
