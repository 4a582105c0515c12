import argparse
import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from .. import _core
from .._base.errors import ModelError, about, printable
from .._base.streams import typed_name
from .._model.opened import OpenedModel
from .._model.signatures import signature_position
from .._model.targets import target_names
from .._screens.check import format_bundle_check, format_check
from .._sources.containers import members, model_openers
from .._sources.member import Member
from .._sources.window import Window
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

if TYPE_CHECKING:
    from .._answers.common import Finding
    from .._budgets.limits import Limits, Outcome

_FAILURES = (ModelError, OSError, MemoryError)


class _Checked(NamedTuple):
    check: _core.Check
    resolver: str | None
    budgets: "list[Outcome]"


class _OfBundle(NamedTuple):
    findings: "list[Finding]"
    budgets: "list[Outcome]"


class _Outcome(NamedTuple):
    path: str
    member: str | None
    result: _Checked | _OfBundle | BaseException


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Without --target, it checks only that the file is a valid model. "
        "Exit status: 0 no errors (warnings pass), 1 errors, 2 an unreadable file or bad usage."
    )
    parser.add_argument(
        "model", metavar="MODEL", nargs="+", help="a file, a folder, or - for standard input"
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
    limits = _read_limits(args)
    with_strict = target_names("takes_strict")
    if args.strict and not any(each.target in with_strict for each in targets):
        print_note("--strict only affects --target litert and the delegates and NPUs.")

    def examine(window: Window) -> _Checked:
        model = resized(OpenedModel(window), args.input_shape)
        signature = signature_position(model, args.signature)
        with about(model.name):
            check = model.core.check(targets, signature)
            resolver = model.core.micro_resolver() if args.resolver else None
        return _Checked(check, resolver, limits.judge(model) if limits else [])

    status = 0
    outcomes, of_bundles = [], []
    with_budgets: list[tuple[dict[str, str], list[Outcome]]] = []
    check_file = partial(_check_file, member=args.member, examine=examine, limits=limits)
    for outcome in _in_order(list(_jobs(args.model, check_file))):
        path, member, result = outcome
        if not isinstance(result, BaseException) and result.budgets:
            status = max(status, int(not all(each.budget["passes"] for each in result.budgets)))
            source = {"file": path} if member is None else {"file": path, "member": member}
            with_budgets.append((source, result.budgets))
        if isinstance(result, _OfBundle):
            status = max(status, int(any(f["severity"] == "error" for f in result.findings)))
            of_bundles += [{"file": path, **each, "target": None} for each in result.findings]
            if not args.json:
                print_answer(format_bundle_check(printable(path), result.findings, result.budgets))
            continue
        if args.json:
            outcomes.append(_for_core(outcome))
        if isinstance(result, BaseException):
            report_failure(result)
            status = 2
            continue
        if result.check.has_errors():
            status = max(status, 1)
        if not args.json:
            _print_screen(path if member is None else f"{path}[{member}]", result)
    if args.json:
        with about("The check"):
            _print_json(partial(_core.write_checks, outcomes), of_bundles, with_budgets)
    return status


def _read_limits(args: argparse.Namespace) -> "Limits | None":
    given = args.max_size, args.max_macs, args.quantization
    if given == (None, None, None):
        return None
    from .._budgets.limits import read_limits

    try:
        return read_limits(*given)
    except ValueError as error:
        raise UsageError(str(error)) from None


def _print_json(
    write_to: Callable[[Callable[[bytes], object]], None],
    of_bundles: list[dict[str, object]],
    with_budgets: "list[tuple[dict[str, str], list[Outcome]]]",
) -> None:
    """The core's JSON, with what Python found."""
    if not (of_bundles or with_budgets):
        print_streamed(write_to)
        return
    import json

    from .._budgets.limits import add_outcomes

    text = bytearray()
    write_to(text.extend)
    data = json.loads(text)
    data["findings"] = of_bundles + data["findings"]
    for source, budgets in with_budgets:
        add_outcomes(data, budgets, **source)
    print_answer(json.dumps(data))


def _implied_targets(args: argparse.Namespace) -> list[str]:
    with_arena = target_names("takes_arena")
    is_named = any(name.strip().lower() in with_arena for name in args.target)
    return with_arena[:1] if (args.resolver or args.arena is not None) and not is_named else []


def _print_screen(name: str, result: _Checked) -> None:
    with about(name):
        with_code = result.resolver is not None
        print_answer(format_check(printable(name), result.check, with_code, result.budgets))


def _for_core(
    outcome: _Outcome,
) -> tuple[str, str | None, _core.Check | None, str | None, str | None]:
    """An item for `write_checks`. Texts go as JSON, since a path need not be valid Unicode."""
    import json

    def quoted(text: str | None) -> str | None:
        return None if text is None else json.dumps(text)

    path, member, result = outcome
    if isinstance(result, BaseException):
        return json.dumps(path), quoted(member), None, quoted(describe_failure(result)), None
    assert isinstance(result, _Checked)
    return json.dumps(path), quoted(member), result.check, None, quoted(result.resolver)


_Job = Callable[[], list[_Outcome]]


def _jobs(paths: list[str], check_file: Callable[[str], list[_Outcome]]) -> Iterator[_Job]:
    for path in paths:
        if path == "-" or not os.path.isdir(path):
            yield partial(check_file, path)
            continue
        from .._sources.search import MODEL_SUFFIXES, find_models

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
    return [_Outcome(path, None, error)]


def _check_file(
    path: str, member: str | None, examine: Callable[[Window], _Checked], limits: "Limits | None"
) -> list[_Outcome]:
    try:
        window = open_input(path)
        found = members(window)
        openers = model_openers(window, member, found)
        is_whole = member is None and any(each.is_model for each in found)
        outcomes = _check_bundle(path, window, found, limits) if is_whole else []
    except _FAILURES as error:
        return _failed(path, error)
    for name, _, open_it in openers:
        try:
            outcomes.append(_Outcome(path, name, examine(open_it())))
        except _FAILURES as error:
            outcomes.append(_Outcome(path, name, error))
    return outcomes


def _check_bundle(
    path: str, window: Window, found: list[Member], limits: "Limits | None"
) -> list[_Outcome]:
    from .._api.bundle import Bundle

    bundle = Bundle(window, found)
    budgets = limits.judge_bundle(bundle._whole_bytes) if limits else []
    if not (budgets or bundle._part("llm_metadata") or bundle._part("tokenizer")):
        return []
    return [_Outcome(path, None, _OfBundle(list(bundle._findings(with_tokenizer=True)), budgets))]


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
