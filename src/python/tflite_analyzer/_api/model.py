from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from .._base.pickling import NotPicklable
from .._model import load_window
from .._model.opened import OpenedBundle, OpenedModel
from .._runtime.defaults import RUNS, SEED, THREADS, TIMEOUT, WARMUP, XNNPACK
from .._sources.window import Source, open_window

if TYPE_CHECKING:
    import os

    from .._answers.activations import Activations
    from .._answers.check import Check
    from .._answers.cost import Cost
    from .._answers.edit import Edit
    from .._answers.fix import Fix
    from .._answers.memory import Memory
    from .._answers.metadata import Metadata
    from .._answers.op_table import OpRow
    from .._answers.profile import Profile
    from .._answers.size import Size
    from .._answers.summary import Summary
    from .._answers.weights import Weights
    from .._model.graph import Signature, Subgraph
    from .._model.input_shapes import Shapes
    from .._model.lazy import NamedSequence
    from .._profile.take import File
    from .._runtime.inputs import Inputs
    from .finding import Finding


class Model(NotPicklable):
    """A verified model that looks into its source's bytes. Get one from `load`."""

    __module__ = "tflite_analyzer"

    def __init__(self, opened: OpenedModel) -> None:
        if not isinstance(opened, OpenedModel):
            raise TypeError("a Model is not made directly: call tflite_analyzer.load(source)")
        self._opened = opened

    @property
    def version(self) -> int:
        """The schema version."""
        return int(self._opened.facts["version"])

    @property
    def description(self) -> str:
        return str(self._opened.facts["description"])

    @property
    def subgraphs(self) -> NamedSequence[Subgraph]:
        """By position or by name."""
        return self._opened.subgraphs

    @property
    def signatures(self) -> NamedSequence[Signature]:
        """By position or by key."""
        return self._opened.signatures

    def with_input_shapes(self, shapes: Shapes) -> Model:
        """The model as it runs on inputs of these shapes, each given by name or position.

        Its tensors have the inferred shapes, and its answers are for them. An op that cannot take
        a size is a finding. Raises `ValueError` for an input that the model lacks.
        """
        from .._model.input_shapes import resolve_shapes

        return Model(self._opened.with_shapes(resolve_shapes(self._opened, shapes)))

    def edit(
        self,
        output: str | os.PathLike[str],
        *,
        input_shapes: Shapes | None = None,
        input_type: str | None = None,
        output_type: str | None = None,
        channels_last: bool = False,
        cut_from: str | Iterable[str] = (),
        cut_to: str | Iterable[str] = (),
        signature: str | None = None,
        labels: str | os.PathLike[str] | Iterable[str] | None = None,
        mean: float | Iterable[float] | None = None,
        std: float | Iterable[float] | None = None,
        shrink: bool = False,
        float16: bool = False,
    ) -> Edit:
        """Writes the model with these changes to `output`, and says what was done.

        A type is "float32", "int8" or "uint8". A cut names tensors, or gives labels such as "T#3".
        `labels` is a file's path or a list of class names. `mean` and `std` are for 0..255 pixels.
        Raises `ModelError`, and writes nothing, if the model cannot be changed in that way.
        """
        from .._model.editing import Choices, edit_model

        model = self.with_input_shapes(input_shapes) if input_shapes else self
        choices = Choices(
            signature,
            cut_from,
            cut_to,
            channels_last,
            input_type,
            output_type,
            labels,
            mean,
            std,
            shrink,
            float16,
        )
        return edit_model(model._opened, output, choices)

    def memory(self, target: str = "micro", *, signature: str | None = None) -> Memory:
        """The arena that the model needs in TFLite Micro, and what is alive at its peak.

        `target` names the kernels: "micro", "micro:cmsis-nn" or "micro:cmsis-nn-mve". "litert"
        adds an estimate of the RAM in LiteRT. `signature` leaves out the others' activations.
        """
        from .._model.signatures import signature_position
        from .._model.targets import parse_memory_target

        chosen = parse_memory_target(target), signature_position(self._opened, signature)
        return self._opened.ask(lambda core: core.memory(*chosen))

    def summary(self) -> Summary:
        """Inputs and outputs, totals, the verdict on quantization, op counts and findings."""
        return OpenedBundle(self._opened).ask(lambda core: core.summary())

    def cost(self, *, signature: str | None = None) -> Cost:
        """MACs and parameters by op, type, scope and signature, of the model or one signature."""
        from .._model.signatures import signature_position

        return self._opened.ask(lambda core: core.cost(signature_position(self._opened, signature)))

    def op_table(self) -> list[OpRow]:
        """A row for every op, with its shapes, types, MACs and bytes, for `pandas.DataFrame`."""
        return self._opened.ask(lambda core: core.op_table())

    def size(self) -> Size:
        """What each byte of the file is for, and what could be saved."""
        return OpenedBundle(self._opened).ask(lambda core: core.size())

    def metadata(self) -> Metadata:
        """Every metadata entry, decoded where its format is known, and the packed files."""
        return OpenedBundle(self._opened).ask(lambda core: core.metadata())

    def weights(self, *, progress: Callable[[int, int], object] | None = None) -> Weights:
        """Statistics of every constant, and warnings. It reads every weight, on all cores.

        `progress(bytes_done, bytes_in_all)` is called on this thread, and may raise to stop.
        """
        self._opened.download()
        return self._opened.ask(lambda core: core.weights(progress))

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
            return from_file(self._opened, file, runtime_info)
        if runtime_info is not None:
            raise ValueError("runtime_info goes with a profile: pass that as `file`")
        from .._profile.live import run_model

        run = run_model(
            self._opened,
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
        return from_run(self._opened, run)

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
        scores: str | Iterable[str] = (),
        min_snr: float | None = None,
        min_agreement: float | None = None,
        on: str | None = None,
    ) -> Activations:
        """Runs the model, and gives the range of each op's values. Raises `ProfileError`.

        With `against`, a reference such as the float model, it also gives the noise that each op
        adds. Each sample may take `timeout` seconds. `progress(done, total)` counts tensors, and
        may raise to stop.

        `scores` names outputs that hold scores over classes or tokens, where the model does not
        show it. `min_snr`, in decibels, and `min_agreement`, from 0 to 1, add `budgets`.

        `on`, in place of `against`, compares a backend of this machine with the CPU:
        "gpu:mldrift", "xnnpack" or "micro". `progress` then counts runs.
        """
        from .._activations.answer import activations
        from .._activations.gates import Gates

        has_gate = min_snr is not None or min_agreement is not None
        if against is None and on is None and (scores or has_gate):
            raise ValueError(
                "scores, min_snr and min_agreement need a model to compare with, or `on`"
            )
        return activations(
            self._opened,
            None if against is None else borrow(against),
            signature=signature,
            xnnpack=xnnpack,
            seed=seed,
            inputs=inputs,
            on=on,
            scores=scores,
            gates=Gates(min_snr, min_agreement),
            timeout=timeout,
            progress=progress,
        )

    def verify(self) -> list[Finding]:
        """Everything that is wrong with the model, errors first."""
        from .finding import Finding

        with self._opened.answering():
            return [Finding(**fields) for fields in self._opened.core.verify()]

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
        from .._model.check import Request, check_model, read_limits
        from .._model.targets import parse_targets

        limits = read_limits(max_size, max_macs, quantization)
        request = Request(parse_targets(targets, strict, arena, min_delegated), limits, signature)
        with self._opened.answering():
            return check_model(self._opened, request).data()

    def fix(
        self,
        output: str | os.PathLike[str],
        targets: str | Iterable[str],
        *,
        inexact: bool = False,
        inputs: Inputs | None = None,
        timeout: float = TIMEOUT,
    ) -> Fix:
        """Writes the model to `output` with the rewrites that help it to run on the targets.

        `inexact` also allows those that change rounding. Shapes from `with_input_shapes` are
        written into the result. Where LiteRT is installed, both models are run on `inputs`, or on
        random ones. Raises `ModelError` and writes nothing if an exact rewrite changed the result.
        """
        from .._fix.answer import fix
        from .._model.targets import parse_targets

        if not (chosen := parse_targets(targets)):
            raise ValueError("say where the model is to run, as with the target 'gpu' or 'micro'")
        return fix(self._opened, output, chosen, inexact=inexact, inputs=inputs, timeout=timeout)[0]

    def micro_resolver(self) -> str:
        """C++ that registers the model's ops with TFLite Micro's `MicroMutableOpResolver`."""
        with self._opened.answering():
            return self._opened.core.micro_resolver()

    def _repr_html_(self) -> str:
        """The page, for Jupyter. The sandbox keeps it apart from the notebook."""
        from html import escape

        from .._page.payload import page_of

        return (
            '<iframe title="Model" sandbox="allow-scripts allow-downloads" '
            'style="width:100%;height:640px;border:0" '
            f'srcdoc="{escape(page_of(self._opened))}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Model: {len(self.subgraphs)} subgraph(s), {len(self.signatures)} signature(s)>"


def load(source: Source | Model, member: str | int | None = None) -> Model:
    """Opens a model from a path, a URL, a binary file or a buffer.

    Up to 64 MiB of a file are copied, and so is any buffer but `bytes`, so that the source may
    change afterwards. A larger file is held open and read as needed. Once it has changed, each
    question gets the old answer or raises `ModelError`.

    `member` picks one of the models in a container, by name or position.

    Raises `ModelError` if the bytes cannot be read. A model that is readable but wrong opens,
    and `Model.verify` says what is wrong with it.
    """
    if isinstance(source, Model):
        if member is not None:
            raise ValueError("a model that is already loaded has no members")
        return source
    return Model(load_window(open_window(source), member, lasts=True))


def borrow(source: Source | Model) -> OpenedModel:
    """A model for the length of one call, which copies nothing."""
    return source._opened if isinstance(source, Model) else load_window(open_window(source), None)
