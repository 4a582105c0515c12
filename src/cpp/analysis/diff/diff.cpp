#include "analysis/diff/diff.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/diff/match.h"
#include "analysis/diff/quantization.h"
#include "describe/json_values.h"
#include "describe/tensor_text.h"
#include "model/expansion.h"
#include "model/places.h"
#include "schema/flexbuffer.h"

namespace tfa {
namespace {

// Integer constants up to this size are shapes, axes and paddings: options in all but name.
constexpr size_t kMaxSettingValues = 16;
constexpr size_t kMaxShownBytes = 256;

std::string byte_count(const auto& bytes) { return concat(bytes.size(), " bytes"); }

std::string json_text(const std::function<void(JsonWriter&)>& write) {
  return render([&](Text& out) {
    JsonWriter json(out);
    write(json);
  });
}

std::string field_text(const Field& field) {
  const std::string text = json_text([&](JsonWriter& json) { write_field(json, field); });
  return text.starts_with('"') ? text.substr(1, text.size() - 2) : text;
}

std::string custom_text(Bytes bytes) {
  if (bytes.size() > kMaxShownBytes || !FlexValue::parse(bytes)) return byte_count(bytes);
  return json_text([&](JsonWriter& json) { write_flexbuffer(json, bytes); });
}

std::string quantization_text(const Subgraph& graph, const Tensor& tensor) {
  if (!tensor.quantization().is_quantized()) return "none";
  return render([&](Text& out) { write_quantization(out, graph, tensor); });
}

std::string tensor_text(const Tensor& tensor) {
  return concat(tensor.type(), ' ', Bracketed{tensor.dynamic_shape()});
}

bool may_be_setting(const Tensor& tensor) {
  return (tensor.type() == Type::INT32 || tensor.type() == Type::INT64) &&
         !tensor.quantization().is_quantized() && tensor.elements() <= kMaxSettingValues &&
         tensor.compression() == nullptr;
}

bool is_setting(const Tensor& tensor) {
  return may_be_setting(tensor) && tensor.data().size() == tensor.dense_bytes();
}

bool is_unread_setting(const Tensor& tensor) {
  return may_be_setting(tensor) && tensor.is_external() && !is_setting(tensor);
}

std::string origin_text(const Flow& flow, int32_t tensor) {
  const Flow::Origin from = flow.origin(tensor);
  if (from.op != kNoOp) {
    return concat("output ", from.position, " of Op#", from.op, ' ',
                  flow.graph().op(from.op).code().name);
  }
  if (from.position >= 0) return concat("input ", from.position);
  if (from.tensor < 0) return "absent";
  return flow.graph().tensor(from.tensor).has_fixed_values() ? "a constant" : "state";
}

class ChangeList {
 public:
  ChangeList(std::vector<Change>& changes, uint64_t input_size)
      : changes_(changes), input_size_(input_size) {}

  // Lists what a pairing left over, and the pairs for which `compare` adds details.
  template <typename Describe, typename Compare>
  void list(std::string_view what, const Pairing& pairing, Describe describe, Compare compare) {
    for (size_t a = 0; a < pairing.to_new.size(); ++a) {
      const int32_t b = pairing.to_new[a];
      if (b != kUnpaired) compare(a, static_cast<size_t>(b));
      if (b != kUnpaired && details_.empty()) continue;
      auto [type, site] = describe(false, a);
      changes_.push_back({what, std::move(type), site, {}, std::exchange(details_, {})});
      if (b != kUnpaired) std::tie(changes_.back().type, changes_.back().after) = describe(true, b);
    }
    for (size_t b = 0; b < pairing.to_old.size(); ++b) {
      if (pairing.to_old[b] != kUnpaired) continue;
      auto [type, site] = describe(true, b);
      changes_.push_back({what, std::move(type), {}, site, {}});
    }
  }

