#include "duck/readers/text_values.h"

#include <charconv>

#include "duck/readers/text_binding.h"
#include "duck/sql_text.h"
#include "duckdb/common/operator/cast_operators.hpp"
#include "duckdb/common/type_visitor.hpp"

namespace merganser {
namespace {

using enum duckdb::LogicalTypeId;
using duckdb::FlatVector;

template <class Value>
bool parse_as(std::string_view text, void* value) {
  if constexpr (std::is_same_v<Value, std::int64_t> || std::is_same_v<Value, double>) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), *static_cast<Value*>(value));
    return error == std::errc() && end == text.end();
  }
  return duckdb::TryCast::Operation(duckdb::string_t(text.data(), text.size()), *static_cast<Value*>(value), true);
}

std::string significant_digits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, std::min(number.find('e'), number.find('E')))) {
    if (c > '0' || (c == '0' && !digits.empty())) {
      digits += c;
    }
  }
  return digits.erase(digits.find_last_not_of('0') + 1);
}

bool read_number(std::string_view text, duckdb::LogicalTypeId type, char mark, void* value) {
  const std::string_view size = text.substr(text.starts_with('-') ? 1 : 0);
  // A number with a leading zero, such as 007, is a code.
  if (size.size() > 1 && size[0] == '0' && std::isdigit(size[1]) != 0) {
    return false;
  }
  if (type == BIGINT) {
    return parse_as<std::int64_t>(text, value);
  }
  if (type == HUGEINT) {
    return std::ranges::all_of(size, ::isdigit) && parse_as<duckdb::hugeint_t>(text, value);
  }
  const std::size_t point = std::min(size.find('.'), size.size()), fraction = size.size() - point;
  if (mark == ',' ? fraction > 0 : mark == '?' && fraction == 4 && point < 4 && size[0] != '0') {
    return false;
  }
  std::string with_point;
  if (mark == ',') {
    text = with_point = duckdb::StringUtil::Replace(std::string(text), ",", ".");
  }
  if (!parse_as<double>(text, value)) {
    return false;
  }
  // The double must give back all the digits. A number of up to 17 digits, most of them decimals, is accepted without
  // that test, as it was printed from a double anyway.
  if (text.size() <= 15 || (fraction > 9 && size.size() <= (size[0] == '0' ? 19U : 18U))) {
    return true;
  }
  const std::size_t digits = significant_digits(text).size();
  if (digits <= 15 || (digits <= 17 && text.find('.') < text.size() - 9)) {
    return true;
  }
  const double read = *static_cast<double*>(value);
  return significant_digits(text) == significant_digits(std::format("{:.{}e}", read, digits - 1)) &&
         (point < size.size() || mark == 'g' || std::abs(read) <= 0x1p53);
}

// A time with an offset is a TIMESTAMPTZ, except that JSON's Z is a TIMESTAMP in UTC.
bool read_timestamp(std::string_view text, duckdb::LogicalTypeId type, char mark, duckdb::timestamp_t& time) {
  duckdb::string_t zone("");
  bool has_offset = false;
  std::int32_t nanos = 0;
  const auto result =
      duckdb::Timestamp::TryConvertTimestampTZ(text.data(), text.size(), time, true, has_offset, zone, &nanos);
  return result == duckdb::TimestampCastResult::SUCCESS && (zone.Empty() || zone == "UTC") &&
         (has_offset == (type == TIMESTAMP_TZ) || (mark == 'j' && text.ends_with('Z'))) &&
         (type == TIMESTAMP_NS ? parse_as<duckdb::timestamp_ns_t>(text, &time) : nanos == 0);
}

}  // namespace

Reading::Reading(duckdb::LogicalTypeId type, const std::string& date_format) : type(type) {
  if (!date_format.empty()) {
    duckdb::StrTimeFormat::ParseFormatSpecifier(date_format, format);
  }
}

