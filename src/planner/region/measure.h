// One aggregate that can be computed in steps, on rows that each stand for several.
#pragma once

#include "duckdb/planner/expression/bound_aggregate_expression.hpp"
#include "planner/region/region.h"

namespace merganser {

struct Measure {
  enum class Kind : std::uint8_t {
    kCount,
    kSum,
    kExtreme,  // min, max and their kind: the extreme of partial extremes, however often each occurs
    kDistinct  // computed only at the end
  };

  Kind kind = Kind::kCount;
  ExpressionPtr call{};           // as the query has it, over the region's columns
  std::optional<InputId> home{};  // the one input that it reads, if it may be computed before that is joined
  std::optional<Column> partial{};
  std::optional<Column> counted{};  // the count of the rows that `partial` has already taken in

  [[nodiscard]] bool counts_rows() const { return kind == Kind::kCount || kind == Kind::kSum; }
  // Its next step, over the region's columns. A row stands for as many as the product of `counts`.
  [[nodiscard]] ExpressionPtr next_call(duckdb::ClientContext& client, const Region& region,
                                        const std::vector<Column>& counts) const;
};

// A count of all rows.
[[nodiscard]] Measure count_of_rows(duckdb::ClientContext& client);

// The measures that an aggregate is made of: a sum and a count for an average, and otherwise one. None if the aggregate
// must see every row, as a median must.
[[nodiscard]] std::vector<Measure> measures_of(duckdb::ClientContext& client, const Region& region,
                                               const duckdb::BoundAggregateExpression& call);

// The aggregate's value, from the results of its measures.
[[nodiscard]] ExpressionPtr value_from_measures(duckdb::ClientContext& client,
                                                const duckdb::BoundAggregateExpression& call, Expressions results);

}  // namespace merganser
