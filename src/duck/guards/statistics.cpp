// Keeps DuckDB's optimizer from drawing conclusions that do not follow from its statistics.
#include <algorithm>
#include <array>
#include <string_view>

#include "duck/guards/guard_list.h"

namespace merganser {
namespace {

// Each of these functions claims that its result is NULL only if its argument is NULL, but the result is NULL for an
// infinite date too.
constexpr auto kBoundedDateParts = std::to_array<std::string_view>(
    {"month",     "day",  "dayofmonth", "quarter",    "dayofweek",     "weekday",        "isodow",
     "dayofyear", "week", "weekofyear", "nanosecond", "microsecond",   "millisecond",    "second",
     "minute",    "hour", "era",        "timezone",   "timezone_hour", "timezone_minute"});

// DuckDB reads an ungrouped min or max from the statistics of row groups. If filters rule out every row group, DuckDB
// reads the first entry of an empty list.
void keep_extremes_from_statistics(duckdb::LogicalAggregate& aggregate) {
  Operator* source = aggregate.children[0].get();
  while (source->type == OperatorType::LOGICAL_PROJECTION) {
    source = source->children[0].get();
  }
  if (!aggregate.groups.empty() || source->type != OperatorType::LOGICAL_GET) {
    return;
  }
  auto& scan = source->Cast<duckdb::LogicalGet>();
  for (const ExpressionPtr& expression : aggregate.expressions) {
    const std::string& name = expression->Cast<duckdb::BoundAggregateExpression>().function.name;
    if ((name == "min" || name == "max") && !scan.table_filters.filters.empty()) {
      scan.function.get_partition_stats = nullptr;
    }
  }
}

}  // namespace

void distrust_statistics(OperatorPtr& plan) {
  for_each_operator(plan, [](OperatorPtr& op) {
    if (op->type == OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
      keep_extremes_from_statistics(op->Cast<duckdb::LogicalAggregate>());
    }
    for_each_expression(*op, [](ExpressionPtr& expression) {
      duckdb::BoundFunctionExpression* call = as_call(*expression);
      if (call != nullptr && std::ranges::count(kBoundedDateParts, call->function.name) != 0) {
        call->function.SetStatisticsCallback(nullptr);
      }
    });
  });
}

}  // namespace merganser
