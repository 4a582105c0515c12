"""The values that a live run feeds to the model: the given ones, and seeded ones for the rest."""

from __future__ import annotations

import os
import zipfile
import zlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .._base.errors import ProfileError, printable
from .._sources.urls import local_path
from .litert import Feed
from .quantized import grid_of
from .random_inputs import RandomInputs

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from .._model.graph import Signature
    from .._model.opened import OpenedModel
    from .._model.tensor import Tensor

Inputs: TypeAlias = "str | os.PathLike[str] | Mapping[str, ArrayLike]"
Samples: TypeAlias = "list[list[NDArray[Any]]]"  # by sample, then input


def choose_signature(model: OpenedModel, key: str | None) -> Signature | None:
    """By default the first, or None if there is none."""
    for signature in model.signatures:
        if key in (None, signature.key):
            return signature
    if key is None:
        return None
    known = ", ".join(repr(signature.key) for signature in model.signatures) or "none"
    raise ProfileError(f"{printable(model.name)} has no signature {key!r}. It has: {known}.")


class Call:
    """What is run: a signature, or without one the first subgraph."""

    def __init__(self, model: OpenedModel, signature: Signature | None) -> None:
        graph = signature.subgraph if signature else next(iter(model.subgraphs), None)
        if graph is None:
            raise ProfileError(
                f"{printable(model.name)} lacks the subgraph to run. Run `tflite-analyzer check`."
            )
        self.model, self.signature, self.graph = model, signature, graph
        self.key = signature.key if signature else None
        self.inputs: list[tuple[str, Tensor]] = []
        unsigned = ((tensor.name if tensor else "", tensor) for tensor in graph.inputs)
        for name, tensor in signature.inputs.items() if signature else unsigned:
            if tensor is None or any(size < 0 for size in tensor.shape):
                raise ProfileError(f"Input {name!r} is damaged. Run `tflite-analyzer check`.")
            self.inputs.append((name, tensor))
        # How LiteRT's Interpreter is told which input is meant. It takes no empty key.
        self.feed_keys = [name if self.key else tensor.index for name, tensor in self.inputs]


def make_inputs(
    model: OpenedModel, signature: Signature | None, inputs: Inputs | None, seed: int
) -> list[Feed]:
    """The first sample, as the C API takes it."""
    call = Call(model, signature)
    samples, _ = make_samples(call, inputs, seed, 1)
    arrays = [fit(*each, array) for each, array in zip(call.inputs, samples[0], strict=True)]
    return [Feed(n, a.shape, _pack(a)) for (n, _), a in zip(call.inputs, arrays, strict=True)]


def make_samples(
    call: Call, inputs: Inputs | None, seed: int, count: int
) -> tuple[Samples, list[str]]:
    """The samples, for `fit`, and the names of the random inputs. `count` is for none given."""
    if seed < 0:
        raise ProfileError(f"seed must be at least 0, not {seed}.")
    names = [name for name, _ in call.inputs]
    given = _read(inputs, names) if isinstance(inputs, str | os.PathLike) else inputs or {}
    for name in given:
        if name not in names:
            raise ProfileError(f"The model has no input {name!r}. Its inputs are {names}.")
    columns = {
        i: _split(name, tensor, np.asarray(given[name]))
        for i, (name, tensor) in enumerate(call.inputs)
        if name in given
    }
    counts = {names[i]: len(each) for i, each in columns.items() if len(each) > 1}
    if len(set(counts.values())) > 1:
        raise ProfileError(f"The inputs hold different numbers of samples: {counts}.")
    count = max(map(len, columns.values()), default=count)
    random = RandomInputs(call.model, call.graph, seed)
    samples = [
        [
            columns[i][n % len(columns[i])] if i in columns else _invent(name, tensor, random)
            for i, (name, tensor) in enumerate(call.inputs)
        ]
        for n in range(count)
    ]
    return samples, [name for name in names if name not in given]


