"""The child process of a live run: drives LiteRT's C API. Its exit frees what it makes."""

import ctypes as c
import os
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

EVENT_CAPACITY = 512 * 1024  # the runtime drops what comes after
_CPU = 1
_HOST_MEMORY = 1
_LOCK_FOR_WRITING = 1
_STRING = 5
_STRING_OUTPUT_BYTES = 1 << 24  # their size is not known before the run
_MAX_RANK = 8
# The runtime keeps a pointer to each option's text, and wants a function that frees it.
_FREE_NOTHING = c.CFUNCTYPE(None, c.c_void_p)(lambda _: None)


class Feed(NamedTuple):
    name: str
    shape: tuple[int, ...]
    data: bytes


class Job(NamedTuple):
    library: str
    model: str
    signature: str | None  # None if the model has none; then `feeds` are in the subgraph's order
    feeds: list[Feed]
    runs: int
    threads: int
    xnnpack: bool

    def step(self, replies: int) -> str:
        """What the child is busy with after so many replies."""
        if replies < self.runs:
            return f"run {replies + 1} of {self.runs}"
        return "the list of XNNPACK's partitions"


class DelegateNode(NamedTuple):
    number: int
    inputs: list[int]
    outputs: list[int]


class _Layout(c.Structure):
    _fields_ = (
        ("rank", c.c_uint, 7),
        ("has_strides", c.c_uint, 1),
        ("dimensions", c.c_int32 * _MAX_RANK),
        ("strides", c.c_uint32 * _MAX_RANK),
    )


class _TensorType(c.Structure):
    _fields_ = (("element", c.c_int), ("layout", _Layout))


class _Event(c.Structure):
    _fields_ = (
        ("tag", c.c_char_p),
        ("type", c.c_int),
        ("begin", c.c_uint64),
        ("elapsed", c.c_uint64),
        ("memory", c.c_size_t * 6),  # zero or stale for ops
        ("meta1", c.c_int64),
        ("meta2", c.c_int64),
        ("source", c.c_int),
    )


