#include "answers/edit.h"

#include <algorithm>

#include "edit/choices/ports.h"
#include "edit/rewrite.h"
#include "edit/shapes.h"
#include "model/metadata.h"
#include "model/places.h"

namespace tfa {
namespace {

std::string shape_words(const Sizes& shape) {
  std::string text;
  for (const int32_t size : shape) text += concat(text.empty() ? "" : ", ", size);
  return concat('[', text, ']');
}

void store_given_shapes(const ShapedModel& model, Plan& plan, EditLog& log) {
  store_shapes(model, plan);
  for (const auto& [place, shape] : model.given_inputs()) {
    const Tensor input = model.stored().subgraphs()[place.first].tensor(place.second);
    log.change("input-shape", "input ", Quoted{input.name()}, " is fixed at ", shape_words(shape));
  }
}

// A fault that the model had at its stored sizes is not the new ones' doing.
void refuse_new_faults(const Model& source, const Revision& resized) {
  const auto& faults = resized.shaped.inference().faults;
  if (faults.empty() || faults.size() <= Inference(source).faults.size()) return;
  const auto& [place, fault] = *faults.begin();
  refuse(concat("cannot take that input shape: ",
                op_place(resized.model.subgraphs()[place.first], place.second).text, ": ",
                fault.message, ". ", fault.kind.remedy));
}

// What only the model's maker can read may state the old sizes, types or order.
void note_unread_metadata(const Model& model, EditLog& log) {
  constexpr std::string_view kHarmless[] = {
      kMinRuntimeVersion,        kConversionMetadata,          kDebugMetadata,
      "OfflineMemoryAllocation", "model_control_dependencies", "keep_stablehlo_constant"};
  constexpr size_t kLongestZipEnd = 22 + UINT16_MAX;
  std::string kept;
  const auto add = [&](const auto& words) { kept += concat(kept.empty() ? "" : ", ", words); };
  for (const fb::Metadata& entry : model.metadata()) {
    const std::string_view name = view(entry.name());
    if (name == kTaskMetadata) {
      add("the task metadata's descriptions, default sizes and custom entries");
    } else if (std::ranges::count(kHarmless, name) == 0) {
      add(Quoted{name});
    }
  }
  if (as_text(model.bytes().last(kLongestZipEnd).read()).rfind("PK\5\6") != std::string_view::npos)
    add("the packed files");
  if (!kept.empty())
    log.note("Copied unchanged, and may still tell of the old inputs or outputs: ", kept, '.');
}

}  // namespace

EditAnswer::EditAnswer(const ShapedModel& model, const EditOptions& options)
    : old_bytes(model.stored().bytes().size()) {
  require_writable(model.stored());
  const auto revise = [&](const auto& change) {
    const ShapedModel& current = result ? result->shaped : model;
    Plan plan(current.stored());
    change(current, plan);
    drop_unused(plan);
    result = std::make_shared<const Revision>(plan);
  };

  // All that names tensors comes first, while they have the indices that the user saw.
  const bool resizes = !model.given_inputs().empty();
  const bool selects = resizes || options.signature || options.cut.is_asked();
  if (selects) {
    revise([&](const ShapedModel&, Plan& plan) {
      const size_t kept =
          options.signature ? find_signature(model.stored(), *options.signature) : 0;
      const size_t graph = options.signature ? plan.signatures[kept].graph : 0;
      if (resizes) store_given_shapes(model, plan, log);
      if (options.cut.is_asked()) cut_graph(model, graph, options.cut, plan, log);
      if (options.signature) keep_signature(kept, plan, log);
    });
  }
  if (resizes) {
    refuse_new_faults(model.stored(), *result);
    revise([&](const ShapedModel& current, Plan& plan) {
      const auto fold = std::ranges::find(all_rewrites(), "folded-shapes", &Rewrite::name);
      if (const size_t ops = fold->on_model(current, plan); ops > 0)
        log.change("input-shape", "ops on shapes replaced by constants: ", ops);
    });
  }
  const bool changes_ports = options.channels_last || options.input_type || options.output_type;
  const bool describes = options.labels || options.normalization.is_asked();
  // The writer does not renew metadata that a step has changed, so no subgraph may move in one.
  if ((changes_ports || describes) && !result) revise([](const ShapedModel&, Plan&) {});
  if (options.channels_last) {
    size_t ports = 0;
    for (const End end : {End::kInput, End::kOutput})
      revise([&](const auto& now, Plan& plan) { ports += put_channels_last(now, end, plan, log); });
    if (ports == 0) refuse("has no input or output with four dimensions, so no channels to move.");
  }
  for (const End end : {End::kInput, End::kOutput}) {
    const std::optional<Type> asked = end == End::kInput ? options.input_type : options.output_type;
    if (!asked) continue;
    const Type type = *asked;
    revise([&](const auto& now, Plan& plan) { retype_ports(now, end, type, plan, log); });
  }
  if (!log.changes.empty()) note_unread_metadata(model.stored(), log);
  if (describes) {
    revise([&](const auto& now, Plan& plan) {
      describe_task(now, options.labels, options.normalization, plan, log);
    });
  }
  if (options.shrink) revise([&](const auto&, Plan& plan) { shrink(plan, log); });
  if (options.float16) revise([&](const auto&, Plan& plan) { halve_float_constants(plan, log); });
  if (!result) result = std::make_shared<const Revision>(Plan(model.stored()));
}

}  // namespace tfa
