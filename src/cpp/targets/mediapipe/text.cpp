// The task tells the kind of a text model from its inputs: strings, or the ids of a tokenizer.
#include <array>

#include "targets/mediapipe/demands.h"

namespace tfa::mediapipe {
namespace {

constexpr FindingKind kTextInputs = kInput.with_remedy(
    "Convert it again with one STRING input, one INT32 input of [1, tokens], or BERT's three.");
constexpr FindingKind kTokenizer = kMetadata.with_remedy(
    "Write task metadata with a tokenizer, and pack its vocabulary: RegexTokenizerOptions on a "
    "single input, or BertTokenizerOptions among the subgraph's input process units.");

using Names = std::array<std::string_view, 3>;
constexpr Names kBertInputs{"ids", "mask", "segment_ids"};
constexpr Names kEncoderInputs{"inp_text", "res_context", "res_text"};

template <typename Test>
size_t count_inputs(const Subject& s, Test test) {
  size_t count = 0;
  for (size_t i = 0; i < s.input_count(); ++i) count += test(s.input(i)) ? 1 : 0;
  return count;
}

bool all_are(const Subject& s, Type type) {
  return count_inputs(s, [&](const Tensor& each) { return each.type() != type; }) == 0;
}

Unmet id_shapes(const Subject& s) {
  for (size_t i = 0; i < s.input_count(); ++i) {
    const Ints shape = s.input(i).shape();
    const std::string why =
        concat("input ", i, " is ", Bracketed{shape}, ", and all must be the same [1, tokens]");
    if (shape.size() != 2) return refusal(kTextInputs, why, "Model should take 2-D input tensors");
    if (shape[0] != 1)
      return refusal(kTextInputs, why, "Input tensors should all have batch size 1");
    if (shape[1] != s.input().shape()[1])
      return refusal(kTextInputs, why, "Input tensors don't have the same size");
  }
  const auto is_mixed = [&](size_t count) { return count != 0 && count != s.input_count(); };
  const auto signature = [](const Tensor& each) { return view(each.raw().shape_signature()); };
  const size_t with_signature =
      count_inputs(s, [&](const Tensor& each) { return signature(each).present(); });
  const size_t open = count_inputs(s, [&](const Tensor& each) {
    return signature(each).size() == 2 && signature(each)[1] == -1;
  });
  if (!is_mixed(with_signature) && !is_mixed(open)) return {};
  return refusal(kTextInputs, "some of its inputs are dynamic, and all or none must be",
                 "Input tensors contain a mix of");
}

Unmet inputs_named(const Subject& s, const Names& names) {
  for (const std::string_view name : names) {
    if (position_of(s.input_ports, name).value_or(SIZE_MAX) < names.size()) continue;
    for (const Port& port : s.input_ports) {
      // The search by name then crashes or fails.
      if (port.name() == nullptr) return Finding{kMetadata, {}, "an input's metadata has no name"};
    }
    return refusal(kMetadata,
                   concat("its metadata must name the inputs ", names[0], ", ", names[1], " and ",
                          names[2], ", and none is ", name),
                   "Input tensor indices form the set");
  }
  return {};
}

Unmet has_vocabulary(const Subject& s, Tables<task::AssociatedFile> files) {
  if (!files.empty() && files[0].name() != nullptr)
    return s.require_file(kTokenizer, view(files[0].name()));
  return refusal(kTokenizer, "its tokenizer names no file", "Invalid vocab_file");
}

bool has_token(std::string_view vocabulary, std::string_view token) {
  while (!vocabulary.empty()) {
    const std::string_view line = take_line(vocabulary);
    if (line.substr(0, line.find(' ')) == token) return true;
  }
  return false;
}

Unmet usable(const Subject& s, const task::ProcessUnit& unit) {
  if (const auto* bert = unit.options_as_BertTokenizerOptions())
    return has_vocabulary(s, tables(bert->vocab_file()));
  if (const auto* pieces = unit.options_as_SentencePieceTokenizerOptions())
    return has_vocabulary(s, tables(pieces->sentencePiece_model()));
  const auto* regex = unit.options_as_RegexTokenizerOptions();
  if (regex == nullptr) {
    return refusal(kTokenizer, "its first input process unit is no tokenizer",
                   "Incorrect options_type");
  }
  const auto files = tables(regex->vocab_file());
  if (Unmet unmet = has_vocabulary(s, files)) return unmet;
  if (regex->delim_regex_pattern() == nullptr)
    return refusal(kTokenizer, "its tokenizer has no pattern", "Invalid delim_regex_pattern");
  const auto vocabulary = s.file(view(files[0].name()));
  for (const std::string_view token : {"<UNKNOWN>", "<PAD>"}) {
    if (!vocabulary || has_token(*vocabulary, token)) continue;
    return refusal(
        kMetadata.with_remedy("Pack a vocabulary with a line for that token and its id."),
        concat("its vocabulary lacks ", token),
        concat("RegexTokenizer doesn't have ", token, " token"));
  }
  return {};
}

}  // namespace

Unmet text_inputs(const Subject& s) {
  if (s.model.subgraphs().size() > 1) return {};  // the task then looks at none of this
  const bool takes_text = all_are(s, Type::STRING);
  if (!takes_text && !all_are(s, Type::INT32)) {
    return refusal(kTextInputs, "its inputs are neither all INT32 nor all STRING",
                   "All input tensors should have type int32 or all should have type string");
  }
  if (s.input_count() == 1 || s.input_count() == 3) return takes_text ? Unmet() : id_shapes(s);
  return refusal(kTextInputs, concat("it has ", s.input_count(), " inputs, and must have 1 or 3"),
                 concat("Models with ", std::string_view(takes_text ? "string" : "int32"),
                        " input tensors should take exactly"));
}

Unmet tokenizer(const Subject& s) {
  if (s.model.subgraphs().size() > 1 || text_inputs(s)) return {};
  if (all_are(s, Type::STRING))
    return s.input_count() == 1 ? Unmet() : inputs_named(s, kEncoderInputs);
  if (s.input_count() == 1) {
    if (Unmet unmet = at_most_one_unit(s.input_port(), UnitType::RegexTokenizerOptions))
      return unmet;
    if (const auto* unit = unit_of(s.input_port(), UnitType::RegexTokenizerOptions))
      return usable(s, *unit);
    // The task then takes it for an embedder, whose tokenizer a classifier's app cannot give.
    return refusal(kTokenizer, "it takes ids, and its input's metadata has no regex tokenizer",
                   "ExternalFile must specify at least one of");
  }
  const auto units = tables(s.about.input_process_units());
  if (units.empty()) {
    return refusal(kTokenizer, "it takes ids, and its metadata has no tokenizer",
                   "No metadata or input process unit found");
  }
  if (Unmet unmet = usable(s, units[0])) return unmet;
  return inputs_named(s, kBertInputs);
}

}  // namespace tfa::mediapipe
