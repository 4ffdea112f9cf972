"""What plans, reshapes, halos and solvers have in common."""

import json
from typing import Any, NamedTuple

from . import _core
from ._cached import cached_property


class Footprint(NamedTuple):
    """What a plan takes, the same on every rank."""

    workspace_bytes: int
    """Allocated for the part that needs most."""
    exchanged_bytes: int
    """Sent from one part to another in one transform, over all parts."""
    scratch_bytes: int
    """The most of any part. It counts as workspace unless it is borrowed."""


class Operation:
    """Making one and calling it are collective. One thread at a time may use it.

    A call takes a list of arrays, one for each layout, or a lone array. It is ordered on the current streams
    of their library, or on `streams`: one for each of `devices`, or a lone one for arrays on one GPU.
    """

    # Calls go through the class, since torch.compile 2.13 loses the `self` of an extension's method.
    _handle: "_core.Operation"

    @cached_property
    def devices(self) -> tuple[int, ...]:
        """The device of each of this rank's parts, helpers last."""
        return tuple(self._handle.devices())

    @cached_property
    def footprint(self) -> Footprint:
        return Footprint(*self._handle.footprint())

    def describe(self) -> str:
        """What was chosen, and why, for people to read."""
        return self._handle.describe()

    def timings(self) -> dict[str, Any]:
        """Collective; it needs `timings=True`. The last call's time in each stage, and bytes on each link."""
        timings: dict[str, Any] = json.loads(self._handle.timings())
        return timings

    def synchronize(self) -> None:
        """Waits for the last call or replay, and raises if it gave up waiting for another rank."""
        self._handle.synchronize()


def members_of(problem: object, expected: type) -> dict[str, Any]:
    if not isinstance(problem, expected):
        raise TypeError(f"the problem is {problem!r}; expected a hyfft.{expected.__name__}")
    members = dict(vars(problem))
    check_three_axes("size", members["size"], 1)
    return members


def check_three_axes(name: str, values: object, filler: object) -> None:
    """Says how to write a grid of fewer axes. `filler` is what an axis that it lacks takes."""
    if isinstance(values, tuple | list) and len(values) in (1, 2):
        whole = (*[filler] * (3 - len(values)), *values)
        raise TypeError(
            f"{name} is {values!r}; expected one for each of three axes. "
            f"For a {len(values)}-D grid, write {whole!r}"
        )
