// Ops that look rows up, or pick boxes.
#include <cstring>

#include "ops/layers/detection.h"
#include "targets/kit/positions.h"
#include "targets/litert/layers/layers.h"

namespace tfa::litert::layers {
namespace {

Obstacle blockwise_lookup(const Node& n) {
  const Slot table = n.in(at::kTable);
  const int64_t block = table.quantization().blocks().size;
  const int64_t columns = table.shape().at_or(1, 0);
  return first_of({type_in(table, kI4 | kI2), type_in(n.out(), kF16Or32), rank_within(table, 2, 2),
                   require(!table.is_shape_known || (block > 0 && columns % block == 0), table.name,
                           " has blocks of ", block, ", which must divide its rows of ", columns)
                       .cured_by(kQuantizeAgain)})
      .on_invoke();
}

// The kernel starts each row at a whole byte, and the file does not.
Obstacle rows_fill_bytes(const Slot& table) {
  const int64_t rows = table.shape().at_or(0, 0);
  if (!is(table, kI4 | kI2) || !table.is_shape_known || rows <= 1) return {};
  const uint64_t columns = table.elements() / static_cast<uint64_t>(rows);
  return require(columns % (is(table, kI4) ? 2 : 4) == 0, table.name, " has rows of ", columns, ' ',
                 table.type(), " values, and the kernel needs rows of whole bytes")
      .cured_by("Quantize this table to 8 bits.")
      .wrong_values();
}

Obstacle embedding_lookup(const Node& n) {
  constexpr TypeSet kPacked = kQ8 | kI4 | kI2;
  const Slot table = n.in(at::kTable);
  const Quantization quantization = table.quantization();
  if (quantization.kind() == Quantization::Kind::kBlockwise) return blockwise_lookup(n);
  const bool is_hybrid = is(table, kPacked) && is(n.out(), kF16Or32);
  return first_of({when(is_hybrid && is(n.out(), kF32) && !quantization.scales().empty(),
                        zero_point_is(table, 0)),
                   when(quantization.scales().size() > 1,
                        first_of({type_in(table, kPacked), type_in(n.out(), kF16Or32),
                                  scales_run_along_rows(table)})),
                   is_hybrid ? rows_fill_bytes(table) : taken_as_one_type(table, n.out())});
}

Obstacle soft_suppression(const Node& n) {
  const Slot stored_sigma = n.in(5);
  const Bytes data = stored_sigma.data().first(sizeof(float)).read();
  float sigma = 0;
  if (data.size() >= sizeof(sigma)) std::memcpy(&sigma, data.data(), sizeof(sigma));
  return require(!(sigma < 0), stored_sigma.name, " is ", sigma, ", and must not be negative")
      .on_invoke();
}

Obstacle detection_post_process(const Node& n) {
  const Slot boxes = n.in(0);
  const Slot anchors = n.in(2);
  const std::optional<DetectionOptions> o = detection_options(n.graph.model(), n.op);
  if (!o) return {};
  const std::string_view per_class =
      o->use_regular_nms ? "detections_per_class" : "max_classes_per_detection";
  const int32_t count = o->use_regular_nms ? o->detections_per_class : o->max_classes_per_detection;
  return first_of(
      {is(boxes, kF32) ? types_match(boxes, anchors).on_invoke()
                       : taken_as_one_type(boxes, anchors),
       require(o->nms_iou_threshold > 0 && o->nms_iou_threshold <= 1, "its `nms_iou_threshold` is ",
               o->nms_iou_threshold, ", and must be above 0 and at most 1")
           .on_invoke(),
       require(count > 0, "its `", per_class, "` is ", count, ", and must be positive")
           .on_invoke()});
}

}  // namespace

DemandRows lookup_demands() {
  using enum fb::BuiltinOperator;
  // clang-format off
  return {
      {.ops = {EMBEDDING_LOOKUP}, .inputs = {kI32}, .check = embedding_lookup},
      {.ops = {EMBEDDING_LOOKUP_SPARSE}, .inputs = {kI32, kI32, kI32, kF32}, .output = kF32},
      {.ops = {SKIP_GRAM}, .inputs = {kText}, .output = kText},
      {.ops = {NON_MAX_SUPPRESSION_V4}, .inputs = {kF32, kF32, kI32, kF32, kF32}},
      {.ops = {NON_MAX_SUPPRESSION_V5}, .inputs = {kF32, kF32, kI32, kF32, kF32, kF32},
       .check = soft_suppression},
      {.ops = {CUSTOM}, .inputs = {kF32 | kU8, kF32 | kU8}, .check = detection_post_process,
       .name = kDetectionPostProcess},
  };
  // clang-format on
}

}  // namespace tfa::litert::layers
