// Corrections to DuckDB's readers of CSV and JSON, and what FileListReader needs from inside them.
#pragma once

#include <string>
#include <vector>

#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/function/table_function.hpp"

namespace merganser {

void correct_csv_binding(duckdb::TableFunction& function);
void correct_json_binding(duckdb::TableFunction& function);

// Each column's key. Its name is another if the key is empty, or differs from an earlier one only in letter case.
[[nodiscard]] std::vector<std::string> json_keys(const duckdb::MultiFileBindData& scan);
// Whether its values are objects whose keys are the columns.
[[nodiscard]] bool has_records(const duckdb::MultiFileBindData& scan);

// For a CSV file that one thread reads. DuckDB's own way, strict_mode = false, also drops fields and mends quotes.
void allow_mixed_line_ends(duckdb::ClientContext& client, duckdb::BaseFileReader& file);

// Whether DuckDB's cast to a BIGINT or DOUBLE keeps the number. It takes more spellings than Reading does.
[[nodiscard]] bool casts_as_written(std::string_view text, duckdb::LogicalTypeId type, void* value);

// Throws for a value that does not fit a column, which was `expected` to be something else.
[[noreturn]] void refuse_value(duckdb::ClientContext& client, duckdb::BaseFileReader& file, duckdb::idx_t column,
                               const std::string& value, const std::string& expected);

}  // namespace merganser
