"""Turns runs of events into statistics, as TFLite's class of the same name does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from .._model.opened import OpenedModel
from .._profile.events import (
    DELEGATED,
    INTERNAL,
    OPERATOR,
    ProfileEvent,
    footprint_growth_kb,
    with_partitions,
)
from .._profile.formatters import ProfileSummaryDefaultFormatter, ProfileSummaryFormatter
from .._profile.stats import StatsCalculator
from .._profile.timings import ProfileError
from .._sources.window import Source
from .model import Model, borrow


class ProfileSummarizer:
    """Keeps statistics for each subgraph and, apart from them, for events inside delegates."""

    __module__ = "tflite_analyzer"

    def __init__(self, formatter: ProfileSummaryFormatter | None = None) -> None:
        self._formatter = ProfileSummaryDefaultFormatter() if formatter is None else formatter
        self._subgraphs = defaultdict(StatsCalculator, {0: StatsCalculator()})
        self._delegate = StatsCalculator()
        self._subgraph_names: dict[int, str] = {}
        self._named_from: object = None
        self._op_names: dict[tuple[int, int], str] = {}
        self._first_partitions: dict[tuple[int, str], int | None] = {}

    def process_profiles(self, events: Iterable[ProfileEvent], model: Source | Model) -> None:
        """Adds one run of `model`. If that raises, nothing of the run is counted."""
        loaded = borrow(model)
        if model is not self._named_from:
            self._named_from, self._op_names = model, {}
        named = [
            (event, self._name(event, partition, loaded))
            for event, partition in with_partitions(events)
        ]
        totals: dict[int, int] = defaultdict(int)
        internal_total = 0
        for event, name in named:
            kind, elapsed = event.event_type, event.elapsed_time
            if kind == INTERNAL:
                self._delegate._add_node_stats(name, "DelegateOpInvoke", elapsed)
                internal_total += elapsed
                continue
            subgraph = event.extra_event_metadata
            memory = 0 if kind in (OPERATOR, DELEGATED) else footprint_growth_kb(event) * 1000
            self._subgraphs[subgraph]._add_node_stats(name, event.tag, elapsed, memory)
            totals[subgraph] += elapsed
        for subgraph, total in totals.items():
            self._subgraphs[subgraph]._update_run_total_us(total)
            if subgraph not in self._subgraph_names:
                known = 0 <= subgraph < len(loaded.subgraphs)
                self._subgraph_names[subgraph] = loaded.subgraphs[subgraph].name if known else ""
        if internal_total:
            self._delegate._update_run_total_us(internal_total)

    def has_profiles(self) -> bool:
        return any(stats.num_runs() for stats in self._subgraphs.values())

    def get_stats_calculator(self, subgraph_index: int) -> StatsCalculator:
        """The subgraph's statistics, which later runs update. Empty until it has run."""
        return self._subgraphs[subgraph_index]

    def get_output_string(self) -> str:
        """The tables and timings of each subgraph."""
        return self._formatter.get_output_string(*self._to_format())

    def get_short_summary(self) -> str:
        """The timings alone."""
        return self._formatter.get_short_summary(*self._to_format())

    def _to_format(self) -> tuple[dict[int, StatsCalculator], StatsCalculator, dict[int, str]]:
        shown = {i: s for i, s in sorted(self._subgraphs.items()) if i == 0 or s.num_runs()}
        return shown, self._delegate, {i: self._subgraph_names.get(i, "") for i in shown}

    def _name(self, event: ProfileEvent, partition: int | None, model: OpenedModel) -> str:
        kind, node, subgraph = event.event_type, event.event_metadata, event.extra_event_metadata
        if kind == OPERATOR:
            name = self._op_names.get((subgraph, node))
            if name is None:
                name = self._op_names[subgraph, node] = _op_name(model, subgraph, node)
            return name
        if kind not in (DELEGATED, INTERNAL):
            return f"{event.tag}/{subgraph}"
        name = f"Delegate/{event.tag}:{node}"
        # Counters restart in each partition, so that different ops can come by the same name.
        if kind == INTERNAL:
            return name
        if self._first_partitions.setdefault((subgraph, name), partition) == partition:
            return name
        return f"Delegate/{event.tag} (partition {partition}):{node}"


def _op_name(model: OpenedModel, subgraph: int, node: int) -> str:
    if not 0 <= subgraph < len(model.subgraphs) or node < 0:
        raise ProfileError(
            f"an event is of node {node} in subgraph {subgraph}, which this model does not have. "
            "Give the model that was profiled."
        )
    operators = model.subgraphs[subgraph].operators
    # A node past the last op is a delegate's, whose outputs only the runtime knows.
    outputs = operators[node].outputs if node < len(operators) else [None]
    names = ", ".join("Unknown" if tensor is None else tensor.name for tensor in outputs)
    return f"[{names}]:{node}"
