"""CUDA and cuFFT through ctypes, and NumPy's transforms as the reference.

TEST_CUDART and TEST_CUFFT name the libraries. TEST_SEED changes the random problems.
"""

import contextlib
import ctypes
import os
import sys
import tempfile
import unittest
from dataclasses import dataclass

import numpy as np

FORWARD, INVERSE = -1, 1
INVALID_PLAN, INVALID_TYPE, INVALID_VALUE, INVALID_SIZE, NOT_IMPLEMENTED = 1, 3, 4, 8, 14
POISON = 777  # a NaN would not compare equal to itself

rng = np.random.default_rng(int(os.environ.get("TEST_SEED", "0")))


def word(value):
    """An argument as it travels: every one of CUDA's and cuFFT's is an integer or a pointer."""
    if isinstance(value, np.ndarray):
        return value.ctypes.data
    if isinstance(value, ctypes.c_int | ctypes.c_size_t):
        return ctypes.addressof(value)
    return int(value or 0)


class Library:
    """`library.Name(...)` asserts success, and `library.status("Name", ...)` returns the code."""

    def __init__(self, path, prefix):
        self.library, self.prefix = ctypes.CDLL(path), prefix

    def status(self, name, *arguments):
        function = self.library[name if name.startswith("_") else self.prefix + name]
        return function(*(ctypes.c_long(word(argument)) for argument in arguments))

    def __getattr__(self, name):
        def call(*arguments):
            status = self.status(name, *arguments)
            assert status == 0, f"{self.prefix}{name} returned {status}"

        return call


cuda = Library(os.environ["TEST_CUDART"], "cuda")
cufft = Library(os.environ["TEST_CUFFT"], "cufft")


def result_of(function, *arguments):
    """The pointer that a function writes through its first argument."""
    result = ctypes.c_size_t()
    function(result, *arguments)
    return result.value


def create(library=cufft):
    handle = ctypes.c_int()
    library.Create(handle)
    return handle.value


def make_stream():
    return result_of(cuda.StreamCreateWithFlags, 1)  # it does not wait for stream 0


def upload(address, array, stream=0):
    cuda.MemcpyAsync(address, array, array.nbytes, 4, stream)


def download(address, like, stream=0):
    array = np.empty_like(like)
    cuda.MemcpyAsync(array, address, array.nbytes, 4, stream)
    cuda.StreamSynchronize(stream)
    return array


def capture(stream, work):
    cuda.StreamBeginCapture(stream, 0)
    work()
    graph = result_of(lambda result: cuda.StreamEndCapture(stream, result))
    return result_of(cuda.GraphInstantiateWithFlags, graph, 0)


@dataclass(frozen=True)
class Type:
    name: str
    code: int
    input: type
    output: type

    @property
    def is_real(self):
        return self.input != self.output

    @property
    def signs(self):
        return [FORWARD, INVERSE] if not self.is_real else [INVERSE if self.name[2] in "RD" else FORWARD]

    def problem(self, lengths, sign, batch=()):
        """A random input, and its transform."""
        axes, shape = range(-len(lengths), 0), (*batch, *lengths)
        field = rng.standard_normal(shape) + (0 if self.is_real else 1j * rng.standard_normal(shape))
        spectrum = (np.fft.rfftn if self.is_real else np.fft.fftn)(field, axes=axes)
        return (field, spectrum) if sign == FORWARD else (spectrum, field * np.prod(lengths))


C2C = Type("C2C", 0x29, np.complex64, np.complex64)
R2C = Type("R2C", 0x2A, np.float32, np.complex64)
C2R = Type("C2R", 0x2C, np.complex64, np.float32)
Z2Z = Type("Z2Z", 0x69, np.complex128, np.complex128)
D2Z = Type("D2Z", 0x6A, np.float64, np.complex128)
Z2D = Type("Z2D", 0x6C, np.complex128, np.float64)
TYPES = [C2C, R2C, C2R, Z2Z, D2Z, Z2D]


def view(memory, dtype, shape, strides):
    """An array within some memory, with strides that count its elements."""
    size = np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, memory, strides=[stride * size for stride in strides])


def dense_strides(extents, step=1):
    return [step * int(np.prod(extents[axis + 1 :])) for axis in range(len(extents))]


class Log:
    """What is printed to stderr within a `with` block."""

    def __enter__(self):
        self.file, self.saved = tempfile.TemporaryFile("w+"), os.dup(2)
        os.dup2(self.file.fileno(), 2)
        return self

    def __exit__(self, *_):
        os.dup2(self.saved, 2)
        os.close(self.saved)
        with self.file:
            self.file.seek(0)
            self.text = self.file.read()


@contextlib.contextmanager
def setting(name, value):
    before = os.environ.get(name, "")
    os.environ[name] = value
    try:
        yield
    finally:
        os.environ[name] = before


class Case(unittest.TestCase):
    def allocate(self, size):
        address = result_of(cuda.Malloc, size)
        self.addCleanup(cuda.Free, address)
        return address

    def assert_near(self, found, expected):
        tolerance = 20 * np.finfo(found.dtype).eps
        self.assertLessEqual(np.linalg.norm(found - expected), tolerance * np.linalg.norm(expected))

    def check_dense(self, execute, kind, lengths, stream=0):
        """Has `execute(input, output)` do a transform out of place, and returns what it printed."""
        given, expected = kind.problem(lengths, kind.signs[0])
        given, poisoned = given.astype(kind.input, "C"), np.full(expected.shape, POISON, kind.output)
        source, target = self.allocate(given.nbytes), self.allocate(poisoned.nbytes)
        upload(source, given, stream)
        upload(target, poisoned, stream)
        with Log() as log:
            execute(source, target)
        self.assert_near(download(target, poisoned, stream), expected)
        return log.text


def require_gpu():
    """Returns their number. Small problems are quick to test, so hyfft is told to take those too."""
    count = ctypes.c_int()
    if cuda.status("GetDeviceCount", count) != 0:
        print("skipped: there is no GPU")
        sys.exit()
    os.environ.update(HYFFT_LOG="info", HYFFT_KERNELS="own")
    return count.value
