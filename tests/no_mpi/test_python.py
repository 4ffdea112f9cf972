"""The package of a build without MPI, against NumPy."""

import re
import subprocess
import sys
import unittest

import numpy as np

import hyfft


class WithoutMpi(unittest.TestCase):
    def setUp(self):
        self.grid = np.random.default_rng(1).random((6, 5, 4))

    def test_rfftn(self):
        np.testing.assert_allclose(hyfft.rfftn(self.grid), np.fft.rfftn(self.grid), atol=1e-13)

    def test_a_plan_on_several_parts(self):
        context = hyfft.Context(devices=[hyfft.HOST] * 3)
        problem = hyfft.Problem(self.grid.shape, field=context.split(self.grid.shape, (0, 1, 1)))
        plan = hyfft.Plan(context, problem, "float64")
        field, spectrum = plan.make_field(), plan.make_spectrum()
        for array, layout in zip(field, field.layouts, strict=True):
            array[...] = self.grid[layout.box.slices]
        plan.forward(field, spectrum)
        for array, layout in zip(spectrum, spectrum.layouts, strict=True):
            np.testing.assert_allclose(array, np.fft.rfftn(self.grid)[layout.box.slices], atol=1e-13)

    def test_a_communicator_is_refused(self):
        with self.assertRaisesRegex(hyfft.Error, "built without MPI; make the Context with no communicator"):
            hyfft.Context(object())


class Wheel(unittest.TestCase):
    """That of scripts/wheel, installed in an environment of its own."""

    def test_it_needs_only_the_runtimes_of_c_and_cpp_from_the_system(self):
        listing = subprocess.run(["ldd", hyfft._core.__file__], capture_output=True, text=True, check=True)
        places = dict(re.findall(r"(\S+)\.so\S* => (\S+)", listing.stdout))
        self.assertTrue(places["libhyfft"].startswith(sys.prefix))
        outside = {name for name, place in places.items() if not place.startswith(sys.prefix)}
        self.assertLessEqual(
            outside, {"libc", "libdl", "libgcc_s", "libm", "libpthread", "librt", "libstdc++"}
        )


if __name__ == "__main__":
    unittest.main()
