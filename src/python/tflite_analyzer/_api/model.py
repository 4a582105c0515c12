from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING

from .. import _core as core
from .._base.errors import ModelError, about, printable
from .._base.pickling import NotPicklable
from .._runtime.defaults import RUNS, SEED, THREADS, TIMEOUT, WARMUP, XNNPACK
from .._sources.keeper import Keeper
from .._sources.window import Source, Window, has_model_identifier, open_window
from .lazy import BySubgraph, NamedSequence, Positions

if TYPE_CHECKING:
    from .._answers.activations import Activations
    from .._answers.check import Check
    from .._answers.cost import Cost
    from .._answers.memory import Memory
    from .._answers.metadata import Metadata
    from .._answers.op_table import OpRow
    from .._answers.profile import Profile
    from .._answers.size import Size
    from .._answers.summary import Summary
    from .._answers.weights import Weights
    from .._page.html import Payload
    from .._profile.take import File
    from .._runtime.inputs import Inputs
    from .._sources.external import ExternalFile
    from .finding import Finding
    from .graph import Signature, Subgraph
    from .input_shapes import Place, Shapes


class Model(NotPicklable):
    """A verified model that looks into its source's bytes. Get one from `load`."""

    __module__ = "tflite_analyzer"

    def __init__(self, window: Window, keeper: Keeper | None = None) -> None:
        """Without a keeper, it borrows its bytes unwatched, and must not outlast one call."""
        if not isinstance(window, Window):
            raise TypeError("a Model is not made directly: call tflite_analyzer.load(source)")
        if keeper:
            window = window._replace(data=keeper.keep(window.data))
        self._name = window.name
        self._size = len(window.data)
        self._keeper = keeper or Keeper()
        self._external: dict[bytes, ExternalFile] = {}
        self._use(_open_core(window, keeper, self._external))
        weights = self._unchecked.weight_spans() if self._keeper.compares_content else ()
        self._keeper.settle(window.data, weights)
        self._input_shapes: dict[Place, list[int]] = {}
        self._facts = self._unchecked.describe()
        self._positions: dict[str, Positions] = {}  # of the parts, by their names

    def _use(self, opened: core.Model) -> None:
        self._unchecked = opened
        self._subgraph_facts = BySubgraph(opened.subgraph, self._keeper)
        self._shapes = BySubgraph(opened.tensor_shapes, self._keeper)
        self._op_names = BySubgraph(opened.op_names, self._keeper)
        self._op_inputs = BySubgraph(opened.op_inputs, self._keeper)
        self._op_outputs = BySubgraph(opened.op_outputs, self._keeper)

    @property
    def _core(self) -> core.Model:
        """Its bytes were verified only once, so each use makes sure that they are the same."""
        self._keeper.check()
        return self._unchecked

    @property
    def _structure(self) -> core.Model:
        """The core, for a question that reads no large constant."""
        self._keeper.check(())
        return self._unchecked

    @contextmanager
    def _answering(self) -> Iterator[None]:
        """Names the model in a refusal, and drops an answer if a file changed meanwhile."""
        try:
            with about(self._name):
                yield
        finally:
            self._keeper.check_files()

    @property
    def version(self) -> int:
        """The schema version."""
        return int(self._facts["version"])

    @property
    def description(self) -> str:
        return str(self._facts["description"])

    @property
    def subgraphs(self) -> NamedSequence[Subgraph]:
        """By position or by name."""
        from .graph import Subgraph

        return NamedSequence(
            "subgraph",
            self._facts["subgraphs"],
            partial(Subgraph, self),
            lambda: (each.name for each in self.subgraphs),
            self._positions,
        )

    @property
    def signatures(self) -> NamedSequence[Signature]:
        """By position or by key."""
        from .graph import read_signature

        return NamedSequence(
            "signature",
            self._facts["signatures"],
            partial(read_signature, self),
            lambda: (each.key for each in self.signatures),
            self._positions,
        )

    def with_input_shapes(self, shapes: Shapes) -> Model:
        """The model as it runs on inputs of these shapes, each given by name or position.

        Its tensors have the inferred shapes, and its answers are for them. An op that cannot take
        a size is a finding. Raises `ValueError` for an input that the model lacks.
        """
        from .input_shapes import resolve_shapes

        return self._with_shapes(resolve_shapes(self, shapes))

    def _with_shapes(self, shapes: dict[Place, list[int]]) -> Model:
        from copy import copy

        resized = copy(self)
        resized._input_shapes = self._input_shapes | shapes
        resized._use(self._core.with_input_shapes(resized._input_shapes))
        return resized

    def memory(self, target: str = "micro", *, signature: str | None = None) -> Memory:
        """The arena that the model needs in TFLite Micro, and what is alive at its peak.

        `target` names the kernels: "micro", "micro:cmsis-nn" or "micro:cmsis-nn-mve". "litert"
        adds an estimate of the RAM in LiteRT. `signature` leaves out the others' activations.
        """
        from .signatures import signature_position
        from .targets import parse_memory_target

        chosen = parse_memory_target(target), signature_position(self, signature)
        with self._answering():
            return self._core.memory(*chosen).data()

    def summary(self) -> Summary:
        """Inputs and outputs, totals, the verdict on quantization, op counts and findings."""
        with self._answering():
            return self._core.summary().data()

    def cost(self, *, signature: str | None = None) -> Cost:
        """MACs and parameters by op, type, scope and signature, of the model or one signature."""
        from .signatures import signature_position

        with self._answering():
            return self._core.cost(signature_position(self, signature)).data()

    def op_table(self) -> list[OpRow]:
        """A row for every op, with its shapes, types, MACs and bytes, for `pandas.DataFrame`."""
        with self._answering():
            return self._core.op_table().data()

    def size(self) -> Size:
        """What each byte of the file is for, and what could be saved."""
        with self._answering():
            return self._core.size().data()

    def metadata(self) -> Metadata:
        """Every metadata entry, decoded where its format is known, and the packed files."""
        from .metadata import read_metadata

        with self._answering():
            return read_metadata(self).data()

    def weights(self, *, progress: Callable[[int, int], object] | None = None) -> Weights:
        """Statistics of every constant, and warnings. It reads every weight, on all cores.

        `progress(bytes_done, bytes_in_all)` is called on this thread, and may raise to stop.
        """
        with self._answering():
            return self._core.weights(progress).data()

    def profile(
        self,
        file: File | None = None,
        *,
        runtime_info: File | None = None,
        runs: int = RUNS,
        warmup: int = WARMUP,
        threads: int = THREADS,
        signature: str | None = None,
        xnnpack: bool = XNNPACK,
        seed: int = SEED,
        inputs: Inputs | None = None,
        timeout: float = TIMEOUT,
        progress: Callable[[int, int], object] | None = None,
    ) -> Profile:
        """Time by op, type and scope, beside MACs and bytes. Raises `ProfileError`.

        `file` is a profile from a device, as a path or bytes. Without it, the model is run here
        as the arguments from `runs` on say. Each run may take `timeout` seconds.
        """
        from .._profile.take import from_file, from_run

        if file is not None:
            return from_file(self, file, runtime_info)
        if runtime_info is not None:
            raise ValueError("runtime_info goes with a profile: pass that as `file`")
        from .._profile.live import run_model

        run = run_model(
            self,
            runs=runs,
            warmup=warmup,
            threads=threads,
            signature=signature,
            xnnpack=xnnpack,
            seed=seed,
            inputs=inputs,
            timeout=timeout,
            progress=progress,
        )
        return from_run(self, run)

    def activations(
        self,
        against: Source | Model | None = None,
        *,
        signature: str | None = None,
        xnnpack: bool = XNNPACK,
        seed: int = SEED,
        inputs: Inputs | None = None,
        timeout: float = TIMEOUT,
        progress: Callable[[int, int], object] | None = None,
    ) -> Activations:
        """Runs the model, and gives the range of each op's values. Raises `ProfileError`.

        With `against`, a reference such as the float model, it also gives the noise that each op
        adds. Each sample may take `timeout` seconds. `progress(done, total)` counts tensors, and
        may raise to stop.
        """
        from .._activations.answer import activations

        return activations(
            self,
            None if against is None else borrow(against),
            signature=signature,
            xnnpack=xnnpack,
            seed=seed,
            inputs=inputs,
            timeout=timeout,
            progress=progress,
        )

    @cached_property
    def _source_map(self) -> core.SourceMap:
        return core.SourceMap(self._core)

    def verify(self) -> list[Finding]:
        """Everything that is wrong with the model, errors first."""
        from .finding import Finding

        with self._answering():
            return [Finding(**fields) for fields in self._core.verify()]

    def check(
        self,
        targets: str | Iterable[str] = (),
        *,
        strict: bool = False,
        arena: int | None = None,
        max_size: int | None = None,
        max_macs: int | None = None,
        quantization: str | None = None,
        signature: str | None = None,
        min_delegated: float | None = None,
    ) -> Check:
        """The findings of `verify` and of each target, and each target's verdict.

        Targets are named as for `--target`, such as "micro" or "litert:2.14". With `strict`, an op
        that a delegate leaves on the CPU is an error, and so is one that fails when LiteRT invokes
        it. `arena` is in bytes, and needs the target "micro" or one of its variants.

        `max_size` in bytes, `max_macs` and a verdict in `quantization` are budgets. One that is not
        kept, or cannot be shown to be, is an error finding.

        `signature` answers for an application that runs only that one. `min_delegated` is the share
        of the MACs, from 0 to 1, that each delegate or NPU must take.
        """
        from .._budgets.limits import add_outcomes, read_limits
        from .signatures import signature_position
        from .targets import parse_targets

        limits = read_limits(max_size, max_macs, quantization)
        chosen = parse_targets(targets, strict, arena, min_delegated)
        with self._answering():
            answer = self._core.check(chosen, signature_position(self, signature)).data()
        add_outcomes(answer, limits.judge(self))
        return answer

    def micro_resolver(self) -> str:
        """C++ that registers the model's ops with TFLite Micro's `MicroMutableOpResolver`."""
        with self._answering():
            return self._core.micro_resolver()

    def _payload(self) -> Payload:
        """What the viewer shows."""
        from .._page.html import Payload
        from .metadata import page_metadata

        with self._answering():
            return Payload(self._core.report("payload"), page_metadata(self))

    def _repr_html_(self) -> str:
        """The page, for Jupyter. The sandbox keeps it apart from the notebook."""
        from html import escape

        from .._page.html import PageModel, assemble_page

        page = assemble_page(self._name, [PageModel(None, self._size, self._payload)])
        return (
            '<iframe title="Model" sandbox="allow-scripts allow-downloads" '
            'style="width:100%;height:640px;border:0" '
            f'srcdoc="{escape(page)}"></iframe>'
        )

    def __repr__(self) -> str:
        counts = f"{self._facts['subgraphs']} subgraph(s), {self._facts['signatures']} signature(s)"
        return f"<Model: {counts}>"


