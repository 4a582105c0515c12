// A file as the core sees it: each byte is fetched at most once, and never changes afterwards.
//
//   const FileRange weights = tensor.data();      // says where they are, and reads nothing
//   const Bytes head = weights.first(16).read();  // fetches these, and keeps them
//   weights.for_each_chunk(add_up);               // keeps nothing
//
// A range gives no pointer to bytes that it has not fetched, so none is ever taken for a zero.
// Whatever reads may throw what the Reader throws. Any number of threads may read at once.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

#include "base/reader.h"
#include "base/reservation.h"

namespace tfa {

class File;

class FileRange {
 public:
  FileRange() = default;

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  // In its file.
  [[nodiscard]] uint64_t offset() const { return offset_; }
  // Equal for ranges that start at one byte of one file, and ordered within a file.
  [[nodiscard]] uintptr_t place() const;
  [[nodiscard]] const File* file() const { return file_; }

  // These three leave out what lies past the end.
  [[nodiscard]] FileRange subspan(uint64_t from, uint64_t most = UINT64_MAX) const {
    from = std::min(from, size_);
    return {file_, offset_ + from, std::min(most, size_ - from)};
  }
  [[nodiscard]] FileRange first(uint64_t most) const { return subspan(0, most); }
  [[nodiscard]] FileRange last(uint64_t most) const {
    return subspan(size_ - std::min(most, size_));
  }

  // The bytes last as long as the file does.
  [[nodiscard]] Bytes read() const;
  // Stops, and returns false, once `visit` does.
  bool for_each_chunk(const std::function<bool(Bytes)>& visit) const;

 private:
  friend class File;
  FileRange(const File* file, uint64_t offset, uint64_t size)
      : file_(file), offset_(offset), size_(size) {}

  const File* file_ = nullptr;
  uint64_t offset_ = 0;
  uint64_t size_ = 0;
};

// Goes through a range that may be too large to keep. It is for one thread.
class ChunkReader {
 public:
  explicit ChunkReader(FileRange range = {}) : range_(range) {}

  // At least `size` bytes from `offset` on, or all up to the end. They last until the next call.
  Bytes at(uint64_t offset, uint64_t size) {
    if (offset < start_ || offset + size > start_ + held_.size()) advance(offset, size);
    return held_.subspan(offset - start_);
  }

 private:
  void advance(uint64_t offset, uint64_t size);

  FileRange range_;
  uint64_t start_ = 0;
  Bytes held_;
  std::unique_ptr<uint8_t[]> room_;
  size_t room_size_ = 0;
};

class File {
 public:
  // Fixed bytes in memory are used in place if they start at a multiple of `alignment`.
  explicit File(Region region, size_t alignment = 1);

  [[nodiscard]] const Region& region() const { return region_; }
  [[nodiscard]] const Reader::Habits& habits() const { return region_.reader->habits; }
  [[nodiscard]] FileRange all() const { return {this, 0, region_.size}; }
  // Where the first byte is, or will be. Only for turning offsets into addresses, and back.
  [[nodiscard]] const uint8_t* origin() const { return origin_; }

  [[nodiscard]] bool is_whole() const { return is_whole_.load(std::memory_order_acquire); }
  [[nodiscard]] bool has(FileRange range) const { return is_whole() || has_blocks(range); }
  // The unbroken run of fetched bytes around this one. Empty if it has not been fetched.
  [[nodiscard]] FileRange fetched_around(uint64_t offset) const;

  // In one batch, which costs a disk or a network little more than one request does.
  void fetch(std::vector<FileRange> ranges) const;
  // Ranges that are read all or none: the first read of one fetches them together.
  void expect(std::vector<FileRange> ranges) const;

 private:
  [[nodiscard]] bool has_blocks(FileRange range) const;
  // The first block in [from, end) that is fetched, or that is not; else `end`.
  [[nodiscard]] uint64_t find_block(uint64_t from, uint64_t end, bool is_fetched) const;
  [[nodiscard]] std::unique_lock<std::mutex> locked() const;

  Region region_;
  std::optional<Reservation> copy_;
  const uint8_t* origin_ = nullptr;
  int block_bits_;
  mutable std::atomic<bool> is_whole_ = false;
  mutable std::vector<std::atomic<uint64_t>> fetched_;  // a bit for each block
  mutable std::mutex mutex_;                            // for fetching, and what follows
  mutable uint64_t missing_blocks_ = 0;
  mutable std::vector<FileRange> expected_;  // by offset
};

inline uintptr_t FileRange::place() const {
  return file_ == nullptr ? 0 : reinterpret_cast<uintptr_t>(file_->origin()) + offset_;
}

inline Bytes FileRange::read() const {
  if (empty()) return {};
  if (!file_->has(*this)) [[unlikely]]
    file_->fetch({*this});
  return {file_->origin() + offset_, size_};
}

// Both stop at the first chunk that decides.
bool all_zero(FileRange range);
bool same_bytes(FileRange a, FileRange b);

}  // namespace tfa
