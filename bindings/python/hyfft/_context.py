"""The ranks and devices that plans are made for."""

from __future__ import annotations

import json
import operator
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import _core
from ._cached import cached_property
from ._layouts import Layout, layouts_from
from ._operation import check_three_axes
from ._pools import retry_for_memory
from ._types import Index3, Option

if TYPE_CHECKING:
    from mpi4py import MPI


def choose_gpu() -> int | None:
    """For a job with one rank for each GPU. Makes this rank's GPU the current one, and returns its ordinal.

    Call it before importing `mpi4py.MPI`, so that MPI can choose the network card nearest to that GPU.
    Contexts and the one-line functions then take it by default. In any other job it returns None.
    """
    ordinal = _core.choose_gpu()
    return None if ordinal < 0 else ordinal


class Context:
    """A group of ranks, each with a list of parts. A device named twice is two parts.

    Collective over `communicator`, one of mpi4py; with none, this process is alone and needs no MPI. With no
    `devices`, HYFFT_DEVICES applies, or else this rank's share of the node's GPUs, or else one host part.
    `options`, such as `mpi_route="staged"`, are the defaults of its plans.
    """

    def __init__(
        self, communicator: MPI.Intracomm | None = None, devices: Sequence[int] = (), **options: Option
    ) -> None:
        handle = None if communicator is None else _fortran_handle(communicator)
        try:
            ordinals = [_check_device(device) for device in devices]
            settings = _core.Options(options)
        except Exception as error:
            if handle is not None:
                _core.Context.refuse_creation(handle, str(error) or repr(error))
            raise
        self._handle = retry_for_memory(_core.Context, handle, ordinals, settings)

    @classmethod
    def imagine(cls, machine_file: str | os.PathLike[str], gpus: int = 0) -> Context:
        """A machine that a file describes, for `Plan.predict` alone. With no `gpus`, the file's count."""
        context = cls.__new__(cls)
        context._handle = _core.Context.imagine(os.fspath(machine_file), gpus)
        return context

    @property
    def rank(self) -> int:
        return self._handle.rank()

    @property
    def ranks(self) -> int:
        return self._handle.ranks()

    @cached_property
    def devices(self) -> tuple[int, ...]:
        """The device of each of this rank's parts."""
        return tuple(self._handle.devices())

    def split(self, size: Index3, pieces: Index3) -> tuple[Layout, ...]:
        """This rank's dense layouts when a grid is cut evenly into one box for each part of each rank.

        `pieces` says how many lie along each axis, and zeros are chosen: (0, 1, 1) gives slabs.
        """
        check_three_axes("size", size, 1)
        check_three_axes("pieces", pieces, 1)
        return layouts_from(self._handle.split(size, pieces))

    def report(self) -> dict[str, Any]:
        """Collective. Devices, peer access, MPI's abilities, cores, settings and warnings."""
        report: dict[str, Any] = json.loads(self._handle.report())
        return report

    @contextmanager
    def _agree(self) -> Iterator[None]:
        """Precedes the making of a plan. If the body raises, so do the ranks that have gone on to make it."""
        try:
            yield
        except Exception as error:
            self._handle.refuse_plan(str(error) or repr(error))
            raise


def _check_device(device: int) -> int:
    if not hasattr(device, "__index__") or not -1 <= operator.index(device) < 2**31:
        raise ValueError(f"a device is {device!r}; expected a GPU's ordinal or hyfft.HOST")
    return operator.index(device)


def _fortran_handle(communicator: MPI.Intracomm) -> int:
    if _core.mpi_version == 0:
        raise _core.Error(
            "this hyfft was built without MPI; make the Context with no communicator, "
            "or install an MPI and then build hyfft again"
        )
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(communicator, mpi.Comm):
        raise TypeError(f"the communicator is {communicator!r}; expected an Intracomm of mpi4py, or None")
    if not mpi.Is_initialized() or mpi.Is_finalized():  # MPI would end the process
        raise _core.Error("MPI is not running; work across ranks lies between MPI.Init and MPI.Finalize")
    if mpi._sizeof(mpi.Comm) != _core.communicator_bytes:
        raise _core.Error(
            f"mpi4py uses {mpi.get_vendor()[0]}, but hyfft was built with another MPI; build both with one"
        )
    handle: int = communicator.py2f()
    return handle
