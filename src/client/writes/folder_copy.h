// COPY … TO a folder, with a file from each segment.
#pragma once

#include "client/answer.h"
#include "client/writes/writing.h"

namespace merganser {

// Returns nothing unless the statement is a COPY to a local folder, with options that each segment can obey on its own.
[[nodiscard]] std::optional<Answer> copy_to_folder(const duckdb::SQLStatement& statement, WriteMode mode,
                                                   Session& session);

}  // namespace merganser
