"""The back end for SciPy against SciPy's own transforms. upstream/run.py runs SciPy's tests on it too."""

import itertools

import numpy as np
import scipy.fft

import hyfft
from support import LIBRARIES, TestCase, one_rank, random, to_library, to_numpy, use_devices


@one_rank
class Backend(TestCase):
    def setUp(self):
        use_devices(self, 1)

    def check(self, name, values, *arguments, **keywords):
        function, array = getattr(scipy.fft, name), to_library(LIBRARIES[0], values)
        with scipy.fft.set_backend(hyfft.scipy_backend, only=True):
            result = function(array, *arguments, **keywords)
        expected = function(values, *arguments, **keywords)
        self.assertEqual(result.dtype, expected.dtype)
        self.assert_close(result, expected)
        np.testing.assert_array_equal(to_numpy(array), values)

    def test_cosine_and_sine_transforms(self):
        norms, names = (None, "ortho", "forward"), ("dct", "idct", "dst", "idst")
        for name, type, norm in itertools.product(names, (1, 2, 3, 4), norms):
            with self.subTest(name=name, type=type, norm=norm):
                self.check(name, random((5, 6), "complex64"), type, axis=0, norm=norm)
                self.check(name + "n", random((2, 3, 2, 4, 3), "float32").T, type, norm=norm)
                for orthogonalize in (False, True):
                    arguments = type, (4, 7), (2, 0), norm
                    self.check(name + "n", random((5, 3, 6), float), *arguments, orthogonalize=orthogonalize)
        self.check("dstn", np.arange(5).reshape(1, 5), 3, norm="ortho")

    def test_fourier_transforms(self):
        for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
            values = random((3, 4, 5), float if name in ("rfft", "ihfft") else complex)
            self.check(name, values, 7, 1, "ortho", workers=-1)
            self.check(name + "2", values)
            self.check(name + "n", values, (6, 2), (2, 0), "forward")

    def test_it_declines_what_it_cannot_do(self):
        values = random((4, 6), float)
        for call in (
            lambda: scipy.fft.fft(values.astype(np.longdouble)),
            lambda: scipy.fft.dct(values.astype(object)),
            lambda: scipy.fft.fht(values, 0.1, 0.0),
        ):
            expected = call()
            with scipy.fft.set_backend(hyfft.scipy_backend):
                np.testing.assert_allclose(call(), expected, atol=1e-13)
            with (
                scipy.fft.set_backend(hyfft.scipy_backend, only=True),
                self.assertRaises(NotImplementedError),
            ):
                call()

    def test_mistakes_get_scipys_errors(self):
        values = random((4, 6), float)
        for call in (
            lambda: scipy.fft.fftn(values, axes=(0, 0)),
            lambda: scipy.fft.fft(values, -1),
            lambda: scipy.fft.fft(values, workers=0),
            lambda: scipy.fft.fft(values, plan="another's"),
            lambda: scipy.fft.rfft(values + 1j),
            lambda: scipy.fft.dct(values, 5),
            lambda: scipy.fft.dct(values, 1, n=1),
        ):
            with self.assertRaises(Exception) as expected:
                call()
            with scipy.fft.set_backend(hyfft.scipy_backend), self.assertRaises(Exception) as found:
                call()
            self.assertEqual(repr(found.exception), repr(expected.exception))
