// The facts are in tflite/delegates/utils.cc and the two model_builder.cc of LiteRT f674577.
#include "targets/gpu/common.h"

#include <algorithm>

#include "targets/kit/positions.h"

namespace tfa::gpu {
namespace {

bool unpacks_float16(const Subgraph& graph, const Operator& op) {
  const Tensor source = graph.input(op, 0);
  return op.builtin() == Op::DEQUANTIZE && source.type() == Type::FLOAT16 && source.is_constant();
}

// Such as the shape of a scalar. LiteRT takes a buffer for data even if it has no bytes.
bool is_empty_constant(const Model& model, const Tensor& tensor) {
  if (tensor.elements() != 0) return false;
  const auto buffers = tables(model.raw().buffers());
  const size_t index = tensor.raw().buffer();
  return index != 0 && index < buffers.size() && buffers[index].data() != nullptr;
}

Obstacle read_twice() {
  return {"it reads one tensor twice",
          "Give it a copy as its second input, such as maximum(x, -65504). The converter removes x "
          "* 1."};
}

}  // namespace

size_t computed_inputs(const Node& n) {
  size_t count = 0;
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    const Tensor tensor = n.stored(i);
    if (is_computed(tensor) && !is_empty_constant(n.graph.model(), tensor)) ++count;
  }
  return count;
}

Obstacle limits_obstacle(const Node& n, int32_t newest_version, Computed limits) {
  const OpCode& code = n.op.code();
  if (code.version > newest_version) {
    const bool is_hybrid_per_channel = n.op.builtin() == Op::FULLY_CONNECTED && code.version == 12;
    return {
        concat("it is version ", code.version, " and the delegate stops at ", newest_version),
        is_hybrid_per_channel
            ? "Convert with _experimental_disable_per_channel_quantization_for_dense_layers, or to "
              "float16."
            : "Convert without the feature that raises the version, often a kind of quantization."};
  }
  const size_t computed = computed_inputs(n);
  if (computed < limits.least) {
    return {"too many of its inputs are constants", "Fold constants when you convert the model."};
  }
  if (computed > limits.most) {
    return {"an input that must be a constant is computed at run time",
            "Convert with fixed input shapes, so that shapes, axes and weights become constants."};
  }
  return {};
}

Obstacle distinct(const Node& n, size_t first, size_t second) {
  const bool is_twice = n.op.input(first) == n.op.input(second) && is_computed(n.stored(first));
  return is_twice ? read_twice() : Obstacle{};
}

// Each input goes through a reshape of its own, unless it has the layout of a slice of the output.
Obstacle packed_once(const Node& n) {
  Layout slice(n.out());
  slice.along(n.options<fb::PackOptions>().axis(), n.out().rank()) = 1;
  if (slice != Layout(n.stored(0))) return {};
  std::vector<int32_t> inputs;
  for (size_t i = 0; i < n.op.inputs().size(); ++i) {
    if (!n.stored(i).is_constant()) inputs.push_back(n.op.input(i));
  }
  std::ranges::sort(inputs);
  return std::ranges::adjacent_find(inputs) == inputs.end() ? Obstacle{} : read_twice();
}

Obstacle alpha_fits(const Node& n) {
  const Tensor alpha = n.stored(1);
  const Layout input(n.stored(0));
  const auto from_end = [&](size_t i) { return alpha.shape()[alpha.rank() - i]; };
  if (is_vector(alpha)) {
    return unless_shapes(from_end(1) == input.channels,
                         "its alpha does not have one value for each channel", n.stored(0), alpha);
  }
  const bool is_image = alpha.rank() == 3 || (alpha.rank() == 4 && alpha.shape()[0] == 1);
  return unless_shapes(is_image && from_end(3) == input.height && from_end(2) == input.width &&
                           from_end(1) == input.channels,
                       "its alpha has neither one value for each channel nor the input's shape",
                       n.stored(0), alpha);
}

Obstacle branches_fit(const Node& n) {
  for (const Tensor& branch : {n.stored(at::kIfTrue), n.stored(at::kIfFalse)}) {
    const bool is_scalar = branch.rank() <= 1 && branch.elements() <= 1;
    if (!is_scalar && !std::ranges::equal(branch.shape(), n.out().shape())) {
      return unless_shapes(false, "a branch is neither a scalar nor of the output's shape", branch,
                           n.out());
    }
  }
  return {};
}

Obstacle too_many_dimensions(const Tensor& tensor) {
  constexpr size_t kMostShown = 16;
  constexpr std::string_view kGist = "it has a tensor of more than 4 dimensions";
  return (tensor.rank() > kMostShown ? unless(false, kGist) : unless_shapes(false, kGist, tensor))
      .cured_by("Merge dimensions in the source model so that no tensor has more than 4.");
}

Obstacle unsupported_type(const Tensor& tensor, bool is_input) {
  return {concat("its ", type_name(tensor.type()), is_input ? " input" : " output",
                 " is not supported"),
          "Compute this part in float or 8 bits, or move it out of the model."};
}

Conversions unpackers(const Subgraph& graph) {
  return {graph, [&](size_t i) { return unpacks_float16(graph, graph.op(i)); }};
}

std::vector<Obstacle> judge_ops(const Subgraph& graph, NodeCheck obstacle_of) {
  Surroundings around(graph, unpackers(graph));
  std::vector<Obstacle> found(graph.op_count());
  std::vector<size_t> unpacking;
  for (size_t i = 0; i < found.size(); ++i) {
    if (const Node n(around, i); n.unpacks()) {
      unpacking.push_back(i);
    } else {
      found[i] = obstacle_of(n);
    }
  }
  if (std::ranges::none_of(found, &Obstacle::operator bool)) return found;
  for (const size_t i : unpacking) {
    found[i] = {"it unpacks float16 weights, which is delegated only when every other op is",
                "This needs no fix of its own: ops on the GPU read the float16 weights directly."};
    found[i].is_consequence = true;
  }
  return found;
}

}  // namespace tfa::gpu
