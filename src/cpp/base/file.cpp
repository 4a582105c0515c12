#include "base/file.h"

#include <bit>

namespace tfa {
namespace {

constexpr uint64_t kBlocksInWord = 64;

}  // namespace

File::File(Region region, size_t alignment)
    : region_(std::move(region)), block_bits_(std::countr_zero(habits().block)) {
  const uint8_t* memory = region_.reader->in_memory();
  if (memory != nullptr &&
      (reinterpret_cast<uintptr_t>(memory) + region_.offset) % alignment == 0) {
    origin_ = memory + region_.offset;
    is_whole_ = true;
    return;
  }
  origin_ = copy_.emplace(region_.size).start();
  missing_blocks_ = (region_.size + habits().block - 1) >> block_bits_;
  fetched_ = std::vector<std::atomic<uint64_t>>((missing_blocks_ / kBlocksInWord) + 1);
}

uint64_t File::find_block(uint64_t from, uint64_t end, bool is_fetched) const {
  while (from < end) {
    const uint64_t word = fetched_[from / kBlocksInWord].load(std::memory_order_acquire);
    const uint64_t wanted = (is_fetched ? word : ~word) >> (from % kBlocksInWord);
    if (wanted != 0) return std::min(end, from + static_cast<uint64_t>(std::countr_zero(wanted)));
    from += kBlocksInWord - (from % kBlocksInWord);
  }
  return end;
}

bool File::has_blocks(FileRange range) const {
  if (range.empty()) return true;
  const uint64_t end = ((range.offset() + range.size() - 1) >> block_bits_) + 1;
  return find_block(range.offset() >> block_bits_, end, false) == end;
}

FileRange File::fetched_around(uint64_t offset) const {
  if (is_whole()) return all();
  if (offset >= region_.size || !has(all().subspan(offset, 1))) return {};
  const uint64_t end = find_block(offset >> block_bits_, fetched_.size() * kBlocksInWord, false);
  uint64_t begin = offset >> block_bits_;
  while (begin > 0) {
    const uint64_t word = fetched_[(begin - 1) / kBlocksInWord].load(std::memory_order_acquire);
    const uint64_t below = ((begin - 1) % kBlocksInWord) + 1;
    const auto run = static_cast<uint64_t>(std::countl_one(word << (kBlocksInWord - below)));
    begin -= run;
    if (run < below) break;
  }
  return all().subspan(begin << block_bits_, (end - begin) << block_bits_);
}

std::unique_lock<std::mutex> File::locked() const {
  if (!mutex_.try_lock()) region_.reader->wait_for(mutex_);
  return {mutex_, std::adopt_lock};
}

void File::expect(std::vector<FileRange> ranges) const {
  std::erase_if(ranges, [&](FileRange range) { return has(range); });
  std::ranges::sort(ranges, {}, &FileRange::offset);
  const auto lock = locked();
  expected_ = std::move(ranges);
}

void File::fetch(std::vector<FileRange> ranges) const {
  std::erase_if(ranges, [&](FileRange range) { return has(range); });
  if (ranges.empty() || !copy_) return;
  const auto lock = locked();
  const auto next = std::ranges::upper_bound(expected_, ranges[0].offset(), {}, &FileRange::offset);
  if (next != expected_.begin() && ranges[0].offset() < next[-1].offset() + next[-1].size()) {
    ranges.insert(ranges.end(), expected_.begin(), expected_.end());
    expected_.clear();
  }
  std::ranges::sort(ranges, {}, &FileRange::offset);

  // What has been fetched is never written again, since the source may have changed.
  std::vector<std::pair<uint64_t, uint64_t>> runs;  // of blocks
  for (const FileRange& range : ranges) {
    const uint64_t end = ((range.offset() + range.size() - 1) >> block_bits_) + 1;
    uint64_t at = range.offset() >> block_bits_;
    if (!runs.empty() && at <= runs.back().second + (habits().gap >> block_bits_))
      at = runs.back().second;
    while (at < end && (at = find_block(at, end, false)) < end) {
      if (runs.empty() || runs.back().second != at) runs.emplace_back(at, at);
      at = runs.back().second = find_block(at, end, true);
    }
  }
  std::vector<Reader::Request> requests;
  for (const auto& [begin, end] : runs) {
    const FileRange part = all().subspan(begin << block_bits_, (end - begin) << block_bits_);
    requests.push_back({region_.offset + part.offset(), copy_->commit(part.offset(), part.size())});
  }
  if (!requests.empty()) region_.reader->read(requests);
  for (const auto& [begin, end] : runs) {
    for (uint64_t block = begin; block < end; ++block) {
      fetched_[block / kBlocksInWord].fetch_or(uint64_t{1} << (block % kBlocksInWord),
                                               std::memory_order_release);
    }
    missing_blocks_ -= end - begin;
  }
  if (missing_blocks_ == 0) is_whole_.store(true, std::memory_order_release);
}

void ChunkReader::advance(uint64_t offset, uint64_t size) {
  held_ = {};
  start_ = offset;
  if (offset >= range_.size()) return;
  const File& file = *range_.file();
  const FileRange part = range_.subspan(offset, std::max(size, file.habits().chunk));
  // Small constants lie side by side, so each would be a request for the same block.
  if (file.has(part) || range_.size() <= file.habits().block) {
    held_ = part.read();
    return;
  }
  if (room_size_ < part.size()) {
    room_.reset(new uint8_t[part.size()]);
    room_size_ = part.size();
  }
  file.region().part(part.offset(), part.offset() + part.size()).read({room_.get(), part.size()});
  held_ = {room_.get(), part.size()};
}

bool FileRange::for_each_chunk(const std::function<bool(Bytes)>& visit) const {
  ChunkReader chunks(*this);
  for (uint64_t at = 0; at < size_;) {
    const Bytes chunk = chunks.at(at, 1);
    if (!visit(chunk)) return false;
    at += chunk.size();
  }
  return true;
}

bool all_zero(FileRange range) {
  return range.for_each_chunk([](Bytes chunk) { return all_zero(chunk); });
}

bool same_bytes(FileRange a, FileRange b) {
  if (a.size() != b.size()) return false;
  ChunkReader other(b);
  uint64_t at = 0;
  return a.for_each_chunk([&](Bytes chunk) {
    const Bytes theirs = other.at(at, chunk.size()).first(chunk.size());
    at += chunk.size();
    return as_text(chunk) == as_text(theirs);
  });
}

}  // namespace tfa
