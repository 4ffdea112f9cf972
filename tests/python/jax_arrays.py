"""Arrays of JAX. They need a process of their own, since JAX's threads can invalidate a graph's capture."""

import importlib.util
import os
import unittest

import numpy as np

import hyfft
from hyfft import Plan
from support import ON_GPU, TestCase, alone, random, use_devices

if importlib.util.find_spec("jax"):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.experimental

    jax.config.update("jax_num_cpu_devices", 2)

SIZE = (8, 6, 4)


def on_last_device(values):
    return jax.device_put(values, jax.devices("gpu" if ON_GPU else "cpu")[-1])


@unittest.skipUnless(importlib.util.find_spec("jax"), "it needs JAX")
class Jax(TestCase):
    def setUp(self):
        use_devices(self, 1)

    def test_a_result_is_jaxs_and_on_the_device_of_the_input(self):
        cases = [("fft", {"n": 9}), ("rfftn", {}), ("irfft2", {"s": (3, 8)}), ("hfft", {}), ("fftshift", {})]
        results = []
        for seed, dtype in enumerate(("float32", "float32", "int32")):
            array = on_last_device(values := (9 * random(SIZE, "float32", seed)).astype(dtype))
            for name, arguments in cases:
                result = getattr(hyfft, name)(array, **arguments)
                self.assertEqual(result.devices(), array.devices())
                results.append((result, getattr(np.fft, name)(values, **arguments)))
            np.testing.assert_array_equal(array, values)
        for result, expected in results:  # no later call has written to it
            np.testing.assert_allclose(result, expected, atol=1e-5 * np.abs(expected).max())

    def test_double_precision_is_kept_only_while_it_is_enabled(self):
        values = random((64, 64), "float64")
        self.addCleanup(jax.config.update, "jax_enable_x64", False)
        jax.config.update("jax_enable_x64", True)
        array = on_last_device(values)
        self.assert_close(np.asarray(hyfft.rfft(array)), np.fft.rfft(values))
        jax.config.update("jax_enable_x64", False)
        self.assertEqual((result := hyfft.rfft(array)).dtype, "complex64")
        self.assert_close(np.asarray(result), np.fft.rfft(values))

    def test_transformations_are_refused_by_name(self):
        array = on_last_device(values := random(SIZE, "float32"))
        for transformation in (jax.jit, jax.grad, jax.vmap):
            with self.assertRaisesRegex(TypeError, f"jax.{transformation.__name__}.* cannot trace hyfft"):
                transformation(hyfft.rfftn)(array)
        with_constant = jax.jit(lambda factor: factor * hyfft.fft(array))
        self.assert_close(np.asarray(with_constant(2)), 2 * np.fft.fft(values))

    def test_out_and_shards_are_refused(self):
        array = on_last_device(random(SIZE, "complex64"))
        with self.assertRaisesRegex(ValueError, "out is read-only"):
            hyfft.fftn(array, out=array + 1)
        mesh = jax.make_mesh((2,), ("x",), devices=jax.devices("cpu"))
        with self.assertRaisesRegex(ValueError, "sharded"):
            hyfft.fftn(jax.device_put(array, jax.NamedSharding(mesh, jax.P("x"))))

    def test_a_plan_takes_an_array_only_as_an_input(self):
        plan, grid = Plan(alone(), SIZE, "complex64"), random(SIZE, "complex64")
        array = jax.device_put(grid, jax.devices("gpu" if ON_GPU else "cpu")[0]).block_until_ready()
        (spectrum,) = plan.make_spectrum()
        plan.forward(array, spectrum, 0)
        self.assert_close(spectrum, np.fft.fftn(grid))
        with self.assertRaisesRegex(ValueError, "field array 0: it is read-only"):
            plan.backward(spectrum, array, 0)
