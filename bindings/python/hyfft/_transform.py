"""Carries out a transform of an array of any number of axes, with the plans of the cache."""

import dataclasses
from typing import Any

from . import _core, _driver, _dtypes, _graphs, _pools
from ._arguments import Axes, Lengths, Norm, Request, check_like_result, integers
from ._grouping import Grouping, points, regroup
from ._layouts import HOST, View
from ._libraries import Library, library_of
from ._plan import Kind, Plan, Problem
from ._plan_cache import borrow_plan, context_of, default_context, free_plans, with_helpers
from ._types import Shape

SCRATCH_ALIGNMENT = 256


def transform(name: str, a: Any, s: Lengths, axes: Axes, norm: Norm, out: Any) -> Any:
    library = library_of(a.__class__)
    array, device = library.adopt(a)
    request = Request.of(name, tuple(array.shape), array.dtype, integers(s), integers(axes), norm)
    with library.on(device):
        graph = None if device == HOST else _graphs.capturing(library.current_stream(device))
        executor = Executor(library, device, graph)
        if out is not None:
            executor.check_output(request, out)
            if library.mark_written:
                library.mark_written(out)
        if graph is None:
            return executor.run_with_retry(request, array, out)
        executor.keep(array, out)
        with _driver.relaxed_capture():
            return executor.run_with_retry(request, array, out)


