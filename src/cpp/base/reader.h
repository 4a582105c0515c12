// Where bytes come from. The core does no I/O: it is handed one of these.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

#include "base/bytes.h"

namespace tfa {

class Reader {
 public:
  struct Request {
    uint64_t offset;
    std::span<uint8_t> into;
  };
  // What reads are worth making. The defaults suit a disk.
  struct Habits {
    uint64_t block = 4096;       // the least that is read at once: a power of 2, from 8 on
    uint64_t gap = 0;            // this many unwanted bytes cost less than another request
    uint64_t chunk = 256 << 10;  // for going through weights; it stays in the CPU's cache
  };

  explicit Reader(Habits preferred) : habits(preferred) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  // Fills every request with the bytes that the source had when it was opened, or throws. What it
  // throws is no ModelError, so nothing takes it for damage. Any thread may call it.
  virtual void read(std::span<const Request> requests) const = 0;
  // Set if all the bytes are in memory and can never change. They then need no copy.
  [[nodiscard]] virtual const uint8_t* in_memory() const { return nullptr; }
  // Waits for a thread that is in `read`. A reader that needs a lock of its own lets go of that.
  virtual void wait_for(std::mutex& mutex) const { mutex.lock(); }

  const Habits habits;
};

// A part of what a reader has, such as a zip's member.
struct Region {
  std::shared_ptr<const Reader> reader;
  uint64_t offset = 0;
  uint64_t size = 0;

  bool operator==(const Region&) const = default;

  // What lies past the end is left out.
  [[nodiscard]] Region part(uint64_t begin, uint64_t end) const {
    end = std::min(end, size);
    begin = std::min(begin, end);
    return {reader, offset + begin, end - begin};
  }

  // `into` is as long as the region.
  void read(std::span<uint8_t> into) const {
    const Reader::Request only[] = {{offset, into}};
    if (!into.empty()) reader->read(only);
  }
};

// The bytes must outlive it. Unless they are `fixed`, each is copied before it is used.
class MemoryReader : public Reader {
 public:
  MemoryReader(Bytes bytes, bool is_fixed, Habits preferred)
      : Reader(preferred), bytes_(bytes), is_fixed_(is_fixed) {}

  void read(std::span<const Request> requests) const override {
    for (const auto& [offset, into] : requests)
      std::memcpy(into.data(), &bytes_[offset], into.size());
  }
  [[nodiscard]] const uint8_t* in_memory() const override {
    return is_fixed_ ? bytes_.data() : nullptr;
  }

 private:
  Bytes bytes_;
  bool is_fixed_;
};

}  // namespace tfa
