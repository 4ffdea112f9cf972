"""Runs the FFT tests that are installed with NumPy or SciPy, with hyfft in the place of their transforms.

Usage: run.py numpy|scipy [pytest's arguments]
"""

import collections
import fnmatch
import sys

import numpy as np
import pytest
import scipy.fft

import hyfft

MODULES = {
    "numpy": ["numpy.fft.tests.test_pocketfft", "numpy.fft.tests.test_helper"],
    "scipy": [
        "scipy.fft.tests.test_basic",
        "scipy.fft.tests.test_real_transforms",
        "scipy.fft.tests.test_multithreading",
        "scipy.fft.tests.test_fftlog",
    ],
}
ROUNDING = "it needs the same last bits from arrays in C's and in Fortran's order"
# Each of these must fail, so that the list stays true, unless that depends on rounding.
EXCEPTIONS = {
    "numpy": {
        "test_identity_long_short*longdouble*": "hyfft has no long double",
        "test_fft_bad_out": "the error has other words",
        "test_fftn_out_and_s_interaction*": "the error has other words",
        "test_s_axes_none*": "hyfft does not deprecate `s` without `axes`",
        "test_s_contains_none*": "hyfft does not deprecate None in `s`",
    },
    "scipy": {
        "test_fft_with_order?fft[2n]-F-float32?": ROUNDING,
        "test_fft_with_order?fft[2n]-F-complex64?": ROUNDING,
    },
}


class Exceptions:
    def __init__(self, reasons):
        self.reasons = reasons

    def pytest_collection_modifyitems(self, items):
        for item in items:
            for pattern, reason in self.reasons.items():
                if fnmatch.fnmatchcase(item.name, pattern):
                    item.add_marker(pytest.mark.xfail(reason=reason, strict=reason != ROUNDING))


class CountingBackend:
    """A back end that declined everything would pass SciPy's tests too."""

    __ua_domain__ = hyfft.scipy_backend.__ua_domain__

    def __init__(self):
        self.done, self.declined = collections.Counter(), collections.Counter()

    def __ua_function__(self, method, args, kwargs):
        result = hyfft.scipy_backend.__ua_function__(method, args, kwargs)
        if method.__name__ not in ("fht", "ifht"):
            (self.declined if result is NotImplemented else self.done)[method.__name__] += 1
        return result


scipy.fft.register_backend(BACKEND := CountingBackend())  # in the processes that a test starts too


def run(package, arguments):
    arguments = ["-q", "-p", "no:cacheprovider", "--assert=plain", "--pyargs", *MODULES[package], *arguments]
    if package == "numpy":
        arguments.append("--noconftest")  # it needs Hypothesis, which the FFT tests do not use
    return pytest.main(arguments, [Exceptions(EXCEPTIONS[package])])


def main(package, *arguments):
    if package == "numpy":
        for name in np.fft.__all__:
            if "shift" not in name:  # for NumPy's arrays, hyfft calls NumPy's
                setattr(np.fft, name, getattr(hyfft, name))
        return run(package, arguments)

    status = run(package, arguments)
    done, declined = BACKEND.done.total(), BACKEND.declined.total()
    print(f"hyfft did {done} calls of {len(BACKEND.done)} functions, and declined {declined}")
    return status or len(BACKEND.done) != 26 or declined > 0.05 * done


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
