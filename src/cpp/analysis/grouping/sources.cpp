// Converters join the names of all that they fuse with ";": the activation, the batch norm, the
// layer, and any other layer with which it shares a constant, such as a bias of zeros.
#include "analysis/grouping/sources.h"

#include <algorithm>
#include <span>
#include <vector>

#include "model/conversions.h"

namespace tfa {
namespace {

constexpr size_t kNoPosition = std::string_view::npos;
// These keep the work linear when many ops share a tensor.
constexpr size_t kLongestSharedName = 4096;
constexpr size_t kMostSiblings = 8;

// Words in the names of TensorFlow's and JAX's ops, and of PyTorch's classes.
using Words = std::span<const std::string_view>;
constexpr std::string_view kConvolutionWords[] = {
    "Conv1D",         "Conv2D",        "Conv3D",        "Conv1d",      "Conv2d",
    "Conv3d",         "ConvTranspose", "conv1d",        "convolution", "conv2d_transpose",
    "conv_transpose", "conv_general",  "separable_conv"};
constexpr std::string_view kDepthwiseWords[] = {"depthwise", "Depthwise"};
constexpr std::string_view kProductWords[] = {"MatMul", "Linear", "Tensordot", "Einsum",
                                              "dot_general"};
constexpr std::string_view kActivationWords[] = {"Relu", "ReLU"};

// Where the class starts in "torch.nn.modules.linear.Linear_q_proj", or kNoPosition.
size_t class_start(std::string_view part) {
  for (size_t dot = part.find('.'); dot != kNoPosition && dot + 1 < part.size();
       dot = part.find('.', dot + 1)) {
    if (part[dot + 1] >= 'A' && part[dot + 1] <= 'Z') return dot + 1;
  }
  return kNoPosition;
}

// TensorFlow ends a name with the op, and PyTorch with the module that holds it.
struct Source {
  explicit Source(std::string_view name) {
    const size_t slash = name.rfind('/');
    const std::string_view last = name.substr(slash + 1);
    const size_t start = class_start(last);
    is_module = start != kNoPosition && last.find('.') != last.rfind('.');
    path = is_module ? name : name.substr(0, slash == kNoPosition ? 0 : slash);
    kind = is_module ? last.substr(start, last.find('_', start) - start) : last;
  }

  [[nodiscard]] bool is(Words words) const {
    return std::ranges::any_of(words, [&](auto word) { return kind.find(word) != kNoPosition; });
  }