def _open_core(
    window: Window, keeper: Keeper | None, external: dict[bytes, ExternalFile]
) -> core.Model:
    """Adds the files that the model names to `external`."""
    files = None

    def find_file(name: bytes) -> ExternalFile:
        from .._sources.external import ExternalFiles

        nonlocal files
        files = files or ExternalFiles(window, keeper)
        external[name] = files.find(name)
        return external[name]

    try:
        return core.Model(window.data, find_file)
    except core.Unreadable as error:
        from .._sources.identify import describe_non_model

        reason = describe_non_model(window) or error
        raise ModelError(f"{printable(window.name)} {reason}") from None


def load(source: Source | Model, member: str | int | None = None) -> Model:
    """Opens a model from a path, a binary file or a buffer.

    Up to 64 MiB are copied, so that the source may change afterwards. A larger model is read in
    place, and raises `ModelError` once its source has changed.

    `member` picks one of the models in a container, by name or position.

    Raises `ModelError` if the bytes cannot be read. A model that is readable but wrong opens,
    and `Model.verify` says what is wrong with it.
    """
    if isinstance(source, Model):
        if member is not None:
            raise ValueError("a model that is already loaded has no members")
        return source
    keeper = Keeper()
    return load_window(keeper.open(source), member, keeper)


def borrow(source: Source | Model) -> Model:
    """A model for the length of one call, which copies nothing."""
    return source if isinstance(source, Model) else load_window(open_window(source), None)


def load_window(window: Window, member: str | int | None, keeper: Keeper | None = None) -> Model:
    if member is None and has_model_identifier(window.data):
        return Model(window, keeper)
    from .._sources.containers import choose_model

    return Model(choose_model(window, member), keeper)
