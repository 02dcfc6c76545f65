// Checks of a Parquet page that DuckDB's column readers leave out: its checksum, and the lengths in its header.

#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "parquet_reader.hpp"

namespace merganser {

// Whether no length is negative, and the levels of a version 2 page lie within it.
[[nodiscard]] bool has_sound_lengths(const duckdb_parquet::PageHeader& header);
// Also returns true for a page that has no checksum. `stored` is the page as the file holds it.
[[nodiscard]] bool checksum_matches(const duckdb_parquet::PageHeader& header, std::span<const std::uint8_t> stored);

// Returns the offset in the file of a column chunk's first page.
[[nodiscard]] std::uint64_t first_page_of(const duckdb_parquet::ColumnMetaData& chunk);
// Visits the columns at or below `column` that the file stores.
void for_each_leaf(const duckdb::ParquetColumnSchema& column,
                   const std::function<void(const duckdb::ParquetColumnSchema&)>& visit);

[[noreturn]] void throw_damaged_page(duckdb::ColumnReader& column);
// Checks the column's pages in a row group that the scan has begun, before DuckDB decodes them.
void check_pages(duckdb::ColumnReader& column, duckdb::ParquetReaderScanState& scan, duckdb::idx_t group);

}  // namespace merganser
