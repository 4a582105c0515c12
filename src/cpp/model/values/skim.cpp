#include "model/values/skim.h"

#include <algorithm>
#include <map>

#include "base/limits.h"
#include "model/tensor.h"

namespace tfa {
namespace {

bool is_far(FileRange range) { return !range.empty() && range.file()->habits().gap != 0; }

bool are_zero(std::span<const FileRange> samples) {
  return std::ranges::all_of(samples, [](FileRange each) { return all_zero(each.read()); });
}

}  // namespace

std::vector<FileRange> samples_of(FileRange bytes) {
  constexpr size_t kSampleBytes = 256;
  constexpr size_t kMostSamples = 8;
  if (bytes.size() <= kHeadBytes) return {bytes};
  const size_t count = std::min<size_t>(kMostSamples, 1 + (bytes.size() / kMiB));
  const size_t last = bytes.size() - kSampleBytes;
  std::vector<FileRange> samples{bytes.first(kHeadBytes)};
  for (size_t i = 0; i < count; ++i) {
    samples.push_back(bytes.subspan(last - (last / count * i), kSampleBytes));
  }
  return samples;
}

void fetch_if_far(std::span<const FileRange> ranges) {
  std::map<const File*, std::vector<FileRange>> batches;
  for (const FileRange range : ranges) {
    if (is_far(range)) batches[range.file()].push_back(range);
  }
  for (auto& [file, batch] : batches) file->fetch(std::move(batch));
}

void Skimmer::look_ahead(std::vector<FileRange> ranges) const {
  std::erase_if(ranges, [](FileRange each) {
    return each.size() <= kHeadBytes || !is_far(each) || !all_zero(each.first(kHeadBytes).read());
  });
  std::vector<FileRange> parts;
  for (const FileRange each : ranges)
    std::ranges::copy(samples_of(each), std::back_inserter(parts));
  fetch_if_far(parts);
  parts.clear();
  Skimmer trial = *this;
  for (const FileRange each : ranges) {
    if (are_zero(samples_of(each)) && trial.may_read(each.size())) parts.push_back(each);
  }
  fetch_if_far(parts);
}

bool Skimmer::may_read(uint64_t bytes) {
  if (bytes > left_) return false;
  left_ -= bytes;
  return true;
}

Match Skimmer::is_zero(FileRange bytes) {
  if (!all_zero(bytes.first(kHeadBytes).read())) return Match::kNo;
  if (bytes.size() <= kHeadBytes) return Match::kYes;
  const std::vector<FileRange> samples = samples_of(bytes);
  bytes.file()->fetch(samples);
  if (!are_zero(samples)) return Match::kNo;
  if (!may_read(bytes.size())) return Match::kBySamples;
  return all_zero(bytes) ? Match::kYes : Match::kNo;
}

}  // namespace tfa
