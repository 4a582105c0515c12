// A download that was given its full size at the start has zeros wherever it did not get to.
// Sound models have zeros too, but those fill whole constants, and few in a row.
#include <algorithm>
#include <map>
#include <utility>

#include "base/escape.h"
#include "model/values/skim.h"
#include "verify/checks.h"

namespace tfa {
namespace {

constexpr FindingKind kUnfinished{
    "unfinished-download", Severity::kWarning,
    "Compare the file's checksum with its source's. If they differ, download or copy it again."};

constexpr uint64_t kLargeBytes = 16 << 10;
constexpr uint64_t kProbeBytes = 256;
constexpr size_t kProbes = 16;

using Constants = std::vector<FileRange>;  // of one file, in its order

bool is_zero(FileRange part) { return all_zero(part.read()); }
uint64_t end_of(FileRange part) { return part.offset() + part.size(); }

// One small batch, which is all that most models pay.
bool some_end_is_zero(const Constants& large) {
  const size_t count = std::min(kProbes, large.size());
  std::vector<FileRange> ends;
  for (size_t i = 1; i <= count; ++i)
    ends.push_back(large[(large.size() * i / count) - 1].last(kProbeBytes));
  large[0].file()->fetch(ends);
  return std::ranges::any_of(ends, is_zero);
}

// Constants in a row whose samples are all zeros.
struct Run {
  uint64_t begin = 0;
  uint64_t end = 0;
  size_t large_count = 0;
  FileRange before = {};  // the constant with values that it follows
};

std::vector<Run> zero_runs(const Constants& constants) {
  std::vector<FileRange> samples;
  for (const FileRange& data : constants) {
    if (!is_zero(data.first(kHeadBytes))) continue;
    for (const FileRange& sample : samples_of(data)) samples.push_back(sample);
  }
  constants[0].file()->fetch(std::move(samples));
  std::vector<Run> runs(1, {.begin = constants[0].offset()});
  for (const FileRange& data : constants) {
    if (std::ranges::all_of(samples_of(data), is_zero)) {
      runs.back().end = end_of(data);
      runs.back().large_count += data.size() >= kLargeBytes ? 1U : 0U;
    } else {
      runs.push_back({.begin = end_of(data), .end = end_of(data), .before = data});
    }
  }
  return runs;
}

// From where on evenly spaced samples of it are zeros. Its end, if the last is not.
uint64_t start_of_zeros(FileRange data) {
  std::vector<FileRange> samples{data.last(kProbeBytes)};
  for (size_t i = kProbes - 1; i > 0; --i)
    samples.push_back(data.subspan(data.size() / kProbes * i, kProbeBytes));
  data.file()->fetch(samples);
  const auto values = std::ranges::find_if_not(samples, is_zero);
  return values == samples.begin() ? end_of(data) : values[-1].offset();
}

// Zeros that start inside a constant and go on to the end of the file.
std::optional<Run> broken_off(Run last) {
  if (last.before.size() < kLargeBytes) return std::nullopt;
  const FileRange file = last.before.file()->all();
  if (!is_zero(file.last(kProbeBytes))) return std::nullopt;
  last.begin = start_of_zeros(last.before);
  if (last.begin == end_of(last.before)) return std::nullopt;
  // Less may be an embedding's unused rows.
  if (last.large_count < 3 && last.end - last.begin < file.size() / 4) return std::nullopt;
  ++last.large_count;
  return last;
}

// `are_apart`: from the tables, which would otherwise lie between them and be zeros too.
std::optional<Run> unfinished_part(Constants constants, bool are_apart) {
  std::ranges::sort(constants, {}, &FileRange::offset);
  const std::vector<Run> runs = zero_runs(constants);
  if (const std::optional<Run> tail = broken_off(runs.back())) return tail;
  const Run longest = std::ranges::max(runs, {}, &Run::large_count);
  const bool is_long = longest.large_count >= 8 &&
                       longest.end - longest.begin >= constants[0].file()->all().size() / 16;
  return are_apart && is_long ? std::optional(longest) : std::nullopt;
}

void check_file(const Model& model, const File* file, Constants large, const Place& place,
                Findings& findings) {
  std::ranges::sort(large, {}, &FileRange::offset);
  if (large.empty() || !some_end_is_zero(large)) return;
  Constants constants;
  bool are_apart = true;
  for (size_t i = 0; i < model.buffers().size(); ++i) {
    const Buffer& buffer = model.buffers()[i];
    if (buffer.data.file() != file || buffer.data.empty() || buffer.owner != i) continue;
    constants.push_back(buffer.data);
    if (buffer.storage == Buffer::Storage::kInline && buffer.data.size() >= kLargeBytes)
      are_apart = false;
  }
  if (const std::optional<Run> run = unfinished_part(std::move(constants), are_apart)) {
    findings.add(kUnfinished, place, "it may be an unfinished download: samples of ",
                 run->large_count, run->large_count == 1 ? " large constant" : " large constants",
                 " hold only zeros from byte ", run->begin, " to ", run->end, " of ",
                 file->all().size(), ". The bytes between the samples were not read");
  }
}

}  // namespace

void check_unfinished(const Model& model, Findings& findings) {
  std::map<const File*, Constants> large;
  for (size_t i = 0; i < model.buffers().size(); ++i) {
    const Buffer& buffer = model.buffers()[i];
    if (buffer.data.size() >= kLargeBytes && buffer.owner == i)
      large[buffer.data.file()].push_back(buffer.data);
  }
  const auto check = [&](const File* file, const Place& place) {
    check_file(model, file, std::exchange(large[file], {}), place, findings);
  };
  check(model.bytes().file(), {});
  for (const auto& [name, file] : model.external_files())
    check(file.data.file(), {concat("weights file ", Quoted{name})});
}

}  // namespace tfa
