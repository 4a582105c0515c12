"""`check` against the live runtimes, on models with one thing changed.

To look into a failure, give its source and seed to `python -m support.judges.differential`.
"""

import re
import zlib

import pytest

from support import corpus, zoo
from support.judges.differential import errors, report, sources, trials
from support.judges.known_differences import BLOCKED_SOURCES, FALSE_ERRORS, MISSES
from support.runtimes import Runtimes

pytestmark = pytest.mark.no_sanitizer

QUICK_SEED = 7
QUICK_SHARE = 3  # the quick test takes one source in this many
HELD_OUT_SEED = 1000  # no rule was written or corrected from its mutants
MEMORY_FAULT = re.compile(r"SIGSEGV|SIGBUS|SIGFPE|corrupt|malloc|free\(\)")


@pytest.fixture(params=["litert", "micro"])
def target(request):
    if request.param == "micro":
        pytest.importorskip("tflite_micro")
    return request.param


def mutate(candidates, target, seed, count=None):
    """Mutants of the sources that run: `count` in all, or else two of each."""
    with Runtimes() as runtimes:
        running = [source for source in candidates if runtimes.run(target, source.data).ran]
        blocked = {source.name for source in running if errors(source.data, target)}
        assert blocked <= BLOCKED_SOURCES[target].keys()
        running = [source for source in running if source.name not in blocked]
        return list(trials(running, target, runtimes, seed, count or 2 * len(running)))


def having(done, *results):
    return [trial for trial in done if trial.result in results]


def unlisted(found, known):
    return [str(trial) for trial in found if trial.name not in known]


def may_depend_on_the_heap(trial):
    """Whether reading past a tensor or a shape ends in a crash differs from run to run."""
    log = trial.outcome.log
    return MEMORY_FAULT.search(log) or ("died" in log and trial.mutant.kind in ("rank", "size"))


def assert_only_known_differences(done, target, seed):
    missed = [t for t in having(done, "missed", "wrong op") if not may_depend_on_the_heap(t)]
    assert unlisted(missed, MISSES[target, seed]) == []
    assert unlisted(having(done, "false error"), FALSE_ERRORS[target, seed]) == []
    assert min(len(having(done, "caught")), len(having(done, "passed"))) > 50


def test_a_slice_of_the_zoo(target):
    # By name, so that a new model in the zoo does not change which others are tried.
    chosen = sources(zoo.FAMILIES, lambda name: zlib.crc32(name.encode()) % QUICK_SHARE == 0)
    done = mutate(chosen, target, QUICK_SEED)
    assert_only_known_differences(done, target, QUICK_SEED)


@pytest.mark.long
@pytest.mark.parametrize("families", [["corpus"], zoo.FAMILIES], ids=["corpus", "zoo"])
def test_refusals_are_caught_at_the_right_op(target, families):
    if families == ["corpus"] and not corpus.MODELS:
        pytest.skip(corpus.ABSENT)
    done = mutate(sources(families), target, HELD_OUT_SEED, count=1500)
    report(done, examples=9)
    assert_only_known_differences(done, target, HELD_OUT_SEED)
