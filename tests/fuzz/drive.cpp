#include "drive.h"

#include <cstdlib>

#include "answers/bundle_diff.h"
#include "answers/check.h"
#include "answers/cost.h"
#include "answers/fix_report.h"
#include "answers/memory.h"
#include "answers/metadata.h"
#include "answers/op_facts.h"
#include "answers/op_table.h"
#include "answers/size.h"
#include "answers/weights.h"
#include "base/limits.h"
#include "report/json/answers.h"
#include "report/page/payload.h"
#include "report/reports.h"
#include "targets/micro/micro.h"
#include "targets/registry.h"

namespace tfa {
namespace {

// Whatever the model holds, no report may pass a control character on to a terminal.
class CheckingSink final : public Sink {
 public:
  void write(std::string_view text) override {
    if (std::memchr(text.data(), '\x1b', text.size()) != nullptr) std::abort();
  }
};

template <typename Write>
void attempt(const Model& model, Write write) {
  CheckingSink checking;
  LimitedSink sink(checking, model.bytes().size());
  try {
    write(sink);
  } catch (const ModelError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
}

template <typename Answer, typename... More>
void attempt_answer(const Model& model, const More&... more) {
  attempt(model, [&](Sink& sink) {
    Text out(sink, size_t{1} << 14);
    JsonWriter json(out, JsonWriter::Style::kIndented);
    write_answer(json, Answer(more...));
    out.flush();
  });
}

void locate_ops(const Model& model) {
  const SourceMap map(model);
  for (const Subgraph& graph : model.subgraphs()) {
    for (size_t i = 0; i < std::min<size_t>(graph.op_count(), 64); ++i) {
      static_cast<void>(map.locate(graph, graph.op(i)));
    }
  }
}

Bundle bundle_of_one(const ShapedModel& model) {
  Bundle bundle;
  bundle.members.emplace_back().open = [&model] {
    return std::make_shared<const MemberModel>(MemberModel{
        "model", model.stored(), [&model]() -> const ShapedModel& { return model; }, {}});
  };
  return bundle;
}

// Against the last model, which is mostly a close relative.
void compare(const Model& model) {
  static std::vector<uint8_t> last;
  const File file(region_of(last.empty() ? model.bytes().read() : last), Model::kAlignment);
  const Model other(file);
  const ShapedModel before(model);
  const ShapedModel after(other);
  const Bundle old = bundle_of_one(before);
  const Bundle fresh = bundle_of_one(after);
  attempt_answer<BundleDiff>(model, ComparedBundle{old}, ComparedBundle{fresh},
                             DiffOptions{.with_weights = true, .max_growth = 0.05});
  const Bytes bytes = model.bytes().read();
  last.assign(bytes.begin(), bytes.end());
}

// Some models get another size for their first input, as with --input-shape.
InputShapes other_shapes(const Model& model) {
  if (!model.has_subgraph(0) || model.bytes().size() % 32 < 24) return {};
  const Subgraph& graph = model.subgraphs().front();
  const int32_t input = graph.inputs().at_or(0, -1);
  if (!graph.has_tensor(input) || graph.tensor(input).is_constant()) return {};
  return {{{0, input}, std::vector<int32_t>(graph.tensor(input).rank(), 3)}};
}

// What is written must be as sound as its source was.
void write_again(const Model& model) {
  std::optional<Region> written;
  attempt(model, [&](Sink&) {
    require_writable(model);
    Plan plan(model);
    drop_unused(plan);
    written = write_model(plan);
  });
  if (!written) return;
  const File file(*written, Model::kAlignment);
  attempt(model, [&](Sink&) {
    const Model again(file);  // being smaller, it may be past a limit
    static_cast<void>(all_zero(file.all().last(kHeadBytes)));
    try {
      require_writable(again);
    } catch (const ModelError&) {
      std::abort();
    }
  });
}

void run_all(const Model& model) {
  const ShapedModel shaped(model, other_shapes(model));
  attempt(model, [&](Sink& sink) { write_txt(model, sink); });
  attempt(model, [&](Sink& sink) { write_listing(model, sink); });
  attempt(model, [&](Sink& sink) { write_json(model, sink); });
  attempt(model, [&](Sink& sink) { write_mlir(model, sink, false); });
  attempt(model, [&](Sink& sink) { write_mlir(model, sink, true); });
  attempt(model, [&](Sink& sink) { write_payload(shaped, sink); });  // with the summary and targets
  attempt_answer<CostAnswer>(model, shaped);
  if (!model.signatures().empty() && model.has_subgraph(model.signatures()[0].subgraph_index()))
    attempt_answer<CostAnswer>(model, shaped, &model.signatures()[0]);
  attempt_answer<SizeAnswer>(model, model);
  attempt_answer<MemoryAnswer>(model, shaped, *find_target("micro"));
  attempt_answer<MemoryAnswer>(model, shaped, *find_target("litert"));
  attempt_answer<OpFactsAnswer>(model, shaped);
  attempt_answer<OpTableAnswer>(model, shaped);
  attempt_answer<MetadataAnswer>(model, model, std::vector<PackedFile>(), label_files(model));
  const auto kernels = available_kernels();
  attempt_answer<WeightsAnswer>(model, model, kernels[model.item_count() % kernels.size()],
                                [](uint64_t, uint64_t) {});
  std::vector<TargetRequest> requests;
  for (const Target& target : all_targets()) {
    // Configurations of one NPU share their rules.
    if (!requests.empty() && requests.back().target->check == target.check) continue;
    requests.push_back({&target, std::string(target.name), RuntimeVersion::parse("2.3"), 1024});
  }
  attempt_answer<CheckAnswer>(model, shaped, requests);
  attempt(model,
          [&](Sink& sink) { write_txt_for_targets(model, CheckAnswer(shaped, requests), sink); });
  attempt(model, [&](Sink& sink) { sink.write(micro::resolver_code(model)); });
  write_again(model);
  const std::span one_target(&requests[model.item_count() % requests.size()], 1);
  attempt(model, [&](Sink& sink) {
    Text out(sink, size_t{1} << 14);
    JsonWriter json(out, JsonWriter::Style::kIndented);
    write_answer(json, FixReport::make(shaped, one_target, {}));
    out.flush();
  });
  locate_ops(model);
  compare(model);
}

}  // namespace

void drive(Bytes bytes) {
  const File file(region_of(bytes, bytes.size() % 8 == 0), Model::kAlignment);
  std::optional<Model> model;
  try {
    // Each external file is the model's own bytes.
    model.emplace(file, [&](std::string_view) {
      return ExternalFile{ExternalFile::State::kRead, file.all()};
    });
  } catch (const ModelError&) {
    return;
  }
  run_all(*model);
}

}  // namespace tfa
