#include "answers/bundle.h"

#include <algorithm>
#include <set>

#include "base/commas.h"
#include "base/escape.h"

namespace tfa {
namespace {

using Kind = Member::Kind;

constexpr std::string_view kRepack =
    "Pack the bundle again with the tokenizer that the model was trained with.";
constexpr FindingKind kDamaged{"bundle-member", Severity::kError,
                               "Copy the file again, or pack the bundle again."};
constexpr FindingKind kUnread{"bundle-member", Severity::kWarning, "Unpack it to look inside."};
constexpr FindingKind kToken{"bundle-token", Severity::kError,
                             "Take the ids from this model's own configuration."};
constexpr FindingKind kMaxTokens{"bundle-max-tokens", Severity::kError,
                                 "Lower max_num_tokens, or export the model with a longer cache."};
constexpr FindingKind kWrongTokenizer{"bundle-tokenizer", Severity::kError, kRepack};
constexpr FindingKind kSmallTokenizer{"bundle-tokenizer", Severity::kWarning, kRepack};
constexpr FindingKind kAddedTokens{"bundle-tokenizer", Severity::kWarning,
                                   "Keep those tokens out of prompts."};

template <typename... Parts>
Finding at(const Member& member, const FindingKind& kind, const Parts&... message) {
  return {kind, {.text = concat(Printable{member.name})}, concat(message...)};
}

// An APK may hold several bundles, each in a folder of its own.
std::vector<const Member*> beside_main(const Bundle& bundle) {
  const Member* main = bundle.main();
  std::set<std::string_view> folders;
  for (const Member* model : bundle.models()) {
    if (main == nullptr || model == main) folders.insert(model->folder());
  }
  std::vector<const Member*> found;
  for (const Member& member : bundle.members) {
    if (folders.size() == 1 && folders.contains(member.folder())) found.push_back(&member);
  }
  return found;
}

// A token given as text gets its ids from the tokenizer, which is checked by its size.
void check_ids(const Member& part, std::string_view use, const std::vector<int64_t>& ids,
               uint64_t vocabulary, std::vector<Finding>& findings) {
  constexpr size_t kMostIds = 8;
  size_t listed = 0;
  for (const int64_t id : std::set(ids.begin(), ids.end())) {
    if (static_cast<uint64_t>(id) < vocabulary || ++listed > kMostIds) continue;
    findings.push_back(at(part, kToken, use, " token ", id,
                          " is outside the model's vocabulary of ", with_commas(vocabulary)));
  }
}

void check_llm_metadata(const Member& part, LlmMetadata metadata, Llm::Figure vocabulary,
                        Llm::Figure context, std::vector<Finding>& findings) {
  if (metadata.unreadable) return findings.push_back(part.damaged(*metadata.unreadable));
  if (vocabulary && *vocabulary != 0) {
    std::erase(metadata.start_ids, -1);  // LiteRT-LM's value for no start token
    check_ids(part, "stop", metadata.stop_ids, *vocabulary, findings);
    check_ids(part, "start", metadata.start_ids, *vocabulary, findings);
  }
  // It holds for a placeholder length too, which LiteRT-LM only ever shortens.
  const auto most = static_cast<uint64_t>(std::max<int64_t>(metadata.max_tokens.value_or(0), 0));
  if (context && *context != 0 && most > *context) {
    findings.push_back(at(part, kMaxTokens, "max_num_tokens is ", with_commas(most),
                          ", but the model's cache holds ", with_commas(*context),
                          " tokens, so only a conversation that fits in those can run"));
  }
}

// Models round their vocabulary up, and some keep spare rows as well.
bool is_padding(uint64_t tokens, uint64_t vocabulary) {
  const uint64_t spare = vocabulary - tokens;
  for (uint64_t step = 8; step <= 128 && 4 * step <= vocabulary; step *= 2) {
    if (vocabulary % step == 0 && spare < step) return true;
  }
  return static_cast<double>(spare) <= 0.03 * static_cast<double>(vocabulary);
}

void check_tokenizer(const Member& part, const Tokenizer& tokenizer, uint64_t vocabulary,
                     std::vector<Finding>& findings) {
  if (tokenizer.unreadable) {
    return findings.push_back(
        at(part, tokenizer.is_too_large ? kUnread : kDamaged, *tokenizer.unreadable));
  }
  if (vocabulary == 0) return;
  const auto add = [&](const FindingKind& kind, std::string_view consequence) {
    findings.push_back(at(part, kind, "it has ", with_commas(tokenizer.tokens),
                          " tokens, and the model's vocabulary has ", with_commas(vocabulary),
                          consequence));
  };
  if (tokenizer.ordinary_tokens > vocabulary) {
    add(kWrongTokenizer, ": plain text can give ids that the model lacks");
  } else if (tokenizer.tokens > vocabulary) {
    add(kAddedTokens, ": the model lacks some of its added tokens");
  } else if (!is_padding(tokenizer.tokens, vocabulary)) {
    add(kSmallTokenizer, ", which is more than padding explains");
  }
}

std::optional<Llm> llm_of(const Bundle& bundle) {
  const Member* main = bundle.main();
  if (main == nullptr) return std::nullopt;
  try {
    const auto model = main->open();
    std::optional<Llm> llm =
        model->ask([&] { return Llm::find(model->shaped().inferred(), Cost(model->shaped())); });
    if (llm) bundle.add_embedder(*llm);
    return llm;
  } catch (const MemberError&) {  // it is reported with the model
    return std::nullopt;
  }
}

}  // namespace

std::string_view Member::folder() const {
  const size_t slash = name.rfind('/');
  return std::string_view(name).substr(0, slash == std::string::npos ? 0 : slash);
}

Finding Member::damaged(std::string_view why) const { return at(*this, kDamaged, why); }

std::vector<const Member*> Bundle::models() const {
  std::vector<const Member*> found;
  for (const Member& member : members) {
    if (member.is_model()) found.push_back(&member);
  }
  return found;
}

const Member* Bundle::main() const {
  std::vector<const Member*> found = models();
  if (found.size() > 1) std::erase_if(found, [](const Member* m) { return m->role != kMainRole; });
  return found.size() == 1 ? found[0] : nullptr;
}

bool Bundle::is_more_than_a_model() const {
  return models().size() > 1 || std::ranges::any_of(members, [](const Member& member) {
           return (!member.is_model() && member.kind != Kind::kFile) || !member.backends.empty();
         });
}

std::optional<uint64_t> Bundle::whole_bytes() const {
  if (!is_archive || !is_more_than_a_model()) return std::nullopt;
  return file_bytes;
}

// Of several, LiteRT-LM keeps the last. A tokenizer may be for another model.
const Member* Bundle::part(Kind kind) const {
  const Member* last = nullptr;
  for (const Member* member : beside_main(*this)) {
    if (member->kind == kind && (!member->role || member->role == kMainRole)) last = member;
  }
  return last;
}

std::vector<const Member*> Bundle::embedders() const {
  std::vector<const Member*> found = beside_main(*this);
  std::erase_if(found, [main = main()](const Member* member) {
    return !member->is_model() || member == main ||
           (member->role != kEmbedderRole && member->role != kPerLayerEmbedderRole);
  });
  return found;
}

void Bundle::add_embedder(Llm& llm) const {
  for (const Member* member : embedders()) {
    if (member->role != kEmbedderRole) continue;
    try {
      const auto model = member->open();
      model->ask([&] { return llm.add_embedder(model->stored); });
      return;
    } catch (const MemberError&) {  // it is reported with its model
      continue;
    }
  }
}

std::vector<Finding> Bundle::findings(Tokens tokens) const {
  const bool needs_llm = part(Kind::kLlmMetadata) != nullptr ||
                         (tokens == Tokens::kCounted && part(Kind::kTokenizer) != nullptr);
  return findings(tokens, needs_llm ? llm_of(*this) : std::nullopt);
}

std::vector<Finding> Bundle::findings(Tokens tokens, const std::optional<Llm>& llm) const {
  const Llm::Figure vocabulary = llm ? llm->vocabulary : std::nullopt;
  std::vector<Finding> found;
  if (const Member* member = part(Kind::kLlmMetadata)) {
    check_llm_metadata(*member, read_llm_metadata(*member), vocabulary,
                       llm ? llm->context : std::nullopt, found);
  }
  if (const Member* member = tokens == Tokens::kCounted ? part(Kind::kTokenizer) : nullptr) {
    check_tokenizer(*member, read_tokenizer(*member), vocabulary.value_or(0), found);
  }
  return found;
}

}  // namespace tfa