  // Many operands can repeat one difference, so each detail counts against the size limit at once.
  void keep(Detail detail) {
    bytes_ += kRowBytes + detail.field.size() + detail.before.size() + detail.after.size();
    if (bytes_ > max_referenced_bytes(input_size_)) {
      throw ModelError(concat("finds differences that expand past the limit of ",
                              max_referenced_bytes(input_size_), " for ", input_size_,
                              " bytes of input. Compare the two summaries instead."));
    }
    details_.push_back(std::move(detail));
  }

  // Adds the detail even if both texts are equal: a shortened text can hide the difference.
  void add(std::string field, std::string before, std::string after) {
    if (before == after) after += " (other values)";
    keep({std::move(field), std::move(before), std::move(after)});
  }

 private:
  std::vector<Change>& changes_;
  std::vector<Detail> details_;
  uint64_t input_size_;
  uint64_t bytes_ = 0;
};

// A detail's name, which is only spelled out if there is a difference.
struct Operand {
  std::string_view role;
  std::optional<size_t> position;

  [[nodiscard]] std::string field(std::string_view aspect) const {
    return position ? concat(role, ' ', *position, ' ', aspect) : std::string(aspect);
  }
};

class GraphComparer {
 public:
  GraphComparer(const GraphMatch& match, const Pairing& subgraphs, Diff& diff, ChangeList& changes,
                QuantizationIds& quantizations)
      : match_(match),
        subgraphs_(subgraphs),
        diff_(diff),
        changes_(changes),
        quantizations_(quantizations),
        old_(match.before.flow.graph()),
        new_(match.after.flow.graph()) {}

  void run() {
    compare_ports("input", match_.inputs, &Subgraph::inputs, &GraphSide::input_keys);
    compare_ports("output", match_.outputs, &Subgraph::outputs, &GraphSide::output_keys);
    diff_.matched_ops += match_.ops.pairs.size();
    changes_.list(
        "op", match_.ops,
        [&](bool is_new, size_t i) {
          const Subgraph& graph = is_new ? new_ : old_;
          const Operator op = graph.op(i);
          return std::pair(op.code().name, Site{graph.index(), i, graph.output(op).name()});
        },
        [&](size_t a, size_t b) { compare_op(old_.op(a), new_.op(b)); });
  }

 private:
  void compare_ports(std::string_view what, const Pairing& pairing, Ints (Subgraph::*ports)() const,
                     PortNames GraphSide::* keys) {
    const auto describe = [&](bool is_new, size_t i) {
      const Subgraph& graph = is_new ? new_ : old_;
      const Tensor tensor = graph.tensor((graph.*ports)()[i]);
      const std::string_view key = ((is_new ? match_.after : match_.before).*keys)[i];
      return std::pair(tensor_text(tensor),
                       Site{graph.index(), i, key.empty() ? tensor.name() : key});
    };
    changes_.list(what, pairing, describe, [&](size_t a, size_t b) {
      const int32_t x = (old_.*ports)()[a];
      const int32_t y = (new_.*ports)()[b];
      const auto names = [&](const char* field, std::string_view p, std::string_view q) {
        if (p != q) changes_.add(field, std::string(p), std::string(q));
      };
      if (a != b) changes_.add("position", concat(a), concat(b));
      names("signature name", (match_.before.*keys)[a], (match_.after.*keys)[b]);
      // Nothing outside the model calls an inner subgraph's inputs and outputs by name.
      if (old_.index() == 0 || !(match_.before.*keys)[a].empty()) {
        names("name", old_.tensor(x).name(), new_.tensor(y).name());
      }
      compare_tensor({}, old_.tensor(x), new_.tensor(y));
      if (ports == &Subgraph::outputs) compare_source({}, x, y);
    });
  }

