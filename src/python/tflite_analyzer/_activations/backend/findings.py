"""Words for the ops that a backend gets wrong."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ..._base.layout import counted
from ..._base.rule import Rule
from ..findings import NOISY_DB, beside_float16, placed
from ..tally import FLOAT16_MAX
from .gaps import RANKING_OPS
from .targets import foreseen

if TYPE_CHECKING:
    from ..._answers.check import TargetFinding
    from ..._answers.common import Finding
    from ..._runtime.inputs import Call
    from .search import Fault
    from .targets import Backend

_WRONG = Rule("backend-wrong-values", "error", "")
_OVERFLOW = Rule("backend-float16-overflow", "error", "")
_ROUNDING = Rule("backend-float16-rounding", "warning", "")
_IN_FLOAT32 = "Ask for float32, as with `GpuOptions(enforce_f32=True)`"
_MOST_OPS = 5
_WRONG_VALUES = frozenset(
    f"{each}-wrong-values" for each in ("litert", "xnnpack", "micro", "mldrift")
)


def _ratio(snr: float) -> str:
    return "no error" if snr == math.inf else f"an SNR of {snr:.1f} dB"


def _difference(fault: Fault) -> str:
    if fault.gap.not_finite:
        return f"has {counted(fault.gap.not_finite, 'NaN or infinite value')}"
    if fault.gap.plain_snr == -math.inf:
        return "has another size, or should be all zeros"
    return f"has {_ratio(fault.gap.plain_snr)}"


def _float16_remedy(float32_snr: float | None, float32_error: str | None) -> str:
    if float32_error:
        return "The op is right in float32, but the model does not run so. Run it on the CPU."
    if float32_snr is None or float32_snr < NOISY_DB:
        return f"{_IN_FLOAT32}. That alone does not make the outputs right."
    return f"{_IN_FLOAT32}: the worst output then has {_ratio(float32_snr)}."


def float16_finding(fault: Fault, float32_snr: float | None, float32_error: str | None) -> Finding:
    remedy = _float16_remedy(float32_snr, float32_error)
    if fault.gap.largest > FLOAT16_MAX:
        message = beside_float16(fault.gap.largest)
    elif fault.gap.overflows:
        message = (
            f"in float16 its result {_difference(fault)}: a constant or a step inside the op is "
            "out of float16's range"
        )
    else:
        message = f"float16 is too coarse here: its result {_difference(fault)}"
    rule = _OVERFLOW if fault.gap.overflows else _ROUNDING
    return placed(rule._replace(remedy=remedy), fault.tensor, message, fault.op)


def _known_faults(call: Call, backend: Backend) -> dict[int | None, TargetFinding]:
    """What `check` knows to be computed wrongly, on the backend or else on the CPU, by op."""
    return {
        each["op"]: each
        for each in foreseen(call, "litert", backend.target)["findings"]
        if each["code"] in _WRONG_VALUES and each["subgraph"] == call.graph.index
    }


def kernel_findings(
    call: Call, backend: Backend, faults: list[Fault], shows: bool, is_shared: bool
) -> list[Finding]:
    """`shows` tells whether an output is wrong, and `is_shared` whether the CPU ran some ops."""
    known = _known_faults(call, backend) if faults else {}
    findings = []
    for fault in faults[:_MOST_OPS]:
        precision = ", in float32 too" if fault.in_float32 else ""
        message = (
            f"on the same operands as the CPU, its result {_difference(fault)}{precision}"
            if fault.is_own
            else f"the model is right before this op, and with it a tensor {_difference(fault)}"
            f"{precision}. The op may be right in another model"
        )
        remedy = f"{backend.way_around} Report it to {backend.name}'s makers."
        if rule := known.get(fault.op.index):
            whose = "the CPU's" if rule["target"] == "litert" else "known"
            message += f". The fault is {whose}: {rule['message']}"
            cure = f"`{rule['fix']}` cures this. Otherwise: " if rule["fix"] else ""
            remedy = cure + rule["remedy"]
        elif is_shared and backend.in_float32:
            message += ". If the GPU left this op to the CPU, the fault is XNNPACK's"
        if not shows:
            message += ". On these inputs the outputs hardly show it"
        if may_be_tie := fault.op.name in RANKING_OPS:
            message += ". It may only put equal values in another order"
        kind = _WRONG if shows and not may_be_tie else _WRONG._replace(severity="warning")
        findings.append(placed(kind._replace(remedy=remedy), fault.tensor, message, fault.op))
    if (more := len(faults) - _MOST_OPS) > 0:
        findings[-1]["message"] += f". Not listed: {counted(more, 'later op')} with wrong values"
    return findings
