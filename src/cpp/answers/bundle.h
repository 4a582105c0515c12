// The models of one input and the files that belong to them. A plain model is a bundle of one.
// The caller finds, inflates and parses the members, each only when it is asked for.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/llm/llm.h"
#include "answers/metadata.h"
#include "base/finding.h"
#include "base/limits.h"
#include "base/plain_value.h"
#include "ops/infer/shaped_model.h"

namespace tfa {

// Why a member cannot be read. Unlike a ModelError's, the message names it.
class MemberError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct PackedFiles {
  std::vector<PackedFile> files;
  std::vector<std::string> damage;
};

// Its bytes last as long as it does, so keep it with any answer that looks into it.
struct MemberModel {
  std::string label;  // printable, such as "app.apk[assets/a.tflite]"
  const Model& stored;
  std::function<const ShapedModel&()> shaped;  // inferred at the first call, from any thread
  std::function<PackedFiles()> packed_files;

  // `question()`, with a refusal turned into a MemberError.
  template <typename Question>
  auto ask(const Question& question) const {
    try {
      return question();
    } catch (const ModelError& error) {
      throw MemberError(concat(label, ' ', error.what()));
    }
  }
};

struct Member {
  enum class Kind : uint8_t { kModel, kWeights, kTokenizer, kLlmMetadata, kFile };
  struct Section {
    std::string kind;        // as the schema names it
    std::string model_type;  // as stated, or empty
  };

  std::string name;  // as the container gives it: not unique, and not printable
  Kind kind = Kind::kModel;
  std::optional<std::string> role;  // such as "embedder"
  uint64_t bytes = 0;
  std::optional<uint64_t> stored_bytes;  // in the file; unknown inside a deflated archive
  std::vector<std::string> backends;     // the only ones that it may run on, if any are named
  PlainValue attributes;
  std::optional<std::string> problem;  // why the files in this archive are not listed
  std::optional<Section> section;      // in a .litertlm
  // Of a model. Each call may inflate it anew. Throws MemberError.
  std::function<std::shared_ptr<const MemberModel>()> open;

  [[nodiscard]] bool is_model() const { return kind == Kind::kModel; }
  [[nodiscard]] std::string_view folder() const;
  // The error that stands for a member that cannot be read.
  [[nodiscard]] Finding damaged(std::string_view why) const;
};

constexpr std::string_view kMemberKindNames[] = {"model", "weights", "tokenizer", "llm_metadata",
                                                 "file"};

constexpr std::string_view kMainRole = "prefill_decode";
constexpr std::string_view kEmbedderRole = "embedder";
constexpr std::string_view kPerLayerEmbedderRole = "per_layer_embedder";

struct LlmMetadata {
  PlainValue fields;
  std::optional<std::string> unreadable;
  std::vector<int64_t> start_ids;
  std::vector<int64_t> stop_ids;
  std::optional<int64_t> max_tokens;
  bool has_stop_token = false;  // as ids or as text
};

struct Tokenizer {
  PlainValue fields;
  std::optional<std::string> unreadable;
  bool is_too_large = false;  // to be read, though it may be valid
  uint64_t tokens = 0;
  uint64_t ordinary_tokens = 0;  // without the added ones, which plain text does not produce
};

struct Bundle {
  uint64_t file_bytes = 0;
  bool is_archive = false;                     // rather than a model or source code
  std::vector<Member> members;                 // at least one is a model
  std::function<PlainValue()> read_container;  // its version and attributes
  std::function<LlmMetadata(const Member&)> read_llm_metadata;
  std::function<Tokenizer(const Member&)> read_tokenizer;

  [[nodiscard]] size_t position_of(const Member& member) const {
    return static_cast<size_t>(&member - members.data());
  }
  [[nodiscard]] std::vector<const Member*> models() const;
  // The only model, or the only one that prefills and decodes. Null if there is no such.
  [[nodiscard]] const Member* main() const;
  // False for a plain model, and for the one model of an APK, say, whose other files are none of
  // our business. The answers are then the model's own, and list no members.
  [[nodiscard]] bool is_more_than_a_model() const;
  // What a budget limits besides each model. The length of C source says nothing.
  [[nodiscard]] std::optional<uint64_t> whole_bytes() const;
  // The main model's tokenizer or LLM metadata, or null.
  [[nodiscard]] const Member* part(Member::Kind kind) const;
  [[nodiscard]] std::vector<const Member*> embedders() const;
  // Counts the first readable embedder into the main model's `llm`.
  void add_embedder(Llm& llm) const;

  // Reading a large tokenizer takes longer than a summary does.
  enum class Tokens : uint8_t { kUnread, kCounted };
  // Of the bundle itself: its LLM metadata and tokenizer, held against the main model.
  [[nodiscard]] std::vector<Finding> findings(Tokens tokens) const;
  // The same, where the main model's `llm` is at hand, with its embedder counted in.
  [[nodiscard]] std::vector<Finding> findings(Tokens tokens, const std::optional<Llm>& llm) const;
};

}  // namespace tfa
