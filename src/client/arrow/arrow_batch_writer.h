// Turns a result's chunks into Arrow batches.
//
// DuckDB 1.5.1 does the work, but this class keeps it from what it gets wrong. DuckDB overflows UHUGEINTs and long
// intervals, drops a TIMETZ's offset, and writes out of bounds for part of a chunk of unions. Under several arrow_*
// settings, it declares one layout and writes another. docs/cpp.md lists the Arrow forms that result.
#pragma once

#include <optional>
#include <string>

#include "duckdb/common/arrow/arrow_appender.hpp"
#include "duckdb/main/query_result.hpp"

namespace merganser {

class ArrowBatchWriter {
 public:
  ArrowBatchWriter(const duckdb::QueryResult& result, std::size_t rows_per_batch, duckdb::ClientContext& context);

  void fill_schema(ArrowSchema& schema);
  void append(duckdb::DataChunk& chunk, std::size_t first, std::size_t count);
  // Returns the rows appended since the last call. There must be at least one.
  [[nodiscard]] ArrowArray finish_batch();

 private:
  duckdb::ClientContext* context_;
  duckdb::ClientProperties options_;
  duckdb::vector<std::string> names_;
  duckdb::vector<duckdb::LogicalType> types_;
  duckdb::vector<duckdb::LogicalType> appended_types_;
  std::size_t reserved_rows_;
  std::optional<duckdb::ArrowAppender> appender_;
};

}  // namespace merganser
