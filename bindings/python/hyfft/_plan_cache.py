"""The contexts and the plans that the one-line functions share."""

import atexit
import dataclasses
import functools
import itertools
import os
import threading
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple

from . import _core, _graphs
from ._context import Context
from ._layouts import HOST
from ._plan import Plan, Problem

MAX_PLANS = 64
MAX_BYTES = 2 << 30  # on a device
TABLE_BYTES_PER_POINT = 32  # of the longest axis, roughly


class Key(NamedTuple):
    context: Context
    problem: Problem
    dtype: str


@dataclasses.dataclass
class Entry:
    plan: Plan | None  # None once it has been freed
    bytes: int  # what counts towards the limit
    last_use: int = 0  # by `clock`
    in_use: threading.Lock = dataclasses.field(default_factory=threading.Lock)


clock = itertools.count(1)
prepared_calls: dict[Hashable, Any] = {}  # they refer to entries, and so do not keep a freed plan alive
_entries: dict[Key, Entry] = {}
_lock = threading.Lock()


@functools.cache
def default_context() -> Context:
    try:
        return Context()
    except _core.Error as error:
        if "forked after CUDA" not in str(error):
            raise
        return context_of(HOST)  # an array on a GPU gets that error when its plan is made


@functools.cache
def context_of(device: int) -> Context:
    """One whose plans take no helpers."""
    return Context(devices=[device])


@functools.cache
def host_threads() -> int:
    threads: int = context_of(HOST).report()["ranks"][0]["threads"]
    return threads


@functools.lru_cache(maxsize=4 * MAX_PLANS)
def with_helpers(problem: Problem, dtype: str) -> tuple[Context, Problem]:
    """Asks for the other devices if a plan that owned its scratch would take them as helpers.

    Otherwise the plan is that of the array's device alone, which a captured call of that shape then finds.
    """
    context, device = default_context(), problem.field[0].device
    owning = dataclasses.replace(problem, borrows_scratch=False)
    if (
        len(context.devices) == 1
        or Plan.dry_run(context, owning, dtype, effort="instant").exchanged_bytes == 0
    ):
        return context_of(device), problem
    parts = len(context.devices) + (device not in context.devices)
    return context, dataclasses.replace(problem, computing_parts=parts)


def find(key: Key, kernels: str | None) -> tuple[Entry, Plan]:
    """`kernels` is the option for a plan that has to be made. Hold the entry's lock to use the plan."""
    with _lock:
        entry = _entries.get(key)
        if entry is None or (plan := entry.plan) is None:
            plan = _make_plan(key, kernels)
            # A plan that had to be made again belongs to the program's loop, so it is not evicted to save
            # memory.
            entry = Entry(plan, 0 if _entries.pop(key, None) else _bytes_of(plan), next(clock))
            _make_room(entry.bytes)
            _entries[key] = entry
        return entry, plan


def discard(entry: Entry) -> None:
    entry.plan, entry.bytes = None, 0


def _make_plan(key: Key, kernels: str | None) -> Plan:
    # A plan that can be captured works only in scratch that is the call's own, so replays need no ordering.
    make = functools.partial(Plan, *key, graph_events=False, kernels=kernels)
    try:
        return make()
    except _core.Error as error:
        if "blocking stream is capturing" not in str(error):
            raise
        with suppress(_core.Error):  # cuFFT cannot plan now, but hyfft's kernels may do
            return make(kernels="own")
        raise


def _bytes_of(plan: Plan) -> int:
    return plan.footprint.workspace_bytes + TABLE_BYTES_PER_POINT * max(plan.problem.size)


def _make_room(new_bytes: int) -> None:
    oldest_first = sorted(_entries, key=lambda key: _entries[key].last_use)
    while len(_entries) >= MAX_PLANS:
        discard(_entries.pop(oldest_first.pop(0)))
    sizes = [new_bytes, *(entry.bytes for entry in _entries.values())]
    excess = sum(sizes) - max(MAX_BYTES, 2 * max(sizes))
    for entry in map(_entries.__getitem__, oldest_first):
        if excess > 0 and entry.bytes > 0:
            excess -= entry.bytes
            discard(entry)


def free_plans() -> None:
    with _lock:
        _discard_all()


def _discard_all() -> None:
    while _entries:
        discard(_entries.popitem()[1])


def clear_cache() -> None:
    """Frees the plans that the one-line functions keep. The next call reads the HYFFT_ variables anew."""
    _forget_contexts()
    free_plans()
    _graphs.release_expired()


def _forget_contexts() -> None:
    default_context.cache_clear()
    context_of.cache_clear()
    host_threads.cache_clear()
    with_helpers.cache_clear()
    prepared_calls.clear()


def _forget_what_other_threads_hold() -> None:
    """A forked child lacks those threads. Their frames still refer to the plans, so none is destroyed."""
    global _lock
    _forget_contexts()  # the parent's may be on GPUs
    # Every lock is replaced, since a thread can hold one before it has the GIL back and `locked` says so.
    _lock = threading.Lock()
    for key, entry in list(_entries.items()):
        if entry.in_use.locked():
            discard(_entries.pop(key))
        entry.in_use = threading.Lock()


os.register_at_fork(after_in_child=_forget_what_other_threads_hold)
atexit.register(_discard_all)  # while CUDA is still there, and without waiting for a daemon thread's lock
