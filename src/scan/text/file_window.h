// A range of a file's bytes, which reads as a file of its own.
#pragma once

#include <duckdb/common/file_system.hpp>

namespace merganser {

[[nodiscard]] duckdb::unique_ptr<duckdb::FileHandle> open_window(duckdb::unique_ptr<duckdb::FileHandle> file,
                                                                 std::uint64_t first, std::uint64_t end);

}  // namespace merganser
