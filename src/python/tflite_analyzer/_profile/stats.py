"""Running statistics of nodes and runs, which take the same room however many runs there are."""

import math
from dataclasses import dataclass, field


@dataclass(slots=True)
class Stat:
    """A series of integers. Every figure of an empty one is 0."""

    count: int = 0
    first: int = 0
    newest: int = 0
    min: int = 0
    max: int = 0
    sum: int = 0
    squared_sum: int = 0

    def update(self, value: int) -> None:
        if not self.count:
            self.first = self.min = self.max = value
        elif value < self.min:
            self.min = value
        elif value > self.max:
            self.max = value
        self.newest = value
        self.count += 1
        self.sum += value
        self.squared_sum += value * value

    @property
    def avg(self) -> float:
        return self.sum / self.count if self.count else 0.0

    @property
    def std_deviation(self) -> float:
        """The population's."""
        spread = self.count * self.squared_sum - self.sum**2
        return math.sqrt(spread / self.count**2) if self.count else 0.0


@dataclass(slots=True)
class Detail:
    """One node, over all of its calls."""

    name: str
    type: str
    elapsed_time: Stat = field(default_factory=Stat)  # microseconds a call
    mem_used: int = 0  # bytes, in the latest call

    @property
    def times_called(self) -> int:
        return self.elapsed_time.count


class StatsCalculator:
    """The statistics of one subgraph, or of the events inside delegates."""

    __module__ = "tflite_analyzer"

    def __init__(self) -> None:
        self._details: dict[str, Detail] = {}
        self._run_total_us = Stat()

    def num_runs(self) -> int:
        return self._run_total_us.count

    def run_total_us(self) -> Stat:
        return self._run_total_us

    def get_details(self) -> dict[str, Detail]:
        """By name, in the order in which they first ran."""
        return dict(self._details)

    def _add_node_stats(self, name: str, type: str, elapsed_time: int, mem_used: int = 0) -> None:
        detail = self._details.get(name)
        if detail is None:
            detail = self._details[name] = Detail(name, type)
        detail.elapsed_time.update(elapsed_time)
        detail.mem_used = mem_used

    def _update_run_total_us(self, total: int) -> None:
        self._run_total_us.update(total)

    def __repr__(self) -> str:
        return f"<StatsCalculator: {len(self._details)} node(s), {self.num_runs()} run(s)>"
