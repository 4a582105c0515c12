"""Changes one thing in a model that runs, and holds `check` against the live runtime.

    PYTHONPATH=tests python -m support.judges.differential --target micro --sources corpus

A mutant that the runtime refuses must get an error at the right op. One that runs must get none.
"""

import argparse
import collections
import random
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import tflite_analyzer as tfa
from support import corpus, zoo
from support.edits import Source, integers
from support.mutants import NUMPY_TYPES, TYPE_NAMES, Mutant, mutant
from support.runtimes import Outcome, Runtimes

LARGEST_SOURCE = 700_000  # bytes; larger models add time and few kinds of op
NODE = re.compile(
    r"Node number (?P<number>\d+) \((?P<op>\w+)\)|Node (?P<micro_op>\w+) \(number (?P<micro>\d+)"
)
UNDELEGATED = re.compile(r"failed to delegate (\w+) node #(\d+)")
WRONG_VALUES = {"litert-wrong-values", "micro-wrong-values", "variable-never-set"}
CALLERS = {"IF", "WHILE", "CALL_ONCE", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE"}
DTYPES = {TYPE_NAMES[number]: dtype for number, dtype in NUMPY_TYPES.items()}


class Trial(NamedTuple):
    # "caught", "missed", "wrong op" if refused; "passed", "false error" if it ran; or "timeout"
    result: str
    mutant: Mutant
    outcome: Outcome
    errors: list

    @property
    def op(self):
        return self.mutant.source.ops[self.mutant.subgraph, self.mutant.op]

    @property
    def name(self):
        return f"{self.mutant.source.name}#{self.mutant.number}"

    def __str__(self):
        lines = [f"{self.name} Op#{self.mutant.op} {self.op}: {self.mutant.change}"]
        if not self.outcome.ran:
            lines.append(f"{self.outcome.stage}: {brief(self.outcome.log)}")
        lines += [describe(error) for error in self.errors[:2]]
        return "\n      ".join(lines)


def brief(log):
    return re.sub(r"[\w./-]+/(?=\w+\.(cc|h))", "", " | ".join(log.splitlines()))[:260]


def describe(error):
    return f"we say [{error['code']}] {error['place']}: {error['message'][:200]}"


def sources(families, is_wanted=bool):
    """The models of zoo families, or of "corpus", whose FAMILY/NAME is wanted."""
    for family in families:
        if family == "corpus":
            small = [path for path in corpus.MODELS if path.stat().st_size <= LARGEST_SOURCE]
            builders = [(path.stem, path.read_bytes) for path in small]
        else:
            builders = [(name, graph.build) for name, graph in zoo.models(family)]
        for name, build in builders:
            if is_wanted(f"{family}/{name}"):
                source = Source(f"{family}/{name}", build())
                # An edit moves the file's start, from which such buffers are found.
                if source.ops and not any(b.offset > 1 for b in source.model.buffers or []):
                    yield source


def errors(data, target):
    try:
        findings = tfa.load(data).check([target])["findings"]
    except tfa.ModelError as error:
        place = {"subgraph": None, "op": None, "tensor": None, "place": "file"}
        return [{"code": "unreadable", "message": str(error), **place}]
    # A model that computes wrong values still runs.
    return [f for f in findings if f["severity"] == "error" and f["code"] not in WRONG_VALUES]


def named_ops(source, log):
    """The ops of the file that a log blames. It gives no subgraph, and XNNPACK's are not there."""
    named = {
        (int(found["number"] or found["micro"]), found["op"] or found["micro_op"])
        for found in NODE.finditer(log)
    }
    return {place for place, name in source.ops.items() if (place[1], name) in named}


def _names_right_op(found, changed, outcome, target, runtimes):
    source, subgraph = changed.source, changed.subgraph
    touching = {(subgraph, changed.op)} | {
        place
        for place in source.ops
        if place[0] == subgraph and changed.tensor in source.operands(*place)
    }
    named = named_ops(source, outcome.log)
    # A caller is blamed for whatever fails beneath it.
    is_hidden = all(source.ops[place] in CALLERS for place in named)
    ours = {(error["subgraph"], error["op"]) for error in found}
    tensors = {(error["subgraph"], error["tensor"]) for error in found if error["op"] is None}
    if changed.tensor is not None and (subgraph, changed.tensor) in tensors:
        ours |= touching
    for name, number in UNDELEGATED.findall(outcome.log):
        named |= {
            place for place, op in source.ops.items() if (op, place[1]) == (name, int(number))
        }
    if ours & named or (is_hidden and ours & touching):
        return True
    # A change can break an op far downstream. Where XNNPACK hides which, the kernels tell.
    if not is_hidden or target != "litert":
        return False
    return bool(ours & named_ops(source, runtimes.run("builtin", changed.data).log))


def judge(changed, target, runtimes):
    outcome, found = runtimes.run(target, changed.data), errors(changed.data, target)
    if outcome.stage == "timeout":
        result = "timeout"
    elif outcome.ran:
        result = "false error" if found else "passed"
    elif not found:
        result = "missed"
    else:
        is_right = _names_right_op(found, changed, outcome, target, runtimes)
        result = "caught" if is_right else "wrong op"
    return Trial(result, changed._replace(data=b""), outcome, found)


def trials(running, target, runtimes, seed, count):
    """Up to `count` distinct mutants, spread evenly over sources that run."""
    order = random.Random(seed).sample(running, len(running))
    seen = set()
    for i in range(count if order else 0):
        changed = mutant(order[i % len(order)], seed, i // len(order))
        key = (changed.source.name, changed.subgraph, changed.op, changed.change)
        if key not in seen:
            seen.add(key)
            yield judge(changed, target, runtimes)


def compare_shapes(data, live):
    """Of the tensors that subgraph 0's ops write: words for each that we infer otherwise than the
    interpreter has it, how many we leave unknown, and how many there are."""
    model = tfa.load(data)
    inferred = model._opened.core.inferred_tensors()[0]
    graph = Source("", data).model.subgraphs[0]
    written = [t for op in graph.operators or [] for t in integers(op.outputs) if t >= 0]
    wrong = []
    for index in written:
        ours, (shape, dtype) = inferred[index], live[index]
        if ours["shape"] is None or shape is None:
            continue
        is_other_type = dtype and ours["type"] in DTYPES and DTYPES[ours["type"]] != dtype
        if list(ours["shape"]) != shape or is_other_type:
            theirs = f"{np.dtype(dtype).name}{shape}"
            wrong.append(f"t{index} is {theirs}, and we say {ours['type']}{ours['shape']}")
    return wrong, sum(inferred[index]["shape"] is None for index in written), len(written)


def _check_unchanged(candidates, target, runtimes, verbose):
    """Prints what is wrong with the sources, and returns those fit to mutate."""
    running, refused = [], []
    for source in candidates:
        outcome, found = runtimes.run(target, source.data), errors(source.data, target)
        if outcome.stage == "timeout":
            print(f"SOURCE TOO SLOW {source.name}")
            continue
        if not outcome.ran:
            refused.append(source.name)
            if verbose or not found:
                note = "" if found else ", AND WE MISS IT"
                print(f"SOURCE REFUSED{note} {source.name}: {brief(outcome.log)}")
            continue
        if found:
            print(f"SOURCE RUNS {source.name}, but {describe(found[0])}")
        else:
            running.append(source)
        if target == "litert" and (live := runtimes.run("builtin", source.data)).ran:
            wrong, unknown, total = compare_shapes(source.data, live.tensors)
            if wrong:
                print(f"SOURCE SHAPES {source.name}: {'; '.join(wrong[:3])}")
            if unknown and verbose:
                print(f"SOURCE UNKNOWN {source.name}: {unknown} of {total} shapes")
    print(f"{len(running)} sources to mutate; refused unchanged: {len(refused)} (-v lists them)")
    return running


def report(done, examples):
    for result in ("missed", "wrong op", "false error", "timeout"):
        groups = collections.defaultdict(list)
        for trial in done:
            if trial.result == result:
                code = trial.errors[0]["code"] if result == "false error" else ""
                groups[code, trial.op, trial.mutant.kind].append(trial)
        for key, group in sorted(groups.items()):
            print(f"{result.upper()} x{len(group)}", *filter(None, key))
            for trial in group[:examples]:
                print("  ", trial)
    counts = collections.Counter(trial.result for trial in done)
    refused = counts["caught"] + counts["missed"] + counts["wrong op"]
    print(
        f"{len(done)} mutants. Refused: {refused}, of which caught {counts['caught']} "
        f"({counts['caught'] / max(refused, 1):.1%}), missed {counts['missed']}, "
        f"wrong op {counts['wrong op']}. Ran: {counts['passed'] + counts['false error']}, "
        f"of which false errors {counts['false error']}. Timed out: {counts['timeout']}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--target", choices=["litert", "micro"], default="litert")
    add("--sources", nargs="+", choices=[*zoo.FAMILIES, "corpus"], default=zoo.FAMILIES)
    add("--match", default="", metavar="REGEX", help="only sources whose FAMILY/NAME matches")
    add("--seed", type=int, default=0)
    add("--count", type=int, default=500, help="mutants in all")
    add("--examples", type=int, default=2, help="how many to print of each group")
    add("--cache", default=Path(tempfile.gettempdir(), "tflite-analyzer-outcomes"))
    add("--save", type=Path, metavar="FOLDER", help="write the mutants that we get wrong there")
    add("-v", "--verbose", action="store_true", help="list refused sources and unknown shapes")
    args = parser.parse_args()
    with Runtimes(args.cache) as runtimes:
        candidates = sources(args.sources, re.compile(args.match).search)
        running = _check_unchanged(candidates, args.target, runtimes, args.verbose)
        done = list(trials(running, args.target, runtimes, args.seed, args.count))
    report(done, args.examples)
    wrong = [trial for trial in done if trial.result not in ("caught", "passed")]
    for trial in wrong if args.save else []:
        args.save.mkdir(parents=True, exist_ok=True)
        data = mutant(trial.mutant.source, args.seed, trial.mutant.number).data
        (args.save / (re.sub(r"[^\w#-]", "_", trial.name) + ".tflite")).write_bytes(data)


if __name__ == "__main__":
    sys.exit(main())
