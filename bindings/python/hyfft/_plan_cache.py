"""The contexts and the plans that `fftn` and its kin share."""

import atexit
import dataclasses
import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from . import _core, _graphs
from ._context import Context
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
    plan: Plan | None  # None once it has been freed for its bytes
    bytes: int  # what counts towards the limit
    in_use: threading.Lock = dataclasses.field(default_factory=threading.Lock)


_entries: dict[Key, Entry] = {}  # the one used last comes last
_lock = threading.Lock()


@functools.cache
def default_context() -> Context:
    return Context()


@functools.cache
def context_of(device: int) -> Context:
    """One whose plans take no helpers."""
    return Context(devices=[device])


@contextmanager
def borrow_plan(context: Context, problem: Problem, dtype: str) -> Iterator[Plan]:
    """Other threads that need the same plan wait for it."""
    key = Key(context, problem, dtype)
    with _lock:
        entry = _entries.pop(key, None)
        plan = entry.plan if entry else None
        if entry is None or plan is None:
            plan = _make_plan(*key)
            # One that had to be made again is a part of the program's loop, and is not freed for its bytes.
            entry = Entry(plan, 0 if entry else _bytes_of(plan))
            _make_room(entry.bytes)
        _entries[key] = entry
    with entry.in_use:
        try:
            yield plan
        except _core.Error:  # it may refuse further use
            with _lock:
                _entries.pop(key, None)
            raise


def _make_plan(context: Context, problem: Problem, dtype: str) -> Plan:
    # A plan that borrows its scratch takes no helpers unasked, so it is told if another plan would.
    if problem.borrows_scratch and len(context.devices) > 1:
        owning = dataclasses.replace(problem, borrows_scratch=False)
        if Plan.dry_run(context, owning, dtype, effort="instant").exchanged_bytes > 0:
            parts = len(context.devices) + (problem.field[0].device not in context.devices)
            problem = dataclasses.replace(problem, computing_parts=parts)
    # A plan that can be captured works only in scratch that is the call's own, so replays need no ordering.
    make = functools.partial(Plan, context, problem, dtype, graph_events=False)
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
    while len(_entries) >= MAX_PLANS:
        del _entries[next(iter(_entries))]
    sizes = [new_bytes, *(entry.bytes for entry in _entries.values())]
    excess = sum(sizes) - max(MAX_BYTES, 2 * max(sizes))
    for entry in _entries.values():
        if excess > 0 and entry.bytes > 0:
            excess -= entry.bytes
            entry.plan, entry.bytes = None, 0


def free_plans() -> None:
    with _lock:
        _entries.clear()


def clear_cache() -> None:
    """Frees the plans that `fftn` and its kin keep. The next call reads the HYFFT_ variables anew."""
    _forget_contexts()
    free_plans()
    _graphs.release_expired()


def _forget_contexts() -> None:
    default_context.cache_clear()
    context_of.cache_clear()


def _forget_what_other_threads_hold() -> None:
    """A forked child lacks those threads. Their frames still refer to the plans, so none is destroyed."""
    global _lock
    if _lock.locked():
        _forget_contexts()
    # Every lock is replaced, since a thread can hold one before it has the GIL back and `locked` says so.
    _lock = threading.Lock()
    for key, entry in list(_entries.items()):
        if entry.in_use.locked():
            del _entries[key]
        entry.in_use = threading.Lock()


os.register_at_fork(after_in_child=_forget_what_other_threads_hold)
atexit.register(_entries.clear)  # while CUDA is still there, and without waiting for a daemon thread's lock
