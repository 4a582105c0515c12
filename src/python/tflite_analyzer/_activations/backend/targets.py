"""The backends that a model can be run on, and what each says of a run."""

from __future__ import annotations

import re
from importlib import metadata
from typing import TYPE_CHECKING, NamedTuple

from ..._base.errors import ProfileError, printable
from ..._base.layout import listed, short
from ..._model.check import Request, check_model
from ..._model.targets import parse_targets
from ..._profile.live_partitions import enclosed_ops
from ..._runtime.process import TESTED_VERSIONS, BackendError, find_litert

if TYPE_CHECKING:
    from ..._answers.check import Check
    from ..._model.opened import OpenedModel
    from ..._model.tensor import Tensor
    from ..._runtime.backends import Engine
    from ..._runtime.inputs import Call
    from ..._runtime.litert import DelegateNode
    from .parts import Values

_GPU_PORT_TYPES = ("FLOAT32", "FLOAT16", "INT64", "INT32", "INT8", "UINT8", "BOOL")

# The GPU delegate has no call that tells these. It prints them.
_ADAPTER = re.compile(r"Selected adapter: (.+?), arch=(\w*)")
_LEFT = re.compile(r"(\d+) operations will run on the CPU")
_HAS_GPU_LIBRARY = re.compile(r"RegisterAccelerator: .*name=GPU")
_TOOK_SOME = "-based API from graph"
_NO_DRIVER = "No adapters found"
_XNNPACK_STARTS = "XNNPACK delegate for CPU"  # the counts may be printed again after it


class Backend(NamedTuple):
    target: str  # as `check` knows it
    name: str
    engine: Engine
    in_float32: Engine | None  # if `engine` computes in float16
    way_around: str  # an op that it gets wrong


_CUT_OUT = "Cut the op out with `edit --cut-to` and `--cut-from`"
BACKENDS = (
    Backend("gpu:mldrift", "ML Drift", "gpu", "gpu-float32", f"{_CUT_OUT}, and run it on the CPU."),
    Backend("xnnpack", "XNNPACK", "xnnpack", None, "Turn XNNPACK off for this model."),
    Backend("micro", "TFLite Micro", "micro", None, f"{_CUT_OUT}, and do its work in the app."),
)


def find_backend(target: str) -> Backend:
    for backend in BACKENDS:
        if backend.target == str(target).strip().lower():
            return backend
    choices = listed([each.target for each in BACKENDS], "or")
    raise ProfileError(f"{target!r} is not a backend that can be run here. Choose {choices}.")


def release_of(backend: Backend) -> str:
    """Raises `ProfileError` if it is not installed."""
    litert = find_litert().version
    if backend.engine != "micro":
        return f"{backend.name} of LiteRT {litert}"
    try:
        return f"{backend.name} {metadata.version('tflite-micro')}"
    except metadata.PackageNotFoundError:
        raise ProfileError(
            "Running a model on TFLite Micro needs its Python package: pip install tflite-micro. "
            "Where there is none, `tflite-analyzer check --target micro` finds the known faults."
        ) from None


def check_runnable(backend: Backend, call: Call, samples: list[Values]) -> None:
    """Raises `ProfileError` for what the model may do, but a run on this backend cannot."""
    edit = "`tflite-analyzer edit"
    if backend.engine == "micro" and call.graph.index:
        raise ProfileError(
            f"TFLite Micro runs only the first subgraph. {edit} --signature` writes a model that "
            "has this one first."
        )
    for name, tensor in call.inputs if backend.engine != "xnnpack" else ():
        if other := {each[tensor.index].shape for each in samples} - {tensor.shape}:
            raise ProfileError(
                f"{backend.name} runs input {name!r} at its stored shape, {list(tensor.shape)}, "
                f"and not at {list(min(other))}. {edit} --input-shape` writes a model for that."
            )
    for tensor in filter(None, (*call.graph.inputs, *call.graph.outputs)):
        if not can_pass(backend.engine, tensor):
            raise ProfileError(
                f"LiteRT's Python package cannot pass {tensor.dtype} values, as in "
                f"{short(tensor.name)!r}, to or from the GPU. For quantized ones, {edit} "
                "--input-type float32 --output-type float32` writes a model without them."
            )


def can_pass(engine: Engine, tensor: Tensor) -> bool:
    return not engine.startswith("gpu") or tensor.dtype.name in _GPU_PORT_TYPES


def took_nothing(backend: Backend, model: OpenedModel, log: str) -> ProfileError:
    if backend.in_float32 and not _HAS_GPU_LIBRARY.search(log):
        return ProfileError(
            "This build of ai-edge-litert could not load a GPU accelerator, so the model ran on "
            f"the CPU. Version {TESTED_VERSIONS[-1]} for Linux has one."
        )
    return ProfileError(
        f"{backend.name} takes none of the ops of {printable(model.name)}, so they would all run "
        f"on the CPU. `tflite-analyzer check --target {backend.target}` says why."
    )


def explained(backend: Backend, error: BackendError) -> ProfileError:
    if _NO_DRIVER in error.log:
        return ProfileError(
            "LiteRT finds no GPU on this machine. On Linux, install the Vulkan loader and a driver "
            "(in Debian, libvulkan1 and mesa-vulkan-drivers, which also has one that needs no "
            "GPU). VK_ICD_FILENAMES chooses among drivers."
        )
    return ProfileError(
        f"{backend.name} {error}\nRun `tflite-analyzer check --target {backend.target}` on the "
        "model for the op and a remedy."
    )


def adapter_in(log: str) -> tuple[str | None, bool]:
    """The GPU's name, and whether it is a driver that computes on the CPU."""
    found = _ADAPTER.search(log)
    return (printable(found[1]), found[2] == "software") if found else (None, False)


def ops_on_cpu(
    backend: Backend, model: OpenedModel, nodes: list[DelegateNode] | None, log: str
) -> tuple[int, bool]:
    """How many ops the backend left to the CPU, and whether it took any."""
    if backend.engine == "micro":
        return 0, True
    if nodes is not None:
        taken = set[int]().union(*(enclosed_ops(model, node) for node in nodes))
        return len(model.subgraphs[0].operators) - len(taken), bool(nodes)
    left = _LEFT.findall(log.partition(_XNNPACK_STARTS)[0])
    return sum(map(int, left)), _TOOK_SOME in log


def foreseen(call: Call, *targets: str) -> Check:
    request = Request(parse_targets(targets), (None, None, None), None)
    with call.model.answering():
        return check_model(call.model, request).data()


def partition_of(call: Call, backend: Backend) -> set[int]:
    """The ops that a GPU takes, by our rules. It takes one partition, where XNNPACK takes all."""
    if not backend.in_float32:
        return set()
    graphs = foreseen(call, backend.target)["targets"][0].get("subgraphs")
    return set(graphs[call.graph.index]["delegated_ops"]) if graphs else set()