bool Reading::read(std::string_view text, char mark, void* value) const {
  if (type == BIGINT || type == HUGEINT || type == DOUBLE) {
    return read_number(text, type, mark, value) || (mark == 'g' && casts_as_written(text, type, value));
  }
  if (type == VARCHAR) {
    return mark != '0';
  }
  // Short words such as F and NO may mean anything, so they are not read as booleans.
  if (type == BOOLEAN) {
    return text.size() > 3 && parse_as<bool>(text, value);
  }
  if (type == TIME) {
    return text.size() > 3 && text.size() < 16 && parse_as<duckdb::dtime_t>(text, value);
  }
  auto& time = *static_cast<duckdb::timestamp_t*>(value);
  if (text.size() >= 10 && text[4] == '-' && text[7] == '-') {
    return type == DATE ? text.size() == 10 && parse_as<duckdb::date_t>(text, value)
                        : read_timestamp(text, type, mark, time);
  }
  // A format alone would also accept 15 as a whole year, and a version number such as 1.2.10 as a date.
  duckdb::StrpTimeFormat::ParseResult parts{};
  return !format.Empty() && (text.size() > 7 || format.format_specifier[2] == '/') &&
         format.Parse(text.data(), text.size(), parts, true) && !parts.is_special && parts.data[0] > 999 &&
         (type == DATE ? parts.TryToDate(*static_cast<duckdb::date_t*>(value)) : parts.TryToTimestamp(time));
}

void TextColumn::add(std::string_view text, char mark, const std::vector<Reading>& candidates) {
  duckdb::hugeint_t value{};
  if (readings.empty()) {
    std::ranges::transform(candidates, back_inserter(readings), [](auto& one) { return &one; });
  } else if (readings[0]->format.Empty() && (readings[0]->type != BIGINT || text.size() < 16) &&
             readings[0]->type != HUGEINT && readings[0]->read(text, mark, &value)) {
    return;  // The value then suits the other readings too, which are wider.
  }
  std::erase_if(readings, [&](const Reading* reading) { return !reading->read(text, mark, &value); });
}

duckdb::LogicalType as_text(const duckdb::LogicalType& type) {
  return duckdb::TypeVisitor::VisitReplace(type, [](const duckdb::LogicalType& part) {
    return part.IsNested() || part.IsJSONType() || part.id() == UUID ? part : VARCHAR;
  });
}

ValueCast text_cast(duckdb::ClientContext& client, duckdb::BaseFileReader& file, duckdb::idx_t column,
                    const std::string& notation) {
  return [&client, &file, column, notation](duckdb::Vector& from, duckdb::Vector& to, duckdb::idx_t count) {
    const char mark = notation[0];
    const bool is_csv = file.UseCastMap(), is_text = from.GetType() == to.GetType();
    const Reading reading(to.GetType().id(), notation.substr(1));
    const std::size_t width = duckdb::GetTypeIdSize(to.GetType().InternalType());
    is_text ? to.Reference(from) : FlatVector::Validity(to).Copy(FlatVector::Validity(from), count);
    for (duckdb::idx_t row = 0; row < count && (is_csv || !is_text); ++row) {
      if (FlatVector::IsNull(from, row)) {
        continue;
      }
      duckdb::string_t& cell = FlatVector::GetData<duckdb::string_t>(from)[row];
      std::string_view text(cell.GetData(), cell.GetSize());
      if (is_csv && mark != '-') {
        text = trim(text);
      }
      if (is_csv && text.empty()) {
        FlatVector::SetNull(to, row, true);
      } else if (is_text && mark == ' ') {
        cell = duckdb::string_t(text.data(), text.size());
      } else if (!reading.read(text, mark, FlatVector::GetData(to) + (row * width))) {
        refuse_value(client, file, column, std::string(text), is_text ? "empty" : to.GetType().ToString());
      }
    }
  };
}

}  // namespace merganser
