#include "server/values/value_reader.h"

#include <charconv>
#include <format>

#include "duck/sql_text.h"
#include "duckdb/main/client_context.hpp"
#include "merganser/parameter.h"
#include "server/values/numeric.h"

namespace merganser::server {
namespace {

using duckdb::ClientContext;
using duckdb::Value;

// The narrowest type that holds the number. One with an exponent, NaN or an infinity becomes a DOUBLE.
Value number_of(std::string_view text, ClientContext& context) {
  text = trim(text);
  const bool is_plain = text.find_first_not_of("+-.0123456789") == std::string_view::npos;
  const std::string type = is_plain ? std::get<Parameter::Typed>(Parameter::decimal(text).form()).type : "DOUBLE";
  return Value(std::string(text)).CastAs(context, duckdb::TransformStringToLogicalType(type, context));
}

// Reads "\x0a1b", or the older form, in which "\\" and "\012" stand among plain bytes.
Value blob_of_text(std::string_view text) {
  std::string bytes;
  const auto add_digits = [&](std::size_t count, int base) {
    std::uint8_t byte = 0;
    const std::string_view digits = text.substr(0, count);
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), byte, base);
    if (digits.size() < count || end != digits.end() || error != std::errc()) {
      throw PgError(kBadText, "A BYTEA has a wrong escape");
    }
    bytes += static_cast<char>(byte);
    text.remove_prefix(count);
  };
  if (text.starts_with("\\x")) {
    for (text.remove_prefix(2); !text.empty();) {
      add_digits(2, 16);
    }
  }
  while (!text.empty()) {
    if (text[0] == '\\' && !text.starts_with("\\\\")) {
      text.remove_prefix(1);
      add_digits(3, 8);
    } else {
      bytes += text[0];
      text.remove_prefix(text[0] == '\\' ? 2 : 1);
    }
  }
  return Value::BLOB_RAW(bytes);
}

Value scalar_of_text(std::string_view text, PgType type, ClientContext& context) {
  if (type.scalar->id == Pg::kBytea) {
    return blob_of_text(text);
  }
  if (type.scalar->id == Pg::kNumeric) {
    return number_of(text, context);
  }
  std::string plain(text);
  if (type.scalar->category == 'D' && plain.ends_with(" BC")) {
    plain.resize(plain.size() - 3);
    plain.insert(std::min(plain.find(' '), plain.size()), " (BC)");
  }
  return Value(std::move(plain)).CastAs(context, type.held_as());
}

template <class Count>
Count since_1970(Count count, Count epoch, const ByteReader& in) {
  constexpr Count kGreatest = std::numeric_limits<Count>::max();
  if (count == kGreatest || count == std::numeric_limits<Count>::min()) {
    return count == kGreatest ? kGreatest : -kGreatest;
  }
  in.require(count < kGreatest - epoch, "A date is out of range");
  return count + epoch;
}

duckdb::dtime_t read_time(ByteReader& in) {
  const auto micros = in.number<std::int64_t>();
  in.require(micros >= 0 && micros <= duckdb::Interval::MICROS_PER_DAY, "A time is out of range");
  return duckdb::dtime_t(micros);
}

Value read_time_with_zone(ByteReader& in) {
  const duckdb::dtime_t time = read_time(in);
  const auto to_the_west = in.number<std::int32_t>();
  in.require(to_the_west >= -duckdb::dtime_tz_t::MAX_OFFSET && to_the_west <= duckdb::dtime_tz_t::MAX_OFFSET,
             "A time zone is out of range");
  return Value::TIMETZ({time, -to_the_west});
}

Value read_bits(ByteReader& in) {
  const auto count = in.number<std::uint32_t>();
  std::string digits;
  for (const char byte : in.bytes((std::size_t{count} + 7) / 8)) {
    digits += std::format("{:08b}", static_cast<std::uint8_t>(byte));
  }
  return Value::BIT(digits.substr(0, count));
}

