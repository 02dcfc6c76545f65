#include "server/values/column_writer.h"

#include <format>

#include "duck/sql_text.h"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "server/values/numeric.h"

namespace merganser::server {
namespace {

using duckdb::idx_t;
using duckdb::LogicalType;

void put_hex(std::string& out, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  out += "\\x";
  for (const char byte : bytes) {
    out += kDigits[static_cast<std::uint8_t>(byte) >> 4U];
    out += kDigits[static_cast<std::uint8_t>(byte) & 15U];
  }
}

// DuckDB writes "0044-03-15 (BC) 12:00:00", and PostgreSQL "0044-03-15 12:00:00 BC".
void put_date_text(std::string& out, std::string_view text) {
  constexpr std::string_view kEra = " (BC)";
  const std::size_t era = text.find(kEra);
  out += text.substr(0, era);
  if (era != std::string_view::npos) {
    out += text.substr(era + kEra.size());
    out += " BC";
  }
}

void put_float_text(std::string& out, std::string_view text) {
  if (text.ends_with("nan")) {
    out += "NaN";
  } else if (text.ends_with("inf")) {
    out += text.starts_with('-') ? "-Infinity" : "Infinity";
  } else {
    out += text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0));
  }
}

void put_interval_text(std::string& out, std::string_view text) {
  const std::size_t month = text.find("month");
  out += text.substr(0, month);
  if (month != std::string_view::npos) {
    out += "mon";
    out += text.substr(month + std::string_view("month").size());
  }
}

void put_bits(std::string& out, std::string_view digits) {
  put(out, static_cast<std::int32_t>(digits.size()));
  for (std::size_t start = 0; start < digits.size(); start += 8) {
    unsigned byte = 0;
    for (std::size_t i = start; i < start + 8; ++i) {
      byte = (byte << 1U) | (i < digits.size() && digits[i] == '1' ? 1U : 0U);
    }
    out += static_cast<char>(byte);
  }
}

// Both systems take the greatest and the least numbers for the infinities.
template <class Count>
Count since_2000(Count count, Count epoch) {
  constexpr Count kGreatest = std::numeric_limits<Count>::max();
  if (count == kGreatest) {
    return count;
  }
  return count <= -kGreatest + epoch ? std::numeric_limits<Count>::min() : count - epoch;
}

void put_array_element(std::string& out, std::string_view text) {
  if (!text.empty() && text.find_first_of("{},\"\\ \t\n\r\v\f") == std::string_view::npos &&
      (text.size() != 4 || lower_case(text) != "null")) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) {
    out += c == '"' || c == '\\' ? "\\" : "";
    out += c;
  }
  out += '"';
}

}  // namespace

ColumnWriter::ColumnWriter(duckdb::Vector& values, idx_t count, PgType type, bool is_binary,
                           duckdb::ClientContext& context)
    : type_(type), is_binary_(is_binary), values_(std::make_unique<duckdb::Vector>(values)) {
  const Pg id = type.scalar->id;
  if (type.is_array) {
    if (values.GetType().id() != duckdb::LogicalTypeId::LIST) {
      const bool is_fixed = values.GetType().id() == duckdb::LogicalTypeId::ARRAY;
      cast_to(is_fixed ? LogicalType::LIST(duckdb::ArrayType::GetChildType(values.GetType())) : type.held_as(), count,
              context);
    }
    elements_ =
        std::make_unique<ColumnWriter>(duckdb::ListVector::GetEntry(*values_),
                                       duckdb::ListVector::GetListSize(*values_), pg_type(id), is_binary, context);
  } else {
    const bool is_any_number = id == Pg::kNumeric;
    if (!is_any_number) {
      cast_to(type.scalar->held_as, count, context);
    }
    // These are written from DuckDB's text.
    if (is_any_number || id == Pg::kVarbit || (!is_binary && id != Pg::kBytea)) {
      cast_to(LogicalType::VARCHAR, count, context);
    }
  }
  values_->ToUnifiedFormat(count, format_);
}

void ColumnWriter::cast_to(const LogicalType& type, idx_t count, duckdb::ClientContext& context) {
  if (values_->GetType().id() == type.id()) {
    return;
  }
  auto cast = std::make_unique<duckdb::Vector>(type, std::max<idx_t>(count, 1));
  duckdb::VectorOperations::Cast(context, *values_, *cast, count);
  values_ = std::move(cast);
}

std::string_view ColumnWriter::text_at(idx_t row) const {
  const auto& text = at<duckdb::string_t>(row);
  return {text.GetData(), text.GetSize()};
}

void ColumnWriter::write(idx_t row, std::string& out) const {
  if (elements_) {
    is_binary_ ? write_binary_array(row, out) : write_text_array(row, out);
  } else {
    is_binary_ ? write_binary(row, out) : write_text(row, out);
  }
}