  void compare_tensor(Operand at, const Tensor& a, const Tensor& b) {
    if (a.type() != b.type()) changes_.add(at.field("type"), concat(a.type()), concat(b.type()));
    const auto text = [](const Tensor& tensor, Ints shape) {
      return shape.empty() && !tensor.stores_rank() ? "not stored" : concat(Bracketed{shape});
    };
    const auto shapes = [&](Ints p, Ints q) {
      if (p == q) return false;
      changes_.add(at.field("shape"), text(a, p), text(b, q));
      return true;
    };
    if (!shapes(a.dynamic_shape(), b.dynamic_shape())) shapes(a.shape(), b.shape());
    if (quantizations_.of(a) != quantizations_.of(b)) {
      changes_.add(at.field("quantization"), quantization_text(old_, a),
                   quantization_text(new_, b));
    }
    const auto flag = [&](std::string_view aspect, bool p, bool q) {
      if (p != q) changes_.add(at.field(aspect), p ? "yes" : "no", q ? "yes" : "no");
    };
    if (a.compression() != nullptr || b.compression() != nullptr) {
      const std::string p = compression_text(a);
      const std::string q = compression_text(b);
      if (p != q) changes_.add(at.field("compression"), p, q);
    }
    flag("sparse", a.sparsity() != nullptr, b.sparsity() != nullptr);
    flag("variable", a.is_variable(), b.is_variable());
  }

  void compare_source(Operand at, int32_t x, int32_t y) {
    if (match_.is_rewired(x, y)) {
      changes_.keep({at.field("source"), origin_text(match_.before.flow, x),
                     origin_text(match_.after.flow, y)});
      return;
    }
    const Flow::Origin p = match_.before.flow.origin(x);
    const Flow::Origin q = match_.after.flow.origin(y);
    if (p.position >= 0 || q.position >= 0) return;  // compared where it is written
    const Tensor a = old_.tensor(p.tensor);
    const Tensor b = new_.tensor(q.tensor);
    if (a.is_decode_input() && b.is_decode_input()) return;  // compared as decoded
    compare_tensor(at, a, b);
    if (!a.has_fixed_values() || !b.has_fixed_values()) return;
    diff_.has_unread_settings |= is_unread_setting(a) || is_unread_setting(b);
    if (is_setting(a) && is_setting(b) && a.type() == b.type() && !same_bytes(a.data(), b.data())) {
      const auto values = [](const Tensor& tensor) {
        return render([&](Text& out) { write_preview(out, tensor, kMaxSettingValues); });
      };
      changes_.add(at.field("values"), values(a), values(b));
    }
    if (seen_constants_.emplace(p.tensor, q.tensor).second) {
      diff_.constants.push_back(
          {&old_, &new_, p.tensor, q.tensor, quantizations_.of(a), quantizations_.of(b)});
    }
  }

  [[nodiscard]] bool same_calls(const Field& a, const Field& b) const {
    if (a.size() != b.size()) return false;
    for (size_t i = 0; i < a.size(); ++i) {
      const int64_t x = a.integer(i);
      const int64_t y = b.integer(i);
      const bool exists = old_.model().has_subgraph(x);
      if (exists != new_.model().has_subgraph(y)) return false;
      if ((exists ? subgraphs_.to_new[x] : x) != y) return false;
    }
    return true;
  }

  void compare_options(const Operator& a, const Operator& b) {
    const Record olds = a.shown_options();
    const Record news = b.shown_options();
    if (a.shown_tag() != b.shown_tag()) {
      changes_.add("options", options_name(a.shown_tag()), options_name(b.shown_tag()));
      return;
    }
    for (size_t i = 0; i < olds.size(); ++i) {
      const Field x = olds[i];
      const Field y = news[i];
      const FieldInfo& info = x.info();
      const std::string name(info.name);
      if (!call_role(info).empty()) {
        if (!same_calls(x, y)) changes_.add(name, field_text(x), field_text(y));
      } else if (info.is_blob()) {
        compare_blobs(name, x.bytes(), y.bytes());
      } else if (x.present() || y.present()) {
        const bool is_plain = info.holds_numbers();
        if (is_plain && x.present() == y.present() && std::ranges::equal(x.bytes(), y.bytes())) {
          continue;
        }
        if (info.is_vector && x.size() == 0 && y.size() == 0) continue;
        if (field_text(x) != field_text(y)) changes_.add(name, field_text(x), field_text(y));
      }
    }
  }

