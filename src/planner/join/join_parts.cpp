#include "planner/join/join_parts.h"

#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "exec/keys/key_batch.h"
#include "stage/description.h"

namespace merganser {
namespace {

using duckdb::BoundComparisonExpression;
using duckdb::ExpressionType;
using duckdb::LogicalComparisonJoin;
using From = JoinOutput::From;
using Type = duckdb::LogicalOperatorType;

JoinType type_of(duckdb::JoinType type) {
  using Theirs = duckdb::JoinType;
  constexpr auto kTypes = std::to_array<std::pair<Theirs, JoinType>>({{Theirs::INNER, JoinType::kInner},
                                                                      {Theirs::LEFT, JoinType::kLeft},
                                                                      {Theirs::RIGHT, JoinType::kRight},
                                                                      {Theirs::OUTER, JoinType::kFull},
                                                                      {Theirs::SEMI, JoinType::kSemi},
                                                                      {Theirs::ANTI, JoinType::kAnti},
                                                                      {Theirs::RIGHT_SEMI, JoinType::kRightSemi},
                                                                      {Theirs::RIGHT_ANTI, JoinType::kRightAnti},
                                                                      {Theirs::MARK, JoinType::kMark},
                                                                      {Theirs::SINGLE, JoinType::kSingle}});
  for (const auto& [theirs, ours] : kTypes) {
    if (theirs == type) {
      return ours;
    }
  }
  throw duckdb::InternalException("A join has no type");
}

std::vector<JoinOutput> outputs_of(const Operator& op, JoinType type) {
  const auto* join = dynamic_cast<const duckdb::LogicalJoin*>(&op);
  const adapt::JoinTraits& traits = adapt::traits(type);
  std::vector<JoinOutput> outputs;
  const auto add = [&](From from, const duckdb::vector<idx_t>& map, const Operator& child) {
    for (const Column column : mapped_columns(map, child.types.size())) {
      outputs.push_back({.from = from, .column = column});
    }
  };
  const duckdb::vector<idx_t> all;
  if (traits.emits_pairs || traits.settles_probe) {
    add(From::kProbe, join != nullptr ? join->left_projection_map : all, *op.children[0]);
  }
  if (traits.emits_pairs || traits.settles_build) {
    add(From::kBuild, join != nullptr ? join->right_projection_map : all, *op.children[1]);
  }
  if (type == JoinType::kMark) {
    outputs.push_back({.from = From::kMark});
  }
  return outputs;
}

void add_terms(ExpressionPtr condition, Expressions& terms) {
  if (condition->GetExpressionType() != ExpressionType::CONJUNCTION_AND) {
    return terms.push_back(std::move(condition));
  }
  for (ExpressionPtr& term : condition->Cast<duckdb::BoundConjunctionExpression>().children) {
    add_terms(std::move(term), terms);
  }
}

// The condition's terms, over the probe columns and then the build columns.
Expressions terms_of(const Operator& op) {
  const Column probe_count = op.children[0]->types.size();
  Expressions terms;
  if (op.type == Type::LOGICAL_ANY_JOIN) {
    // Its condition reads its own output, and then the build side if that is not in the output.
    const auto& join = op.Cast<duckdb::LogicalAnyJoin>();
    std::vector<Column> columns = mapped_columns(join.left_projection_map, probe_count);
    const bool emits_pairs = adapt::traits(type_of(join.join_type)).emits_pairs;
    for (const Column column : mapped_columns(emits_pairs ? join.right_projection_map : duckdb::vector<idx_t>(),
                                              op.children[1]->types.size())) {
      columns.push_back(probe_count + column);
    }
    ExpressionPtr condition = join.condition->Copy();
    if (join.join_type != duckdb::JoinType::MARK) {
      renumber_columns(condition, [&](Column column) { return columns.at(column); });
    }
    add_terms(std::move(condition), terms);
  } else if (op.type != Type::LOGICAL_CROSS_PRODUCT) {
    for (const duckdb::JoinCondition& condition : op.Cast<LogicalComparisonJoin>().conditions) {
      ExpressionPtr right = condition.right->Copy();
      renumber_columns(right, [&](Column column) { return probe_count + column; });
      terms.push_back(
          duckdb::make_uniq<BoundComparisonExpression>(condition.comparison, condition.left->Copy(), std::move(right)));
    }
  }
  return terms;
}

// DuckDB's own conditions have the probe side on the left, even where it is a constant.
std::optional<KeyExpressions> as_key(const Expression& term, Column probe_count, bool sides_are_known) {
  const bool null_safe = term.GetExpressionType() == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
  if (!null_safe && term.GetExpressionType() != ExpressionType::COMPARE_EQUAL) {
    return std::nullopt;
  }
  const auto& equality = term.Cast<BoundComparisonExpression>();
  const LogicalType& type = equality.left->return_type;
  if (!can_be_key(type) || type.InternalType() != equality.right->return_type.InternalType()) {
    return std::nullopt;
  }
  KeyExpressions key{.probe = equality.left->Copy(), .build = equality.right->Copy(), .null_safe = null_safe};
  if (!sides_are_known) {
    const auto reads_only = [&](const Expression& operand, bool probe) {
      bool any = false;
      bool only = true;
      for_each_column(operand, [&](Column column) {
        any = true;
        only &= (column < probe_count) == probe;
      });
      return any && only;
    };
    if (!reads_only(*key.probe, true)) {
      std::swap(key.probe, key.build);
    }
    if (!reads_only(*key.probe, true) || !reads_only(*key.build, false) || term.IsVolatile()) {
      return std::nullopt;
    }
  }
  renumber_columns(key.build, [&](Column column) { return column - probe_count; });
  return key;
}

bool suits_range_join(const Operator& op, JoinType type) {
  if (op.type != Type::LOGICAL_COMPARISON_JOIN) {
    return false;
  }
  const auto& join = op.Cast<LogicalComparisonJoin>();
  idx_t ranges = 0;
  if (join.HasEquality(ranges) || ranges == 0) {
    return false;
  }
  // For the other types DuckDB has only a nested loop too.
  if (type == JoinType::kSemi || type == JoinType::kAnti) {
    return join.conditions.size() == 1;
  }
  return adapt::traits(type).emits_pairs && type != JoinType::kSingle;
}

JoinKernel kernel_of(const Operator& op, const JoinParts& parts, bool is_grouped_mark) {
  if (op.type == Type::LOGICAL_ASOF_JOIN) {
    return JoinKernel::kAsof;
  }
  if (is_grouped_mark) {
    return JoinKernel::kGroupedMark;
  }
  if (parts.type == JoinType::kMark && (parts.residual || parts.keys.empty() || op.type == Type::LOGICAL_ANY_JOIN)) {
    return JoinKernel::kOtherMark;
  }
  if (!parts.keys.empty()) {
    return JoinKernel::kHash;
  }
  return suits_range_join(op, parts.type) ? JoinKernel::kRange : JoinKernel::kNestedLoop;
}

}  // namespace

bool JoinParts::is_volatile() const {
  return (residual && residual->IsVolatile()) || std::ranges::any_of(keys, [](const KeyExpressions& key) {
           return key.probe->IsVolatile() || key.build->IsVolatile();
         });
}

JoinParts take_apart(const Operator& join) {
  JoinParts parts;
  if (join.type != Type::LOGICAL_CROSS_PRODUCT) {
    parts.type = type_of(join.Cast<duckdb::LogicalJoin>().join_type);
  }
  parts.outputs = outputs_of(join, parts.type);
  Expressions terms = terms_of(join);
  parts.condition = describe_expressions(terms, " AND ");

  const auto* comparison = dynamic_cast<const LogicalComparisonJoin*>(&join);
  const bool may_be_grouped = comparison != nullptr && parts.type == JoinType::kMark &&
                              !comparison->mark_types.empty() && comparison->mark_types.size() + 1 == terms.size();
  Expressions others;
  for (ExpressionPtr& term : terms) {
    const bool is_compared = may_be_grouped && &term == &terms.back();
    std::optional<KeyExpressions> key =
        is_compared ? std::nullopt : as_key(*term, join.children[0]->types.size(), comparison != nullptr);
    if (key) {
      parts.keys.push_back(std::move(*key));
    } else {
      others.push_back(std::move(term));
    }
  }
  const bool is_grouped_mark = may_be_grouped && others.size() == 1;
  parts.residual = conjunction_of(std::move(others));
  parts.kernel = kernel_of(join, parts, is_grouped_mark);
  if (parts.kernel == JoinKernel::kOtherMark) {
    parts.keys.clear();
  }
  if (parts.kernel == JoinKernel::kAsof) {
    parts.type = adapt::traits(parts.type).keeps_unmatched_probe ? JoinType::kAsofLeft : JoinType::kAsof;
  }
  return parts;
}

std::string_view name(JoinKernel kernel) {
  constexpr std::array<std::string_view, 6> kNames{"hash", "nested_loop", "hash", "range", "asof", "nested_loop"};
  return kNames.at(static_cast<std::size_t>(kernel));
}

}  // namespace merganser
