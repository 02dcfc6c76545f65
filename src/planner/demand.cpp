#include "planner/demand.h"

#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/operator/list.hpp"

namespace merganser {
namespace {

using Type = duckdb::LogicalOperatorType;

ColumnSources only_columns(const Expressions& keys, std::size_t count) {
  ColumnSources sources(count);
  for (const ExpressionPtr& key : keys) {
    if (const std::optional<Column> column = plain_column(*key)) {
      sources[*column] = column;
    }
  }
  return sources;
}

ColumnSources through_map(const duckdb::vector<idx_t>& map, std::size_t input_count) {
  const std::vector<Column> columns = mapped_columns(map, input_count);
  return {columns.begin(), columns.end()};
}

// For each output column, the input column that may be filtered in its place.
ColumnSources filterable_sources(Operator& op) {
  const std::size_t input_count = op.children[0]->types.size();
  ColumnSources sources(op.types.size());
  switch (op.type) {
    case Type::LOGICAL_PROJECTION:
      std::ranges::transform(op.expressions, sources.begin(),
                             [](const auto& column) { return source_column(*column); });
      return sources;
    case Type::LOGICAL_FILTER:
      return through_map(op.Cast<duckdb::LogicalFilter>().projection_map, input_count);
    case Type::LOGICAL_ORDER_BY:
      return through_map(op.Cast<duckdb::LogicalOrder>().projection_map, input_count);
    case Type::LOGICAL_AGGREGATE_AND_GROUP_BY: {
      const auto& aggregate = op.Cast<duckdb::LogicalAggregate>();
      if (aggregate.grouping_sets.size() > 1) {
        return sources;
      }
      for (const Column group : common_groups(aggregate)) {
        sources[group] = source_column(*aggregate.groups[group]);
      }
      return sources;
    }
    case Type::LOGICAL_DISTINCT:
      return only_columns(op.Cast<duckdb::LogicalDistinct>().distinct_targets, op.types.size());
    case Type::LOGICAL_WINDOW:
      return only_columns(common_partitions(op.expressions), op.types.size());
    default:
      return sources;
  }
}

std::vector<Column> columns_to_keep_together(Operator& op, const Demand& demand, const ColumnSources& sources) {
  const bool passes_rows_on = op.type == Type::LOGICAL_PROJECTION || op.type == Type::LOGICAL_FILTER;
  std::vector<Column> columns;
  // The columns that a grouping, a DISTINCT or a window lets a filter through on are those that it compares rows by.
  for (Column c = 0; op.type != Type::LOGICAL_ORDER_BY && c < sources.size(); ++c) {
    if (sources[c] && (!passes_rows_on || std::ranges::count(demand.together_by, c) != 0)) {
      columns.push_back(*sources[c]);
    }
  }
  return columns;
}

// Returns null unless the order reads only columns that the projection passes on unchanged.
std::shared_ptr<const FirstRows> first_rows_below(const Operator& projection, const FirstRows& above) {
  auto below = std::make_shared<FirstRows>();
  below->count = above.count;
  bool is_plain = true;
  for (const duckdb::BoundOrderByNode& order : above.orders) {
    renumber_columns(below->orders.emplace_back(order.Copy()).expression, [&](Column column) {
      const std::optional<Column> source = plain_column(*projection.expressions[column]);
      is_plain &= source.has_value();
      return source.value_or(0);
    });
  }
  return is_plain ? below : nullptr;
}

}  // namespace

std::vector<PushedFilter> take_filters(std::vector<PushedFilter>& filters, const ColumnSources& sources) {
  std::vector<PushedFilter> taken;
  std::erase_if(filters, [&](const PushedFilter& filter) {
    const std::optional<Column> source = sources[filter.column];
    if (source) {
      taken.push_back({.origin = filter.origin, .spec = filter.spec, .column = *source});
    }
    return source.has_value();
  });
  return taken;
}

Demand demand_on_child(Operator& op, Demand& demand) {
  const ColumnSources sources = filterable_sources(op);
  Demand below{.filters = take_filters(demand.filters, sources),
               .together_by = columns_to_keep_together(op, demand, sources)};
  if (op.type == Type::LOGICAL_PROJECTION && demand.first_rows) {
    below.first_rows = first_rows_below(op, *demand.first_rows);
  }
  if (op.type != Type::LOGICAL_PROJECTION && op.type != Type::LOGICAL_FILTER &&
      op.type != Type::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    return below;
  }
  below.is_grouped = op.type == Type::LOGICAL_AGGREGATE_AND_GROUP_BY
                         ? !op.Cast<duckdb::LogicalAggregate>().groups.empty()
                         : demand.is_grouped;
  below.columns.resize(op.children[0]->types.size());
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(op, [&](ExpressionPtr* expression) {
    for_each_column(**expression, [&](Column column) { below.columns[column] = true; });
  });
  for (Column column = 0; op.type == Type::LOGICAL_FILTER && column < sources.size(); ++column) {
    if (demand.wants(column)) {
      below.columns[sources[column].value_or(0)] = true;
    }
  }
  return below;
}

// Removing a side's rows must not change the outcome of any row of the other.
JoinFilters pass_through_join(const JoinParts& parts, std::vector<PushedFilter>& filters) {
  using From = JoinOutput::From;
  const adapt::JoinTraits& traits = adapt::traits(parts.type);
  ColumnSources to_probe(parts.outputs.size());
  ColumnSources to_build(parts.outputs.size());
  for (Column c = 0; c < parts.outputs.size(); ++c) {
    const auto [from, column] = parts.outputs[c];
    if (from == From::kProbe && !traits.settles_build) {
      to_probe[c] = column;
    }
    if (from == From::kBuild && !traits.settles_probe && parts.kernel != JoinKernel::kAsof) {
      to_build[c] = column;
    }
    if (from == From::kNowhere || from == From::kMark ||
        (parts.type != JoinType::kInner && parts.type != JoinType::kSemi)) {
      continue;
    }
    for (const KeyExpressions& key : parts.keys) {
      if (source_column(from == From::kProbe ? *key.probe : *key.build) != column) {
        continue;
      }
      (from == From::kProbe ? to_build : to_probe)[c] = source_column(from == From::kProbe ? *key.build : *key.probe);
    }
  }
  std::vector<PushedFilter> for_build = filters;
  JoinFilters passed{.probe = take_filters(filters, to_probe), .build = take_filters(for_build, to_build)};
  std::erase_if(filters, [&](const PushedFilter& filter) { return to_build[filter.column].has_value(); });
  return passed;
}

std::vector<Column> common_groups(const duckdb::LogicalAggregate& aggregate) {
  std::vector<Column> common;
  for (Column group = 0; group < aggregate.groups.size(); ++group) {
    if (std::ranges::all_of(aggregate.grouping_sets, [group](const auto& set) { return set.contains(group); })) {
      common.push_back(group);
    }
  }
  return common;
}

Expressions common_partitions(const Expressions& windows) {
  Expressions common = copy_all(windows[0]->Cast<duckdb::BoundWindowExpression>().partitions);
  for (const ExpressionPtr& window : windows) {
    const Expressions& partitions = window->Cast<duckdb::BoundWindowExpression>().partitions;
    const auto missing = std::ranges::remove_if(common, [&](const ExpressionPtr& key) {
      return std::ranges::none_of(partitions, [&](const ExpressionPtr& other) { return key->Equals(*other); });
    });
    common.erase(missing.begin(), missing.end());
  }
  return common;
}

}  // namespace merganser
