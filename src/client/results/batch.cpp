#include <format>
#include <span>

#include "client/errors.h"
#include "client/results/json_text.h"
#include "client/results/result_state.h"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "merganser/error.h"
#include "merganser/result.h"

namespace merganser {
namespace {

void check_cell(const duckdb::DataChunk& chunk, std::size_t row, std::size_t column) {
  if (row >= chunk.size() || column >= chunk.ColumnCount()) {
    throw UsageError(std::format("There is no cell ({}, {}) in a batch of {} rows and {} columns", row, column,
                                 chunk.size(), chunk.ColumnCount()));
  }
}

std::unique_ptr<duckdb::Vector> cast_to_text(duckdb::Vector& values, std::size_t count,
                                             duckdb::ClientContext& context) {
  try {
    auto text = std::make_unique<duckdb::Vector>(duckdb::LogicalType::VARCHAR, count);
    duckdb::VectorOperations::Cast(context, values, *text, count);
    text->Flatten(count);
    return text;
  } catch (...) {
    rethrow_as_public_error();
  }
}

}  // namespace

Batch::Batch(std::unique_ptr<State> state) : state_(std::move(state)) {}
Batch::Batch(Batch&& other) noexcept = default;
Batch& Batch::operator=(Batch&& other) noexcept = default;
Batch::~Batch() = default;

std::size_t Batch::row_count() const { return state_->chunk->size(); }

std::size_t Batch::column_count() const { return state_->chunk->ColumnCount(); }

std::optional<std::string_view> Batch::text(std::size_t row, std::size_t column) const {
  check_cell(*state_->chunk, row, column);
  std::unique_ptr<duckdb::Vector>& texts = state_->texts[column];
  if (!texts) {
    texts = cast_to_text(state_->chunk->data[column], row_count(), state_->session->context());
  }
  if (!duckdb::FlatVector::Validity(*texts).RowIsValid(row)) {
    return std::nullopt;
  }
  const duckdb::string_t& text = std::span(duckdb::FlatVector::GetData<duckdb::string_t>(*texts), row_count())[row];
  return std::string_view(text.GetData(), text.GetSize());
}

Value Batch::value(std::size_t row, std::size_t column) const {
  check_cell(*state_->chunk, row, column);
  const duckdb::Vector& values = state_->chunk->data[column];
  if (duckdb::FlatVector::IsNull(values, row)) {
    return Null();
  }
  using enum duckdb::LogicalTypeId;
  switch (values.GetType().id()) {
    case BOOLEAN:
      return values.GetValue(row).GetValue<bool>();
    case TINYINT:
    case SMALLINT:
    case INTEGER:
    case BIGINT:
    case UTINYINT:
    case USMALLINT:
    case UINTEGER:
      return values.GetValue(row).GetValue<std::int64_t>();
    case UBIGINT:
      return values.GetValue(row).GetValue<std::uint64_t>();
    case FLOAT:
    case DOUBLE:
      return values.GetValue(row).GetValue<double>();
    case BLOB: {
      const duckdb::Value blob = values.GetValue(row);
      const auto bytes = std::as_bytes(std::span(duckdb::StringValue::Get(blob)));
      return Blob(bytes.begin(), bytes.end());
    }
    default:
      return std::string(text(row, column).value_or(""));
  }
}

std::string Batch::json(std::size_t row) const {
  check_cell(*state_->chunk, row, 0);
  std::string out;
  for (std::size_t column = 0; column < column_count(); ++column) {
    out += column == 0 ? '{' : ',';
    out += (*state_->json_keys)[column];
    out += ':';
    const duckdb::Vector& values = state_->chunk->data[column];
    if (values.GetType().IsNested()) {
      append_json_value(values.GetValue(row), state_->session->context(), out);
    } else if (const auto cell = text(row, column)) {
      append_json_scalar(*cell, values.GetType(), out);
    } else {
      out += "null";
    }
  }
  return out + '}';
}

}  // namespace merganser
