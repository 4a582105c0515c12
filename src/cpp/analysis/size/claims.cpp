#include "analysis/size/claims.h"

#include <algorithm>
#include <bit>

namespace tfa {

uint64_t Claims::claim(FileRange part) {
  if (part.empty() || part.file() != file_.file()) return 0;
  uint64_t at = part.offset();
  const uint64_t end = at + part.size();
  end_ = std::max(end_, end);
  uint64_t fresh = 0;
  while (at < end) {
    const uint64_t base = at - (at % kPageBytes);
    fresh += claim_in_page(pages_[at / kPageBytes], at - base, std::min(end - base, kPageBytes));
    at = base + kPageBytes;
  }
  return fresh;
}

uint64_t Claims::claim_in_page(uint32_t& page, uint64_t begin, uint64_t end) {
  if (page == kFull) return 0;
  if (page == kFree) {
    if (end - begin == kPageBytes) {
      page = kFull;
      return kPageBytes;
    }
    page = static_cast<uint32_t>(bits_.size());
    bits_.emplace_back();
  }
  uint64_t fresh = 0;
  while (begin < end) {
    const uint64_t count = std::min(end - begin, kWordBits - (begin % kWordBits));
    const uint64_t mask = (UINT64_MAX >> (kWordBits - count)) << (begin % kWordBits);
    uint64_t& word = bits_[page][begin / kWordBits];
    const uint64_t free = mask & ~word;
    if (free != 0) fresh += free == mask ? count : static_cast<uint64_t>(std::popcount(free));
    word |= mask;
    begin += count;
  }
  return fresh;
}

uint64_t Claims::next(uint64_t at, bool claimed) const {
  while (at < file_.size()) {
    const uint32_t page = pages_[at / kPageBytes];
    if (page >= kFull) {
      if ((page == kFull) == claimed) break;
      at += kPageBytes - (at % kPageBytes);
      continue;
    }
    const uint64_t word = bits_[page][at % kPageBytes / kWordBits];
    if (const uint64_t wanted = (claimed ? word : ~word) >> (at % kWordBits); wanted != 0) {
      at += static_cast<uint64_t>(std::countr_zero(wanted));
      break;
    }
    at += kWordBits - (at % kWordBits);
  }
  return std::min<uint64_t>(at, file_.size());
}

void Claims::for_each_gap(const std::function<void(FileRange)>& visit) const {
  for (uint64_t begin = next(0, false); begin < file_.size();) {
    const uint64_t end = next(begin, true);
    visit(file_.subspan(begin, end - begin));
    begin = next(end, false);
  }
}

}  // namespace tfa
