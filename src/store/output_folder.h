// Puts the files that a COPY has written to a scratch folder into the folder that the user named.
//
// Nothing that was there is touched until every new file is on disk. So a COPY that fails changes nothing, and one may
// read the folder that it overwrites. Two that end at once take turns.

#pragma once

#include <cstdint>

#include "base/durable_files.h"

namespace merganser {

enum class IfNotEmpty : std::uint8_t { kFail, kAppend, kOverwrite };

struct OutputFolder {
  Path path;  // absolute
  IfNotEmpty if_not_empty = IfNotEmpty::kFail;
  // Such output may replace the subfolders that are there, as PARTITION_BY does.
  bool may_have_subfolders = false;

  // Throws as publish() would now. It saves running a query in vain.
  void check() const;
  // Beside the folder if that is possible, as a pattern that reads the folder could match unfinished files inside it.
  [[nodiscard]] Path scratch_parent() const;
  // Moves what is in `staged`. A new folder appears in one rename.
  void publish(const Path& staged) const;
};

}  // namespace merganser
