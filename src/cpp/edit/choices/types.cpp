// The type in which a model takes or gives real values.
#include <algorithm>
#include <cmath>

#include "edit/choices/descriptions.h"
#include "model/places.h"

namespace tfa {
namespace {

// How real values are stored.
struct Encoding {
  static std::optional<Encoding> of(const Tensor& tensor) {
    if (tensor.type() == Type::FLOAT32) return Encoding{Type::FLOAT32};
    const Quantization stored = tensor.quantization();
    const Encoding encoding{tensor.type(), stored.scales().at_or(0, 0),
                            stored.zero_points().at_or(0, 0)};
    const bool is_usable = stored.kind() == Quantization::Kind::kPerTensor && encoding.scale > 0 &&
                           (encoding.is_8_bit() || encoding.type == Type::INT16);
    return is_usable ? std::optional(encoding) : std::nullopt;
  }

  [[nodiscard]] bool is_real() const { return type == Type::FLOAT32; }
  [[nodiscard]] bool is_8_bit() const { return type == Type::INT8 || type == Type::UINT8; }
  [[nodiscard]] int lowest() const { return type == Type::INT8 ? INT8_MIN : 0; }

  // The same real values in the other 8-bit type.
  [[nodiscard]] Encoding as(Type other) const {
    Encoding result{other, scale, zero_point - lowest()};
    result.zero_point += result.lowest();
    return result;
  }

  [[nodiscard]] float real(float stored) const {
    return scale * (stored - static_cast<float>(zero_point));
  }
  [[nodiscard]] float stored(float value) const {
    if (is_real()) return value;
    const auto least = static_cast<float>(lowest());
    return std::clamp(std::round(value / scale) + static_cast<float>(zero_point), least,
                      least + UINT8_MAX);
  }

  Type type;
  float scale = 1;
  int64_t zero_point = 0;
};

PlannedCode conversion(Type from, Type to) {
  if (to != Type::FLOAT32) return {Op::QUANTIZE, to == Type::INT16 ? 2 : 1};
  if (from == Type::INT16) return {Op::DEQUANTIZE, 3};
  return {Op::DEQUANTIZE, from == Type::INT8 ? 2 : 1};
}

// A QUANTIZE or DEQUANTIZE beside a port.
struct Conversion {
  Ports::Step step;
  Encoding inner;
};

std::optional<Conversion> conversion_at(const Ports& ports, TensorId port, Type wanted) {
  const std::optional<Ports::Step> step = ports.step_in(port);
  if (!step) return std::nullopt;
  const Op op = ports.graph.op(step->op).builtin();
  const std::optional<Encoding> inner = Encoding::of(ports.graph.tensor(step->inner));
  if ((op != Op::QUANTIZE && op != Op::DEQUANTIZE) || !inner) return std::nullopt;
  // No kernel goes between INT16 and UINT8.
  if (inner->type == Type::INT16 && wanted != Type::FLOAT32) return std::nullopt;
  return Conversion{*step, *inner};
}

// Of a conversion that cannot be taken out, because other ops use the port too.
std::optional<Encoding> encoding_beside(const Ports& ports, TensorId port) {
  for (const Operator& op : ports.ops_beside(port)) {
    if (op.builtin() != Op::QUANTIZE && op.builtin() != Op::DEQUANTIZE) continue;
    const TensorId inner = ports.end == End::kInput ? op.output() : op.input(0);
    const std::optional<Encoding> found = Encoding::of(ports.graph.tensor(inner));
    if (found && found->is_8_bit()) return found;
  }
  return std::nullopt;
}

Encoding retype(Ports& ports, TensorId port, const Encoding& old, Type type) {
  const std::optional<Conversion> beside = conversion_at(ports, port, type);
  const Encoding inner = beside ? beside->inner : old;
  Encoding known = inner.is_8_bit() ? inner : old;
  if (!known.is_8_bit()) known = encoding_beside(ports, port).value_or(known);
  if (type != Type::FLOAT32 && !known.is_8_bit()) {
    refuse(concat("has no 8-bit scale for its ", ports.words(port), ", which is ", old.type,
                  ", so it cannot become ", type,
                  ". A scale comes from sample data: quantize the model to 8 bits first."));
  }
  const Encoding result = type == Type::FLOAT32 ? Encoding{type} : known.as(type);
  if (beside && inner.type == type) {
    ports.bypass(port, beside->step);
  } else {
    if (beside) ports.drop(beside->step);
    ports.connect(
        port, beside ? beside->step.inner : ports.detach(port),
        ports.end == End::kInput ? conversion(type, inner.type) : conversion(inner.type, type));
  }
  ports.tensor(port).type = type;
  ports.tensor(port).new_scales =
      result.is_real() ? Scales{} : Scales{{result.scale}, {result.zero_point}};
  return result;
}

}  // namespace

void retype_ports(const ShapedModel& model, End end, Type type, Plan& plan, EditLog& log) {
  const std::string_view option = end == End::kInput ? "input-type" : "output-type";
  Descriptions descriptions(plan, log);
  bool has_any = false;
  for (const size_t index : entry_graphs(model.stored())) {
    Ports ports(model.stored().subgraphs()[index], end, plan);
    for (const TensorId port : ports.distinct()) {
      const Tensor tensor = ports.graph.tensor(port);
      const std::optional<Encoding> old = Encoding::of(tensor);
      has_any |= old || tensor.type() == type;
      if (tensor.type() == type) {
        log.note("The ", ports.words(port), " is ", type, " already.");
      } else if (!old) {
        log.note("The ", ports.words(port), " stays ", tensor.type(), ": it has no single scale.");
      } else {
        const Encoding result = retype(ports, port, *old, type);
        log.change(option, ports.words(port), " goes from ", old->type, " to ", type);
        descriptions.convert_values(ports, port,
                                    [&](float value) { return result.stored(old->real(value)); });
      }
    }
    ports.finish();
  }
  if (!has_any) {
    refuse(concat("has no ", end == End::kInput ? "input" : "output",
                  " that is FLOAT32 or has a scale, so none can become ", type, '.'));
  }
  descriptions.finish();
}

}  // namespace tfa
