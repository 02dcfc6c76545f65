// Takes out of a Parquet footer the statistics that would make DuckDB skip rows that a query needs.
//
// | Taken out                                        | Because                                                     |
// | Bloom filters of floats                          | -0.0 equals 0.0, and NaNs are equal, but their bytes differ |
// | Bloom filters of BLOBs                           | DuckDB hashes the constant's text, and not its bytes        |
// | Old-style bounds of text, decimals and unsigned  | Their writers compared them as signed bytes or numbers      |
// | Bounds of INT96, half floats and times with zone | The format gives them no order, or DuckDB misreads them     |
// | Bounds that are NaN, reversed or unreadable      | They bound nothing                                          |
//
// Most writers also leave NaN out of a float's bounds, while SQL puts NaN above every number. So a float column counts
// as holding NaN unless its writer is known to omit the bounds when it does.

#pragma once

#include <string>

#include "duckdb/storage/statistics/base_statistics.hpp"

namespace duckdb {
class ClientContext;
class ParquetReader;
}  // namespace duckdb

namespace merganser {

// Call this before the reader is used. parquet_metadata() and similar functions still show the file's own footer.
void vet_footer(duckdb::ClientContext& client, duckdb::ParquetReader& reader);

// Of one column over all row groups, or null. DuckDB's optimiser asks for every column of a table many times, so the
// answer is kept with the vetted footer.
[[nodiscard]] duckdb::unique_ptr<duckdb::BaseStatistics> footer_statistics(duckdb::ClientContext& client,
                                                                           duckdb::ParquetReader& reader,
                                                                           const std::string& name);

}  // namespace merganser
