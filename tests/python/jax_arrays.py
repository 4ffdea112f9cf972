"""Arrays of JAX. They need a process of their own, since JAX's threads can invalidate a graph's capture."""

import importlib.util
import os
import unittest

import numpy as np

from hyfft import Plan
from support import ON_GPU, TestCase, alone, random

SIZE = (8, 6, 4)


@unittest.skipUnless(importlib.util.find_spec("jax"), "it needs JAX")
class Jax(TestCase):
    def test_an_array_serves_only_as_an_input(self):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        plan, grid = Plan(alone(), SIZE, "complex64"), random(SIZE, "complex64")
        array = jax.device_put(grid, jax.devices("gpu" if ON_GPU else "cpu")[0]).block_until_ready()
        (spectrum,) = plan.make_spectrum()
        plan.forward(array, spectrum, 0)
        self.assert_close(spectrum, np.fft.fftn(grid))
        with self.assertRaisesRegex(ValueError, "field array 0: it is read-only"):
            plan.backward(spectrum, array, 0)
