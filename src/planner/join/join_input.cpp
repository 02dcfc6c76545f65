#include "planner/join/join_input.h"

namespace merganser {

std::optional<std::vector<std::uint32_t>> JoinInput::hashed_keys() const {
  std::vector<adapt::JoinKey> join_keys;
  join_keys.reserve(keys.size());
  for (const KeySpec& key : keys) {
    join_keys.push_back({.column = key.column, .null_safe = key.null_safe});
  }
  return adapt::hashed_on(placement(), join_keys);
}

JoinInput plan_input(Planner& planner, OperatorPtr child, InputRequest request) {
  Demand demand{
      .columns = request.used, .filters = std::move(request.filters), .together_by = std::move(request.together_by)};
  for (const Expressions* list : {&request.keys, &request.extras}) {
    for (const ExpressionPtr& expression : *list) {
      for_each_column(*expression, [&](Column column) { demand.columns[column] = true; });
      if (const std::optional<Column> column = plain_column(*expression)) {
        request.used[*column] = true;
      }
    }
  }
  JoinInput input;
  input.rows = planner.plan(std::move(child), std::move(demand));
  input.original_columns = request.used.size();
  input.column_of.resize(input.original_columns);

  Expressions columns;
  for (Column column = 0; column < input.original_columns; ++column) {
    input.column_of[column] = columns.size();
    if (request.used[column]) {
      columns.push_back(column_ref(input.rows.types(), column));
    }
  }
  const auto place = [&](ExpressionPtr& expression) -> Column {
    if (const std::optional<Column> column = plain_column(*expression)) {
      return input.column_of[*column];
    }
    columns.push_back(std::move(expression));
    return columns.size() - 1;
  };
  for (std::size_t k = 0; k < request.keys.size(); ++k) {
    const std::optional<Column> source = source_column(*request.keys[k]);
    input.key_sources.push_back(source && request.used[*source] ? std::optional(input.column_of[*source])
                                                                : std::nullopt);
    input.keys.push_back({.column = place(request.keys[k]), .null_safe = request.null_safe[k]});
  }
  for (ExpressionPtr& extra : request.extras) {
    input.extras.push_back(place(extra));
  }
  // Rows need a column to be counted by.
  if (columns.empty()) {
    columns.push_back(constant(duckdb::Value::BOOLEAN(true)));
  }
  input.rows.project(std::move(columns));
  return input;
}

}  // namespace merganser
