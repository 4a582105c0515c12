// A figure or a label for each op, as the viewer's `Overlay` in src/viewer/payload.ts.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/model.h"

namespace tfa {

struct AmountOverlay {
  // A part of the values of several ops, which a sum must count once.
  struct Shared {
    uint64_t amount = 0;
    std::vector<size_t> ops;
  };

  std::string_view name;
  std::string_view unit;
  std::string note;
  std::vector<std::vector<std::optional<uint64_t>>> values = {};  // by subgraph, then op
  std::vector<std::vector<Shared>> shared = {};                   // by subgraph
};

class LabelOverlay {
 public:
  enum class Tone : uint8_t { kNone, kGood, kWarning, kError };
  struct Label {
    std::string name;
    Tone tone;
  };
  static constexpr int32_t kNoLabel = -1;

  LabelOverlay(const Model& model, std::string_view title, std::string remark);

  // The label of this text, added at its first use. The legend lists them in that order.
  int32_t label(std::string_view text, Tone tone = Tone::kNone);
  // The op must exist.
  void set(size_t subgraph, size_t op, int32_t label, std::string_view reason = {});
  // Keeps the op's label, and its reason if it has one.
  void explain(size_t subgraph, size_t op, std::string_view reason);
  [[nodiscard]] int32_t get(size_t subgraph, size_t op) const { return values[subgraph][op]; }

  std::string_view name;
  std::string note;
  std::vector<Label> labels;
  std::vector<std::vector<int32_t>> values;    // these two by subgraph, then op
  std::vector<std::vector<uint32_t>> reasons;  // positions in `reason_texts`
  std::vector<std::string> reason_texts{""};

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  uint32_t reason_id(std::string_view text);

  std::unordered_map<std::string, uint32_t, Hash, std::equal_to<>> reason_ids_;
  std::map<std::string, int32_t, std::less<>> by_name_;
};

}  // namespace tfa
