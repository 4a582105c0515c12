// Turns a UINT8 model into an INT8 one. A tensor's signed twin has the same scale, and a zero point
// that is 128 lower, so QUANTIZE converts between the two without loss. It does so for the ends of
// the graph, and for each op that stays unsigned.
#include <algorithm>
#include <map>

#include "edit/op_version.h"
#include "edit/rewrites/equivalent.h"
#include "model/values/values.h"

namespace tfa {
namespace {

constexpr int64_t kShift = 128;

// What the INT8 kernel asks for that the UINT8 one does not.
enum class Need : uint8_t { kNothing, kOneScale, kProbabilities, kSymmetricWeights };

std::optional<Need> need_of(const OpSite& s) {
  using enum fb::BuiltinOperator;
  // clang-format off
  switch (s.op.builtin()) {
    case CONV_2D: case DEPTHWISE_CONV_2D: case TRANSPOSE_CONV: case FULLY_CONNECTED:
      return Need::kSymmetricWeights;
    case SOFTMAX: case LOGISTIC:
      return Need::kProbabilities;
    case CONCATENATION:
      return Need::kOneScale;
    case ADD: case SUB: case MUL: case MAXIMUM: case MINIMUM: case MEAN: case REDUCE_MAX:
    case ARG_MAX: case ARG_MIN: case AVERAGE_POOL_2D: case MAX_POOL_2D: case RELU: case RELU6:
    case LEAKY_RELU: case PRELU: case HARD_SWISH: case TANH: case L2_NORMALIZATION: case RESHAPE:
    case SQUEEZE: case EXPAND_DIMS: case TRANSPOSE: case PAD: case PADV2: case MIRROR_PAD:
    case SLICE: case STRIDED_SLICE: case SPLIT: case SPLIT_V: case PACK: case UNPACK:
    case RESIZE_BILINEAR: case RESIZE_NEAREST_NEIGHBOR: case SPACE_TO_BATCH_ND:
    case BATCH_TO_SPACE_ND: case SPACE_TO_DEPTH: case DEPTH_TO_SPACE:
      return Need::kNothing;
    case QUANTIZE:  // but not one that is already the way in or out of an INT8 model
      return s.in(0).type() == Type::INT8 || s.out().type() == Type::INT8
                 ? std::nullopt : std::optional(Need::kNothing);
    default:
      return std::nullopt;
  }
  // clang-format on
}

bool is_unsigned(const Tensor& tensor) { return tensor.type() == Type::UINT8; }

bool can_be_signed(const OpSite& s, const Tensor& tensor) {
  const Quantization stored = tensor.quantization();
  return stored.kind() == Quantization::Kind::kPerTensor && stored.zero_points().size() == 1 &&
         stored.scales()[0] > 0 && stored.zero_points()[0] >= 0 &&
         stored.zero_points()[0] <= UINT8_MAX && !tensor.is_variable() && tensor.is_plain() &&
         (!tensor.is_constant() || StoredValues(s.pass.model.stored(), tensor).problem().empty());
}

class Twins {
 public:
  // False leaves the op as it is.
  bool rewrite(OpSite& s) {
    const bool reads_twin = s.is(Op::DEQUANTIZE) && twins_.contains(s.op.input(0));
    const std::optional<Need> need = reads_twin ? Need::kNothing : need_of(s);
    if (!need || !has_convertible_operands(s) ||
        (need == Need::kProbabilities && !gives_probabilities(s))) {
      return false;
    }
    PlannedOp op = s.original;
    if (need == Need::kSymmetricWeights &&
        !(is_unsigned(s.out()) && is_unsigned(s.pass.graph.input(s.op, Role::kWeights)) &&
          requantize_layer(s, !s.is(Op::FULLY_CONNECTED), op.inputs))) {
      return false;
    }
    for (TensorId& input : op.inputs) {
      if (!is_unsigned(s.pass.graph.tensor(input))) continue;
      const bool is_rescaled =
          need == Need::kOneScale && !is_coded_alike(s.planned(input), s.planned(s.op.output()));
      const TensorId twin = twin_to_read(s, input);
      const TensorId read = is_rescaled ? new_twin(s, input, s.out()) : twin;
      if (is_rescaled) s.write(Op::QUANTIZE, {twin}, read);
      input = read;
    }
    for (TensorId& output : op.outputs) {
      const Tensor tensor = s.pass.graph.tensor(output);
      if (is_unsigned(tensor)) output = twins_[output] = new_twin(s, output, tensor);
    }
    s.written.push_back(op);
    for (size_t i = 0; i < op.outputs.size(); ++i) {
      if (op.outputs[i] != s.op.output(i)) s.write(Op::QUANTIZE, {op.outputs[i]}, s.op.output(i));
    }
    return true;
  }

 private:
  static bool has_convertible_operands(const OpSite& s) {
    bool has_any = false;
    for (const Ints ids : {s.op.inputs(), s.op.outputs()}) {
      for (const TensorId id : ids) {
        const Tensor tensor = s.pass.graph.tensor(id);
        if (is_unsigned(tensor) && !can_be_signed(s, tensor)) return false;
        has_any = has_any || is_unsigned(tensor);
      }
    }
    return has_any;
  }

  static bool gives_probabilities(const OpSite& s) {
    const Quantization output = s.out().quantization();
    return is_unsigned(s.out()) && output.scales()[0] == 1.0F / 256 && output.zero_points()[0] == 0;
  }

  static TensorId new_twin(OpSite& s, TensorId shaped_like, const Tensor& scaled_like) {
    const TensorId id = s.tensor_like(shaped_like, s.planned(shaped_like).shape);
    const Quantization stored = scaled_like.quantization();
    PlannedTensor& twin = s.planned(id);
    twin.type = Type::INT8;
    twin.signature = s.planned(shaped_like).signature;
    twin.has_rank = s.planned(shaped_like).has_rank;
    twin.new_scales = Scales{{stored.scales()[0]}, {stored.zero_points()[0] - kShift}};
    return id;
  }

  TensorId twin_to_read(OpSite& s, TensorId id) {
    if (twins_.contains(id)) return twins_[id];
    const Tensor tensor = s.pass.graph.tensor(id);
    const TensorId twin = twins_[id] = new_twin(s, id, tensor);
    if (tensor.is_constant()) {
      const Bytes stored = tensor.data().read();
      std::vector<uint8_t> bytes(stored.begin(), stored.end());
      for (uint8_t& byte : bytes) byte ^= kShift;
      s.planned(twin).buffer = s.pass.plan.add_buffer(std::move(bytes));
    } else {
      s.write(Op::QUANTIZE, {id}, twin);
    }
    return twin;
  }

  std::map<TensorId, TensorId> twins_;
};

}  // namespace

size_t unsigned_to_signed(const ShapedModel& model, Plan& plan) {
  const Variation variation(model);
  size_t count = 0;
  for (size_t index = 0; index < plan.graphs.size(); ++index) {
    Pass pass(model, variation, plan, index);
    Twins twins;
    std::vector<PlannedOp> ops;
    for (size_t i = 0; i < pass.graph.op_count(); ++i) {
      OpSite site(pass, i, pass.planned.ops[i]);
      if (model.inference().fault(index, i) != nullptr || !twins.rewrite(site)) {
        ops.push_back(site.original);
        continue;
      }
      for (PlannedOp& op : site.written) {
        update_version(plan, pass.planned, op);
        ops.push_back(std::move(op));
      }
      ++count;
    }
    pass.planned.ops = std::move(ops);
  }
  return count;
}

}  // namespace tfa
