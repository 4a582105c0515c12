"""`ModelAnalyzer` returns a whole report, and `Analyzer` prints one."""

from __future__ import annotations

from .._base.errors import printable
from .._base.streams import print_any
from .._model.opened import DUMP_FORMATS, OpenedBundle, OpenedModel
from .._sources.urls import shown_name
from .._sources.window import Source
from .model import Model, borrow


class ModelAnalyzer:
    @staticmethod
    def analyze(
        tflite_model: Source | Model,
        result_format: str = "txt",
        *,
        host: str = "localhost",
        port: int = 8080,
    ) -> str:
        """Returns the report of a model in the given format.

        "webserver" serves the page at `host` and `port` until Ctrl-C, and returns an empty string.
        """
        if result_format == "webserver":
            from .._page.payload import page_of, render_page
            from .._page.server import serve
            from .._sources.snapshots import snapshots

            if isinstance(tflite_model, Model):
                serve(lambda: page_of(borrow(tflite_model)), host, port)
            else:
                current = snapshots(tflite_model)
                serve(lambda: render_page(current()), host, port)
            return ""
        if result_format == "html":
            from .page import create_html

            return create_html(tflite_model)
        if result_format not in (*DUMP_FORMATS, "summary"):
            raise ValueError(f"result_format {result_format!r} is not supported")
        model = borrow(tflite_model)
        if result_format == "summary":
            from .._screens.summary import format_summary

            return format_summary(OpenedBundle(model).ask(lambda core: core.summary()))
        with model.answering():
            return model.core.report(result_format)


def _gpu_report(model: OpenedModel) -> str:
    from .._model.targets import parse_targets

    report = bytearray()
    with model.answering():
        model.core.write_target_report(parse_targets("gpu"), report.extend)
    return report.decode()


class Analyzer:
    """Stands in for `tf.lite.experimental.Analyzer`."""

    @staticmethod
    def analyze(
        model_path: Source | None = None,
        model_content: Source | None = None,
        gpu_compatibility: bool = False,
        experimental_use_mlir: bool = False,
    ) -> None:
        """Prints the report of the model at `model_path`, or else of `model_content`."""
        source = model_path or model_content
        if source is None:
            raise ValueError("neither `model_path` nor `model_content` is provided")
        if gpu_compatibility and not experimental_use_mlir:
            report = _gpu_report(borrow(source))
        else:
            report = ModelAnalyzer.analyze(source, "mlir" if experimental_use_mlir else "txt")
        if not experimental_use_mlir:
            title = shown_name(str(model_path or "TFLite ModelAnalyzer"))
            print_any(f"=== {printable(title)} ===\n")
        print_any(report)
