"""What to change in the quantizer's recipe, for one op or for the whole model."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.layout import counted
from .._model.lazy import model_of
from .loss import constant_behind
from .recipe import Names, eight_bit_weights, in_float
from .stretches import Stretch, Stretches, is_fragile

if TYPE_CHECKING:
    from .._answers.activations import Cause, QuantizerChange
    from .._model.graph import Operator, Subgraph
    from .._model.tensor import Tensor
    from .plan import Pairs
    from .tally import Tally

_BY_CHANNEL = (
    "FULLY_CONNECTED",
    "CONV_2D",
    "DEPTHWISE_CONV_2D",
    "TRANSPOSE_CONV",
    "EMBEDDING_LOOKUP",
)
_FEW_BITS = ("INT2", "INT4", "UINT4")
_ACTIVATION_BITS = {"INT8": 8, "UINT8": 8, "INT16": 16}
_ADD_RULES = "End ai-edge-quantizer's recipe with:"
NEEDS_NAMES = "With the float model in --against, this gives the rules for ai-edge-quantizer."
_NOT_QUANTIZED = "Quantization is not the cause here. `diff --weights` shows how the models differ."
KEEP_EXTREMES = (
    "Keep the calibration's extremes, which ai-edge-quantizer averages away: merge each sample's "
    "ranges with its `qsv_utils.min_max_update`."
)


class Remedy(NamedTuple):
    text: str
    change: QuantizerChange | None = None

    def on_top_of(self, whole: Remedy) -> Remedy:
        """For an op whose remedy is not enough, as the rest of the model loses much too."""
        if not self.change or self.change["recipe"] or not whole.change:
            return self
        if any("op_config" in rule for rule in self.change["rules"]):
            return whole  # which gives all weights 8 bits
        recipe = whole.change["recipe"]
        text = (
            f"Other ops lose much too, so start from `recipe.{recipe}()`, and run `check --target` "
            f"on the result. {self.text}"
        )
        return Remedy(text, {"recipe": recipe, "rules": self.change["rules"]})


def _is_quantized(op: Operator) -> bool:
    tensors = (constant_behind(each) or each for each in (*op.inputs, *op.outputs))
    return any(each and each.quantization for each in tensors)


def _coarse_weights(op: Operator) -> Tensor | None:
    """Its weights, if 8 bits with a scale for each channel would be finer."""
    if op.name not in _BY_CHANNEL or len(op.inputs) < 2:
        return None
    weights = constant_behind(op.inputs[1])
    if not weights or not (given := weights.quantization):
        return None
    has_one_scale = weights.dtype.name in ("INT8", "UINT8") and len(given.scale) == 1
    channels = weights.shape[-1:] if op.name == "DEPTHWISE_CONV_2D" else weights.shape[:1]
    is_coarse = weights.dtype.name in _FEW_BITS or (has_one_scale and channels != (1,))
    return weights if is_coarse else None


def _activation_bits(op: Operator) -> int | None:
    made = next(iter(op.outputs), None)
    return _ACTIVATION_BITS.get(made.dtype.name) if made and made.quantization else None


def _is_weight_only(op: Operator) -> bool:
    return any(each and each.producer and constant_behind(each) for each in op.inputs)


class Remedies:
    def __init__(
        self, graph: Subgraph, tallies: dict[int, Tally], pairs: Pairs, erased: list[Tensor]
    ) -> None:
        self._graph, self._tallies, self._pairs = graph, tallies, pairs
        self._names = Names(model_of(pairs.graph))
        self.has_erased_mask = bool(erased)
        self.stretches = Stretches(tallies, pairs, erased)

    @cached_property
    def _quantized(self) -> dict[Operator, Operator]:
        """The model's quantized ops, by their twin in the reference."""
        ours, theirs = self._graph.operators, self._pairs.graph.operators
        return {theirs[j]: ours[i] for i, j in self._pairs.ops.items() if _is_quantized(ours[i])}

    @cached_property
    def _layers(self) -> set[Operator]:
        return {twin for twin in self._quantized if twin.name in _BY_CHANNEL}

    @cached_property
    def _has_float_names(self) -> bool:
        return not any(map(_is_quantized, self._pairs.graph.operators))

    def is_most_of_the_model(self, stretch: Stretch) -> bool:
        return len(self._layers & stretch.ops) > max(2, len(self._layers) / 2)

    def for_op(self, made: Tensor, cause: Cause | None) -> Remedy:
        """For the op that makes this tensor, or for an input."""
        op = made.producer
        if not self._quantized:
            return Remedy(_NOT_QUANTIZED)
        stretch = self.stretches.around(made, with_operands=cause is None)
        twin = next((x for x in stretch.ops if op and self._quantized.get(x) == op), None)
        if op and twin and cause == "weights" and _coarse_weights(op):
            config = eight_bit_weights(_activation_bits(op), _is_weight_only(op))
            text = "Give this op's weights 8 bits and a scale for each channel."
            return self._with_rules(text, [twin], config)
        ops = [each for each in stretch.ops if each in self._quantized]
        if not ops:
            if cause == "weights":
                return Remedy(_NOT_QUANTIZED)
            whole = self.for_model or Remedy("`diff` shows whether its options changed.")
            return whole._replace(text=f"It is in float, and magnifies earlier noise. {whole.text}")
        which = counted(len(ops) - bool(twin), "op")
        if stretch is self.stretches.masks:
            text = f"keep the {counted(len(ops), 'op')} that make or read a mask in float."
        elif not twin:
            text = f"keep in float the {which} that would quantize these values."
        elif len(ops) > 1:
            text = f"keep this op in float, and {which} that would quantize the same values."
        else:
            text = "keep this op in float."
        text = f"{KEEP_EXTREMES} Or {text}" if cause == "clipped range" else text.capitalize()
        return self._with_rules(text, ops, ports=self._ports(stretch))

    def _ports(self, stretch: Stretch) -> list[str]:
        """The quantizer's ops that stand for the model's ends, if they quantize the stretch."""
        twins, theirs = self._pairs.tensors, {each.index for each in stretch.tensors}
        return [
            port
            for port, ends in (("INPUT", self._graph.inputs), ("OUTPUT", self._graph.outputs))
            if any(each and each.quantization and twins.get(each.index) in theirs for each in ends)
        ]

    def _with_rules(
        self,
        text: str,
        ops: list[Operator],
        config: dict[str, Any] | None = None,
        ports: list[str] | None = None,
    ) -> Remedy:
        if not self._has_float_names:
            return Remedy(f"{text} {NEEDS_NAMES}")
        rules = self._names.rules(ops, config)
        for port in ports or ():
            text += f" The model's {port.lower()}s become float32."
            rules.append(in_float(port))
        return Remedy(f"{text} {_ADD_RULES}", {"recipe": None, "rules": rules})

    def _next_recipe(self) -> str | None:
        """The nearest one that quantizes less."""
        ops = self._quantized.values()
        layers = [op for op in ops if op.name in _BY_CHANNEL]
        has_coarse_weights = any(map(_coarse_weights, layers))
        if bits := max(filter(None, map(_activation_bits, ops)), default=None):
            is_only_weights = has_coarse_weights and not any(
                map(is_fragile, self._tallies.values())
            )
            return f"static_wi8_ai{bits}" if is_only_weights else "dynamic_wi8_afp32"
        if all(map(_is_weight_only, layers)):
            return "weight_only_wi8_afp32" if has_coarse_weights else None
        return "dynamic_wi8_afp32" if has_coarse_weights else "weight_only_wi8_afp32"

    @cached_property
    def for_model(self) -> Remedy | None:
        """None if no recipe of 8 bits or fewer quantizes less."""
        if not self._has_float_names or (recipe := self._next_recipe()) is None:
            return None
        text = (
            f"Quantize the float model with ai-edge-quantizer's `recipe.{recipe}()`. Then run "
            "`check --target` on the result, which may need `fix` to be right on a GPU."
        )
        if recipe.startswith("dynamic") and any(map(_activation_bits, self._quantized.values())):
            text += f" If the target needs integers, try `static_wi8_ai16`. {KEEP_EXTREMES}"
        return Remedy(text, {"recipe": recipe, "rules": []})
