// Lets each segment read a piece of one large CSV file. docs/correctness.md, "Cutting a CSV file", has the argument.
#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

namespace merganser {

// Into how many pieces the scan's only file may be cut. It is 1 unless the scan is of plain CSV.
[[nodiscard]] int count_csv_pieces(duckdb::ClientContext& client, const duckdb::LogicalGet& get, int segments);

// Limits the scan to one piece, and returns the byte at which that starts. Returns nothing if the piece is empty.
[[nodiscard]] std::optional<std::uint64_t> keep_csv_piece(duckdb::ClientContext& client, duckdb::LogicalGet& get,
                                                          int piece, int pieces);

// DuckDB counts lines from the piece's start. If the error names such a line, this throws it with the file's line.
void throw_with_line_of_file(duckdb::ClientContext& client, const duckdb::ErrorData& error, const std::string& path,
                             std::uint64_t first_byte);

}  // namespace merganser
