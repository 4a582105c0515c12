"""Whether a few ops account for the loss, or it is spread over the model."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .causes import Explanation
    from .loss import Loss
    from .remedies import Remedies
    from .stretches import Stretch
    from .tally import Tally

_FEW = 3
_STANDS_OUT = 1 / 3  # of all the noise
_HARMLESS = 9  # times the noise of 30 dB, which leaves 20 dB


class Shares(NamedTuple):
    """Tensors, the noisiest first."""

    blamed: list[int]
    rest: list[int]  # those that add noise, and that no remedy for the blamed ones spares
    is_spread: bool  # the rest does harm together


def share_out(
    noisy: dict[int, Explanation],
    tallies: dict[int, Tally],
    losses: dict[int, Loss],
    remedies: Remedies,
) -> Shares:
    """Of the ops that one remedy spares, only the first with each cause is blamed."""
    if not remedies.for_model:
        return Shares(list(noisy), [], False)

    def stretch_of(i: int) -> Stretch:
        return remedies.stretches.around(tallies[i].tensor, with_operands=False)

    spared = {remedies.stretches.masks} if remedies.has_erased_mask else set()
    stretches = {i: stretch_of(i) for i, loss in losses.items() if loss.added and not loss.fades}
    # An estimate, as if each op's noise reached the output whole.
    noise = {i: 10 ** (losses[i].added / 10) - 1 for i, x in stretches.items() if x not in spared}
    by_stretch: dict[Stretch, float] = {}
    for i, amount in noise.items():
        by_stretch[stretches[i]] = by_stretch.get(stretches[i], 0) + amount
    firsts: dict[tuple[Stretch, object], int] = {}
    for i, why in noisy.items():
        firsts.setdefault((stretch_of(i), why.cause), i)
    suspects = {stretch for stretch, _ in firsts} - spared
    local = {x for x in suspects if not remedies.is_most_of_the_model(x)}
    total = sum(noise.values())
    if len(suspects) > _FEW or sum(by_stretch.get(x, 0) for x in suspects) < total / 2:
        local = {x for x in local if by_stretch.get(x, 0) >= _STANDS_OUT * total}
    rest = sorted((i for i in noise if stretches[i] not in local), key=lambda i: -noise[i])
    is_spread = local != suspects and sum(noise[i] for i in rest) > _HARMLESS
    return Shares([i for (x, _), i in firsts.items() if x in local], rest, is_spread)