  std::string_view path;
  std::string_view kind;  // the op's name, or the module's class
  bool is_module;
};

// Those that have a path.
std::vector<Source> sources_in(std::string_view name) {
  std::vector<Source> sources;
  for (size_t begin = 0; begin < name.size();) {
    const size_t end = std::min(name.find(';', begin), name.size());
    if (const Source source(name.substr(begin, end - begin)); !source.path.empty())
      sources.push_back(source);
    begin = end + 1;
  }
  return sources;
}

// Empty for an op that multiplies by no weights.
Words words_of_layer(const Subgraph& graph, const Operator& op) {
  switch (op.facts().roles.macs) {
    case MacRule::kConv:
    case MacRule::kConv3d:
    case MacRule::kTransposeConv:
    case MacRule::kHloConv: return kConvolutionWords;
    case MacRule::kDepthwise: return kDepthwiseWords;
    case MacRule::kDense: return kProductWords;
    case MacRule::kMatMul:
    case MacRule::kHloDot:
      return graph.input(op, Role::kWeights).has_fixed_values() ? Words(kProductWords) : Words();
    default: return {};
  }
}

// The sources of the op's own kind, or else of any, since converters turn one kind into another.
std::vector<Source> layers_among(const std::vector<Source>& sources, Words own) {
  for (const Words words :
       {own, Words(kConvolutionWords), Words(kDepthwiseWords), Words(kProductWords)}) {
    std::vector<Source> layers = sources;
    std::erase_if(layers, [&](const Source& source) { return !source.is(words); });
    if (!layers.empty()) return layers;
  }
  return {};
}

// The sources in the name of a tensor that the op does not make.
std::vector<Source> sources_of_other(const Tensor& tensor) {
  return sources_in(tensor.name().size() <= kLongestSharedName ? tensor.name() : "");
}

// Layers with one input, such as query, key and value, all carry the name of the first of them,
// which carries only its own.
void drop_siblings(const Subgraph& graph, const Operator& op, const Links& links,
                   std::vector<Source>& layers) {
  const auto readers = links.consumers(op.input(Role::kInput));
  for (const uint32_t reader : readers.first(std::min(readers.size(), kMostSiblings))) {
    const Operator sibling = graph.op(reader);
    const Words words = words_of_layer(graph, sibling);
    if (words.empty() || layers.size() < 2) continue;
    const std::vector<Source> theirs = layers_among(sources_of_other(graph.output(sibling)), words);
    if (theirs.size() != 1) continue;
    std::erase_if(layers, [&](const Source& layer) { return layer.path == theirs[0].path; });
  }
}

// For names without the layer's op, such as "conv/BatchNorm/add_1" with the weights "conv/weights".
std::string_view plain_path(std::string_view output, std::string_view weights) {
  const bool is_its_norm =
      output.starts_with(weights) && output.substr(weights.size()).starts_with("/BatchNorm");
  return output.empty() || is_its_norm ? weights : output;
}

// The output may name several layers, and the weights tell which. But layers may share weights,
// so their name counts only if the output has it too, or names no layer.
std::string_view path_of_layer(const Subgraph& graph, const Operator& op, const Links& links,
                               Words own) {
  const std::vector<Source> of_output = sources_in(graph.output(op).name());
  std::vector<Source> layers = layers_among(of_output, own);
  if (layers.size() > 1) drop_siblings(graph, op, links, layers);
  if (layers.size() == 1) return layers[0].path;
  const std::vector<Source> of_weights = sources_of_other(graph.input(op, Role::kWeights));
  if (const std::vector<Source> owners = layers_among(of_weights, own); !owners.empty()) {
    const std::string_view owner = (owners[0].is_module ? owners.back() : owners[0]).path;
    const auto is_owner = [&](const Source& layer) { return layer.path == owner; };
    if (layers.empty() || std::ranges::any_of(layers, is_owner)) return owner;
  }
  if (!layers.empty()) return layers.back().path;
  return plain_path(of_output.empty() ? "" : of_output[0].path,
                    of_weights.empty() ? "" : of_weights[0].path);
}

// The first op that computes with a constant which `op` only unpacks, or else `op`.
Operator user_of_constant(const Subgraph& graph, const Operator& op, const Links& links) {
  // Sparse float16 weights take two steps: DENSIFY and DEQUANTIZE.
  constexpr int kMostSteps = 2;
  const int32_t producer = links.producer(op.input(0));
  const bool is_second = producer != kNoOp && is_conversion(graph.op(producer));
  if (!graph.input(is_second ? graph.op(producer) : op, 0).has_fixed_values()) return op;
  Operator user = op;
  for (int step = 0; step < kMostSteps && is_conversion(user); ++step) {
    const auto readers = links.consumers(user.output());
    if (!readers.empty()) user = graph.op(readers[0]);
  }
  return user;
}

}  // namespace

std::string_view without_module(std::string_view part) {
  const size_t start = class_start(part);
  return start == kNoPosition ? part : part.substr(start);
}

std::string_view layer_path(const Subgraph& graph, const Operator& op, const Links& links) {
  const Operator worker = is_conversion(op) ? user_of_constant(graph, op, links) : op;
  if (const Words words = words_of_layer(graph, worker); !words.empty())
    return path_of_layer(graph, worker, links, words);
  const std::string_view name = graph.output(worker).name();
  // Any other op has the first name, or the one behind the activation that was fused into it.
  const Source first(name.substr(0, name.find(';')));
  if (worker.facts().category == OpCategory::kActivation || !first.is(kActivationWords))
    return first.path;
  for (const Source& source : sources_in(name)) {
    if (!source.is(kActivationWords)) return source.path;
  }
  return first.path;
}

}  // namespace tfa
