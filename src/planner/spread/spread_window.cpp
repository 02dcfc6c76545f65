#include "planner/spread/spread_window.h"

#include "exec/keys/hash_kernels.h"
#include "planner/spread/step_function.h"
#include "planner/spread/window_kinds.h"
#include "planner/spread/window_stretches.h"

namespace merganser {
namespace {

using duckdb::BoundWindowExpression;

constexpr double kWindowRowNs = 80;
// The largest of the ranges then has about a sixth more rows than the mean.
constexpr double kSampledRowsPerSegment = 128;

// For each segment, a BIGINT that a redistribution sends there.
std::vector<std::int64_t> addresses_of_segments(const adapt::Weights& weights) {
  std::vector<std::int64_t> addresses(weights.segments());
  for (std::int64_t value = 1; std::ranges::count(addresses, 0) > 0; ++value) {
    addresses[adapt::segment_of(adapt::bucket_of(mix(value)), weights, adapt::kBuckets)] = value;
  }
  return addresses;
}

// Segment 0 gets the first range of the order, segment 1 the second, and so on. Rows that tie stay together.
Fragment cut_into_ranges(const HeldInput& input, const BoundWindowExpression& function) {
  Planner& planner = input.planner();
  Expressions arguments;
  for (const duckdb::BoundOrderByNode& order : function.orders) {
    arguments.push_back(order.expression->Copy());
    arguments.push_back(constant(order.GetOrderModifier()));
  }
  const Expressions key = expression_list(bind_call(planner.client(), "create_sort_key", std::move(arguments)));
  const int segments = planner.stages().segments();
  const std::vector<duckdb::Value> sample = input.sorted_sample(key, kSampledRowsPerSegment * segments)[0];
  const adapt::Weights weights = planner.stages().fixed_weights();
  const std::vector<std::int64_t> addresses = addresses_of_segments(weights);
  std::vector<Stair> ranges(sample.empty() ? 1 : segments);
  for (std::size_t segment = 0; segment < ranges.size(); ++segment) {
    const std::size_t first = sample.size() * weights.before(static_cast<int>(segment)) / weights.total();
    ranges[segment] = {.from = segment == 0 ? duckdb::Value() : sample[first],
                       .result = constant(duckdb::Value::BIGINT(addresses[segment]))};
  }

  Fragment rows = read_in_place(input.held());
  const Column key_column = rows.append_columns(key)[0];
  Expressions addressed = column_refs(rows.types(), key_column);
  addressed.push_back(step_function(*column_ref(rows.types(), key_column), ranges));
  rows.project(std::move(addressed));
  const Expressions address = expression_list(column_ref(rows.types(), key_column));
  rows = planner.redistribute(std::move(rows), address, "ranges of a window's order");
  rows.keep_first_columns(key_column);
  return rows;
}

// The places in `functions` of those that share each order. Those with no order come first, while the rows have theirs.
std::vector<std::vector<std::size_t>> functions_by_order(duckdb::ClientContext& client, const Expressions& functions) {
  std::vector<std::vector<std::size_t>> groups(1);
  for (std::size_t f = 0; f < functions.size(); ++f) {
    const auto& function = functions[f]->Cast<BoundWindowExpression>();
    if (kind_of_window(client, function) == WindowKind::kGrandTotal) {
      continue;
    }
    const auto shared = std::find_if(groups.begin() + 1, groups.end(), [&](const std::vector<std::size_t>& group) {
      return function.KeysAreCompatible(functions[group[0]]->Cast<BoundWindowExpression>());
    });
    (function.orders.empty() ? groups[0] : shared != groups.end() ? *shared : groups.emplace_back()).push_back(f);
  }
  std::erase_if(groups, [](const std::vector<std::size_t>& group) { return group.empty(); });
  return groups;
}

// Returns a constant for each function that is a grand total, and null for the others.
Expressions grand_totals(const HeldInput& input, const Expressions& functions) {
  Expressions calls;
  std::vector<std::size_t> places;
  for (std::size_t f = 0; f < functions.size(); ++f) {
    const auto& function = functions[f]->Cast<BoundWindowExpression>();
    if (kind_of_window(input.planner().client(), function) == WindowKind::kGrandTotal) {
      calls.push_back(as_aggregate(function));
      places.push_back(f);
    }
  }
  const ValueRows row =
      calls.empty() ? ValueRows() : input.planner().stages().rows_of(*input.aggregate(std::move(calls)));
  Expressions totals(functions.size());
  for (std::size_t c = 0; c < places.size(); ++c) {
    totals[places[c]] = constant(row.empty() ? duckdb::Value(functions[places[c]]->return_type) : row[0][c]);
  }
  return totals;
}

}  // namespace

bool can_spread_windows(duckdb::ClientContext& client, const Expressions& functions) {
  return std::ranges::all_of(functions, [&](const ExpressionPtr& expression) {
    const auto& function = expression->Cast<BoundWindowExpression>();
    return function.partitions.empty() && kind_of_window(client, function) != WindowKind::kNeedsAllRows;
  });
}

std::optional<Fragment> spread_windows(const HeldInput& input, const Expressions& functions) {
  if (!input.is_worth_spreading(kWindowRowNs)) {
    return std::nullopt;
  }
  Planner& planner = input.planner();
  Expressions results = grand_totals(input, functions);
  Fragment rows = read_in_place(input.held());
  bool is_first = true;
  for (const std::vector<std::size_t>& group : functions_by_order(planner.client(), functions)) {
    const auto& first = functions[group[0]]->Cast<BoundWindowExpression>();
    if (!first.orders.empty()) {
      rows = is_first ? cut_into_ranges(input, first)
                      : cut_into_ranges(HeldInput(planner, std::move(rows), "input of window"), first);
    }
    is_first = false;
    Expressions sharing;
    for (const std::size_t f : group) {
      results[f] = duckdb::make_uniq<duckdb::BoundReferenceExpression>(functions[f]->return_type,
                                                                       rows.types().size() + sharing.size());
      sharing.push_back(functions[f]->Copy());
    }
    rows = window_over_stretches(planner, std::move(rows), sharing);
  }
  Expressions columns = column_refs(rows.types(), input.held()->types.size());
  std::ranges::move(results, std::back_inserter(columns));
  rows.project(std::move(columns));
  return rows;
}

}  // namespace merganser
