// Addresses for a whole file, which take memory only where they are committed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tfa {

class Reservation {
 public:
  // Throws std::bad_alloc, as `commit` does.
  explicit Reservation(size_t size);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  [[nodiscard]] const uint8_t* start() const { return start_; }
  // For bytes that are about to be written. AddressSanitizer reports a read of any others.
  [[nodiscard]] std::span<uint8_t> commit(size_t offset, size_t size) const;

 private:
  size_t reserved_;
  void* whole_;
  uint8_t* start_;
};

}  // namespace tfa
