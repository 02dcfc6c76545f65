// How one data file gives a lake table's columns: which of its own to read, the filters on those, and an expression for
// each of the table's. The format's extension works that out on the coordinator, and a segment only repeats it. So
// field ids, defaults, widened types and partition values mean on a segment just what they mean to the extension.
#pragma once

#include "base/wire.h"
#include "duckdb/common/multi_file/multi_file_reader.hpp"

namespace merganser {

// `names` has a name for each of the file's expressions, or an empty one if it is not a whole column of the table.
[[nodiscard]] Bytes write_read_plan(const duckdb::MultiFileReaderData& file, const std::vector<std::string>& names);

// The file's own column that the expression yields unchanged, if there is one.
[[nodiscard]] std::optional<duckdb::idx_t> plain_source_of(const duckdb::MultiFileReaderData& file,
                                                           duckdb::idx_t expression);

struct ParquetShare;

// Each file's extras hold the place of its plan, and its deleted rows.
[[nodiscard]] duckdb::unique_ptr<duckdb::MultiFileReader> make_planned_reader(
    std::vector<Bytes> plans, std::shared_ptr<const ParquetShare> share);

}  // namespace merganser
