#include "planner/spread/spread_quantiles.h"

#include <cmath>

#include "duck/aggregate_binding.h"
#include "duck/quantiles.h"
#include "stage/two_phase.h"

namespace merganser {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::ExpressionType;
using duckdb::Value;

constexpr double kQuantileRowNs = 20;
// Each quantile takes stages of its own.
constexpr std::size_t kMostQuantiles = 16;
constexpr double kMostSampledRows = 8192;
constexpr double kRowsPerSampledRow = 16;
// A quantile lies within so many standard deviations of its place in the sample. If not, it only takes longer.
constexpr double kMargin = 3.5;

// Finds the values at given ranks of one call's argument.
class RankedValues {
 public:
  RankedValues(const HeldInput& input, const BoundAggregateExpression& call)
      : input_(input), fractions_(fractions_of(call)), value_(call.children[0]->Copy()) {
    if (call.filter) {
      value_ = case_when(call.filter->Copy(), std::move(value_), constant(Value(call.children[0]->return_type)));
    }
  }

  [[nodiscard]] const Expression& value() const { return *value_; }
  [[nodiscard]] idx_t count() const { return counts_.back(); }

  void place_marks(const std::vector<Value>& sample) {
    const auto size = static_cast<double>(sample.size());
    for (const double fraction : sample.empty() ? std::vector<double>() : fractions_) {
      const double margin = 1 + (kMargin * std::sqrt(size * fraction * (1 - fraction)));
      for (const double place : {(size * fraction) - margin, (size * fraction) + margin}) {
        marks_.push_back(sample[static_cast<std::size_t>(std::clamp(place, 0.0, size - 1))]);
      }
    }
    std::sort(marks_.begin(), marks_.end());
    marks_.erase(std::unique(marks_.begin(), marks_.end()), marks_.end());
  }

  // For each mark, it counts the values below it, and those up to it. Last, it counts all values.
  void add_counts(Expressions& calls) {
    first_count_ = calls.size();
    const auto add = [&](ExpressionPtr filter) {
      calls.push_back(bind_aggregate(input_.planner().client(), "count_star", {}, std::move(filter)));
    };
    for (const Value& mark : marks_) {
      add(compare(ExpressionType::COMPARE_LESSTHAN, value_->Copy(), constant(mark)));
      add(compare(ExpressionType::COMPARE_LESSTHANOREQUALTO, value_->Copy(), constant(mark)));
    }
    add(is_not_null(value_->Copy()));
  }

  void take_counts(const std::vector<Value>& totals) {
    for (std::size_t c = 0; c <= 2 * marks_.size(); ++c) {
      counts_.push_back(totals[first_count_ + c].GetValue<idx_t>());
    }
  }

  Value at(idx_t rank) {
    const std::size_t passed = std::ranges::upper_bound(counts_, rank) - counts_.begin();
    if (passed % 2 == 1) {
      return marks_[passed / 2];
    }
    if (!found_.contains(rank)) {
      fetch_from_gap(passed / 2, rank);
    }
    return found_.at(rank);
  }

 private:
  // Gap g has the values between marks g - 1 and g. The next rank comes too, since an interpolation will want it.
  void fetch_from_gap(std::size_t gap, idx_t rank) {
    Planner& planner = input_.planner();
    Fragment rows = read_in_place(input_.held());
    rows.project(expression_list(value_->Copy()));
    const ExpressionPtr column = column_ref(rows.types(), 0);
    rows.filter(gap > 0 ? compare(ExpressionType::COMPARE_GREATERTHAN, column->Copy(), constant(marks_[gap - 1]))
                        : is_not_null(column->Copy()));
    if (gap < marks_.size()) {
      rows.filter(compare(ExpressionType::COMPARE_LESSTHAN, column->Copy(), constant(marks_[gap])));
    }
    rows = planner.gather(std::move(rows), "values near a quantile");

    duckdb::vector<duckdb::BoundOrderByNode> orders;
    orders.emplace_back(duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST, column->Copy());
    rows.add_keeping_types(duckdb::make_uniq<duckdb::LogicalOrder>(std::move(orders)));
    const idx_t skipped = rank - (gap > 0 ? counts_[(2 * gap) - 1] : 0);
    rows.add_keeping_types(duckdb::make_uniq<duckdb::LogicalLimit>(
        duckdb::BoundLimitNode::ConstantValue(2),
        duckdb::BoundLimitNode::ConstantValue(static_cast<std::int64_t>(skipped))));
    for (std::vector<Value>& row : planner.stages().fetch(std::move(rows), "quantile")) {
      found_[rank++] = std::move(row[0]);
    }
  }

  const HeldInput& input_;
  std::vector<double> fractions_;
  ExpressionPtr value_;
  std::vector<Value> marks_;  // ascending values from around each quantile
  std::size_t first_count_ = 0;
  std::vector<idx_t> counts_;
  std::map<idx_t, Value> found_;
};

}  // namespace

bool can_spread_quantiles(const duckdb::LogicalAggregate& aggregate) {
  std::size_t quantiles = 0;
  for (const ExpressionPtr& expression : aggregate.expressions) {
    const auto& call = expression->Cast<BoundAggregateExpression>();
    if (is_exact_quantile(call) && !call.IsVolatile()) {
      quantiles += fractions_of(call).size();
    } else if (call.IsDistinct() || !(has_plain_state(call) || applies_twice(call))) {
      return false;
    }
  }
  return aggregate.groups.empty() && !has_several_sets(aggregate) && quantiles > 0 && quantiles <= kMostQuantiles;
}

std::optional<Fragment> spread_quantiles(const HeldInput& input, const duckdb::LogicalAggregate& aggregate) {
  if (!input.is_worth_spreading(kQuantileRowNs)) {
    return std::nullopt;
  }
  std::vector<RankedValues> ranked;
  Expressions values;
  Expressions calls;
  for (const ExpressionPtr& expression : aggregate.expressions) {
    const auto& call = expression->Cast<BoundAggregateExpression>();
    if (is_exact_quantile(call)) {
      values.push_back(ranked.emplace_back(input, call).value().Copy());
    } else {
      calls.push_back(call.Copy());
    }
  }
  const ValueRows samples = input.sorted_sample(
      values, std::min(static_cast<double>(input.held()->rows) / kRowsPerSampledRow, kMostSampledRows));
  for (std::size_t q = 0; q < ranked.size(); ++q) {
    ranked[q].place_marks(samples[q]);
    ranked[q].add_counts(calls);
  }
  const StageOutputPtr totals = input.aggregate(std::move(calls));
  const ValueRows counted = input.planner().stages().rows_of(*totals);

  Expressions results;
  auto quantile = ranked.begin();
  Column other = 0;
  for (const ExpressionPtr& expression : aggregate.expressions) {
    const auto& call = expression->Cast<BoundAggregateExpression>();
    if (!is_exact_quantile(call)) {
      results.push_back(column_ref(totals->types, other++));
    } else if (!totals->is_counted) {
      results.push_back(constant(Value(call.return_type)));
    } else {
      RankedValues& own = *quantile++;
      own.take_counts(counted.at(0));
      results.push_back(constant(quantile_from_ranks(call, own.count(), [&](idx_t rank) { return own.at(rank); })));
    }
  }
  Fragment row = read_in_place(totals);
  row.project(std::move(results));
  return row;
}

}  // namespace merganser
