#include "model/values/skim.h"

#include <algorithm>

#include "base/limits.h"
#include "model/tensor.h"

namespace tfa {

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
  if (!std::ranges::all_of(samples, [](FileRange each) { return all_zero(each.read()); }))
    return Match::kNo;
  if (!may_read(bytes.size())) return Match::kBySamples;
  return all_zero(bytes) ? Match::kYes : Match::kNo;
}

}  // namespace tfa
