// A statement that Merganser carries out itself, because it changes files.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/session.h"

namespace merganser {

// Planning one checks the statement and touches nothing, so EXPLAIN can stop there.
struct FileChange {
  // The rows that the segments write, or null if there are none.
  Statement query;
  WriteRequest request{};  // all but the folder and the prefix
  Path scratch_parent{};
  // Makes the change visible. The scratch folder is null if there is no query.
  std::function<void(const ScratchFolder* scratch, const std::vector<WrittenFile>& written)> commit;
};

// Nothing if the statement neither creates nor changes a table of the data folder.
// Throws an SqlError if it does so in a way that is not supported.
[[nodiscard]] std::optional<FileChange> plan_table_change(const duckdb::SQLStatement& statement,
                                                          const std::vector<std::string>& distributed_by,
                                                          Session& session);

// Nothing unless the statement is a COPY to a local folder, with options that segments can each obey.
[[nodiscard]] std::optional<FileChange> plan_folder_copy(const duckdb::SQLStatement& statement, Session& session);

}  // namespace merganser
