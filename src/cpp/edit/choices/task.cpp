#include "edit/choices/task.h"

#include <algorithm>
#include <set>

#include "analysis/detection/detection.h"
#include "base/escape.h"
#include "edit/choices/classes.h"
#include "edit/writer/task_metadata.h"
#include "model/metadata.h"
#include "ops/image_intake.h"

namespace tfa {
namespace {

constexpr float kBrightestPixel = 255;

std::string number_list(const std::vector<float>& values) {
  std::string text;
  for (const float value : values) text += concat(text.empty() ? "" : ", ", value);
  return values.size() == 1 ? text : concat('[', text, ']');
}

bool is_normalizing(const Draft& unit) { return unit["options"].holds("NormalizationOptions"); }

bool is_normalized(const Draft& entry) {
  return std::ranges::any_of(entry["process_units"].tables, is_normalizing);
}

// NOLINTNEXTLINE(misc-no-recursion): no table in our schemas contains itself
void add_files_named_in(const Draft& table, std::set<std::string>& names) {
  if (table.info().name == "AssociatedFile") names.insert(table["name"].text());
  for (const FieldInfo& field : table.info().fields)
    for (const Draft& child : table[field.name].tables) add_files_named_in(child, names);
}

bool is_colour_image(const Tensor& input) { return input.rank() == 4 && input.shape()[3] == 3; }

class TaskEditor {
 public:
  TaskEditor(const ShapedModel& model, Plan& plan, EditLog& log)
      : graph_(model.inferred().subgraphs()[0]),
        plan_(plan),
        log_(log),
        root_(draft_task_metadata(model.stored())) {
    const Nested stored = task_metadata(model.stored());
    if (!stored.problem().empty())
      log_.note("The old task metadata is replaced, since ", stored.problem(), '.');
    if (!stored.root().known()) root_["min_parser_version"].texts = {"1.0.0"};
    add_files_named_in(root_, old_files_);
    give_each_an_entry(graph_.inputs(), described()["input_tensor_metadata"], "inputs");
    give_each_an_entry(graph_.outputs(), described()["output_tensor_metadata"], "outputs");
    if (const auto detection = Detection::find(graph_)) name_detector_outputs(*detection);
  }

  void set_labels(const Labels& labels) {
    const ClassOutput found = find_class_output(graph_, outputs(), labels.count);
    Draft::Value& files = outputs()[found.position]["associated_files"];
    // Apps take the first for the labels, and the others for translations.
    const auto first = std::ranges::find_if(files.tables, is_label_file);
    Draft& own = first == files.tables.end() ? files.add() : *first;
    const std::string old_name = own["name"].text();
    own["name"].texts.clear();
    own["type"].set(found.type);
    const auto position = &own - files.tables.data();
    const auto others = std::ranges::remove_if(
        files.tables.begin() + position + 1, files.tables.end(), [&](const Draft& file) {
          if (!is_label_file(file)) return false;
          const std::string name = file["name"].text();
          if (name == old_name) return true;
          const auto lines = labels.packed.find(name);
          const bool fits = lines != labels.packed.end() && lines->second == labels.count;
          log_.note("The other labels in ", Quoted{name},
                    fits ? " are kept: see that they are in the same order."
                         : " are dropped, since they do not fit.");
          return !fits;
        });
    files.tables.erase(others.begin(), others.end());
    const std::string name = repack(labels, old_name);
    own["name"].texts = {name};
    const Quoted output{graph_.tensor(graph_.outputs()[found.position]).name()};
    log_.change("labels", labels.count, " for output ", output, ", packed as ", Quoted{name});
    if (!found.count)
      log_.note("The graph does not show how many classes ", output, " has, so that is unchecked.");
    if (found.is_arg_max)
      log_.note("MediaPipe reads no labels for an ARG_MAX. For it, --cut-to the input of that op.");
  }

