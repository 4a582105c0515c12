// The answers for a bundle. That of a plain model has the model's keys alone.
#pragma once

#include "answers/bundle_answers.h"
#include "base/json_writer.h"
#include "report/json/answers.h"

namespace tfa {

void write_answer(JsonWriter& json, const BundleMetadata& answer);
void write_answer(JsonWriter& json, const BundleSize& answer);
void write_answer(JsonWriter& json, const BundleSummary& answer);

void write_plain(JsonWriter& json, const PlainValue& value);

// The fields `main` and `members`, with each model's own answer under `key`.
template <typename T>
void write_members(JsonWriter& json, const MemberAnswers<T>& answers, std::string_view key) {
  const Member* main = answers.bundle.main();
  main != nullptr ? json.field("main", main->name) : json.key("main").null();
  json.key("members").objects(answers.bundle.members, [&](const Member& member) {
    json.field("name", member.name);
    json.field("kind", kMemberKindNames[static_cast<size_t>(member.kind)]);
    json.field("role", member.role);
    json.field("bytes", member.bytes);
    json.field("backend_constraint", only_if(!member.backends.empty(), member.backends));
    write_plain(json.key("attributes"), member.attributes);
    json.field("unreadable", answers.unreadable(member));
    if (const auto answer = answers.of(member)) write_answer(json.key(key), *answer);
  });
}

}  // namespace tfa
