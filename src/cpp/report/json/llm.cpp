#include "analysis/llm/llm.h"

#include "report/json/answers.h"

namespace tfa {

void write_format(JsonWriter& json, const WeightFormat& format) {
  json.field("type", type_name(format.type));
  json.field("bits", unsigned{type_facts(format.type).bits});
  json.field("granularity", format.granularity);
  json.field("block_size", format.block_size);
}

void write_answer(JsonWriter& json, const Llm& llm) {
  json.object([&] {
    json.field("layers", llm.layers);
    json.field("hidden_size", llm.hidden_size);
    json.field("heads", llm.heads);
    json.field("kv_heads", llm.kv_heads);
    json.field("head_size", llm.head_size);
    json.field("vocabulary", llm.vocabulary);
    json.field("context", llm.context);
    json.field("context_lengths", llm.context_lengths);
    json.field("kv_cache_bytes", llm.kv_cache_bytes);
    json.field("prefill_lengths", llm.prefill_lengths);
    json.field("macs_per_token", llm.macs_per_token);
    json.field("bytes_per_token", llm.bytes_per_token);
    json.field("decode_subgraph", llm.decode_subgraph);
    json.field("takes_embeddings", llm.takes_embeddings);
    json.key("placeholders").objects(llm.placeholders, [&](const Placeholder& each) {
      json.field("length", each.kind_name());
      json.field("stored", each.stored);
      json.field("default", each.by_default);
    });
    json.field("bits_per_weight", llm.recipe.total().bits_per_weight());
    json.key("recipe").objects(llm.recipe.parts(), [&](const auto& part) {
      const auto& [format, amount] = part;
      json.field("role", role_name(format.first));
      write_format(json, format.second);
      json.field("weights", amount.weights);
      json.field("bytes", amount.bytes);
      json.field("bits_per_weight", amount.bits_per_weight());
    });
  });
}

}  // namespace tfa
