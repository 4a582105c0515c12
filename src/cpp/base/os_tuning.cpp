#include "base/os_tuning.h"

#include <algorithm>
#include <cstdint>

#ifdef __linux__
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace tfa {
namespace {

constexpr size_t kHeaderRoom = 256;  // for what the allocator and Python put before the buffer
[[maybe_unused]] constexpr int kCollapse = 25;  // Linux 6.1; older kernels refuse it, harmlessly

}  // namespace

size_t core_count() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
    return static_cast<size_t>(CPU_COUNT(&allowed));
  }
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

// Barring the parent's core for a moment moves the thread at once.
void move_to_another_core([[maybe_unused]] std::thread& thread) {
#if defined(__linux__) && !defined(__ANDROID__)
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(here, &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof(others), &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof(allowed), &allowed);
#endif
}

// Linux starts an allocation at a huge page if it fills a whole number of them.
size_t size_for_huge_pages(size_t size) {
  return size < 2 * kHugePage ? size : ((size / kHugePage + 2) * kHugePage) - kHeaderRoom;
}

void use_huge_pages([[maybe_unused]] char* start, [[maybe_unused]] size_t size) {
#ifdef __linux__
  if (size < 2 * kHugePage) return;
  const auto address = reinterpret_cast<uintptr_t>(start);
  if (const size_t lead = address % kHugePage; lead < kHeaderRoom) {
    // The header has already claimed a small page. Trading it for a huge one is worth 4 to 8%.
    madvise(start - lead, lead + size, MADV_HUGEPAGE);
    madvise(start - lead, kHugePage, kCollapse);
  } else {
    const size_t to_page = -address % static_cast<size_t>(sysconf(_SC_PAGESIZE));
    madvise(start + to_page, size - to_page, MADV_HUGEPAGE);
  }
#endif
}

void avoid_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] size_t size) {
#ifdef __linux__
  if (size >= kHugePage) madvise(start, size, MADV_NOHUGEPAGE);
#endif
}

void prepare_pages([[maybe_unused]] uint8_t* start, [[maybe_unused]] size_t size) {
#ifdef __linux__
  if (size < kHugePage) return;
  const size_t lead = reinterpret_cast<uintptr_t>(start) % kHugePage;
  const size_t length = (lead + size + kHugePage - 1) / kHugePage * kHugePage;
  madvise(start - lead, length, MADV_HUGEPAGE);
  // Where one small page is in use already, all the others would be small too.
  madvise(start - lead, length, kCollapse);
#endif
}

void read_ahead([[maybe_unused]] int descriptor, [[maybe_unused]] uint64_t offset,
                [[maybe_unused]] uint64_t size) {
#ifdef __linux__
  // Linux reads ahead through a long part by itself.
  constexpr uint64_t kLongest = 128 << 10;
  if (size <= kLongest)
    posix_fadvise(descriptor, static_cast<off_t>(offset), static_cast<off_t>(size),
                  POSIX_FADV_WILLNEED);
#endif
}

}  // namespace tfa
