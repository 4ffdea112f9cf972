"""Compares CuPy's and PyTorch's transforms on a GPU, with libhyfft_cufft.so preloaded and without.

Each library runs in two processes, which answer the same requests in turns. The exit status is 1 if their
results differ, if hyfft took no plan, or if it misses the speed ratio of 1.3 at 256^3.
"""

import argparse
import functools
import importlib
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

# The first axis is a batch. Without it, PyTorch would split a real transform in two.
TIMED_SHAPES = [
    (1, 256, 256, 256),
    (1, 32, 32, 32),
    (1, 48, 48, 64),
    (1, 1024, 1024),
    (1, 4096, 4096),
    (256, 64, 64),
]
FUNCTIONS = ["fftn", "ifftn", "rfftn", "irfftn"]


@dataclass(frozen=True)
class Transform:
    function: str
    shape: tuple[int, ...]  # of the field
    axes: tuple[int, ...]
    is_single: bool = True
    step: int = 1  # between the input's neighbours along the last axis


class Arrays:
    """What differs between the two libraries."""

    def __init__(self, name: str) -> None:
        self.is_torch = name == "torch"
        self.library = importlib.import_module(name)

    def to_gpu(self, array: Any) -> Any:
        return self.library.from_numpy(array).cuda() if self.is_torch else self.library.asarray(array)

    def to_host(self, array: Any) -> Any:
        return array.cpu().numpy() if self.is_torch else array.get()

    def wait(self) -> None:
        (self.library.cuda if self.is_torch else self.library.cuda.Device()).synchronize()

    def run(self, transform: Transform, array: Any) -> Any:
        lengths = [transform.shape[axis] for axis in transform.axes]
        return getattr(self.library.fft, transform.function)(array, lengths, transform.axes)


@functools.lru_cache(maxsize=1)
def make_input(arrays: Arrays, transform: Transform, seed: int) -> Any:
    rng, real = np.random.default_rng(seed), np.float32 if transform.is_single else np.float64
    array: Any = rng.random(transform.shape, real) - 0.5
    if transform.function == "irfftn":
        array = np.fft.rfftn(array, axes=transform.axes).astype(np.result_type(real, np.complex64), "C")
    elif transform.function != "rfftn":
        array = array + 1j * (rng.random(transform.shape, real) - 0.5)
    return arrays.to_gpu(np.repeat(array, transform.step, -1))[..., :: transform.step]


def microseconds(arrays: Arrays, transform: Transform) -> float:
    """Of a call from Python, with any copy or scaling that the library adds."""
    calls, array = 100, make_input(arrays, transform, 0)
    for _ in range(5):
        arrays.run(transform, array)
    arrays.wait()
    start = time.perf_counter()
    for _ in range(calls):
        arrays.run(transform, array)
    arrays.wait()
    return 1e6 * (time.perf_counter() - start) / calls


def serve(name: str) -> None:
    """Answers a transform and a seed with its result, or a transform and None with its time."""
    arrays = Arrays(name)
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        transform, seed = pickle.load(sys.stdin.buffer)
        if seed is None:
            answer = microseconds(arrays, transform)
        else:
            array = make_input(arrays, transform, seed)
            before = arrays.to_host(array)
            answer = arrays.to_host(arrays.run(transform, array))
            assert np.array_equal(arrays.to_host(array), before), f"{transform} wrote its input"
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.flush()


class Server:
    def __init__(self, name: str, preload: str, log: IO[str]) -> None:
        self.process = subprocess.Popen(
            [sys.executable, __file__, preload, "--serve", name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | {"LD_PRELOAD": preload, "HYFFT_LOG": "info"},
        )

    def ask(self, transform: Transform, seed: int | None) -> Any:
        assert self.process.stdin and self.process.stdout
        pickle.dump((transform, seed), self.process.stdin)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)


def draw_transform(rng: np.random.Generator) -> Transform:
    rank = int(rng.choice([1, 2, 3], p=[0.1, 0.2, 0.7]))
    low, high = {1: (2, 5000), 2: (700, 1400), 3: (20, 100)}[rank]
    lengths = rng.integers(low, high, rank).tolist()
    before, after = [([], []), ([int(rng.integers(2, 4))], []), ([], [2])][rng.integers(3)]
    axes = tuple(range(len(before), len(before) + rank))
    step = 2 if rng.integers(5) == 0 else 1
    return Transform(
        str(rng.choice(FUNCTIONS)), (*before, *lengths, *after), axes, bool(rng.integers(2)), step
    )


def compare_results(servers: list[Server], count: int) -> bool:
    rng, worst = np.random.default_rng(0), 0.0
    for seed in range(count):
        transform = draw_transform(rng)
        theirs, ours = (server.ask(transform, seed) for server in servers)
        error = float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) / np.finfo(theirs.dtype).eps)
        if not error < 30:
            print(f"{transform} differs by {error:.3g} epsilons")
            return False
        worst = max(worst, error)
    print(f"{count} transforms agree, within {worst:.1f} epsilons")
    return True


def compare_times(servers: list[Server]) -> bool:
    is_fast = True
    for shape in TIMED_SHAPES:
        axes = tuple(range(1, len(shape)))
        for function in ["fftn", "rfftn", "irfftn"]:
            rounds = [
                [server.ask(Transform(function, shape, axes), None) for server in servers] for _ in range(3)
            ]
            theirs, ours = map(statistics.median, zip(*rounds, strict=True))
            print(f"{function} of {shape} along {axes}: {ours:.0f} us, {theirs / ours:.2f} times as fast")
            if shape == TIMED_SHAPES[0] and function != "irfftn":  # which also copies and scales
                is_fast &= theirs / ours >= 1.3
    return is_fast


def compare(name: str, preload: Path, count: int) -> bool:
    print(name)
    with tempfile.TemporaryFile("a+") as log:
        servers = [Server(name, "", log), Server(name, str(preload.resolve(strict=True)), log)]
        try:
            agree = compare_results(servers, count)
            is_fast = compare_times(servers)
        finally:
            for server in servers:
                server.process.communicate()
            log.seek(0)
            lines = log.readlines()
            if any(server.process.returncode != 0 for server in servers):
                sys.stderr.writelines(lines[-30:])
            sys.stderr.writelines(line for line in lines if line.startswith("hyfft: warning"))
    taken, left = (sum(line.startswith(f"hyfft: {verb}") for line in lines) for verb in ["took", "left"])
    print(f"hyfft took {taken} plans, and left {left} plans or calls to cuFFT")
    return agree and is_fast and taken > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preload", type=Path, help="the path of libhyfft_cufft.so")
    parser.add_argument("--count", type=int, default=500, help="how many random transforms to compare")
    parser.add_argument("--libraries", nargs="+", default=["cupy", "torch"], choices=["cupy", "torch"])
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve(arguments.serve)
    else:
        results = [compare(name, arguments.preload, arguments.count) for name in arguments.libraries]
        sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
