"""How many of a folder's failing models `fix` repairs, and what the live runtimes make of those."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

import tflite_analyzer as tfa
from support.isolated import call_each
from support.judges.backends import IMPORTS, before_and_after
from support.rewriting import fixed


def works(data, target):
    return tfa.load(data).check(target)["targets"][0]["verdict"] == "no known blocker"


def live_error(original, result, target):
    """The largest difference as a share of its output's largest value, or the runtime's words."""
    [(log, pairs)] = call_each(before_and_after, [(target, original, result)], IMPORTS)
    if log is not None:
        return log.strip().rpartition("\n")[2][:150]
    gaps = [(np.abs(new.astype(float) - old), np.abs(old.astype(float))) for new, old in pairs]
    return f"{max(gap.max() / max(size.max(), 1e-30) for gap, size in gaps):.1e}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("target", choices=["gpu:mldrift", "micro"])
    args = parser.parse_args()
    counts = Counter()
    for path in sorted(args.folder.glob("*.tflite")):
        data = path.read_bytes()
        outcome, detail = "works as it is" if works(data, args.target) else "not repaired", ""
        for inexact in (False, True) if outcome == "not repaired" else ():
            result, _ = fixed(data, args.target, inexact=inexact)
            if works(result, args.target):
                outcome = "repaired with --inexact" if inexact else "repaired"
                detail = live_error(data, result, args.target)
                break
        counts[outcome] += 1
        print(f"{path.name}: {outcome} {detail}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