def read_arrays(path: str | os.PathLike[str]) -> dict[str, NDArray[Any]]:
    label = printable(local_path(path))
    try:
        with open(path, "rb") as file:
            loaded = np.load(file, allow_pickle=False)
            return {"arr_0": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except OSError as error:
        raise ProfileError(f"Cannot read {label}: {error.strerror or error}.") from None
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        raise ProfileError(
            f"{label} is not a whole .npy or .npz file of numbers or strings. "
            "Write it with numpy.save or numpy.savez."
        ) from None


def _read(path: str | os.PathLike[str], names: list[str]) -> Mapping[str, ArrayLike]:
    arrays, label = read_arrays(path), printable(os.fspath(path))
    # These are numpy's names for arrays that were saved without any.
    if list(arrays) != [f"arr_{i}" for i in range(len(arrays))] or set(arrays) <= set(names):
        return arrays
    if len(arrays) != len(names):
        raise ProfileError(
            f"{label} holds {len(arrays)} unnamed array(s), but the model's inputs are {names}. "
            "Name the arrays in numpy.savez."
        )
    return dict(zip(names, arrays.values(), strict=True))


def _dtype(name: str, tensor: Tensor) -> np.dtype[Any]:
    kind = tensor.dtype.name.lower()
    try:
        return np.dtype("S" if kind == "string" else kind)
    except TypeError:
        raise ProfileError(f"Input {name!r} is {tensor.dtype}, which cannot be fed.") from None


def _invent(name: str, tensor: Tensor, random: RandomInputs) -> NDArray[Any]:
    dtype = _dtype(name, tensor)
    try:
        return random.make(name, tensor, dtype)
    except (MemoryError, ValueError):
        shape = list(tensor.shape)
        raise ProfileError(f"Input {name!r} of shape {shape} is too large to make.") from None


def _has_shape(tensor: Tensor, shape: tuple[int, ...]) -> bool:
    wanted = tensor.shape_signature
    return shape == tensor.shape or (
        len(shape) == len(wanted) and all(a in (-1, b) for a, b in zip(wanted, shape, strict=True))
    )


def _split(name: str, tensor: Tensor, array: NDArray[Any]) -> list[NDArray[Any]]:
    """Into samples: along an extra first axis, or along the first one for a batch of 1."""
    if not array.ndim or _has_shape(tensor, array.shape):
        return [array]
    is_batch = tensor.shape[:1] == (1,) and _has_shape(tensor, (1, *array.shape[1:]))
    if not is_batch and not _has_shape(tensor, array.shape[1:]):
        return [array]
    if not len(array):
        raise ProfileError(f"Input {name!r} holds no samples: its shape is {list(array.shape)}.")
    return [np.asarray(each) for each in (array[:, None] if is_batch else array)]


def fit(name: str, tensor: Tensor, array: NDArray[Any]) -> NDArray[Any]:
    """The array in the tensor's type. Floats are quantized, and integers are taken as stored."""
    dtype, shape = _dtype(name, tensor), list(tensor.shape_signature)
    if not _has_shape(tensor, array.shape):
        many = ["N", *(shape[1:] if shape[:1] == [1] else shape)]
        raise ProfileError(
            f"Input {name!r} needs shape {shape}, not {list(array.shape)}. "
            f"Many samples go along the first axis: [{', '.join(map(str, many))}]."
        )
    if array.dtype.kind == "f" and (grid := grid_of(tensor)):
        if np.isnan(array).any():
            raise ProfileError(f"Input {name!r} holds NaN, which its {tensor.dtype} cannot hold.")
        return grid.stored(array)
    accepted = {"S": "SU", "b": "b", "f": "biuf", "c": "biufc"}.get(dtype.kind, "biu")
    if array.dtype.kind not in accepted:
        raise ProfileError(f"Input {name!r} needs {tensor.dtype} values, not {array.dtype}.")
    if array.dtype.kind == "U":
        return np.asarray(np.char.encode(array, "utf-8"))
    with np.errstate(over="ignore"):
        fitted = array.astype(dtype, order="C", copy=False)
    if dtype.kind in "iu" and not np.array_equal(fitted, array):
        raise ProfileError(f"Input {name!r} has values outside the range of {tensor.dtype}.")
    return fitted


def _pack(array: NDArray[Any]) -> bytes:
    if array.dtype.kind != "S":
        return array.tobytes()
    # A string tensor is a count, a table of offsets, then the text.
    items = array.ravel().tolist()
    offsets = np.cumsum([4 * (len(items) + 2), *map(len, items)])
    return np.array([len(items), *offsets], np.int32).tobytes() + b"".join(items)
