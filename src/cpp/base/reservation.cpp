#include "base/reservation.h"

#include <atomic>
#include <new>

#include "base/limits.h"
#include "base/os_tuning.h"

#ifdef _WIN32
// <windows.h> would put its macros into every file of this folder, which compile as one.
extern "C" __declspec(dllimport) void* __stdcall VirtualAlloc(void*, size_t, unsigned long,
                                                              unsigned long);
extern "C" __declspec(dllimport) int __stdcall VirtualFree(void*, size_t, unsigned long);
#else
#include <sys/mman.h>
#include <unistd.h>
#endif
#ifdef TFA_SANITIZE
#include <sanitizer/asan_interface.h>
#endif

namespace tfa {
namespace {

#ifdef _WIN32
constexpr unsigned long kCommit = 0x1000, kReserve = 0x2000, kRelease = 0x8000, kReadWrite = 4;

void* reserve(size_t size) { return VirtualAlloc(nullptr, size, kReserve, kReadWrite); }
bool make_usable(void* start, size_t size) {
  return VirtualAlloc(start, size, kCommit, kReadWrite) != nullptr;
}
void release(void* start, size_t /*size*/) { VirtualFree(start, 0, kRelease); }
#else
// Under `ulimit -d` or strict overcommit, writable addresses count as memory. They are then made
// writable part by part, which costs a system call each.
std::atomic<bool> commits_by_part = false;

void* reserve(size_t size) {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, kFlags, -1, 0);
  if (start != MAP_FAILED) return start;
  commits_by_part = true;
  start = mmap(nullptr, size, PROT_NONE, kFlags, -1, 0);
  return start == MAP_FAILED ? nullptr : start;
}
bool make_usable(void* start, size_t size) {
  if (!commits_by_part) return true;
  const size_t lead = reinterpret_cast<uintptr_t>(start) % static_cast<size_t>(getpagesize());
  return mprotect(static_cast<uint8_t*>(start) - lead, lead + size, PROT_READ | PROT_WRITE) == 0;
}
void release(void* start, size_t size) { munmap(start, size); }
#endif

void set_readable([[maybe_unused]] void* start, [[maybe_unused]] size_t size,
                  [[maybe_unused]] bool is_readable) {
#ifdef TFA_SANITIZE
  // Marking takes an eighth of the size in memory.
  size = std::min<size_t>(size, 64 * kMiB);
  is_readable ? __asan_unpoison_memory_region(start, size)
              : __asan_poison_memory_region(start, size);
#endif
}

}  // namespace

Reservation::Reservation(size_t size)
    : reserved_(size + (size < kHugePage ? 1 : 2 * kHugePage)), whole_(reserve(reserved_)) {
  if (whole_ == nullptr) throw std::bad_alloc();
  const size_t lead = size < kHugePage ? 0 : -reinterpret_cast<uintptr_t>(whole_) % kHugePage;
  start_ = static_cast<uint8_t*>(whole_) + lead;
  avoid_huge_pages(whole_, reserved_);
  set_readable(whole_, reserved_, false);
}

Reservation::~Reservation() {
  set_readable(whole_, reserved_, true);
  release(whole_, reserved_);
}

std::span<uint8_t> Reservation::commit(size_t offset, size_t size) const {
  if (!make_usable(start_ + offset, size)) throw std::bad_alloc();
  prepare_pages(start_ + offset, size);
  set_readable(start_ + offset, size, true);
  return {start_ + offset, size};
}

}  // namespace tfa
