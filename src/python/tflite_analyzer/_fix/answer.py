"""The steps of `fix`, for the command and the call alike."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .._model.opened import OpenedModel
from .._model.saving import check_output, save_model
from .._model.targets import require_fixable
from .._runtime.inputs import read_arrays
from .._runtime.process import check_timeout
from .._sources.window import Window
from .proof import evaluator, not_run, prove

if TYPE_CHECKING:
    from .._answers.fix import Fix
    from .._model.targets import Target
    from .._runtime.inputs import Inputs


def fix(
    model: OpenedModel,
    output: str | os.PathLike[str],
    targets: list[Target],
    *,
    inexact: bool,
    inputs: Inputs | None,
    timeout: float,
) -> tuple[Fix, OpenedModel]:
    """The answer, and the model that was written."""
    require_fixable(targets)
    check_timeout(timeout)  # later, its error would pass for a model that LiteRT cannot run
    check_output(output, model)
    if isinstance(inputs, str | os.PathLike):
        read_arrays(inputs)  # a bad file is an error even if nothing comes to be run
    model.download()
    with model.answering():
        region, report = model.core.fix_report(targets, inexact, evaluator(timeout))
        repair = report.data()
    result = OpenedModel(Window(os.fsdecode(output), region))
    changes = repair["changes"]
    proof = not_run("Nothing was changed.")
    if changes:
        is_exact = all(change["is_exact"] for change in changes)
        codes = {each["code"] for each in repair["remaining"]["findings"]}
        proof = prove(model, result, inputs, is_exact, timeout, "variable-never-set" in codes)
    save_model(region, output, model)
    return {**repair, "proof": proof}, result
