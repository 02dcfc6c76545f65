// Reads the text of CSV and JSON files as typed values, but only if the typed value is still what was written.
#pragma once

#include "duck/exact_cast.h"
#include "duckdb/common/multi_file/base_file_reader.hpp"
#include "duckdb/function/scalar/strftime_format.hpp"

namespace merganser {

// One way to read text: a type, and perhaps a date format. The `mark` argument says how the file spells its values:
//   '.' or ','  is the decimal mark;
//   '?'         means a decimal point, in a file where 1.200 could also mean 1200;
//   'j'         means JSON;
//   'g'         means that DuckDB has guessed the type.
// For a column of text, ' ' trims spaces, '0' allows no value at all, and '-' keeps the text as it is.
struct Reading {
  Reading(duckdb::LogicalTypeId type, const std::string& date_format = "");
  [[nodiscard]] bool read(std::string_view text, char mark, void* value) const;

  duckdb::LogicalTypeId type;
  duckdb::StrpTimeFormat format;
};

// Narrows a list of candidate readings to those that suit every value so far. The last candidate must be VARCHAR.
struct TextColumn {
  void add(std::string_view text, char mark, const std::vector<Reading>& candidates);
  [[nodiscard]] Reading best() const { return readings.empty() ? duckdb::LogicalTypeId::VARCHAR : *readings.front(); }

  std::vector<const Reading*> readings;
};

// A column is scanned with the type that as_text() gives, and text_cast() then converts it. `notation` is a mark (see
// Reading), optionally followed by a date format, as in ".%d/%m/%Y".
[[nodiscard]] duckdb::LogicalType as_text(const duckdb::LogicalType& type);
[[nodiscard]] ValueCast text_cast(duckdb::ClientContext& client, duckdb::BaseFileReader& file, duckdb::idx_t column,
                                  const std::string& notation);

}  // namespace merganser
