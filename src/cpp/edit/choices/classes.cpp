#include "edit/choices/classes.h"

#include <algorithm>

#include "analysis/detection/detection.h"
#include "base/escape.h"

namespace tfa {
namespace {

constexpr auto kByAxis = task::AssociatedFileType::TENSOR_AXIS_LABELS;
constexpr auto kByValue = task::AssociatedFileType::TENSOR_VALUE_LABELS;

// A negative axis counts from the end.
std::optional<size_t> size_on(const Tensor& tensor, int axis) {
  const Ints shape = tensor.shape();
  const int32_t size = shape.at_or(axis < 0 ? axis + static_cast<int>(shape.size()) : axis, -1);
  return size < 0 ? std::nullopt : std::optional<size_t>(size);
}

class ClassFinder {
 public:
  ClassFinder(const Subgraph& graph, const std::vector<Draft>& entries)
      : graph_(graph), entries_(entries), conversions_(graph), producers_(find_producers(graph)) {}

  [[nodiscard]] ClassOutput find(size_t count) const {
    const std::vector<ClassOutput> all = candidates();
    std::vector<ClassOutput> fitting = all;
    std::erase_if(fitting,
                  [&](const ClassOutput& each) { return each.count && each.count != count; });
    if (fitting.empty()) refuse_count(all, count);
    const auto prefer = [&](const auto& test) {
      if (std::ranges::any_of(fitting, test)) std::erase_if(fitting, std::not_fn(test));
    };
    prefer([&](const ClassOutput& each) { return label_type(each.position).has_value(); });
    prefer([&](const ClassOutput& each) {
      return is_from(each.position, Op::SOFTMAX) || is_from(each.position, Op::LOGISTIC);
    });
    prefer([](const ClassOutput& each) { return each.type == kByAxis; });
    if (fitting.size() > 1) {
      refuse(concat("has several outputs that ", count, " labels would fit, such as ",
                    Quoted{output(fitting[0].position).name()}, " and ",
                    Quoted{output(fitting[1].position).name()}, ". Keep one with --cut-to."));
    }
    return fitting[0];
  }

 private:
  [[nodiscard]] Tensor output(size_t position) const {
    return graph_.tensor(graph_.outputs()[position]);
  }

  [[nodiscard]] int32_t writer(size_t position) const {
    const auto source = static_cast<size_t>(conversions_.source(graph_.outputs()[position]));
    return source < producers_.size() ? producers_[source] : kNoOp;
  }

  [[nodiscard]] bool is_from(size_t position, Op op) const {
    return writer(position) != kNoOp && graph_.op(writer(position)).builtin() == op;
  }

  [[nodiscard]] std::optional<task::AssociatedFileType> label_type(size_t position) const {
    const auto& files = entries_[position]["associated_files"].tables;
    const auto file = std::ranges::find_if(files, is_label_file);
    if (file == files.end()) return std::nullopt;
    return (*file)["type"].is(kByAxis) ? kByAxis : kByValue;
  }

  // [1, N, 4], beside [1, N, classes] or a detector's [1, N].
  [[nodiscard]] bool holds_boxes(size_t position) const {
    if (entries_[position]["name"].text() == kDetectorNames[0]) return true;
    const Tensor own = output(position);
    if (own.rank() != 3 || size_on(own, -1) != 4U) return false;
    return std::ranges::any_of(graph_.outputs(), [&](TensorId id) {
      const Tensor other = graph_.tensor(id);
      return size_on(other, 1) == size_on(own, 1) && size_on(other, 2) != 4U;
    });
  }

  // The size of the axis that an ARG_MAX takes away: the first at which the shapes differ.
  [[nodiscard]] std::optional<size_t> choices_of(const Operator& arg_max) const {
    const Tensor before = graph_.tensor(arg_max.input(0));
    const Tensor after = graph_.tensor(arg_max.output());
    int axis = 0;
    while (size_on(after, axis) && size_on(after, axis) == size_on(before, axis)) ++axis;
    return size_on(before, axis);
  }