class _Runtime:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.library = c.CDLL(job.library)
        self.environment = self.get("CreateEnvironment", 0, None)
        model = self.get("CreateModelFromFile", self.environment, os.fsencode(job.model))
        self.compiled = self.get("CreateCompiledModel", self.environment, model, self.options())
        for index in range(self.get("GetNumModelSignatures", model, kind=c.c_size_t).value):
            self.index = c.c_size_t(index)
            self.signature = self.get("GetModelSignature", model, self.index)
            if job.signature is None or job.signature == self.text("GetSignatureKey"):
                return
        sys.exit("The runtime does not find the signature.")

    def call(self, name: str, *arguments: object) -> None:
        if status := self.library[f"LiteRt{name}"](*arguments):
            sys.exit(f"LiteRt{name} failed with status {status}.")

    def get(self, name: str, *arguments: object, kind: Any = c.c_void_p) -> Any:
        """Calls a function whose last parameter is its result."""
        result = kind()
        self.call(name, *arguments, c.byref(result))
        return result

    def text(self, name: str, *arguments: object) -> str:
        return _decode(self.get(name, self.signature, *arguments, kind=c.c_char_p).value)

    def options(self) -> Any:
        options = self.get("CreateOptions")
        self.call("SetOptionsHardwareAccelerators", options, _CPU)
        mode = "delegate" if self.job.xnnpack else "builtin"
        cpu = f'kernel_mode = "{mode}"\nnum_threads = {self.job.threads}\n'
        self.payloads = {
            b"runtime_options_string": b"enable_profiling = true\n",
            b"cpu_options": cpu.encode(),
            b"xnnpack": cpu.encode(),  # the name before 2.3; an unknown one is ignored
        }
        for name, payload in self.payloads.items():
            opaque = self.get("CreateOpaqueOptions", name, payload, _FREE_NOTHING)
            self.call("AddOpaqueOptions", options, opaque)
        return options

    def tensor_types(self, side: str) -> list[Any]:
        count = self.get(f"GetNumSignature{side}s", self.signature, kind=c.c_size_t).value
        tensors = (
            self.get(f"GetSignature{side}TensorByIndex", self.signature, c.c_size_t(i))
            for i in range(count)
        )
        return [self.get("GetRankedTensorType", tensor, kind=_TensorType) for tensor in tensors]

    def buffer(self, kind: Any, size: int) -> Any:
        arguments = self.environment, _HOST_MEMORY, c.byref(kind), c.c_size_t(size)
        return self.get("CreateManagedTensorBuffer", *arguments)

    def needed_bytes(self, side: str, index: int) -> int:
        name = f"GetCompiledModel{side}BufferRequirements"
        needs = self.get(name, self.compiled, self.index, c.c_size_t(index))
        return int(self.get("GetTensorBufferRequirementsBufferSize", needs, kind=c.c_size_t).value)

    def inputs(self) -> list[Any]:
        by_name = {feed.name: feed for feed in self.job.feeds}
        buffers = []
        for i, kind in enumerate(self.tensor_types("Input")):
            if self.job.signature is None:
                feed = self.job.feeds[i]
            else:
                feed = by_name[self.text("GetSignatureInputName", c.c_size_t(i))]
            rank, place = len(feed.shape), (self.compiled, self.index, c.c_size_t(i))
            now = self.get("GetCompiledModelInputTensorLayout", *place, kind=_Layout)
            kind.layout = _Layout(rank, 0, feed.shape)
            if tuple(now.dimensions[: now.rank]) != feed.shape:
                dimensions = kind.layout.dimensions
                self.call("CompiledModelResizeInputTensor", *place, dimensions, c.c_size_t(rank))
            buffer = self.buffer(kind, max(len(feed.data), self.needed_bytes("Input", i), 1))
            address = c.c_void_p()
            self.call("LockTensorBuffer", buffer, c.byref(address), _LOCK_FOR_WRITING)
            c.memmove(address, feed.data, len(feed.data))
            self.call("UnlockTensorBuffer", buffer)
            buffers.append(buffer)
        return buffers

    def outputs(self) -> list[Any]:
        kinds = self.tensor_types("Output")
        layouts = (_Layout * len(kinds))()
        arguments = self.compiled, self.index, c.c_size_t(len(kinds)), layouts, True
        if kinds:
            self.call("GetCompiledModelOutputTensorLayouts", *arguments)
        buffers = []
        for i, kind in enumerate(kinds):
            kind.layout = layouts[i]
            least = _STRING_OUTPUT_BYTES if kind.element == _STRING else 1
            buffers.append(self.buffer(kind, max(self.needed_bytes("Output", i), least)))
        return buffers

    def runs(self) -> Iterator[list[tuple[str, int, int, int, int, int]]]:
        arguments: list[object] = []
        for buffers in self.inputs(), self.outputs():
            arguments += c.c_size_t(len(buffers)), (c.c_void_p * len(buffers))(*buffers)
        profiler = self.get("CompiledModelGetProfiler", self.compiled)
        for _ in range(self.job.runs):
            self.call("ResetProfiler", profiler)
            self.call("StartProfiler", profiler)
            self.call("RunCompiledModel", self.compiled, self.index, *arguments)
            self.call("StopProfiler", profiler)
            count = self.get("GetNumProfilerEvents", profiler, kind=c.c_int).value
            events = (_Event * count)()
            self.call("GetProfilerEvents", profiler, count, events)
            yield [(_decode(e.tag), e.type, e.meta1, e.meta2, e.begin, e.elapsed) for e in events]


def _decode(text: bytes) -> str:
    return text.decode("utf-8", "backslashreplace")


def _nodes_of_file(path: str) -> list[DelegateNode]:
    """The C API does not show the delegated graph. The Interpreter shows that of subgraph 0."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=path)
    interpreter.allocate_tensors()
    return delegate_nodes(interpreter)


def delegate_nodes(interpreter: Any) -> list[DelegateNode]:
    return [
        DelegateNode(op["index"], op["inputs"].tolist(), op["outputs"].tolist())
        for op in interpreter._get_ops_details()
        if op["op_name"] == "DELEGATE"
    ]


def replies_to(job: Job) -> Iterator[object]:
    runtime = _Runtime(job)
    yield from runtime.runs()
    if job.xnnpack:
        runtime.library.LiteRtDestroyCompiledModel(runtime.compiled)  # to halve peak memory
        yield _nodes_of_file(job.model)
