// DuckDB's file system for local files, with two changes.
//
// First, versions of a file are told apart more finely. DuckDB goes only by a file's size and the second in which it
// changed, so it would answer from the cached footer of a file that was rewritten within that second. Second, a
// WriteCheck is called before DuckDB writes, moves or removes a file.

#pragma once

#include <sys/stat.h>

#include <filesystem>

#include "duckdb/common/file_system.hpp"

namespace merganser {

// Throws if the file must be left as it is.
using WriteCheck = void (*)(const std::filesystem::path& file);

// `check` may be null.
[[nodiscard]] duckdb::unique_ptr<duckdb::FileSystem> make_local_file_system(WriteCheck check);

// A text that changes whenever the file does. It is empty while the file is too new for that to be sure.
[[nodiscard]] std::string settled_version_tag(const struct stat& status);

}  // namespace merganser
