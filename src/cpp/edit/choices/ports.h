// Changes at one end of a subgraph. A port stays the tensor that it was, so its name, position,
// signature and metadata need no change; the ops beside it are rewired.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "edit/choices/choices.h"
#include "model/links.h"

namespace tfa {

// The first subgraph and those of signatures, each once.
std::vector<size_t> entry_graphs(const Model& model);
// The ops that call it would no longer fit its ports.
void refuse_if_called(const Model& model, size_t subgraph);
// As `T#3 "name"`.
std::string tensor_words(const Subgraph& graph, TensorId id);

class Ports {
 public:
  // An op beside a tensor, and the tensor on its other side.
  struct Step {
    size_t op;
    TensorId inner;
  };

  Ports(const Subgraph& subgraph, End which, Plan& plan);

  [[nodiscard]] std::vector<TensorId> distinct() const;
  [[nodiscard]] std::string words(TensorId port) const;
  // The readers of a tensor at the input end, and its writer at the other.
  [[nodiscard]] std::vector<Operator> ops_beside(TensorId id) const;
  // The op that alone uses `outer`, if both could be taken out.
  [[nodiscard]] std::optional<Step> step_in(TensorId outer) const;
  // A reference lasts until the next tensor is made.
  [[nodiscard]] PlannedTensor& tensor(TensorId id) const { return planned_.tensors[id]; }

  // A copy of the port, which the ops use in its place.
  TensorId detach(TensorId port);
  // The ops use `outer` in place of `step.inner`.
  void bypass(TensorId outer, const Step& step);
  void drop(const Step& step) { is_dropped_[step.op] = true; }
  void connect(TensorId port, TensorId inner, const PlannedCode& code, TensorId operand = -1);
  TensorId int32s(const Sizes& values, std::string name);
  // Until this call, the plan has the ops of `graph`.
  void finish();

  const Subgraph& graph;
  End end;
  Links links;

 private:
  Plan& plan_;
  PlannedGraph& planned_;
  std::vector<uint8_t> ends_;  // by tensor: a bit for each end at which it is a port
  std::vector<bool> is_dropped_;
  std::map<TensorId, TensorId> renamed_;
  std::vector<PlannedOp> added_;
};

}  // namespace tfa
