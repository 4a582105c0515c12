"""Rules for a recipe of ai-edge-quantizer, which finds ops by name.

It searches an op's *scope*, its outputs' names with ";" after each, for a rule's regex. The last
rule that fits wins, but all rules with one regex stand where the first of them does.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .._answers.activations import QuantizerRule
    from .._model.graph import Operator
    from .._model.opened import OpenedModel

_EVERY_SCOPE = ".+"  # not ".*", which would stand with the recipe's first rule
_LONGEST_SCOPE = 10_000  # the quantizer cuts it there
_SHORT_SCOPE = 40
_MOST_PARTS = 2  # more ".*" than this can make a search slow
_PACKAGE = re.compile(r"\b(?:[a-z_][a-z_0-9]{0,40}\\\.){2,12}")  # escaped, as in torch\.nn\.
_RENAMED = {"TRANSPOSE_CONV": "CONV_2D_TRANSPOSE"}


def _scope(op: Operator) -> str:
    outputs, inputs = ([t.name for t in each if t and t.name] for each in (op.outputs, op.inputs))
    return "".join(f"{name};" for name in outputs or inputs)[:_LONGEST_SCOPE]


def _literal(text: str) -> str:
    """In printable ASCII, which a terminal shows as it is, and JSON and Python read alike."""
    return "".join(re.escape(c) if " " <= c <= "~" else f"\\U{ord(c):08x}" for c in text)


def _pattern(scope: str, rivals: set[str]) -> str:
    """Fits `scope` and no rival. A name may be a path of 2,000 characters, so this takes its last
    part, and the earlier ones that rule out most rivals."""
    whole = f"^{_literal(scope)}\\Z"
    *parts, last = re.split("(?<=/)", scope)
    if len(scope) <= _SHORT_SCOPE or "\n" in scope:
        return whole
    chosen: list[int] = []
    while True:
        pattern = "".join(f"{_literal(parts[i])}.*" for i in sorted(chosen)) + f"{_literal(last)}$"
        rivals = set(filter(re.compile(pattern).search, rivals))
        if not rivals:
            return pattern
        if not parts or len(chosen) == _MOST_PARTS:
            return whole
        fits = {part: sum(part in each for each in rivals) for part in set(parts)}
        best = min(range(len(parts)), key=lambda i: (fits[parts[i]], len(parts[i])))
        if best in chosen:
            return whole
        chosen.append(best)


def _short_pattern(scope: str, rivals: set[str]) -> str:
    """Without the packages of PyTorch's class names, if it fits just as well."""
    pattern = _pattern(scope, rivals)
    short = re.compile(_PACKAGE.sub("", pattern))
    is_exact = (
        short.pattern != pattern and short.search(scope) and not any(map(short.search, rivals))
    )
    return short.pattern if is_exact else pattern


def in_float(operation: str, regex: str = _EVERY_SCOPE) -> QuantizerRule:
    """`operation` may be INPUT or OUTPUT, for all of the model's."""
    return {"regex": regex, "operation": operation, "algorithm_key": "no_quantize"}


def eight_bit_weights(activation_bits: int | None, is_unpacked: bool) -> dict[str, Any]:
    """An `op_config` with a scale for each channel. Its flags are 0 and 1, so that one text is
    both JSON and Python."""
    config: dict[str, Any] = {
        "weight_tensor_config": {"num_bits": 8, "granularity": "CHANNELWISE"},
        "compute_precision": "FLOAT" if is_unpacked else "INTEGER",
    }
    if is_unpacked:
        config["explicit_dequantize"] = 1
    elif activation_bits:
        is_symmetric = int(activation_bits == 16)
        config["activation_tensor_config"] = {
            "num_bits": activation_bits,
            "symmetric": is_symmetric,
        }
    return config


class Names:
    """Of the float model, in all its subgraphs, since a rule applies to them all."""

    def __init__(self, model: OpenedModel) -> None:
        self._model = model

    @cached_property
    def _scopes(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for graph in self._model.subgraphs:
            for op in graph.operators:
                found.setdefault(op.name, set()).add(_scope(op))
        return found

    def _regexes(self, ops: Iterable[Operator]) -> Iterator[tuple[str, str]]:
        wanted: dict[str, list[str]] = {}
        for op in sorted(ops, key=lambda op: op.index):
            wanted.setdefault(op.name, []).append(_scope(op))
        for kind, scopes in wanted.items():
            rivals = self._scopes[kind].difference(scopes)
            if rivals or "" in scopes:
                regex = "|".join(dict.fromkeys(_short_pattern(each, rivals) for each in scopes))
            else:
                regex = _EVERY_SCOPE
            yield _RENAMED.get(kind, kind), regex

    def rules(
        self, ops: Iterable[Operator], config: dict[str, Any] | None = None
    ) -> list[QuantizerRule]:
        """One for each type. They keep these ops in float, or give them `config`."""
        rules = [in_float(*each) for each in self._regexes(ops)]
        for rule in rules if config else ():
            rule.update({"algorithm_key": "min_max_uniform_quantize", "op_config": config or {}})
        return rules
