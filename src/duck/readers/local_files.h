// DuckDB's access to local files, with two changes.
//
// DuckDB tells one version of a file from the next by its size and the second in which it changed. It would answer
// from the cached footer of a file that was rewritten within that second, so we tell versions apart more finely.
// And DuckDB asks us before it writes, moves or removes a file.

#pragma once

#include <filesystem>

#include "duckdb/common/file_system.hpp"

namespace merganser {

// Throws if the file must be left as it is.
using WriteCheck = void (*)(const std::filesystem::path& file);

// `check` may be null.
[[nodiscard]] duckdb::unique_ptr<duckdb::FileSystem> make_file_system(WriteCheck check);

}  // namespace merganser
