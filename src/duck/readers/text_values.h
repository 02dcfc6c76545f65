// Reads the text of CSV and JSON files as typed values, but only where each stays the value that was written.
#pragma once

#include "duck/exact_cast.h"
#include "duckdb/common/multi_file/base_file_reader.hpp"
#include "duckdb/function/scalar/strftime_format.hpp"

namespace merganser {

// A mark is '.' or ',' for decimals, '?' for a point where 1.200 could mean 1200, 'j' for JSON, or 'g' where DuckDB has
// guessed the type. For text it is ' ' to trim spaces, '0' to allow no value at all, or '-'.
struct Reading {
  Reading(duckdb::LogicalTypeId type, const std::string& date_format = "");
  [[nodiscard]] bool read(std::string_view text, char mark, void* value) const;

  duckdb::LogicalTypeId type;
  duckdb::StrpTimeFormat format;
};

// Of some candidates that end with VARCHAR, those that suit every value so far.
struct TextColumn {
  void add(std::string_view text, char mark, const std::vector<Reading>& candidates);
  [[nodiscard]] Reading best() const { return readings.empty() ? duckdb::LogicalTypeId::VARCHAR : *readings.front(); }

  std::vector<const Reading*> readings;
};

// A column is scanned as text and then cast. `notation` is a mark, and then perhaps a date format.
[[nodiscard]] duckdb::LogicalType as_text(const duckdb::LogicalType& type);
[[nodiscard]] ValueCast text_cast(duckdb::ClientContext& client, duckdb::BaseFileReader& file, duckdb::idx_t column,
                                  const std::string& notation);

}  // namespace merganser
