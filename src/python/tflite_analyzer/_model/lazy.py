"""Sequences and objects that ask the core for their contents only when used."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar, overload

from .._base.pickling import NotPicklable

if TYPE_CHECKING:
    from .opened import OpenedModel

T = TypeVar("T")
Positions = dict[str, list[int]]

_MOST_LISTED = 5


class BySubgraph(dict[int, T]):
    """Asks the core once for each subgraph, since asking for each op would be most of a walk."""

    def __init__(self, fetch: Callable[[int], T]) -> None:
        self._fetch = fetch

    def __missing__(self, subgraph: int) -> T:
        return self.setdefault(subgraph, self._fetch(subgraph))


class LazySequence(NotPicklable, Sequence[T]):
    def __init__(self, noun: str, length: int, make: Callable[[int], T]) -> None:
        self._noun, self._indices, self._make = noun, range(length), make

    def __len__(self) -> int:
        return len(self._indices)

    def __iter__(self) -> Iterator[T]:
        return map(self._make, self._indices)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return [self._make(i) for i in self._indices[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no {self._noun} {index}: there are {len(self)}")
        return self._make(self._indices[index])

    def __repr__(self) -> str:
        return f"<{len(self)} {self._noun}(s)>"


class NamedSequence(LazySequence[T]):
    """It takes a name as well as a position. `known` keeps the names by noun, between calls."""

    def __init__(
        self,
        noun: str,
        length: int,
        make: Callable[[int], T],
        names: Callable[[], Iterable[str]],
        known: dict[str, Positions],
    ) -> None:
        super().__init__(noun, length, make)
        self._names, self._known = names, known

    @overload
    def __getitem__(self, index: int | str) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | str | slice) -> T | list[T]:
        return super().__getitem__(self._find(index) if isinstance(index, str) else index)

    def __contains__(self, item: object) -> bool:
        return item in self._positions if isinstance(item, str) else super().__contains__(item)

    @property
    def _positions(self) -> Positions:
        if self._noun not in self._known:
            positions: Positions = {}
            for i, name in enumerate(self._names()):
                positions.setdefault(name, []).append(i)
            self._known[self._noun] = positions
        return self._known[self._noun]

    def _find(self, name: str) -> int:
        found = self._positions.get(name, [])
        if len(found) == 1:
            return found[0]
        if found:
            raise KeyError(
                f"{len(found)} {self._noun}s are named {name!r}. Use an index: {_some(found)}"
            )
        similar = [other for other in self._positions if name in other] or list(self._positions)
        raise KeyError(f"there is no {self._noun} {name!r}. There are: {_some(similar) or 'none'}")


def _some(items: Sequence[object]) -> str:
    shown = ", ".join(map(repr, items[:_MOST_LISTED]))
    return f"{shown}, ..." if len(items) > _MOST_LISTED else shown


class Part:
    """A subgraph, op or tensor. It keeps its model alive, and equals others for the same place."""

    def __init__(self, model: OpenedModel, *place: int) -> None:
        self._model = model
        self._place = place

    @property
    def index(self) -> int:
        return self._place[-1]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self._model is other._model and self._place == other._place

    def __hash__(self) -> int:
        return hash(self._place)


# A part's own members are the public API, so what only this package needs stands beside it.
def model_of(part: Part) -> OpenedModel:
    return part._model


def place_of(part: Part) -> tuple[int, ...]:
    """Its subgraph, and then its index there if it is an op or a tensor."""
    return part._place
