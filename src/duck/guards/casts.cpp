// Guards the casts of numbers, times and text that give a wrong value, fail on a valid value, or throw under TRY_CAST.
#include <algorithm>

#include "duck/cast_edits.h"
#include "duck/guards/guard_list.h"
#include "duckdb/common/operator/cast_operators.hpp"

namespace merganser {
namespace {

using duckdb::LogicalType;
using duckdb::string_t;
using duckdb::Vector;

// To see whether a decimal fits a type with fewer places, DuckDB rounds it to a whole number, and so finds 9.90 too
// large for DECIMAL(3, 2). So the cast is made in two steps. The first rounds into a type that is sure to fit, which
// needs no check. The second only narrows the type, and DuckDB checks that correctly.
bool round_then_narrow(const CastCall& cast) {
  using duckdb::DecimalType;
  const int scale = DecimalType::GetScale(cast.result.GetType());
  const int dropped = DecimalType::GetScale(cast.source.GetType()) - scale;
  const int safe_width = DecimalType::GetWidth(cast.source.GetType()) - dropped + 1;
  if (dropped <= 0 || safe_width <= DecimalType::GetWidth(cast.result.GetType())) {
    return cast.run_original();
  }
  Vector rounded(LogicalType::DECIMAL(safe_width, scale), cast.count);
  duckdb::CastFunctionSet built_in;
  duckdb::GetCastFunctionInput no_context;
  const auto round = built_in.GetCastFunction(cast.source.GetType(), rounded.GetType(), no_context).function;
  const auto narrow = built_in.GetCastFunction(rounded.GetType(), cast.result.GetType(), no_context).function;
  return round(cast.source, rounded, cast.count, cast.parameters) &&
         narrow(rounded, cast.result, cast.count, cast.parameters);
}

// DuckDB ignores a number at the very end of an interval's text. It also ignores "ago" after the most negative count.
bool text_to_interval(const CastCall& cast) {
  return convert_each<string_t, duckdb::interval_t>(cast, [&](string_t value) {
    std::string text = value.GetString();
    const std::size_t before_number = text.find_last_not_of("0123456789.");
    if (before_number == std::string::npos || text[before_number] == ' ' ||
        (text[before_number] == '-' && text.find(':') == std::string::npos)) {
      text += ' ';
    }
    duckdb::interval_t interval{};
    std::string error;
    if (!duckdb::Interval::FromCString(text.data(), text.size(), interval, &error, cast.parameters.strict)) {
      throw duckdb::ConversionException(error.empty() ? duckdb::CastExceptionText<string_t, duckdb::interval_t>(value)
                                                      : error);
    }
    const bool has_no_opposite = std::min(interval.months, interval.days) == std::numeric_limits<std::int32_t>::min() ||
                                 interval.micros == std::numeric_limits<std::int64_t>::min();
    if (has_no_opposite && duckdb::StringUtil::Contains(duckdb::StringUtil::Lower(text), "ago")) {
      throw duckdb::OutOfRangeException("AGO interval value is out of range");
    }
    return interval;
  });
}

// DuckDB finds a timestamp's day in microseconds. Before 1970, that gives the wrong day for a day's last nanoseconds.
bool timestamp_to_time_ns(const CastCall& cast) {
  return convert_each<duckdb::timestamp_ns_t, duckdb::dtime_ns_t>(cast, [](duckdb::timestamp_ns_t instant) {
    if (!duckdb::Timestamp::IsFinite(instant)) {
      return duckdb::Timestamp::GetTimeNs(instant);
    }
    constexpr std::int64_t kDay = duckdb::Interval::NANOS_PER_DAY;
    return duckdb::dtime_ns_t(((instant.value % kDay) + kDay) % kDay);
  });
}

// After an element that does not convert, DuckDB walks the lists of all rows. It has not initialised the lists of NULL
// rows, so all lists are set to empty first.
bool text_to_list(const CastCall& cast) {
  std::fill_n(duckdb::ListVector::GetData(cast.result), cast.count, duckdb::list_entry_t(0, 0));
  return cast.run_original();
}

}  // namespace

void guard_casts(duckdb::ExtensionLoader& catalog) {
  wrap_cast<round_then_narrow>(catalog, duckdb::LogicalTypeId::DECIMAL, duckdb::LogicalTypeId::DECIMAL);
  wrap_cast<text_to_interval>(catalog, LogicalType::VARCHAR, LogicalType::INTERVAL);
  wrap_cast<timestamp_to_time_ns>(catalog, LogicalType::TIMESTAMP_NS, LogicalType::TIME_NS);
  wrap_cast<text_to_list>(catalog, LogicalType::VARCHAR, LogicalType::LIST(LogicalType::ANY));
}

}  // namespace merganser
