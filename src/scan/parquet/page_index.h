// Some writers, such as Spark, store the least and the greatest value of every page. Those let a filter skip the rows
// of a page in all columns, without unpacking any.
#pragma once

#include <vector>

#include "parquet_reader.hpp"

namespace merganser::parquet {

// Text is given as BLOBs, since a bound may have been cut off within a character.
struct PageBounds {
  std::uint64_t first_row;
  std::uint64_t end_row;
  duckdb::Value least;
  duckdb::Value greatest;
};

// Leaves out the pages that hold only NULLs. Returns none if the file has no index that can be trusted.
[[nodiscard]] std::vector<PageBounds> read_page_bounds(const duckdb::ParquetColumnSchema& column,
                                                       const duckdb_parquet::RowGroup& group, duckdb::FileHandle& file);

// Whether the filter is false for every value within the bounds, and for NULL.
[[nodiscard]] bool rejects_page(const duckdb::TableFilter& filter, const PageBounds& page);

}  // namespace merganser::parquet
