// The engine finds signatures, and their inputs and outputs, by name.
#include <algorithm>

#include "base/escape.h"
#include "targets/litert_lm/litert_lm.h"

namespace tfa::litert_lm {
namespace {

using Names = std::initializer_list<std::string_view>;

constexpr FindingKind kSignature{
    "litert-lm-signature", Severity::kError,
    "Export the model with a signature \"decode\" and one or more that start with \"prefill\"."};
constexpr FindingKind kName = kSignature.with_remedy("Export the model with that name for it.");
constexpr FindingKind kForm = kSignature.with_remedy("Export the model with it in that form.");
constexpr FindingKind kEmbedder{
    "litert-lm-model", Severity::kError,
    "Pack the bundle again with the embedder from the same export, under that model_type."};

// The engine gives no reason for what goes wrong in a prefill.
constexpr std::string_view kPrefillFailed = "litert_lm_session_run_prefill failed";

class Signature {
 public:
  Signature(const Model& model, const fb::SignatureDef& raw, Findings& findings)
      : graph_(model.subgraphs()[raw.subgraph_index()]), raw_(raw), findings_(findings) {}

  void check_prefill(const Packing& packing) const {
    check_inputs(packing, kPrefillFailed, "Input tensor not found");
  }

  void check_decode(const Packing& packing) const {
    check_inputs(packing, "Input tokens or embeddings not found", "Input positions not found");
    const Tensor logits = find(raw_.outputs(), {"logits"});
    if (!logits.exists())
      return refuse(kName, "it has no output \"logits\"", "Output logits not found");
    if (!may_have_rank(logits, 3)) {
      refuse(kForm, concat("its logits have rank ", logits.rank(), ", and must have 3"),
             "Output logits must be (batch, seq, vocab)");
    } else if (!is_float(logits)) {
      refuse(kForm, concat("its logits are ", type_name(logits.type()), ", and must be floats"),
             "Unsupported logits data type");
    }
  }

  [[nodiscard]] bool has_input_starting(Names starts) const {
    return std::ranges::any_of(starts, [&](std::string_view start) {
      for (const fb::TensorMap& each : Tables<fb::TensorMap>(raw_.inputs())) {
        if (view(each.name()).starts_with(start)) return true;
      }
      return false;
    });
  }

  void refuse(const FindingKind& kind, std::string_view what, std::string_view error) const {
    const Finding found = refusal(kind, concat("signature ", Quoted{key()}), what, error);
    findings_.add(kind, found.place, found.message);
  }

 private:
  using Ends = flatbuffers::Vector<flatbuffers::Offset<fb::TensorMap>>;

  static bool is_float(const Tensor& tensor) {
    return tensor.type() == Type::FLOAT32 || tensor.type() == Type::FLOAT16;
  }
  static bool may_have_rank(const Tensor& tensor, size_t rank) {
    return tensor.has_unknown_shape() || tensor.rank() == rank;
  }

  [[nodiscard]] std::string_view key() const { return view(raw_.signature_key()); }
  [[nodiscard]] Tensor find(const Ends* ends, Names names) const {
    for (const fb::TensorMap& each : Tables<fb::TensorMap>(ends)) {
      if (std::ranges::count(names, view(each.name())) > 0)
        return graph_.tensor(each.tensor_index());
    }
    return {};
  }
  [[nodiscard]] bool takes(Names names) const { return find(raw_.inputs(), names).exists(); }

  void check_inputs(const Packing& packing, std::string_view without_tokens,
                    std::string_view without_positions) const {
    if (!takes({"tokens", "token_ids", "embeddings"})) {
      refuse(kName, R"(it has no input "tokens", "token_ids" or "embeddings")", without_tokens);
    }
    if (!takes({"input_pos", "positions"}))
      refuse(kName, R"(it has no input "input_pos" or "positions")", without_positions);
    check_embedders(packing);
    check_mask();
  }

  void check_embedders(const Packing& packing) const {
    const bool is_decode = key() == "decode";
    const bool has_tokens = takes({"tokens", "token_ids"});
    if (!packing.has_embedder && takes({"embeddings"}) && (is_decode || !has_tokens)) {
      refuse(kEmbedder, "it takes embeddings, and the bundle has no tf_lite_embedder",
             has_tokens ? "Decode requires embedding_lookup_" : kPrefillFailed);
    }
    if (!packing.has_per_layer_embedder && takes({"per_layer_embeddings"}) && !has_tokens) {
      refuse(kEmbedder,
             "it takes per_layer_embeddings, and the bundle has no tf_lite_per_layer_embedder",
             kPrefillFailed);
    }
  }

  void check_mask() const {
    const Tensor mask = find(raw_.inputs(), {"mask", "attn_mask"});
    if (!mask.exists()) return;
    const bool is_decode = key() == "decode";
    if (!may_have_rank(mask, 4)) {
      refuse(kForm, concat("its mask has rank ", mask.rank(), ", and must have 4"),
             is_decode ? "Attention mask must be 4D" : "dims.size() == 4");
    } else if (!is_float(mask) && mask.type() != Type::BOOL) {
      refuse(kForm, concat("its mask is ", type_name(mask.type()), ", and must be floats or BOOL"),
             is_decode ? "Unsupported attention mask data type" : kPrefillFailed);
    }
  }

  const Subgraph& graph_;
  const fb::SignatureDef& raw_;
  Findings& findings_;
};

// A state that is no attention cache starts with kv_cache_c_ or kv_cache_r_.
void check_caches(const Signature& prefill) {
  if (!prefill.has_input_starting({"kv_cache_k_", "k_cache_", "kv_cache_c_", "kv_cache_r_"})) {
    prefill.refuse(kName, R"(it has no cache input such as "kv_cache_k_0")",
                   "No KV cache inputs found");
  } else if (prefill.has_input_starting({"kv_cache_k_"}) &&
             !prefill.has_input_starting({"kv_cache_v_"})) {
    prefill.refuse(kName, R"(it has no cache input such as "kv_cache_v_0")",
                   "No cache input tensor found");
  }
}

}  // namespace

std::vector<Finding> check_signatures(const Model& model, const Packing& packing) {
  if (packing.is_for_npu) return {};
  Findings findings;
  bool has_prefill = false;
  bool has_decode = false;
  for (const fb::SignatureDef& raw : model.signatures()) {
    if (!model.has_subgraph(raw.subgraph_index())) continue;
    const Signature signature(model, raw, findings);
    const std::string_view key = view(raw.signature_key());
    if (key == "decode") {
      has_decode = true;
      signature.check_decode(packing);
    } else if (key.starts_with("prefill")) {
      if (!has_prefill && !packing.names_its_caches) check_caches(signature);
      has_prefill = true;
      signature.check_prefill(packing);
    }
  }
  std::vector<Finding> found = std::move(findings).finish();
  if (!has_prefill) {
    found.push_back(refusal(kSignature, "model", R"(no signature starts with "prefill")",
                            "No prefill signature found"));
  }
  if (!has_decode) {
    found.push_back(refusal(kSignature, "model", R"(no signature is named "decode")",
                            "Signature not found: decode"));
  }
  return found;
}

}  // namespace tfa::litert_lm
