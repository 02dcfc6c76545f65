#include "duck/subplan_numbers.h"

#include <algorithm>
#include <format>
#include <optional>

#include "duckdb/common/serializer/binary_serializer.hpp"
#include "duckdb/common/serializer/memory_stream.hpp"

namespace merganser {
namespace {

constexpr duckdb::idx_t kMostComparedRows = 1000;

// Unlike Equals(), the serialised form tells 0.0 from -0.0, and one collation from another.
std::string serialized_form(const auto& object) {
  duckdb::MemoryStream stream;
  duckdb::SerializationOptions options;
  options.serialization_compatibility = duckdb::SerializationCompatibility::Latest();
  duckdb::BinarySerializer::Serialize(object, stream, options);
  return std::format("{}:", stream.GetPosition()).append(stream.GetData(), stream.GetData() + stream.GetPosition());
}

std::string text_of_numbers(const auto& numbers) {
  std::string text = "(";
  for (const auto number : numbers) {
    text += std::to_string(number) + ",";
  }
  return text + ")";
}

// All that a scan is but its table index and its choice of columns.
std::optional<std::string> scan_settings(duckdb::LogicalGet& scan) {
  if (!scan.children.empty() || !scan.SupportSerialization()) {
    return std::nullopt;
  }
  // An UPDATE or DELETE needs its own scan of the row ids.
  if (std::ranges::any_of(scan.GetColumnIds(), &duckdb::ColumnIndex::IsVirtualColumn)) {
    return std::nullopt;
  }
  duckdb::LogicalGet bare(0, scan.function, std::move(scan.bind_data), scan.returned_types, scan.names);
  bare.table_filters.filters = std::move(scan.table_filters.filters);
  bare.parameters = scan.parameters;
  bare.named_parameters = scan.named_parameters;
  bare.ordinality_idx = scan.ordinality_idx;
  // These cannot be serialised, but a call's arguments say all that it reads.
  if ((scan.function.name == "delta_scan" || scan.function.name == "iceberg_scan") && !scan.parameters.empty()) {
    bare.function.serialize = nullptr;
    bare.function.deserialize = nullptr;
  }
  std::optional<std::string> settings;
  try {
    settings = serialized_form(bare) + scan.extra_info.file_filters;
  } catch (const duckdb::Exception&) {
    // The readers of CSV and JSON cannot be serialised.
  }
  scan.bind_data = std::move(bare.bind_data);
  scan.table_filters.filters = std::move(bare.table_filters.filters);
  return settings;
}

std::string directions_of(const duckdb::vector<duckdb::BoundOrderByNode>& orders) {
  std::string text;
  for (const duckdb::BoundOrderByNode& order : orders) {
    text += order.GetOrderModifier() + ",";
  }
  return text;
}

std::string limit_of(const duckdb::BoundLimitNode& limit) {
  using enum duckdb::LimitNodeType;
  if (limit.Type() == CONSTANT_VALUE) {
    return std::format("{} rows,", limit.GetConstantValue());
  }
  if (limit.Type() == CONSTANT_PERCENTAGE) {
    return std::format("{}%,", limit.GetConstantPercentage());
  }
  return std::format("kind {},", static_cast<int>(limit.Type()));
}

std::string join_settings(const duckdb::LogicalComparisonJoin& join) {
  std::vector<int> kinds{static_cast<int>(join.join_type), static_cast<int>(join.mark_types.size())};
  for (const duckdb::JoinCondition& condition : join.conditions) {
    kinds.push_back(static_cast<int>(condition.comparison));
  }
  return text_of_numbers(kinds);
}

std::string grouping_settings(const duckdb::LogicalAggregate& aggregate) {
  std::string text = std::format("{} groups", aggregate.groups.size());
  for (const duckdb::GroupingSet& set : aggregate.grouping_sets) {
    text += " set" + text_of_numbers(set);
  }
  for (const auto& arguments : aggregate.grouping_functions) {
    text += " grouping" + text_of_numbers(arguments);
  }
  return text;
}

// What an operator's rows depend on, beside its type, expressions and children. Nothing if that is not known.
std::optional<std::string> settings_of(Operator& op) {
  switch (op.type) {
    case OperatorType::LOGICAL_PROJECTION:
    case OperatorType::LOGICAL_FILTER:
    case OperatorType::LOGICAL_WINDOW:
    case OperatorType::LOGICAL_UNNEST:
    case OperatorType::LOGICAL_DUMMY_SCAN:
    case OperatorType::LOGICAL_CROSS_PRODUCT:
    case OperatorType::LOGICAL_POSITIONAL_JOIN:
      return "";
    case OperatorType::LOGICAL_GET:
      return scan_settings(op.Cast<duckdb::LogicalGet>());
    case OperatorType::LOGICAL_EXPRESSION_GET:
      return std::to_string(op.Cast<duckdb::LogicalExpressionGet>().expr_types.size());
    case OperatorType::LOGICAL_CHUNK_GET: {
      const duckdb::ColumnDataCollection& rows = *op.Cast<duckdb::LogicalColumnDataGet>().collection;
      return rows.Count() < kMostComparedRows ? std::optional(serialized_form(rows)) : std::nullopt;
    }
    case OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
      return grouping_settings(op.Cast<duckdb::LogicalAggregate>());
    case OperatorType::LOGICAL_DISTINCT: {
      const auto& order = op.Cast<duckdb::LogicalDistinct>().order_by;
      return order ? directions_of(order->orders) : "";
    }
    case OperatorType::LOGICAL_ORDER_BY:
      return directions_of(op.Cast<duckdb::LogicalOrder>().orders);
    case OperatorType::LOGICAL_LIMIT:
      return limit_of(op.Cast<duckdb::LogicalLimit>().limit_val) + limit_of(op.Cast<duckdb::LogicalLimit>().offset_val);
    case OperatorType::LOGICAL_COMPARISON_JOIN:
    case OperatorType::LOGICAL_ASOF_JOIN:
      return join_settings(op.Cast<duckdb::LogicalComparisonJoin>());
    case OperatorType::LOGICAL_ANY_JOIN:
      return duckdb::JoinTypeToString(op.Cast<duckdb::LogicalJoin>().join_type);
    case OperatorType::LOGICAL_UNION:
    case OperatorType::LOGICAL_EXCEPT:
    case OperatorType::LOGICAL_INTERSECT:
      return op.Cast<duckdb::LogicalSetOperation>().setop_all ? "all" : "distinct";
    default:
      return std::nullopt;
  }
}

class Numbering {
 public:
  // Its children must have been added.
  void add(Operator& op) {
    const auto is_numbered = [&](const OperatorPtr& child) { return subplans.contains(child.get()); };
    if (!std::ranges::all_of(op.children, is_numbered) || has_volatile_expression(op)) {
      return;
    }
    try {
      if (const std::optional<std::string> settings = settings_of(op)) {
        subplans[&op] = describe(op, *settings);
      }
    } catch (const duckdb::Exception&) {
      // An expression that cannot be serialised cannot be compared.
    }
  }

