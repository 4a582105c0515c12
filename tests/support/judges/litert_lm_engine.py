"""The real LiteRT-LM on the CPU: an engine, a session, a prefill and a decode."""

import tempfile
from pathlib import Path

from support.isolated import call_each


def _generate(data):
    import litert_lm

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / ("a.task" if b"PK" in data[:6] else "a.litertlm")
        path.write_bytes(data)
        engine = litert_lm.Engine(str(path), cache_dir=":nocache")
        session = engine.create_session(apply_prompt_template=False, max_output_tokens=2)
        session.run_prefill(["abc"])
        return session.run_decode().texts


def refusals(bundles):
    """For each, None if it generates text, and otherwise all that the engine printed."""
    import litert_lm  # noqa: F401

    calls = [(data,) for data in bundles]
    return [error for error, _ in call_each(_generate, calls, imports=("litert_lm",))]
