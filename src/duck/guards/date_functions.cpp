// Guards the functions of dates and times that are wrong for some arguments.
#include <atomic>

#include "duck/function_edits.h"
#include "duck/guards/guard_list.h"
#include "duckdb/common/enums/date_part_specifier.hpp"

namespace merganser {
namespace {

using duckdb::DataChunk;
using duckdb::idx_t;
using duckdb::Vector;

// In date_diff, the number of weeks or microseconds wraps around if the dates are 290,000 years or more apart.
void mend_distant_dates(DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
                        const duckdb::scalar_function_t& original) {
  constexpr std::int64_t kMostSafeDays = std::numeric_limits<std::int64_t>::max() / duckdb::Interval::MICROS_PER_DAY;
  original(arguments, state, result);
  const auto columns = arguments.ToUnifiedFormat();
  const auto days = [&](idx_t column, idx_t row) -> std::int64_t {
    return columns[column].GetData<duckdb::date_t>()[columns[column].sel->get_index(row)].days;
  };
  const idx_t count = arguments.AllConstant() ? 1 : arguments.size();
  for (idx_t row = 0; row < count; ++row) {
    const std::int64_t distance = days(2, row) - days(1, row);
    if (std::abs(distance) <= kMostSafeDays || result.GetValue(row).IsNull()) {
      continue;
    }
    const duckdb::DatePartSpecifier part = duckdb::GetDatePartSpecifier(arguments.GetValue(0, row).ToString());
    if (part == duckdb::DatePartSpecifier::MICROSECONDS) {
      throw duckdb::OutOfRangeException("Overflow in the number of microseconds between two dates");
    }
    if (part == duckdb::DatePartSpecifier::WEEK || part == duckdb::DatePartSpecifier::YEARWEEK) {
      result.SetValue(row, duckdb::Value::BIGINT(distance / duckdb::Interval::DAYS_PER_WEEK));
    }
  }
}

// With several formats, strptime reads a row that has no time zone in the zone of an earlier row of its batch.
void parse_row_by_row(DataChunk& arguments, duckdb::ExpressionState& state, Vector& result,
                      const duckdb::scalar_function_t& original) {
  if (arguments.AllConstant()) {
    return original(arguments, state, result);
  }
  DataChunk one_row;
  one_row.InitializeEmpty(arguments.GetTypes());
  for (idx_t row = 0; row < arguments.size(); ++row) {
    one_row.Slice(arguments, duckdb::SelectionVector(row, 1), 1);
    Vector parsed(result.GetType(), 1);
    original(one_row, state, parsed);
    result.SetValue(row, parsed.GetValue(0));
  }
}

// DuckDB's bind callback, which is the same for strptime and try_strptime, and in every database.
std::atomic<duckdb::bind_scalar_function_t> original_strptime_bind;

duckdb::unique_ptr<duckdb::FunctionData> bind_strptime(duckdb::ClientContext& client, duckdb::ScalarFunction& function,
                                                       Expressions& arguments) {
  auto data = original_strptime_bind.load()(client, function, arguments);
  if (function.GetReturnType().id() == duckdb::LogicalTypeId::TIMESTAMP_TZ) {
    wrap_function(function, parse_row_by_row);
  }
  return data;
}

}  // namespace

void guard_date_functions(duckdb::ExtensionLoader& catalog) {
  wrap_functions(catalog, {"date_diff", "datediff"}, duckdb::LogicalTypeId::DATE, mend_distant_dates);
  for_each_overload(catalog, {"strptime", "try_strptime"}, [](duckdb::ScalarFunction& function) {
    if (function.arguments.back().id() != duckdb::LogicalTypeId::LIST) {
      return;
    }
    original_strptime_bind = function.GetBindCallback();
    function.SetBindCallback(bind_strptime);
  });
}

// DuckDB's cast from text to TIMETZ accepts any number of hours, as a cast to an interval does.
void guard_hours_of_day(duckdb::Binder& binder, OperatorPtr& plan) {
  using duckdb::BoundCastExpression;
  using duckdb::LogicalType;
  const auto check_hours = [&](ExpressionPtr& time) {
    if (time->GetExpressionClass() != duckdb::ExpressionClass::BOUND_CAST ||
        time->return_type != LogicalType::TIME_TZ) {
      return;
    }
    const auto& cast = time->Cast<BoundCastExpression>();
    if (cast.child->return_type != LogicalType::VARCHAR || cast.IsVolatile()) {
      return;
    }
    ExpressionPtr is_past_midnight =
        compare(duckdb::ExpressionType::COMPARE_GREATERTHAN,
                BoundCastExpression::AddCastToType(binder.context, time->Copy(), LogicalType::TIME),
                constant(duckdb::Value::TIME(duckdb::dtime_t(duckdb::Interval::MICROS_PER_DAY))));
    ExpressionPtr instead =
        cast.try_cast ? constant(duckdb::Value(LogicalType::TIME_TZ))
                      : failure(binder.context, "A time of day cannot be past 24:00:00", LogicalType::TIME_TZ);
    time = case_when(std::move(is_past_midnight), std::move(instead), std::move(time));
  };
  for_each_operator(plan, [&](OperatorPtr& op) { for_each_expression(*op, check_hours); });
}

}  // namespace merganser
