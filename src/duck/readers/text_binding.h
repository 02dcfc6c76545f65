// Corrections to DuckDB's readers of CSV and JSON, and what FileListReader needs from inside them.
#pragma once

#include <string>
#include <vector>

#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/function/table_function.hpp"

namespace merganser {

void correct_csv_binding(duckdb::TableFunction& function);
void correct_json_binding(duckdb::TableFunction& function);

// Returns each column's JSON key. A column's name differs from its key if the key is empty, or if the key differs from
// an earlier key only in letter case.
[[nodiscard]] std::vector<std::string> json_keys(const duckdb::MultiFileBindData& scan);
// Whether the scan's JSON values are objects whose keys are the columns.
[[nodiscard]] bool has_records(const duckdb::MultiFileBindData& scan);

// Lets a CSV file mix its line ends, if only one thread reads the file. DuckDB's own option for this, strict_mode =
// false, would also drop fields and mend quotes.
void allow_mixed_line_ends(duckdb::ClientContext& client, duckdb::BaseFileReader& file);

// Whether DuckDB's cast to BIGINT or DOUBLE keeps the number. That cast accepts more spellings than Reading does.
[[nodiscard]] bool casts_as_written(std::string_view text, duckdb::LogicalTypeId type, void* value);

// Throws an error for a value that does not fit its column. `expected` says what the column was taken to be.
[[noreturn]] void refuse_value(duckdb::ClientContext& client, duckdb::BaseFileReader& file, duckdb::idx_t column,
                               const std::string& value, const std::string& expected);

}  // namespace merganser
