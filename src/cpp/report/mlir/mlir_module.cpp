// The whole model as an MLIR module. docs/mlir.md describes the form.
#include <map>
#include <set>
#include <tuple>

#include "base/parallel.h"
#include "model/slices.h"
#include "report/mlir/function.h"
#include "report/reports.h"
#include "verify/verify.h"

namespace tfa {
namespace mlir {

Context::Context(const Model& source, bool all_constants, Types its_types)
    : model(source), full_constants(all_constants), types(std::move(its_types)) {
  for (const OpCode& code : model.op_codes()) options.push_back(shown_options(*code.facts));
  std::set<std::string> taken;
  for (const Subgraph& graph : model.subgraphs()) {
    // The converter takes the function called main to be the first subgraph.
    std::string name(graph.index() == 0 ? "main" : graph.name());
    if (name.empty()) name = concat("subgraph_", graph.index());
    while (!taken.insert(name).second) name += concat('_', graph.index());
    function_names.push_back(std::move(name));
  }
}

std::string Context::function_name(int64_t subgraph) const {
  return model.has_subgraph(subgraph) ? function_names[subgraph] : concat("missing_", subgraph);
}

void Context::write_symbol(Text& out, int64_t subgraph) const {
  constexpr std::string_view kBare =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.0123456789";
  const std::string name = function_name(subgraph);
  const bool is_bare = name.find_first_not_of(kBare) == std::string::npos && name[0] > '9';
  is_bare ? out << '@' << name : out << '@' << String{name};
}

namespace {

// Each finding as a comment at the op or tensor that it is about, or else higher up.
class Comments {
 public:
  static constexpr size_t kWhole = SIZE_MAX;

  explicit Comments(std::vector<Finding> findings) {
    for (Finding& finding : findings) {
      const Place& place = finding.place;
      const Key key{place.subgraph.value_or(kWhole), place.op.value_or(kWhole),
                    place.op ? kWhole : place.tensor.value_or(kWhole)};
      by_place_.emplace(key, std::move(finding));
    }
  }

  void write(Text& out, size_t subgraph, size_t op = kWhole, size_t tensor = kWhole) const {
    const auto [first, last] = by_place_.equal_range({subgraph, op, tensor});
    for (auto entry = first; entry != last; ++entry) {
      out << std::string_view(subgraph == kWhole ? "// " : "    // ") << entry->second << '\n';
    }
  }

 private:
  using Key = std::tuple<size_t, size_t, size_t>;
  std::multimap<Key, Finding> by_place_;
};

// The least that the constants take when written out: two digits a byte.
uint64_t least_constant_text(const Model& model) {
  uint64_t bytes = 0;
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < graph.tensor_count(); ++i) {
      const Tensor tensor = graph.tensor(i);
      if (tensor.dense_bytes() <= tensor.data_in_file().size()) bytes += 2 * tensor.dense_bytes();
    }
  }
  return bytes;
}

class ModuleWriter {
 public:
  ModuleWriter(const Model& model, bool full_constants, Types types, std::vector<Finding> findings)
      : model_(model),
        context_(model, full_constants, std::move(types)),
        comments_(std::move(findings)),
        signatures_(model.subgraphs().size()) {
    for (size_t i = 0; i <= model.op_codes().size(); ++i) {
      op_names_.push_back(op_name(model.op_code(i)));  // the last is for an index out of range
    }
    std::set<std::string_view> keys;
    for (const fb::SignatureDef& signature : model.signatures()) {
      if (model.has_subgraph(signature.subgraph_index()) &&
          keys.insert(view(signature.signature_key())).second) {
        signatures_[signature.subgraph_index()].push_back(&signature);
      }
    }
    has_signatures_ = !keys.empty();
    for (const Subgraph& graph : model.subgraphs())
      functions_.emplace_back(context_, graph, op_names_);
  }

  void write(Sink& sink) const {
    const Types& types = context_.types;
    const size_t step =
        std::max<size_t>(1, types.alias_count() * 4096 / (types.aliased_scales() + 1));
    write_in_order(sink, (types.alias_count() + step - 1) / step,
                   threads_for(types.aliased_scales()), [&](size_t task, Text& part) {
                     const size_t end = std::min((task + 1) * step, types.alias_count());
                     for (size_t i = task * step; i < end; ++i) types.write_alias(part, i);
                   });
    Text out(sink);
    write_opening(out);
    out.flush();
    std::vector<Slice> slices = slices_of(model_);
    std::ranges::stable_sort(slices, {}, [](const Slice& slice) {
      return std::pair(slice.graph->index(), slice.of == Slice::Of::kOps);  // constants first
    });
    // With full constants a slice outgrows its buffer, so a second thread would only wait.
    write_in_order(sink, slices.size(),
                   context_.full_constants ? 1 : threads_for(model_.item_count()),
                   [&](size_t task, Text& part) { write_slice(part, slices[task]); });
    out << "}\n";
    out.flush();
  }

 private:
  void write_opening(Text& out) const {
    comments_.write(out, Comments::kWhole);
    out << "module attributes";
    AttributeList list(out);
    if (has_signatures_) list.next() << "tf_saved_model.semantics";
    list.add("tfl.description") << String{view(model_.raw().description())};
    list.add("tfl.schema_version") << static_cast<int32_t>(model_.raw().version()) << " : i32";
    if (context_.full_constants) {
      std::set<std::string_view> seen{""};
      list.add("tfl.metadata") << '{';
      for (const fb::Metadata& entry : model_.metadata()) {
        if (!seen.insert(view(entry.name())).second) continue;
        out << std::string_view(seen.size() > 2 ? ", " : "") << String{view(entry.name())} << " = "
            << String{as_text(model_.buffer(entry.buffer()).data.read())};
      }
      out << '}';
    }
    list.close();
    out << " {\n";
  }

  void write_slice(Text& out, const Slice& slice) const {
    const size_t graph = slice.graph->index();
    const Function& function = functions_[graph];
    if (slice.of == Slice::Of::kOps) {
      for (size_t i = slice.begin; i < slice.end; ++i) {
        comments_.write(out, graph, i);
        function.write_op(out, i);
      }
      if (slice.is_last()) function.write_closing(out);
      return;
    }
    if (slice.is_first()) {
      // With saved-model semantics, only what is exported may be public.
      function.write_opening(out, signatures_[graph],
                             has_signatures_ ? !signatures_[graph].empty() : graph == 0);
      comments_.write(out, graph);
    }
    for (size_t i = slice.begin; i < slice.end; ++i) {
      comments_.write(out, graph, Comments::kWhole, i);
      function.write_tensor(out, i);
    }
  }

  const Model& model_;
  Context context_;
  Comments comments_;
  std::vector<std::vector<const fb::SignatureDef*>> signatures_;  // by subgraph
  bool has_signatures_ = false;
  std::vector<std::string> op_names_;
  std::vector<Function> functions_;
};

}  // namespace
}  // namespace mlir

void write_mlir(const Model& model, Sink& sink, bool full_constants) {
  if (full_constants) check_report_size(mlir::least_constant_text(model), model.bytes().size());
  const std::vector<Slice> slices = slices_of(model);
  Verification verification(model, slices, ScaleCheck::kAll);
  mlir::Types types(model, slices, [&](size_t slice) { verification.probe(slice); });
  mlir::ModuleWriter(model, full_constants, std::move(types), verification.finish()).write(sink);
}

}  // namespace tfa