  void set_normalization(const MeanAndStd& given) {
    const size_t position = input_to_normalize();
    const Tensor input = graph_.tensor(graph_.inputs()[position]);
    const Ints shape = input.shape();
    const size_t count = given.mean.size();
    const int32_t last = shape.empty() ? 1 : shape[shape.size() - 1];
    if (count != 1 && std::cmp_not_equal(count, last)) {
      const bool is_first = shape.size() == 4 && std::cmp_equal(count, shape[1]);
      refuse(concat("has a last dimension of ", last, " in its input ", Quoted{input.name()},
                    ", but mean and std have ", count, " values. ",
                    is_first ? "Add --channels-last." : "Give one, or one for each channel."));
    }
    Draft& entry = inputs()[position];
    std::erase_if(entry["process_units"].tables, is_normalizing);
    Draft& options = entry["process_units"].add()["options"].become("NormalizationOptions");
    options["mean"].set(given.mean);
    options["std"].set(given.deviation);
    log_.change("normalization", "input ", Quoted{input.name()}, " takes (value - ",
                number_list(given.mean), ") / ", number_list(given.deviation));
    if (input.type() == Type::FLOAT32)
      entry["stats"].tables.clear();  // the old normalization's range
    if (is_colour_image(input)) describe_pixels(input, given, entry);
    const ImageIntake intake(graph_, position);
    const auto fed = [&](float pixel) { return (pixel - given.mean[0]) / given.deviation[0]; };
    if (intake.scaling && intake.is_repeated(fed(0), fed(kBrightestPixel))) {
      log_.note("The graph itself maps ", *intake.scaling,
                ", so this normalizes twice. Give --mean 0 --std ",
                kBrightestPixel / intake.scaling->brightest, '.');
    }
  }

  void finish() {
    for (size_t i = 0; i < inputs().size(); ++i) {
      const Tensor input = graph_.tensor(graph_.inputs()[i]);
      if (!is_colour_image(input)) continue;
      Draft::Value& content = inputs()[i]["content"].table()["content_properties"];
      if (content.tables.empty()) {
        content.become("ImageProperties")["color_space"].set(task::ColorSpaceType::RGB);
        log_.change("metadata", "input ", Quoted{input.name()}, " is marked as an RGB image");
      }
      if (input.type() == Type::FLOAT32 && !is_normalized(inputs()[i]))
        log_.note(
            "MediaPipe refuses a float image without --mean and --std. Give those of training.");
    }
    store_task_metadata(root_, plan_);
  }

 private:
  Draft& described() { return root_["subgraph_metadata"].table(); }
  std::vector<Draft>& inputs() { return described()["input_tensor_metadata"].tables; }
  std::vector<Draft>& outputs() { return described()["output_tensor_metadata"].tables; }

  void give_each_an_entry(Ints ports, Draft::Value& entries, std::string_view end) {
    if (const size_t old = entries.tables.size(); old != 0 && old != ports.size()) {
      log_.note("The task metadata described ", old, ' ', end, ", and the model has ", ports.size(),
                ". They were matched from the first on.");
    }
    entries.tables.resize(ports.size(), Draft(*entries.info->table));
    for (size_t i = 0; i < ports.size(); ++i) {
      // MediaPipe crashes on an entry that has no name.
      Draft::Value& name = entries.tables[i]["name"];
      if (name.texts.empty()) name.texts.emplace_back(graph_.tensor(ports[i]).name());
    }
  }

  void name_detector_outputs(const Detection& detection) {
    std::vector<Draft>& entries = outputs();
    std::map<size_t, Detection::Output> roles;  // by position
    const auto name_of = [](Detection::Output role) {
      return std::string(kDetectorNames[static_cast<size_t>(role)]);
    };
    for (size_t i = 0; i < entries.size(); ++i) {
      const auto role = detection.output_of(graph_.outputs()[i]);
      if (!role ||
          std::ranges::any_of(roles, [&](const auto& each) { return each.second == role; }))
        continue;
      roles[i] = *role;
      // An entry that stood at the wrong output takes its calibration and the like along.
      const auto own = std::ranges::find(entries, name_of(*role),
                                         [](const Draft& each) { return each["name"].text(); });
      if (own != entries.end() && &*own != &entries[i]) std::swap(*own, entries[i]);
    }
    std::map<std::string, std::string> renamed;
    std::string order;
    std::vector<Draft> labels;
    for (const auto& [position, role] : roles) {
      Draft& entry = entries[position];
      const std::string name = name_of(role);
      renamed[entry["name"].text()] = name;
      entry["name"].texts = {name};
      order += concat(order.empty() ? "" : ", ", position, ' ', Quoted{name});
      describe_content(role == Detection::Output::kBoxes, entry["content"].table());
      std::ranges::copy_if(entry["associated_files"].tables, std::back_inserter(labels),
                           is_label_file);
      std::erase_if(entry["associated_files"].tables, is_label_file);
    }
    for (const auto& [position, role] : roles) {
      if (role != Detection::Output::kClasses) continue;
      for (Draft& file : labels) {
        file["type"].set(task::AssociatedFileType::TENSOR_VALUE_LABELS);
        entries[position]["associated_files"].tables.push_back(file);
      }
    }
    for (Draft& group : described()["output_tensor_groups"].tables) {
      for (std::string& member : group["tensor_names"].texts)
        if (renamed.contains(member)) member = renamed[member];
    }
    if (!order.empty()) log_.change("metadata", "the detector's outputs are ", order);
  }

