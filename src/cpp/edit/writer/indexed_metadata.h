// Metadata that names tensors, ops, subgraphs or buffers by index, which a change makes stale.
//
// Each kind is written again for the plan, or refused. Debug locations need nothing: their indices
// are fields of the ops and subgraphs, and move with them.
#pragma once

#include <map>
#include <optional>

#include "edit/writer/origins.h"

namespace tfa {

// The plan's buffers and metadata, as they are to be written.
class Attachments {
 public:
  explicit Attachments(const Plan& plan);

  // Where the data of one of the source's buffers is. It is added again if it was dropped.
  uint32_t buffer_for(uint32_t source_index);

  std::vector<PlannedBuffer> buffers;
  std::vector<PlannedMetadata> metadata;
  std::vector<int32_t> listed_buffers;  // `metadata_buffer`, the form from before entries had names

 private:
  void replace(PlannedMetadata& entry, std::vector<uint8_t> bytes);

  const Plan& plan_;
  std::map<std::pair<uintptr_t, size_t>, uint32_t> by_range_;
};

struct StaleEntry {
  [[noreturn]] void refuse_because(std::string_view clause) const;

  std::string_view name;
  Bytes bytes;
  const Plan& plan;
  const Origins& origins;
  Attachments& attachments;
};

// Each returns nothing if the entry holds as it is, and no bytes if nothing that it names is left.
using Renewed = std::optional<std::vector<uint8_t>>;
Renewed renew_offline_plan(const StaleEntry& entry);
Renewed renew_task_metadata(const StaleEntry& entry);

}  // namespace tfa
