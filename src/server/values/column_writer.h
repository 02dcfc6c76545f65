// Writes a column's values in PostgreSQL's text or binary form.
#pragma once

#include <memory>
#include <string>

#include "duckdb/common/types/vector.hpp"
#include "server/values/pg_types.h"

namespace merganser::server {

class ColumnWriter {
 public:
  // Casts the values to `type` if they are of another. They must outlive the writer.
  ColumnWriter(duckdb::Vector& values, duckdb::idx_t count, PgType type, bool is_binary,
               duckdb::ClientContext& context);

  [[nodiscard]] bool is_null(duckdb::idx_t row) const {
    return !format_.validity.RowIsValid(format_.sel->get_index(row));
  }
  // Appends the value, which is not NULL.
  void write(duckdb::idx_t row, std::string& out) const;
  // Appends the value's length first, or -1 alone for NULL.
  void write_with_length(duckdb::idx_t row, std::string& out) const;

 private:
  template <class T>
  [[nodiscard]] const T& at(duckdb::idx_t row) const {
    return duckdb::UnifiedVectorFormat::GetData<T>(format_)[format_.sel->get_index(row)];
  }
  [[nodiscard]] std::string_view text_at(duckdb::idx_t row) const;
  void cast_to(const duckdb::LogicalType& type, duckdb::idx_t count, duckdb::ClientContext& context);
  void write_text(duckdb::idx_t row, std::string& out) const;
  void write_binary(duckdb::idx_t row, std::string& out) const;
  void write_text_array(duckdb::idx_t row, std::string& out) const;
  void write_binary_array(duckdb::idx_t row, std::string& out) const;

  PgType type_;
  bool is_binary_;
  std::unique_ptr<duckdb::Vector> values_;
  duckdb::UnifiedVectorFormat format_;
  std::unique_ptr<ColumnWriter> elements_;  // of an array
};

// Appends the number of values, and each with its length.
void write_row(const std::vector<ColumnWriter>& columns, duckdb::idx_t row, std::string& out);

}  // namespace merganser::server
