import argparse
from collections import Counter
from dataclasses import asdict
from typing import Any

from .._errors import ModelError, printable
from .._finding import Finding
from .common import (
    add_json_argument,
    add_model_argument,
    describe_failure,
    open_model,
    print_json,
    report_failure,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser, nargs="+")
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    status = 0
    answer: dict[str, list[dict[str, Any]]] = {"files": [], "findings": []}
    for path in args.model:
        try:
            findings = open_model(path, args.member).verify()
        except (ModelError, OSError) as error:
            report_failure(error)
            answer["files"].append({"file": path, "unreadable": describe_failure(error)})
            status = 2
            continue
        status = max(status, any(finding.severity == "error" for finding in findings))
        answer["files"].append({"file": path, "unreadable": None})
        answer["findings"] += [{"file": path, **asdict(finding)} for finding in findings]
        if not args.json:
            _print_findings(path, findings)
    if args.json:
        print_json(answer)
    return int(status)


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
