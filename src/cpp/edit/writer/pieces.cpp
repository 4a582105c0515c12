#include "edit/writer/pieces.h"

#include <map>

namespace tfa {
namespace {

class OwnBytes final : public MemoryReader {
 public:
  explicit OwnBytes(std::shared_ptr<const std::vector<uint8_t>> bytes)
      : MemoryReader(*bytes, true, {}), bytes_(std::move(bytes)) {}

 private:
  std::shared_ptr<const std::vector<uint8_t>> bytes_;
};

class JoinedPieces final : public Reader {
 public:
  explicit JoinedPieces(std::vector<Piece> pieces) : Reader({}), pieces_(std::move(pieces)) {}

  void read(std::span<const Request> requests) const override {
    std::map<const Reader*, std::vector<Request>> batches;
    for (auto [offset, into] : requests) {
      for (auto piece = std::ranges::upper_bound(pieces_, offset, {}, &Piece::end);
           !into.empty();) {
        const bool is_gap = offset < piece->offset;
        const std::span part = into.first(
            std::min<uint64_t>(into.size(), (is_gap ? piece->offset : piece->end()) - offset));
        if (is_gap) {
          std::ranges::fill(part, 0);
        } else {
          const Region& content = piece->content;
          if (!part.empty())
            batches[content.reader.get()].push_back(
                {content.offset + offset - piece->offset, part});
          ++piece;
        }
        offset += part.size();
        into = into.subspan(part.size());
      }
    }
    for (const auto& [reader, batch] : batches) reader->read(batch);
  }

  // The same bytes where they come from, if that is one piece. Else each version of a model would
  // keep all earlier ones in memory.
  [[nodiscard]] Region shortcut(const Region& own) const {
    const auto piece = std::ranges::upper_bound(pieces_, own.offset, {}, &Piece::end);
    if (piece == pieces_.end() || own.offset < piece->offset ||
        own.offset + own.size > piece->end())
      return own;
    return piece->content.part(own.offset - piece->offset, own.offset + own.size - piece->offset);
  }

 private:
  std::vector<Piece> pieces_;
};

}  // namespace

Region region_of(FileRange range) {
  const Region own = range.file()->region().part(range.offset(), range.offset() + range.size());
  const auto* pieces = dynamic_cast<const JoinedPieces*>(own.reader.get());
  return pieces == nullptr ? own : pieces->shortcut(own);
}

Region region_of(std::vector<uint8_t> bytes) {
  return region_of(std::make_shared<const std::vector<uint8_t>>(std::move(bytes)));
}

Region region_of(std::shared_ptr<const std::vector<uint8_t>> bytes) {
  const uint64_t size = bytes->size();
  return {std::make_shared<OwnBytes>(std::move(bytes)), 0, size};
}

Region joined(std::vector<Piece> pieces) {
  if (pieces.size() == 1 && pieces[0].offset == 0) return pieces[0].content;
  const uint64_t size = pieces.back().end();
  return {std::make_shared<JoinedPieces>(std::move(pieces)), 0, size};
}

}  // namespace tfa
