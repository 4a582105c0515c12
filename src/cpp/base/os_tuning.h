// Every trick for speed that is specific to an operating system. So far all are for Linux, and do
// nothing elsewhere. Each gain is that of the first `txt` report in a new process, on smollm2 and
// deep100k with two cores. A trick that is worth under 5% does not belong here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <thread>

namespace tfa {

inline constexpr size_t kHugePage = size_t{2} << 20;

// The cores that this process may use, which in a container can be fewer than the machine has.
size_t core_count();

// Linux often queues a new thread behind its parent, and takes milliseconds to balance them:
// longer than many of our jobs. Without this, the report takes 13% longer.
void move_to_another_core(std::thread& thread);

// For a large buffer that is about to be written: allocate this size, then ask for huge pages.
// Without them, page faults make the report take 20% longer.
size_t size_for_huge_pages(size_t size);
void use_huge_pages(char* start, size_t size);

// For memory that is touched here and there, where each huge page would be mostly waste.
// It saves no time: it bounds memory on systems that hand out huge pages unasked.
void avoid_huge_pages(void* start, size_t size);
// For a part of that which is about to be written in full. Without it, the report on
// smollm2 takes 30% more CPU time.
void prepare_pages(uint8_t* start, size_t size);

// A hint that this part of a file is about to be read, so that the disk gets many such together.
// Without it, reading 200 scattered blocks that are not cached takes 38 ms instead of 1.5.
void read_ahead(int descriptor, uint64_t offset, uint64_t size);

}  // namespace tfa
