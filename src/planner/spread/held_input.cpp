#include "planner/spread/held_input.h"

#include "adapt/cost_model.h"
#include "planner/region/region.h"
#include "planner/region/region_operators.h"

namespace merganser {

HeldInput::HeldInput(Planner& planner, Fragment rows, const std::string& purpose)
    : planner_(planner), held_(planner.stages().hold(std::move(rows), {.ordered = true}, purpose)) {}

bool HeldInput::is_worth_spreading(double row_ns) const {
  const adapt::Cluster cluster = planner_.stages().cluster();
  const double on_one_ms = adapt::shared_ms(static_cast<double>(held_->rows) * row_ns, cluster);
  // The other segments take half of the work or more, and a spread operator has about four stages.
  constexpr double kStages = 4;
  return adapt::worth_switching(planner_.settings().policy, on_one_ms * (1 - (1.0 / cluster.segments)) / kStages);
}

ValueRows HeldInput::sorted_sample(const Expressions& values, double rows) const {
  const double share = rows / static_cast<double>(std::max<std::uint64_t>(held_->rows, 1));
  Fragment sample = read_in_place(held_);
  sample.filter(compare(duckdb::ExpressionType::COMPARE_LESSTHAN, bind_call(planner_.client(), "random", {}),
                        constant(duckdb::Value::DOUBLE(share))));
  sample.project(copy_all(values));
  sample.estimated_rows = rows;
  ValueRows sorted(values.size());
  for (std::vector<duckdb::Value>& row : planner_.stages().fetch(std::move(sample), "sample")) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      if (!row[c].IsNull()) {
        sorted[c].push_back(std::move(row[c]));
      }
    }
  }
  for (std::vector<duckdb::Value>& column : sorted) {
    std::sort(column.begin(), column.end());
  }
  return sorted;
}

StageOutputPtr HeldInput::aggregate(Expressions calls) const {
  Types types = types_of(calls);
  OperatorPtr rows = duckdb::make_uniq<PlannedInput>(read_in_place(held_), static_cast<double>(held_->rows));
  OperatorPtr totals =
      on_top(duckdb::make_uniq<duckdb::LogicalAggregate>(0, 0, std::move(calls)), std::move(types), std::move(rows));
  return planner_.stages().hold(planner_.plan(std::move(totals)), {}, "totals");
}

}  // namespace merganser
