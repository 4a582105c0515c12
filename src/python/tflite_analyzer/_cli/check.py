import argparse
import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from .. import _core
from .._base.errors import ModelError, about, printable
from .._base.streams import typed_name
from .._model import load_window
from .._model.check import (
    FAILURES,
    Checked,
    Opener,
    Request,
    check_members,
    check_whole,
    read_limits,
)
from .._model.opened import OpenedModel
from .._model.targets import is_micro, target_names
from .._screens.check import format_check
from .._sources.urls import shown_name
from .common import (
    UsageError,
    add_json_argument,
    add_member_argument,
    add_target_argument,
    describe_failure,
    open_input,
    print_answer,
    print_note,
    print_streamed,
    read_targets,
    report_failure,
)
from .input_shape import add_input_shape_argument, resized
from .quantities import byte_count, file_size, mac_count, percentage


class _Outcome(NamedTuple):
    path: str
    checked: Checked


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Without --target, it checks only that the file is a valid model. "
        "Exit status: 0 no errors (warnings pass), 1 errors, 2 an unreadable file or bad usage."
    )
    parser.add_argument(
        "model", metavar="MODEL", nargs="+", help="a file, a folder, a URL, or - for standard input"
    )
    implies = f"implies --target {target_names('takes_arena')[0]} if no variant of it is given"
    add_member_argument(parser)
    add_input_shape_argument(parser)
    add_target_argument(parser)
    parser.add_argument(
        "--signature",
        metavar="KEY",
        type=typed_name,
        help="answer for an application that runs only this one",
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        help="an error, not a warning, if a delegate leaves an op on the CPU, "
        "or if LiteRT loads the model but cannot invoke it",
    )
    parser.add_argument(
        "--arena",
        metavar="BYTES",
        type=byte_count,
        help="fail unless the model allocates in an arena of this size, such as 131072, 0x20000 "
        f"or 128k (k is 1,024); {implies}",
    )
    parser.add_argument(
        "--resolver",
        action="store_true",
        help=f"print the C++ that sets up the resolver, the arena and the interpreter; {implies}",
    )
    add_json_argument(parser)
    rule = "A figure that is unknown, or only a lower bound, fails too."
    add = parser.add_argument_group("budgets", rule).add_argument
    add(
        "--max-size",
        metavar="SIZE",
        type=file_size,
        help="fail if a model is larger, as in 2MB (2,000,000 bytes, as on the screens) or 2MiB",
    )
    add("--max-macs", metavar="COUNT", type=mac_count, help="fail if it has more MACs, as in 50M")
    add(
        "--quantization",
        metavar="VERDICT",
        help="fail unless the summary gives this verdict, such as full-int8 or dynamic-range",
    )
    add(
        "--min-delegated",
        metavar="SHARE",
        type=percentage,
        help="fail if a delegate or NPU among the targets takes less of the MACs, as in 95%%",
    )


def run(args: argparse.Namespace) -> int:
    targets = read_targets(
        [*args.target, *_implied_targets(args)], args.strict, args.arena, args.min_delegated
    )
    try:
        limits = read_limits(args.max_size, args.max_macs, args.quantization)
    except ValueError as error:
        raise UsageError(str(error)) from None
    with_strict = target_names("takes_strict")
    if args.strict and not any(each.target in with_strict for each in targets):
        print_note("--strict only affects --target litert and the delegates and NPUs.")

    request = Request(targets, limits, args.signature, args.resolver)
    status, rows = 0, []
    for path, checked in _in_order(list(_jobs(args.model, partial(_check_file, args, request)))):
        if args.json:
            rows.append(checked.for_core(path, describe_failure))
        if checked.failure:
            report_failure(checked.failure)
            status = 2
        elif checked.check:
            status = max(status, int(checked.check.has_errors()))
            if not args.json:
                name = path if checked.member is None else f"{path}[{checked.member}]"
                with about(name):
                    print_answer(format_check(printable(name), checked.check, args.resolver))
    if args.json:
        with about("The check"):
            print_streamed(partial(_core.write_checks, rows))
    return status


def _implied_targets(args: argparse.Namespace) -> list[str]:
    with_arena = target_names("takes_arena")
    is_named = any(map(is_micro, args.target))
    return with_arena[:1] if (args.resolver or args.arena is not None) and not is_named else []


_Job = Callable[[], list[_Outcome]]


def _jobs(paths: list[str], check_file: Callable[[str], list[_Outcome]]) -> Iterator[_Job]:
    for path in paths:
        if path == "-" or not os.path.isdir(path):
            yield partial(check_file, path)
            continue
        from .._sources import MODEL_SUFFIXES
        from .._sources.search import find_models

        files, errors = find_models(path)
        yield from (partial(check_file, file) for file in files)
        yield from (partial(_failed, os.fsdecode(error.filename), error) for error in errors)
        if not files and not errors:
            problem = (
                f"{printable(path)} is a folder with no file ending in {', '.join(MODEL_SUFFIXES)}"
                ", and no C source that holds a model. Name the models themselves."
            )
            yield partial(_failed, path, ModelError(problem))


def _failed(path: str, error: BaseException) -> list[_Outcome]:
    return [_Outcome(path, Checked(None, None, error))]


def _check_file(args: argparse.Namespace, request: Request, path: str) -> list[_Outcome]:
    def resizing(open_it: Callable[[], OpenedModel]) -> OpenedModel:
        return resized(open_it(), args.input_shape)

    try:
        window, checked = open_input(path), []
        openers: list[Opener] = [(None, partial(load_window, window, args.member))]
        if not window.is_model:
            from .._model.container import OpenedContainer

            bundle = OpenedContainer(window)
            checked = check_whole(bundle, request) if args.member is None else []
            openers = bundle.openers(args.member) or openers
        checked += check_members([(name, partial(resizing, it)) for name, it in openers], request)
    except FAILURES as error:
        return _failed(shown_name(path), error)
    return [_Outcome(shown_name(path), each) for each in checked]


def _in_order(jobs: list[_Job]) -> Iterator[_Outcome]:
    """Only a few jobs run ahead, so that memory stays flat."""
    if len(jobs) == 1:
        yield from jobs[0]()
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    workers = min(os.cpu_count() or 1, 8)
    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future[list[_Outcome]]] = deque()
        for job in jobs:
            running.append(pool.submit(job))
            if len(running) > workers:
                yield from running.popleft().result()
        for future in running:
            yield from future.result()
