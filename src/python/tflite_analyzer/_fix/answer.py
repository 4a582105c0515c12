"""The steps of `fix`, for the command and the call alike."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .._base.errors import ProfileError
from .._model.opened import OpenedModel
from .._model.saving import check_output, save_model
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
    if not timeout > 0:  # it would pass for a model that LiteRT cannot run
        raise ProfileError(f"timeout must be more than 0 seconds, not {timeout:g}.")
    check_output(output, model)
    model.download()
    with model.answering():
        region, report = model.core.fix_report(targets, inexact, evaluator(timeout))
        repair = report.data()
    result = OpenedModel(Window(os.fsdecode(output), region))
    proof = not_run("Nothing was changed.")
    if changes := repair["changes"]:
        is_exact = all(change["is_exact"] for change in changes)
        proof = prove(model, result, inputs, is_exact, timeout)
    save_model(region, output, model)
    return {**repair, "proof": proof}, result
