"""Reads a profile from a device, knowing its form by content."""

import re
from contextlib import suppress
from dataclasses import replace

from .._base.text import decode_text
from .._base.wire import WireError
from . import litert_summary
from .benchmark_proto import read_benchmark_proto, read_partitions
from .benchmark_text import read_benchmark_text
from .events import read_events, timings_from_events
from .micro_log import read_micro_log
from .spreadsheet import REMEDY
from .timings import ProfileError, Timings

MAX_PROFILE_BYTES = 64 << 20

_EVENTS_HEADER = re.compile(r"meta1\W{1,16}meta2")


def read_profile(data: bytes, runtime_info: bytes | None = None) -> Timings:
    """A ProfileError's message is the rest of a sentence that starts with the file's name."""
    if len(data) > MAX_PROFILE_BYTES:
        raise ProfileError(f"is over {MAX_PROFILE_BYTES >> 20} MiB, the limit for a profile.")
    timings = _read(data)
    if not timings.rows:
        raise ProfileError("has no op timings, only the runtime's setup. Save all of the output.")
    if runtime_info is None:
        return timings
    if len(runtime_info) > MAX_PROFILE_BYTES:
        raise ProfileError(f"comes with runtime info over the {MAX_PROFILE_BYTES >> 20} MiB limit.")
    try:
        return replace(timings, partitions=read_partitions(runtime_info))
    except WireError:
        raise ProfileError(
            "comes with runtime info that is damaged or of another kind. Use the file that "
            "benchmark_model writes with --export_model_runtime_info=true."
        ) from None


def _read(data: bytes) -> Timings:
    text = decode_text(data.lstrip(b"\0"))  # a serial port often sends zeros as it opens
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # pasted from a web page or a chat
    if litert_summary.TITLE in text:
        return litert_summary.from_totals(read_benchmark_text(text), text)
    if "= Run Order" in text:
        return read_benchmark_text(text)
    if _EVENTS_HEADER.search(text):
        try:
            return _read_saved_run(text)
        except ProfileError as error:
            raise ProfileError(f"cannot be used: {error}") from None
    with suppress(WireError):
        return read_benchmark_proto(data)
    if timings := read_micro_log(text):
        return timings
    raise ProfileError(_why_not(data, text))


def _read_saved_run(text: str) -> Timings:
    log = read_events(text)
    is_cut = log.ends_within_a_run()
    timings = timings_from_events(
        log.runs[:-1] if is_cut else log.runs, "profile events", log.partitions
    )
    return replace(timings, notes=("Left out the last run, which is cut short.",) if is_cut else ())


def _why_not(data: bytes, text: str) -> str:
    if not text.strip():
        return "is empty."
    if data[4:8] == b"TFL3":
        return "is a model, not a profile."
    with suppress(WireError):
        read_partitions(data)
        return "is runtime info, which goes with a profile. Give the profile itself too."
    if "= Top by Computation Time =" in text or "= Summary by node type =" in text:
        return "lacks the Run Order table. Save all of benchmark_model's output."
    if "avg_ms" in text:  # a spreadsheet may take a row of equals signs for a formula
        return f"has lost the titles of its tables. {REMEDY}"
    if any("Tag" in line and "Ticks" in line for line in text.splitlines()):
        return (
            "has the heading of TFLite Micro's CSV, but no row of an event, a tag and ticks, in "
            "that order and with no other column. Use the log as the device printed it."
        )
    if "= BENCHMARK RESULTS =" in text or "benchmark_litert_model" in text:
        return (
            "has no op timings. It is from LiteRT 2's benchmark_model, which ignores "
            "--enable_op_profiling: run it with --use_profiler=true, and save all of the output."
        )
    if "Inference timings in us" in text or "Average inference timings" in text:
        return "has no op timings. Run benchmark_model with --enable_op_profiling=true."
    return (
        "is not a profile, or is damaged. Expected benchmark_model's log, CSV or protobuf, "
        "a TFLite Micro profiler's log, or a table of events."
    )