  void compare_blobs(const std::string& name, Bytes a, Bytes b) {
    if (!std::ranges::equal(a, b)) changes_.add(name, custom_text(a), custom_text(b));
  }

  void compare_op(const Operator& a, const Operator& b) {
    const auto numbers = [&](const char* field, auto p, auto q) {
      if (p != q) changes_.add(field, concat(p), concat(q));
    };
    if (old_.output(a).name() != new_.output(b).name()) ++diff_.renamed_ops;
    numbers("version", a.code().version, b.code().version);
    compare_options(a, b);
    compare_blobs("custom options", old_.model().custom_options(a), new_.model().custom_options(b));
    numbers("inputs", a.inputs().size(), b.inputs().size());
    for (size_t i = 0; i < std::min(a.inputs().size(), b.inputs().size()); ++i) {
      compare_source({"input", i}, a.input(i), b.input(i));
    }
    const auto results = [&](const char* count, std::string_view role, Ints p, Ints q) {
      numbers(count, p.size(), q.size());
      for (size_t i = 0; i < std::min(p.size(), q.size()); ++i) {
        compare_tensor({role, i}, old_.tensor(p[i]), new_.tensor(q[i]));
      }
    };
    results("outputs", "output", a.outputs(), b.outputs());
    results("intermediates", "intermediate", a.intermediates(), b.intermediates());
  }

  const GraphMatch& match_;
  const Pairing& subgraphs_;
  Diff& diff_;
  ChangeList& changes_;
  QuantizationIds& quantizations_;
  const Subgraph& old_;
  const Subgraph& new_;
  std::set<std::pair<int32_t, int32_t>> seen_constants_;
};

void compare_metadata(const Model& before, const Model& after, ChangeList& found) {
  const auto name = [&](bool is_new, size_t i) {
    return view((is_new ? after : before).metadata()[i].name());
  };
  Pairing entries(before.metadata().size(), after.metadata().size());
  entries.pair_by(Pairing::Ties::kInOrder,
                  [&](bool is_new, size_t i) { return hash_of(name(is_new, i)); });
  found.list(
      "metadata", entries,
      [&](bool is_new, size_t i) { return std::pair(std::string(), Site{{}, i, name(is_new, i)}); },
      [&](size_t a, size_t b) {
        const FileRange x = before.buffer(before.metadata()[a].buffer()).data;
        const FileRange y = after.buffer(after.metadata()[b].buffer()).data;
        if (!same_bytes(x, y)) found.add("content", byte_count(x), byte_count(y));
      });
}

}  // namespace

Diff::Diff(const Model& before, const Model& after) {
  const ModelMatch match(before, after);
  ChangeList found(changes, before.bytes().size() + after.bytes().size());
  found.list(
      "signature", match.signatures,
      [&](bool is_new, size_t i) {
        const auto key = view((is_new ? after : before).signatures()[i].signature_key());
        return std::pair(std::string(), Site{{}, i, key});
      },
      [&](size_t a, size_t b) {
        const int64_t x = before.signatures()[a].subgraph_index();
        const int64_t y = after.signatures()[b].subgraph_index();
        if ((before.has_subgraph(x) ? match.subgraphs.to_new[x] : x) != y) {
          found.add("subgraph", concat(x), concat(y));
        }
      });
  found.list(
      "subgraph", match.subgraphs,
      [&](bool is_new, size_t i) {
        const Subgraph& graph = (is_new ? after : before).subgraphs()[i];
        return std::pair(concat(graph.op_count(), " ops"), Site{{}, i, graph.name()});
      },
      [](size_t, size_t) {});
  QuantizationIds quantizations;
  for (const GraphMatch& graph : match.graphs) {
    GraphComparer(graph, match.subgraphs, *this, found, quantizations).run();
  }
  compare_metadata(before, after, found);
}

}  // namespace tfa
