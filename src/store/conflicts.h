// Applies a transaction's changes to what others have committed since its snapshot, or finds that they conflict.
#pragma once

#include <map>
#include <stdexcept>

#include "store/folder_snapshot.h"

namespace merganser {

enum class IfExists : std::uint8_t { kFail, kReplace, kKeep };

// What a transaction's changes rest on, for one table.
struct TableUse {
  bool was_read = false;
  // A pattern such as 't/*.parquet' may also have matched files that came after the snapshot.
  bool is_read_by_pattern = false;
  bool checked_keys = false;
  IfExists if_created_meanwhile = IfExists::kFail;
};
using TableUses = std::map<TableKey, TableUse>;

// The message completes "Another connection …".
class Conflict : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Returns `current` with the changes that lead from `base` to `mine`. Throws a Conflict if they do not fit.
[[nodiscard]] FolderState rebase(const FolderState& base, const FolderState& mine, const TableUses& uses,
                                 FolderState current);

}  // namespace merganser