void ColumnWriter::write_with_length(idx_t row, std::string& out) const {
  if (is_null(row)) {
    return put(out, std::int32_t{-1});
  }
  const LengthField length(out);
  write(row, out);
  length.close(/*counts_itself=*/false);
}

void ColumnWriter::write_text(idx_t row, std::string& out) const {
  const std::string_view text = text_at(row);
  switch (type_.scalar->id) {
    case Pg::kBool:
      out += text[0];
      return;
    case Pg::kBytea:
      return put_hex(out, text);
    case Pg::kFloat4:
    case Pg::kFloat8:
      return put_float_text(out, text);
    case Pg::kDate:
    case Pg::kTimestamp:
    case Pg::kTimestampTz:
      return put_date_text(out, text);
    case Pg::kInt2Vector:
      std::ranges::copy_if(text_at(row), std::back_inserter(out),
                           [](char c) { return c != '[' && c != ']' && c != ','; });
      return;
    case Pg::kInterval:
      return put_interval_text(out, text);
    default:
      out += text;
  }
}

void ColumnWriter::write_binary(idx_t row, std::string& out) const {
  switch (type_.scalar->id) {
    case Pg::kBool:
      return put(out, at<bool>(row));
    case Pg::kInt2:
      return put(out, at<std::int16_t>(row));
    case Pg::kInt4:
      return put(out, at<std::int32_t>(row));
    case Pg::kOid:
      return put(out, at<std::uint32_t>(row));
    case Pg::kFloat4:
      return put(out, at<float>(row));
    case Pg::kInt8:
    case Pg::kTime:
      return put(out, at<std::int64_t>(row));
    case Pg::kFloat8:
      return put(out, at<double>(row));
    case Pg::kDate:
      return put(out, since_2000(at<std::int32_t>(row), kEpochDays));
    case Pg::kTimestamp:
    case Pg::kTimestampTz:
      return put(out, since_2000(at<std::int64_t>(row), kEpochMicroseconds));
    case Pg::kTimeTz:
      put(out, at<duckdb::dtime_tz_t>(row).time().micros);
      return put(out, -at<duckdb::dtime_tz_t>(row).offset());  // PostgreSQL counts to the west.
    case Pg::kInterval:
      put(out, at<duckdb::interval_t>(row).micros);
      put(out, at<duckdb::interval_t>(row).days);
      return put(out, at<duckdb::interval_t>(row).months);
    case Pg::kUuid:  // DuckDB flips the top bit, so that the numbers sort as the texts do.
      put(out, at<duckdb::hugeint_t>(row).upper ^ INT64_MIN);
      return put(out, at<duckdb::hugeint_t>(row).lower);
    case Pg::kNumeric:
      if (text_at(row).find_first_not_of("-.0123456789") != std::string_view::npos) {
        throw PgError(kBadBinary, std::format("The column was described as NUMERIC, but holds {}", text_at(row)));
      }
      return put_numeric(out, text_at(row));
    case Pg::kVarbit:
      return put_bits(out, text_at(row));
    default:
      out += text_at(row);
  }
}

void ColumnWriter::write_text_array(idx_t row, std::string& out) const {
  const auto& list = at<duckdb::list_entry_t>(row);
  out += '{';
  std::string text;
  for (idx_t element = list.offset; element < list.offset + list.length; ++element) {
    out += element == list.offset ? "" : ",";
    if (elements_->is_null(element)) {
      out += "NULL";
      continue;
    }
    text.clear();
    elements_->write(element, text);
    put_array_element(out, text);
  }
  out += '}';
}

void ColumnWriter::write_binary_array(idx_t row, std::string& out) const {
  const auto& list = at<duckdb::list_entry_t>(row);
  const auto elements = std::views::iota(list.offset, list.offset + list.length);
  put(out, std::int32_t{list.length == 0 ? 0 : 1});  // dimensions
  put(out,
      std::int32_t{std::ranges::any_of(elements, [&](idx_t element) { return elements_->is_null(element); }) ? 1 : 0});
  put(out, static_cast<Oid>(type_.scalar->id));
  if (list.length > 0) {
    put(out, static_cast<std::int32_t>(list.length));
    put(out, std::int32_t{1});  // the first element's index
  }
  for (const idx_t element : elements) {
    elements_->write_with_length(element, out);
  }
}

void write_row(const std::vector<ColumnWriter>& columns, idx_t row, std::string& out) {
  put(out, static_cast<std::int16_t>(columns.size()));
  for (const ColumnWriter& column : columns) {
    column.write_with_length(row, out);
  }
}

}  // namespace merganser::server
