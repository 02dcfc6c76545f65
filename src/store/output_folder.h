// Puts the files that a COPY has written to a scratch folder into the folder that the user named.
//
// Nothing in the user's folder is touched until every new file is on disk. So a COPY that fails changes nothing, and a
// COPY may read the folder that it overwrites. Two COPY statements that finish at once take turns.

#pragma once

#include <cstdint>

#include "base/durable_files.h"

namespace merganser {

enum class IfNotEmpty : std::uint8_t { kFail, kAppend, kOverwrite };

struct OutputFolder {
  Path path;  // absolute
  IfNotEmpty if_not_empty = IfNotEmpty::kFail;
  // Set if the output may have subfolders, as with PARTITION_BY. Such output may replace the existing subfolders.
  bool may_have_subfolders = false;

  // Throws the error that publish() would throw now, which saves running a query in vain.
  void check() const;
  // Returns where to put the scratch folder. That is beside the output folder if possible, because a pattern that reads
  // the output folder could match unfinished files inside it.
  [[nodiscard]] Path scratch_parent() const;
  // Moves the files in `staged` to the output folder. A folder that did not exist appears in one rename.
  void publish(const Path& staged) const;
};

}  // namespace merganser
