"""The TFLite dialect's own parser, verifier and exporter, from `litert-converter`."""

from typing import NamedTuple

from isolated import call_each

CONVERTER = ["litert_converter.tools.model_utils.transform"]


class Verdict(NamedTuple):
    error: str | None
    exported: bytes | None


def judge(texts, round_trip=False):
    """A `Verdict` for each text. With `round_trip`, it must also export as a model."""
    calls = [(text, round_trip) for text in texts]
    return [Verdict(*outcome) for outcome in call_each(_judge_one, calls, CONVERTER)]


def _judge_one(text, round_trip):
    from litert_converter.mlir import ir
    from litert_converter.tools.model_utils import transform

    with transform.get_ir_context():
        module = ir.Module.parse(text)
        module.operation.verify()
        return bytes(transform.write_flatbuffer(module)) if round_trip else None