Value scalar_of_binary(ByteReader& in, PgType type, ClientContext& context) {
  switch (type.scalar->id) {
    case Pg::kBool:
      return Value::BOOLEAN(in.number<char>() != 0);
    case Pg::kInt2:
      return Value::SMALLINT(in.number<std::int16_t>());
    case Pg::kInt4:
      return Value::INTEGER(in.number<std::int32_t>());
    case Pg::kInt8:
      return Value::BIGINT(in.number<std::int64_t>());
    case Pg::kOid:
      return Value::UINTEGER(in.number<std::uint32_t>());
    case Pg::kFloat4:
      return Value::FLOAT(in.number<float>());
    case Pg::kFloat8:
      return Value::DOUBLE(in.number<double>());
    case Pg::kBytea:
      return Value::BLOB_RAW(std::string(in.rest()));
    case Pg::kDate:
      return Value::DATE(duckdb::date_t(since_1970(in.number<std::int32_t>(), kEpochDays, in)));
    case Pg::kTime:
      return Value::TIME(read_time(in));
    case Pg::kTimeTz:
      return read_time_with_zone(in);
    case Pg::kTimestamp:
      return Value::TIMESTAMP(duckdb::timestamp_t(since_1970(in.number<std::int64_t>(), kEpochMicroseconds, in)));
    case Pg::kTimestampTz:
      return Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(since_1970(in.number<std::int64_t>(), kEpochMicroseconds, in)));
    case Pg::kInterval: {
      const auto micros = in.number<std::int64_t>();
      const auto days = in.number<std::int32_t>();
      return Value::INTERVAL(in.number<std::int32_t>(), days, micros);
    }
    case Pg::kUuid: {
      const std::int64_t upper = in.number<std::int64_t>() ^ INT64_MIN;
      return Value::UUID(duckdb::hugeint_t(upper, in.number<std::uint64_t>()));
    }
    case Pg::kNumeric:
      return number_of(read_numeric(in), context);
    case Pg::kVarbit:
      return read_bits(in);
    case Pg::kJsonb:
      in.require(in.number<char>() == 1, "A JSONB is of an unknown version");
      return scalar_of_text(in.rest(), type, context);
    default:
      return scalar_of_text(in.rest(), type, context);
  }
}

// Each NUMERIC has its own width and scale, so they take the type that holds them all.
Value list_of(duckdb::vector<Value> elements, PgType element_type) {
  std::optional<duckdb::LogicalType> common;
  for (const Value& element : elements) {
    if (!element.IsNull()) {
      common = duckdb::LogicalType::ForceMaxLogicalType(common.value_or(element.type()), element.type());
    }
  }
  return Value::LIST(common.value_or(element_type.held_as()), std::move(elements));
}

[[noreturn]] void refuse_dimensions() { throw PgError(kNotSupported, "An array may have only one dimension"); }

// Takes one element, and the comma or brace after it, off the text. Returns nothing for NULL.
std::optional<std::string> take_array_element(std::string_view& text) {
  std::string element;
  bool is_quoted = false, was_quoted = false;
  for (text = trim(text); !text.empty() && (is_quoted || (text[0] != ',' && text[0] != '}')); text.remove_prefix(1)) {
    if (text[0] == '"') {
      is_quoted = !is_quoted;
      was_quoted = true;
    } else if (text[0] == '{' && !is_quoted) {
      refuse_dimensions();
    } else if (is_quoted || !was_quoted) {
      text.remove_prefix(text[0] == '\\' && text.size() > 1 ? 1 : 0);
      element += text[0];
    }
  }
  if (text.empty() || (text[0] == '}') != (text.size() == 1)) {
    throw PgError(kBadText, "An array's text is malformed");
  }
  text.remove_prefix(1);
  if (was_quoted) {
    return element;
  }
  return lower_case(trim(element)) == "null" ? std::nullopt : std::optional<std::string>(trim(element));
}

Value array_of_text(std::string_view text, PgType type, ClientContext& context) {
  text = trim(text);
  if (!text.starts_with('{')) {
    return Value(std::string(text)).CastAs(context, type.held_as());  // It may be in DuckDB's own form.
  }
  const PgType element_type = pg_type(type.scalar->id);
  duckdb::vector<Value> elements;
  text.remove_prefix(1);
  for (bool has_more = trim(text) != "}"; has_more; has_more = !text.empty()) {
    const std::optional<std::string> element = take_array_element(text);
    elements.push_back(element ? scalar_of_text(*element, element_type, context) : Value());
  }
  return list_of(std::move(elements), element_type);
}

Value array_of_binary(ByteReader& in, PgType type, ClientContext& context) {
  const auto dimensions = in.number<std::uint32_t>();
  static_cast<void>(in.number<std::uint32_t>());  // whether any element is NULL
  const PgType element_type = pg_type(pg_type_of_oid(in.number<Oid>()).value_or(type).scalar->id);
  if (dimensions > 1) {
    refuse_dimensions();
  }
  const std::uint32_t count = dimensions == 0 ? 0 : in.number<std::uint32_t>();
  static_cast<void>(in.bytes(dimensions * sizeof(std::int32_t)));  // the first element's index
  duckdb::vector<Value> elements;
  while (elements.size() < count) {
    const auto length = in.number<std::int32_t>();
    elements.push_back(
        length == -1 ? Value() : read_value(in.bytes(static_cast<std::size_t>(length)), element_type, true, context));
  }
  return list_of(std::move(elements), element_type);
}

}  // namespace

Value read_value(std::string_view bytes, PgType type, bool is_binary, ClientContext& context) {
  if (!is_binary) {
    return type.is_array ? array_of_text(bytes, type, context) : scalar_of_text(bytes, type, context);
  }
  ByteReader in(bytes, kBadBinary);
  Value value = type.is_array ? array_of_binary(in, type, context) : scalar_of_binary(in, type, context);
  in.expect_end();
  return value;
}

bool has_own_text_form(PgType type) { return type.is_array || type.scalar->id == Pg::kBytea; }

}  // namespace merganser::server
