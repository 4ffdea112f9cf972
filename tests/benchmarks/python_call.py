"""What Python adds to a planned call: all of `Plan.forward`, with nothing in the place of the library's work.

It runs with each array library that is installed, on one and on four parts of the first device.
"""

import importlib
import importlib.util
import statistics
import timeit
from types import ModuleType
from typing import Any
from unittest import mock

import hyfft

CALLS = 200


def microseconds(plan: hyfft.Plan, field: list[Any], spectrum: list[Any]) -> float:
    rounds = timeit.repeat(lambda: plan.forward(field, spectrum), number=CALLS, repeat=11)
    return statistics.median(rounds) / CALLS * 1e6


def measure(library: ModuleType, devices: list[int]) -> None:
    plan = hyfft.Plan(hyfft.Context(devices=devices), (16, 16, 16), "complex64")
    field, spectrum = plan.make_field(library), plan.make_spectrum(library)
    whole = microseconds(plan, field, spectrum)
    with mock.patch.object(hyfft._core.Plan, "forward", hyfft._core.Plan.pretend):
        added = microseconds(plan, field, spectrum)
    print(f"{library.__name__:7} {len(devices):5} {added:9.2f} {whole:9.2f}")


def main() -> None:
    device = hyfft.Context().devices[0]
    print("library parts  added us  whole us")
    for name in ("numpy" if device == hyfft.HOST else "cupy", "torch"):
        if importlib.util.find_spec(name):
            for parts in (1, 4):
                measure(importlib.import_module(name), [device] * parts)


if __name__ == "__main__":
    main()