  SubplanNumbers subplans;

 private:
  using InputNumbers = duckdb::column_binding_map_t<std::size_t>;

  std::size_t number_of(std::string description) {
    return numbers_.try_emplace(std::move(description), numbers_.size()).first->second;
  }

  NumberedSubplan describe(Operator& op, const std::string& settings) {
    NumberedSubplan subplan;
    std::string description = std::format("operator {} {}:{}", static_cast<int>(op.type), settings.size(), settings);
    InputNumbers inputs;
    for (std::size_t side = 0; side < op.children.size(); ++side) {
      const NumberedSubplan& child = subplans.at(op.children[side].get());
      subplan.operator_count += child.operator_count;
      description += std::format(" child {}", child.number);
      // A set operation reads its inputs by position.
      if (dynamic_cast<duckdb::LogicalSetOperation*>(&op) != nullptr) {
        description += text_of_numbers(child.columns);
      }
      const auto bindings = op.children[side]->GetColumnBindings();
      for (std::size_t i = 0; i < bindings.size(); ++i) {
        inputs[bindings[i]] = number_of(std::format("input {} {}", side, child.columns[i]));
      }
    }
    duckdb::LogicalOperatorVisitor::EnumerateExpressions(op, [&](ExpressionPtr* expression) {
      description += serialized_form(*with_numbered_columns(**expression, inputs));
    });
    subplan.number = number_of(std::move(description));
    for (const duckdb::ColumnBinding& column : op.GetColumnBindings()) {
      subplan.columns.push_back(inputs.contains(column) ? inputs[column] : number_of(own_column(op, column)));
    }
    return subplan;
  }

  static ExpressionPtr with_numbered_columns(const Expression& expression, const InputNumbers& inputs) {
    ExpressionPtr copy = expression.Copy();
    for_each_part(copy, [&](ExpressionPtr& part) {
      part->ClearAlias();
      part->SetQueryLocation({});
      if (auto* column = as_column(*part)) {
        column->binding = {0, inputs.at(column->binding)};
      }
    });
    return copy;
  }

  static std::string own_column(const Operator& op, const duckdb::ColumnBinding& column) {
    if (op.type == OperatorType::LOGICAL_GET) {
      return "scanned " + serialized_form(op.Cast<duckdb::LogicalGet>().GetColumnIds()[column.column_index]);
    }
    const auto tables = op.GetTableIndex();
    return std::format("made {} {}", std::ranges::find(tables, column.table_index) - tables.begin(),
                       column.column_index);
  }

  std::unordered_map<std::string, std::size_t> numbers_;
};

}  // namespace

SubplanNumbers number_subplans(OperatorPtr& plan) {
  Numbering numbering;
  for_each_operator(plan, [&](OperatorPtr& op) { numbering.add(*op); });
  return std::move(numbering.subplans);
}

}  // namespace merganser