@dataclasses.dataclass(frozen=True)
class Executor:
    """Runs requests on one library and device. An input may have any shape, dtype and strides."""

    library: Library
    device: int
    graph: _graphs.Graph | None  # the one that the library's current stream is capturing

    @property
    def is_staged(self) -> bool:
        """Whether the array is on the host, and travels to the GPUs and back."""
        return self.device == HOST and default_context().devices[0] != HOST

    def check_output(self, request: Request, out: Any) -> None:
        view, (shape, dtype) = View.of(out), request.output
        if type(library_of(out.__class__)) is not type(self.library):
            raise TypeError(f"out is a {type(out).__name__}; expected an array of the input's library")
        check_like_result((view.dtype, view.shape, view.device), (dtype, shape, self.device))
        if not view.is_writable:
            raise ValueError("out is read-only; expected an array that the call may write to")

    def keep(self, *arrays: Any) -> None:
        """Keeps their memory from other uses for as long as the graph can be launched."""
        if self._must_keep_arrays and self.graph:
            self.graph.kept += arrays

    @property
    def _must_keep_arrays(self) -> bool:
        return self.graph is not None and not self.library.allocates_for(self.graph, self.device)

    def run_with_retry(self, request: Request, array: Any, out: Any) -> Any:
        """If memory runs out, it tries again without the other plans and the pools' idle memory."""
        try:
            return self._run(request, array, out)
        except (MemoryError, RuntimeError) as error:
            if not _pools.lacks_memory(error):
                raise
        free_plans()
        _pools.release_idle_memory()
        return self._run(request, array, out)

    def _run(self, request: Request, array: Any, out: Any) -> Any:
        if 0 in request.field_shape or not request.axes:
            return _deliver(self._fit(array, *request.output), out)
        if grouping := regroup(request.field_shape, request.axes, self.is_staged):
            return self._run_grouped(request, grouping, array, out)
        first, second = self._split(request)
        return self._run(second, self._run(first, array, None), out)

    def _split(self, request: Request) -> tuple[Request, Request]:
        """Two in a row that do the same. The one on the field's side has the halved axis, and one plan."""
        axes = request.axes
        cuts = range(1, len(axes))  # a single axis always fits
        cut = next(cut for cut in cuts if regroup(request.field_shape, axes[cut:], self.is_staged))
        near = request._replace(axes=axes[cut:])
        far = request._replace(field_shape=request.spectrum[0], axes=axes[:cut], halved=None)
        return (near, far) if request.is_forward else (far, near)

    def _run_grouped(self, request: Request, grouping: Grouping, array: Any, out: Any) -> Any:
        shape, dtype = request.input
        source = array if array.shape == shape else array[tuple(map(slice, shape))]
        if (read := self._view_if_it_suits(source, shape, dtype, grouping)) is None:
            read = View.of(source := self._fit(source, shape, dtype))
        target = out
        written = None if out is None else self._view_if_it_suits(out, *request.output, grouping)
        if written is None or _overlap(read, written):
            written = View.of(target := self._make("empty", *request.output))
        (self._execute_staged if self.is_staged else self._execute)(request, grouping, read, written)
        return _deliver(target, out)

    def _view_if_it_suits(self, array: Any, shape: Shape, dtype: str, grouping: Grouping) -> View | None:
        """None unless a plan can work on the array as it is."""
        try:
            view = View.of(array)
        except TypeError:  # such as a foreign byte order
            return None
        if view.shape != shape or view.dtype != dtype or view.address % _dtypes.size_of(dtype):
            return None
        return view if (view.is_dense if self.is_staged else grouping.takes(view)) else None

    def _make(self, how: str, shape: Shape, dtype: str) -> Any:
        array = self.library.make(how, shape, dtype, self.device)
        self.keep(array)
        return array

    def _fit(self, array: Any, shape: Shape, dtype: str) -> Any:
        """A dense copy, cropped or padded with zeros."""
        common = tuple(map(min, array.shape, shape))
        copy = self._make("empty" if common == shape else "zeros", shape, dtype)
        if 0 not in common:
            corner = (..., *map(slice, common))
            copy[corner] = array[corner]
        return copy

    def _execute(self, request: Request, grouping: Grouping, read: View, written: View) -> None:
        """The plan has both arrays on one part. Outside a capture, the other GPUs help if that pays."""
        field, spectrum = (read, written) if request.is_forward else (written, read)
        problem = _problem(
            request,
            grouping,
            field=(grouping.layout(field),),
            spectrum=(grouping.layout(spectrum),),
            borrows_scratch=True,
        )
        if self.graph:
            context = context_of(self.device)
        else:
            context, problem = with_helpers(problem, field.dtype)
        with borrow_plan(context, problem, field.dtype) as plan:
            if self.graph:
                self.graph.kept.append(plan)
            streams = [0 if on == HOST else self.library.current_stream(on) for on in plan.devices]
            scratch = self._lend_scratch(plan, streams)
            _core.Plan.transform_addresses(
                plan._handle, request.is_forward, read.address, written.address, streams
            )
            del scratch  # its pool gives it only to later work on the same stream

    def _lend_scratch(self, plan: Plan, streams: list[int]) -> list[Any]:
        if (needed := plan.footprint.scratch_bytes) == 0:
            return []
        size = needed + SCRATCH_ALIGNMENT
        if self._must_keep_arrays and self.graph:
            if len(self.graph.scratch.get(streams[0], ())) < size:
                self.graph.scratch[streams[0]] = self._make("empty", (size,), "uint8")
            arrays = [self.graph.scratch[streams[0]]]
        else:
            arrays = [self.library.make("empty", (size,), "uint8", device) for device in plan.devices]
        starts = (_core.look_at(array)[0] for array in arrays)
        _core.Plan.use_scratch(
            plan._handle, [start + -start % SCRATCH_ALIGNMENT for start in starts], needed, None
        )
        return arrays

    def _execute_staged(self, request: Request, grouping: Grouping, read: View, written: View) -> None:
        problem = _problem(request, grouping, overwrite_input=True)  # the plan works on a copy
        with borrow_plan(default_context(), problem, request.field[1]) as plan:
            _core.Plan.transform_grid(plan._handle, request.is_forward, read.address, written.address)


def _problem(request: Request, grouping: Grouping, **members: Any) -> Problem:
    def kind(axes: Shape) -> Kind:
        return "fourier" if axes and axes[0] in request.axes else "none"

    x, y, z = map(kind, grouping.grid)
    return Problem(
        grouping.size(request.field_shape),
        scaling=request.scaling,
        batch=points(grouping.batch, request.field_shape),
        kinds=(x, y, z),
        halved_axis=None if request.halved is None else grouping.grid.index((request.halved,)),
        **members,
    )


def _overlap(*views: View) -> bool:
    lower, upper = sorted(views)
    return upper.address < lower.address + lower.bytes


def _deliver(result: Any, out: Any) -> Any:
    if out is None or out is result:
        return result
    out[...] = result
    return out
