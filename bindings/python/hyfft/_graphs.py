"""Keeps the arrays that a CUDA graph uses from returning to their library's pool while the graph exists."""

from typing import Any

from . import _core


class Graph:
    """A graph that is being captured, or was."""

    def __init__(self, lifetime: _core.GraphLifetime) -> None:
        self.lifetime = lifetime
        self.arrays: list[object] = []
        self.scratch: dict[int, Any] = {}  # by stream, since the calls on one stream can share it
        self.has_torch_pool: bool | None = None  # None until a tensor is transformed


_graphs: set[Graph] = set()


def capturing(stream: int) -> Graph | None:
    """The graph that a stream is capturing."""
    release_expired()
    if stream == 0 or (lifetime := _core.GraphLifetime(stream)).has_expired():
        return None
    for graph in tuple(_graphs):
        if graph.lifetime.is_same(lifetime):
            return graph
    _graphs.add(graph := Graph(lifetime))
    return graph


def keep(stream: int, arrays: object) -> None:
    if graph := capturing(stream):
        graph.arrays.append(arrays)


def release_expired() -> None:
    if _graphs:
        _graphs.difference_update([graph for graph in tuple(_graphs) if graph.lifetime.has_expired()])
