// A statement that Merganser carries out itself, because it changes files.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/session.h"

namespace merganser {

// Planning a change only checks the statement and touches no file, so EXPLAIN can stop there.
struct FileChange {
  // The query whose rows the segments write, or null if there are no rows to write.
  Statement query;
  WriteRequest request{};  // complete except for the folder and the prefix
  Path scratch_parent{};
  // Makes the change visible. The scratch folder is null if there is no query.
  std::function<void(const ScratchFolder* scratch, const std::vector<WrittenFile>& written)> commit;
};

// Returns nothing if the statement neither creates nor changes a table of the data folder. Throws an SqlError if the
// statement does so in a way that is not supported.
[[nodiscard]] std::optional<FileChange> plan_table_change(const duckdb::SQLStatement& statement,
                                                          const std::vector<std::string>& distributed_by,
                                                          Session& session);

// Returns nothing unless the statement is a COPY to a local folder, with options that each segment can obey on its own.
[[nodiscard]] std::optional<FileChange> plan_folder_copy(const duckdb::SQLStatement& statement, Session& session);

}  // namespace merganser
