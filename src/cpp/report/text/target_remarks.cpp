// The text report with each target's findings under their ops.
#include <cctype>

#include "answers/check.h"
#include "report/reports.h"
#include "report/text/txt.h"

namespace tfa {
namespace {

std::string upper_case(std::string_view text) {
  std::string upper;
  for (const unsigned char c : text) upper += static_cast<char>(std::toupper(c));
  return upper;
}

// People grep for TensorFlow's "GPU COMPATIBILITY WARNING" and its list of nodes.
void add_remarks(const TargetAnswer& answer, TxtRemarks& remarks) {
  const Target& target = *answer.request.target;
  const std::string name = upper_case(target.title);
  const auto add = [&](const Finding& finding) {
    const Place& place = finding.place;
    std::string& lines =
        place.subgraph && place.op ? remarks.at_ops[{*place.subgraph, *place.op}] : remarks.closing;
    lines += concat(name, " COMPATIBILITY ", upper_case(severity_name(finding.kind.severity)), ": ",
                    place.text, ": ", finding.message, '\n');
  };
  for (size_t i = 0; i < answer.finding_count(); ++i) answer.with_finding(i, add);
  const std::optional<Delegation>& delegation = answer.result.delegation;
  for (size_t i = 0; delegation && i < delegation->graphs.size(); ++i) {
    const GraphDelegation& graph = delegation->graphs[i];
    const std::vector<size_t> refused = graph.ops_with(GraphDelegation::Fate::kRefused);
    if (refused.empty()) continue;
    remarks.at_ops[{i, graph.fates.size()}] += render([&](Text& out) {
      out << '\n'
          << name << " COMPATIBILITY WARNING: Subgraph#" << i << " has " << name
          << " delegate compatibility issues at nodes ";
      join(out, refused, ", ", [&](size_t op) { out << op; });
      out << " on " << target.revision << '\n';
    });
  }
  remarks.closing += concat("Target ", answer.request.name, ": ", answer.headline(),
                            " (rules: ", target.revision, ").");
  if (!target.traits.about.empty()) remarks.closing += concat(' ', target.traits.about);
  remarks.closing += "\n\n";
}

}  // namespace

void write_txt_for_targets(const Model& model, const CheckAnswer& check, Sink& sink) {
  TxtRemarks remarks;
  for (const TargetAnswer& answer : check.targets) add_remarks(answer, remarks);
  write_remarked_txt(model, remarks, sink);
}

}  // namespace tfa
