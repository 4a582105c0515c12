// Fetches a model's tables, and leaves its weights. It reads a FlatBuffer that is not yet verified:
// it passes over an offset that leads nowhere, which the verifier then refuses.
#pragma once

#include "base/file.h"
#include "schema/reflect.h"

namespace tfa {

// A file over 2 GiB keeps its FlatBuffer at the start and its weights after it.
inline constexpr size_t kLargestFlatBuffer = (size_t{1} << 31) - 2;

class TableFetcher {
 public:
  enum class Reach : uint8_t {
    kAll,
    kOwnFields,  // with its strings and vectors, but no table that they point to
    kNoBytes,    // the same, but of a vector of bytes only its length
  };

  explicit TableFetcher(const File& file)
      : file_(file), flat_(file.all().first(kLargestFlatBuffer)) {}

  // A guess at where all the tables are, fetched in a few batches. It only saves time.
  void fetch_likely() const;
  // Afterwards, every byte that the verifier or an accessor reads within `reach` is there.
  void fetch(const void* table, const TableInfo& info, Reach reach) const;

 private:
  static constexpr uint64_t kNowhere = UINT64_MAX;

  template <typename T>
  [[nodiscard]] T number_at(uint64_t at) const;
  [[nodiscard]] uint64_t follow(uint64_t at) const;
  [[nodiscard]] uint64_t field_at(uint64_t table, flatbuffers::voffset_t slot) const;
  [[nodiscard]] FileRange elements(uint64_t vector, uint64_t width) const;
  [[nodiscard]] std::vector<uint64_t> tables_in(uint64_t table, flatbuffers::voffset_t slot) const;
  void fetch_table(uint64_t table, const TableInfo& info, Reach reach) const;
  [[nodiscard]] std::vector<FileRange> fetch_buffer_tables(
      const std::vector<uint64_t>& buffers) const;

  const File& file_;
  FileRange flat_;
};

}  // namespace tfa
