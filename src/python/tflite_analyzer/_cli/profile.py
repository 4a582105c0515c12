from __future__ import annotations

import argparse
import json
from contextlib import nullcontext
from typing import TYPE_CHECKING

from .._base.data import for_json
from .._base.streams import typed_name
from .._model.opened import OpenedModel
from .._profile.events import write_events
from .._profile.take import from_file, from_run
from .._runtime.defaults import RUNS, SEED, THREADS, TIMEOUT, WARMUP
from .._screens.profile import format_profile
from .answer import add_arguments as add_answer_arguments
from .common import UsageError, input_file, open_input, open_model, open_output, print_answer
from .progress import count_progress

if TYPE_CHECKING:
    from .._answers.profile import Profile

_RUN_OPTIONS = ("runs", "warmup", "threads", "signature", "xnnpack", "seed", "inputs", "timeout")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_answer_arguments(parser)
    add = parser.add_argument_group("reading a profile from a device").add_argument
    add(
        "--from",
        dest="file",
        metavar="FILE",
        help="benchmark_model's log, CSV or protobuf, a TFLite Micro log, or a saved run",
    )
    add("--runtime-info", metavar="FILE", help="benchmark_model's list of each delegate's ops")
    add = parser.add_argument_group("running the model here").add_argument
    add("--runs", type=int, metavar="N", help=f"timed runs (default: {RUNS})")
    add("--warmup", type=int, metavar="N", help=f"runs before those (default: {WARMUP})")
    add("--threads", type=int, metavar="N", help=f"the runtime's threads (default: {THREADS})")
    add("--signature", metavar="KEY", type=typed_name, help="what to run (default: the first)")
    add(
        "--no-xnnpack",
        dest="xnnpack",
        action="store_false",
        default=None,
        help="use the builtin kernels, whose time is exact per op",
    )
    add("--seed", type=int, metavar="N", help=f"for random inputs (default: {SEED})")
    add(
        "--inputs",
        metavar="FILE",
        type=input_file,
        help="a .npz of inputs by name, or a .npy for the only one",
    )
    add(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"the longest that one run may take (default: {TIMEOUT})",
    )
    add("--save", metavar="FILE", help="keep the run, for --from and for html --profile")


def _read(args: argparse.Namespace, model: OpenedModel) -> Profile:
    file = open_input("-").data.read() if args.file == "-" else args.file
    return from_file(model, file, args.runtime_info)


def _run(args: argparse.Namespace, model: OpenedModel) -> Profile:
    from .._profile.live import run_model

    options = {name: value for name in _RUN_OPTIONS if (value := getattr(args, name)) is not None}
    with open_output(args.save) if args.save else nullcontext() as saved:
        with count_progress("Running") as update:
            run = run_model(model, progress=update, **options)
        if saved:
            saved.write(write_events(run.runs, run.partitions).encode())
    return from_run(model, run)


def _check_usage(args: argparse.Namespace) -> None:
    if args.file is None:
        if args.runtime_info:
            raise UsageError("--runtime-info goes with a profile. Name that with --from.")
        if args.save == "-":
            raise UsageError("--save needs a file, since the report goes to standard output.")
        return
    for name in (*_RUN_OPTIONS, "save"):
        if getattr(args, name) is not None:
            option = name.replace("xnnpack", "no-xnnpack")
            raise UsageError(f"--{option} is for running the model, which --from does not do.")


def run(args: argparse.Namespace) -> int:
    _check_usage(args)
    model = open_model(args.model, args.member)
    profile = _run(args, model) if args.file is None else _read(args, model)
    if args.json:
        print_answer(json.dumps(for_json(profile), indent=2))
    else:
        print_answer(format_profile(profile), end="")
    return 0
