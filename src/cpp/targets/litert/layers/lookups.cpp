// Ops that look rows up, or pick boxes.
#include <cstring>

#include "ops/layers/detection.h"
#include "targets/litert/layers/layers.h"

namespace tfa::litert::layers {
namespace {

Obstacle blockwise_lookup(const Node& n) {
  const Slot table = n.in(1);
  const int64_t block = table.quantization().blocks().size;
  const int64_t columns = table.shape().at_or(1, 0);
  return first_of({type_in(table, kI4 | kI2), type_in(n.out(), kF16Or32), rank_within(table, 2, 2),
                   require(!table.is_shape_known || (block > 0 && columns % block == 0), table.name,
                           " has blocks of ", block, ", which must divide its rows of ", columns)
                       .cured_by(kQuantizeAgain)})
      .on_invoke();
}

Obstacle embedding_lookup(const Node& n) {
  constexpr TypeSet kPacked = kQ8 | kI4 | kI2;
  const Slot table = n.in(1);
  const Quantization quantization = table.quantization();
  if (quantization.kind() == Quantization::Kind::kBlockwise) return blockwise_lookup(n);
  const bool is_hybrid = is(table, kPacked) && is(n.out(), kF16Or32);
  return first_of({when(is_hybrid && is(n.out(), kF32) && !quantization.scales().empty(),
                        zero_point_is(table, 0)),
                   when(quantization.scales().size() > 1,
                        first_of({type_in(table, kPacked), type_in(n.out(), kF16Or32),
                                  scales_run_along_rows(table)})),
                   when(!is_hybrid, taken_as_one_type(table, n.out()))});
}

Obstacle soft_suppression(const Node& n) {
  const Bytes data = n.in(5).data();
  float sigma = 0;
  if (data.size() >= sizeof(sigma)) std::memcpy(&sigma, data.data(), sizeof(sigma));
  return require(!(sigma < 0), n.in(5).name, " is ", sigma, ", and must not be negative")
      .on_invoke();
}

Obstacle detection_post_process(const Node& n) {
  const std::optional<DetectionOptions> o = detection_options(n.graph.model(), n.op);
  if (!o) return {};
  const std::string_view per_class =
      o->use_regular_nms ? "detections_per_class" : "max_classes_per_detection";
  const int32_t count = o->use_regular_nms ? o->detections_per_class : o->max_classes_per_detection;
  return first_of(
      {is(n.in(0), kF32) ? types_match(n.in(0), n.in(2)).on_invoke()
                         : taken_as_one_type(n.in(0), n.in(2)),
       require(o->nms_iou_threshold > 0 && o->nms_iou_threshold <= 1, "its `nms_iou_threshold` is ",
               o->nms_iou_threshold, ", and must be above 0 and at most 1")
           .on_invoke(),
       require(count > 0, "its `", per_class, "` is ", count, ", and must be positive")
           .on_invoke()});
}

}  // namespace

DemandRows lookup_demands() {
  using enum fb::BuiltinOperator;
  return {
      {{EMBEDDING_LOOKUP}, {kI32}, kAnyType, embedding_lookup},
      {{EMBEDDING_LOOKUP_SPARSE}, {kI32, kI32, kI32, kF32}, kF32},
      {{SKIP_GRAM}, {kText}, kText},
      {{NON_MAX_SUPPRESSION_V4}, {kF32, kF32, kI32, kF32, kF32}},
      {{NON_MAX_SUPPRESSION_V5}, {kF32, kF32, kI32, kF32, kF32, kF32}, kAnyType, soft_suppression},
      {{CUSTOM}, {kF32 | kU8, kF32 | kU8}, kAnyType, detection_post_process, kDetectionPostProcess},
  };
}

}  // namespace tfa::litert::layers