  static void describe_content(bool is_boxes, Draft& content) {
    Draft::Value& properties = content["content_properties"];
    const bool had_boxes = properties.holds("BoundingBoxProperties");
    if (!is_boxes) {
      if (had_boxes) content["range"].tables.clear();
      properties.become("FeatureProperties");
    } else if (!had_boxes || !properties.table()["type"].is(task::BoundingBoxType::BOUNDARIES)) {
      Draft& box = properties.become("BoundingBoxProperties");
      box["index"].set(std::vector<uint32_t>{1, 0, 3, 2});  // the op gives ymin, xmin, ymax, xmax
      box["type"].set(task::BoundingBoxType::BOUNDARIES);
      for (const std::string_view axis : {"min", "max"})
        content["range"].table()[axis].set(int32_t{2});
    }
  }

  // Drops the files that the metadata has ceased to name. Returns the name of the labels, which is
  // the old one if it can be, since an app may ask for it.
  std::string repack(const Labels& labels, const std::string& old_name) {
    std::set<std::string> taken;
    std::vector<std::string> dropped;
    add_files_named_in(root_, taken);
    std::ranges::set_difference(old_files_, taken, std::back_inserter(dropped));
    for (const auto& file : labels.packed)
      if (!std::ranges::binary_search(dropped, file.first)) taken.insert(file.first);
    // MediaPipe and Python need not agree on how a zip spells other characters.
    const bool is_plain =
        std::ranges::all_of(old_name, [](char c) { return c >= ' ' && c <= '~'; });
    std::string name =
        old_name.empty() || !is_plain || old_name.ends_with('/') ? "labels.txt" : old_name;
    for (size_t i = 2; taken.contains(name); ++i) name = concat("labels_", i, ".txt");
    plan_.packed_files = labels.pack(name, dropped);
    return name;
  }

  // The one input of real values, or else the one image, or else the one that is normalized.
  size_t input_to_normalize() {
    std::vector<size_t> found;
    for (size_t i = 0; i < inputs().size(); ++i) {
      const Tensor input = graph_.tensor(graph_.inputs()[i]);
      const Type type = input.type();
      if (type == Type::FLOAT32 || type == Type::UINT8 || !input.quantization().scales().empty())
        found.push_back(i);
    }
    if (found.empty()) refuse("has no input of real values, so mean and std do not apply.");
    const auto prefer = [&](const auto& test) {
      if (std::ranges::any_of(found, test)) std::erase_if(found, std::not_fn(test));
    };
    prefer([&](size_t i) { return is_colour_image(graph_.tensor(graph_.inputs()[i])); });
    prefer([&](size_t i) { return is_normalized(inputs()[i]); });
    if (found.size() > 1)
      refuse(concat("has ", found.size(),
                    " inputs that mean and std could be for, and nothing shows which."));
    return found[0];
  }

  void describe_pixels(const Tensor& input, const MeanAndStd& given, Draft& entry) {
    bool is_uniform = true;
    std::vector<float> lows;
    std::vector<float> highs;
    for (size_t i = 0; input.type() == Type::FLOAT32 && i < given.mean.size(); ++i) {
      const auto [low, high] =
          std::minmax({-given.mean[i] / given.deviation[i],
                       (kBrightestPixel - given.mean[i]) / given.deviation[i]});
      lows.push_back(low);
      highs.push_back(high);
      is_uniform &= given.mean[i] == given.mean[0] && given.deviation[i] == given.deviation[0];
    }
    if (!lows.empty()) {
      entry["stats"].table()["min"].set(lows);
      entry["stats"].table()["max"].set(highs);
    }
    if (!is_uniform)
      log_.note(
          "MediaPipe refuses a mean or std that differs by channel. The Task Library takes it.");
    if (std::abs(given.deviation[0]) < 1)
      log_.note(
          "Mean and std apply to pixels of 0..255. If yours are for 0..1, multiply them by 255.");
  }

  const Subgraph& graph_;
  Plan& plan_;
  EditLog& log_;
  Draft root_;
  std::set<std::string> old_files_;  // that the metadata named
};

}  // namespace

void describe_task(const ShapedModel& model, const std::optional<Labels>& labels,
                   const MeanAndStd& normalization, Plan& plan, EditLog& log) {
  TaskEditor editor(model, plan, log);
  if (labels) editor.set_labels(*labels);
  if (normalization.is_asked()) editor.set_normalization(normalization);
  editor.finish();
}

}  // namespace tfa