  [[nodiscard]] std::vector<ClassOutput> candidates() const {
    const std::optional<Detection> detection = Detection::find(graph_);
    for (size_t i = 0; i < entries_.size(); ++i) {
      if (detection && detection->output_of(graph_.outputs()[i]) == Detection::Output::kClasses)
        return {{i, kByValue, static_cast<size_t>(std::max(detection->options.num_classes, 0))}};
    }
    std::vector<ClassOutput> found;
    bool has_boxes = false;
    for (size_t i = 0; i < entries_.size(); ++i) {
      if (is_from(i, Op::ARG_MAX)) {
        found.push_back({i, kByValue, choices_of(graph_.op(writer(i))), true});
      } else if (label_type(i) == kByValue || entries_[i]["name"].text() == kDetectorNames[1]) {
        return {{i, kByValue, std::nullopt}};
      } else if (holds_boxes(i)) {
        has_boxes = true;
      } else if (const auto size = size_on(output(i), -1)) {
        found.push_back({i, kByAxis, size});
      }
    }
    // Beside boxes, [1, N] counts detections and not classes.
    if (has_boxes)
      std::erase_if(found, [&](const ClassOutput& each) {
        return each.type == kByAxis && output(each.position).rank() < 3;
      });
    return found;
  }

  [[nodiscard]] std::string_view remedy(const ClassOutput& found, size_t count) const {
    const Tensor tensor = output(found.position);
    const bool is_axis = found.type == kByAxis;
    if (is_axis && tensor.rank() == 4 && size_on(tensor, 1) == count)
      return "Its classes seem to come first: add --channels-last.";
    if (is_axis && tensor.rank() == 3 && entries_.size() == 1 &&
        (size_on(tensor, 1) == count + 4 || found.count == count + 4 || found.count == count + 5)) {
      return "It seems to hold boxes and scores together, as YOLO's does, which task metadata "
             "cannot describe. Decode it in the app.";
    }
    if (found.count == 1U && count == 2)
      return "For a single score, give only the label that it is for.";
    if (found.count == count - 1) return "If the first label stands for the background, remove it.";
    if (found.count == count + 1) return "If class 0 is the background, add a first line for it.";
    if (is_axis && tensor.rank() == 3 && entries_.size() == 1 && size_on(tensor, 1) > 4U) {
      return "That takes its last dimension for the classes. If it holds boxes too, as YOLO's "
             "does, task metadata cannot describe it: decode it in the app.";
    }
    return "Give one line for each class, in order. Blank lines do not count, so name unused "
           "classes too.";
  }

  [[noreturn]] void refuse_count(const std::vector<ClassOutput>& all, size_t count) const {
    if (all.empty()) {
      refuse(
          "has no output that its graph or metadata shows to hold classes. Keep only the scores "
          "with --cut-to, or fix open sizes with --input-shape.");
    }
    const ClassOutput nearest = std::ranges::min(all, {}, [&](const ClassOutput& each) {
      const size_t own = each.count.value_or(0);
      return std::pair(!label_type(each.position), std::max(own, count) - std::min(own, count));
    });
    const size_t classes = nearest.count.value_or(0);
    refuse(concat("has ", classes, classes == 1 ? " class" : " classes", " in its output ",
                  Quoted{output(nearest.position).name()}, ", but ", count,
                  count == 1 ? " label was" : " labels were", " given. ", remedy(nearest, count)));
  }

  const Subgraph& graph_;
  const std::vector<Draft>& entries_;
  Conversions conversions_;
  std::vector<int32_t> producers_;
};

}  // namespace

bool is_label_file(const Draft& file) {
  return file["type"].is(kByAxis) || file["type"].is(kByValue);
}

ClassOutput find_class_output(const Subgraph& graph, const std::vector<Draft>& entries,
                              size_t count) {
  return ClassFinder(graph, entries).find(count);
}

}  // namespace tfa
