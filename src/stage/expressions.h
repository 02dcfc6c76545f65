// Small questions about, and changes to, expressions whose columns are positions.
#pragma once

#include <functional>
#include <optional>

#include "duck/plan_edits.h"
#include "stage/step.h"

namespace merganser {

using Column = std::uint32_t;
// For each output column of an operator, the input column with the same values, if there is one.
using ColumnSources = std::vector<std::optional<Column>>;

[[nodiscard]] ExpressionPtr column_ref(const Types& types, Column column);
[[nodiscard]] Expressions column_refs(const Types& types, std::size_t count);
[[nodiscard]] Expressions copy_all(const Expressions& expressions);
// Null if there are none.
[[nodiscard]] ExpressionPtr conjunction_of(Expressions terms);

// For rows that have not been seen yet.
[[nodiscard]] double assumed_row_bytes(const Types& types);

// Whether it is a signed integer of at most 64 bits, and so is its own word in a key.
[[nodiscard]] bool is_plain_integer(const LogicalType& type);
// Whether the cast only widens an integer, to at most 64 bits.
[[nodiscard]] bool widens(const LogicalType& from, const LogicalType& to);
[[nodiscard]] std::optional<Column> plain_column(const Expression& expression);
// Also through a cast that widens an integer, which changes neither the value's word nor its hash.
[[nodiscard]] std::optional<Column> source_column(const Expression& expression);

void for_each_column(const Expression& expression, const std::function<void(Column)>& visit);
void renumber_columns(ExpressionPtr& expression, const std::function<Column(Column)>& renumber);
// For a condition over two sides' columns, one side after the other.
void swap_column_sides(ExpressionPtr& condition, Column first_count, Column second_count);

// What a projection map passes on of `input_count` columns. An empty map passes all.
[[nodiscard]] std::vector<Column> mapped_columns(const duckdb::vector<idx_t>& map, std::size_t input_count);
[[nodiscard]] ColumnSources identity_sources(std::size_t count);

}  // namespace merganser
