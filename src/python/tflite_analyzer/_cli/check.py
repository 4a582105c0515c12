import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any, NoReturn

from .._containers import model_openers
from .._errors import ModelError, printable
from .._finding import Finding
from .._model import Model
from .._source import Window
from .common import (
    add_json_argument,
    add_model_argument,
    describe_failure,
    open_input,
    print_json,
    report_failure,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser, nargs="+")
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    status = 0
    answer: dict[str, list[dict[str, Any]]] = {"files": [], "findings": []}
    for path, member, open_it in _models(args.model, args.member):
        place = {"file": path} if member is None else {"file": path, "member": member}
        try:
            findings = Model(open_it()).verify()
        except (ModelError, OSError) as error:
            report_failure(error)
            answer["files"].append({**place, "unreadable": describe_failure(error)})
            status = 2
            continue
        status = max(status, any(finding.severity == "error" for finding in findings))
        answer["files"].append({**place, "unreadable": None})
        answer["findings"] += [{**place, **asdict(finding)} for finding in findings]
        if not args.json:
            _print_findings(path if member is None else f"{path}[{member}]", findings)
    if args.json:
        print_json(answer)
    return int(status)


def _models(
    paths: list[str], member: str | None
) -> Iterator[tuple[str, str | None, Callable[[], Window]]]:
    """Each model's file, member name and opener. An unreadable file has an opener that raises."""
    for path in paths:
        try:
            openers = model_openers(open_input(path), member)
        except (ModelError, OSError) as error:
            openers = [(None, 0, partial(_fail, error))]
        for name, _, opener in openers:
            yield path, name, opener


def _fail(error: Exception) -> NoReturn:
    raise error


def _print_findings(path: str, findings: list[Finding]) -> None:
    counts = Counter(finding.severity for finding in findings)
    verdict = ", ".join(f"{n} {severity}{'s' * (n > 1)}" for severity, n in counts.items())
    print(f"{printable(path)}: {verdict or 'no findings'}")
    by_remedy: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        by_remedy.setdefault((finding.code, finding.remedy), []).append(finding)
    for (_, remedy), alike in by_remedy.items():
        for finding in alike:
            print(f"  {finding}")
        print(f"    -> {remedy}")
