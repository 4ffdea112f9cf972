"""Times Python's one-line functions against torch.fft on a GPU, on shapes that are no cubes.

Both are replayed from CUDA graphs, so the figures are the GPU's time alone.
"""

import functools
from collections.abc import Callable

import torch

import hyfft

CALLS = 10


def microseconds(call: Callable[[], object]) -> float:
    call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS):
            call()
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    graph.replay()
    start.record()
    graph.replay()
    end.record()
    end.synchronize()
    return float(1e3 * start.elapsed_time(end) / CALLS)


def compare(name: str, shape: tuple[int, ...], axes: tuple[int, ...], is_transposed: bool = False) -> None:
    array = torch.randn(shape, device="cuda", dtype=torch.float32 if name == "rfftn" else torch.complex64)
    array = array.T if is_transposed else array
    ours = functools.partial(getattr(hyfft, name), array, axes=axes)
    theirs = functools.partial(getattr(torch.fft, name), array, dim=axes)
    difference = torch.linalg.vector_norm(ours() - theirs()) / torch.linalg.vector_norm(theirs())
    our_time, their_time = microseconds(ours), microseconds(theirs)
    print(
        f"{name} of {shape}{', transposed,' if is_transposed else ''} along {axes}: {our_time:.0f} us, "
        f"{their_time / our_time:.2f} times as fast; they differ by {difference:.1e}"
    )


def main() -> None:
    compare("fftn", (256, 256, 256, 3), (0, 1, 2))
    compare("fftn", (1 << 21, 8), (1,))
    compare("fftn", (1 << 18, 8, 8), (1, 2))
    for length in [8, 16, 1024, 4096, 8192]:
        compare("rfftn", ((1 << 25) // length, length), (1,))
    compare("fftn", (4096, 4096), (0, 1), is_transposed=True)
    for axis in [0, 1]:
        compare("rfftn", (4096, 4096), (axis,), is_transposed=True)
    compare("fftn", (64, 1009, 256), (1,))
    compare("rfftn", (251, 251, 251), (0, 1, 2))
    compare("rfftn", (181, 217, 181), (0, 1, 2))


if __name__ == "__main__":
    main()
