#include "duck/long_joins.h"

namespace merganser {
namespace {

using duckdb::JoinSide;
using Tables = duckdb::unordered_set<duckdb::idx_t>;

constexpr int kMostJoinsInShortRun = 24;

bool continues_run(const Operator& op) {
  return op.type == OperatorType::LOGICAL_FILTER || op.type == OperatorType::LOGICAL_CROSS_PRODUCT ||
         dynamic_cast<const duckdb::LogicalJoin*>(&op) != nullptr;
}

bool is_inner_join(const Operator& op) {
  return op.type == OperatorType::LOGICAL_CROSS_PRODUCT ||
         (op.type == OperatorType::LOGICAL_COMPARISON_JOIN &&
          op.Cast<duckdb::LogicalJoin>().join_type == duckdb::JoinType::INNER);
}

int joins_in_run(const Operator& op) {
  if (!continues_run(op)) {
    return 0;
  }
  int joins = op.type != OperatorType::LOGICAL_FILTER ? 1 : 0;
  for (const OperatorPtr& child : op.children) {
    joins += joins_in_run(*child);
  }
  return joins;
}

bool lets_filters_reach_left_side(const Operator& op) {
  using enum duckdb::JoinType;
  if (op.type != OperatorType::LOGICAL_COMPARISON_JOIN && op.type != OperatorType::LOGICAL_DELIM_JOIN) {
    return is_inner_join(op);
  }
  const duckdb::JoinType type = op.Cast<duckdb::LogicalJoin>().join_type;
  return type == INNER || type == LEFT || type == SEMI || type == ANTI || type == MARK || type == SINGLE;
}

// Returns false, and leaves the test alone, unless it equates a value of one side with a value of the other.
bool add_as_key(OperatorPtr& join, Expression& test, const Tables& left, const Tables& right) {
  if (test.GetExpressionType() != duckdb::ExpressionType::COMPARE_EQUAL) {
    return false;
  }
  auto& equality = test.Cast<duckdb::BoundComparisonExpression>();
  const JoinSide first = JoinSide::GetJoinSide(*equality.left, left, right);
  const JoinSide second = JoinSide::GetJoinSide(*equality.right, left, right);
  if (first == JoinSide::BOTH || second == JoinSide::BOTH) {
    return false;
  }
  if (join->type == OperatorType::LOGICAL_CROSS_PRODUCT) {
    auto keyed = duckdb::make_uniq<duckdb::LogicalComparisonJoin>(duckdb::JoinType::INNER);
    keyed->children = std::move(join->children);
    join = std::move(keyed);
  }
  if (first == JoinSide::RIGHT) {
    std::swap(equality.left, equality.right);
  }
  duckdb::JoinCondition& key = join->Cast<duckdb::LogicalComparisonJoin>().conditions.emplace_back();
  key.left = std::move(equality.left);
  key.right = std::move(equality.right);
  key.comparison = duckdb::ExpressionType::COMPARE_EQUAL;
  return true;
}

void place_tests(OperatorPtr& op, Expressions tests) {
  if (op->type == OperatorType::LOGICAL_FILTER && !op->HasProjectionMap() && !has_volatile_expression(*op)) {
    duckdb::LogicalFilter::SplitPredicates(op->expressions);
    std::ranges::move(tests, std::back_inserter(op->expressions));
    tests = std::move(op->expressions);
    op = std::exchange(op->children[0], nullptr);
    return place_tests(op, std::move(tests));
  }
  Expressions staying;
  std::array<Expressions, 2> sinking;
  if (lets_filters_reach_left_side(*op)) {
    Tables left;
    Tables right;
    duckdb::LogicalJoin::GetTableReferences(*op->children[0], left);
    duckdb::LogicalJoin::GetTableReferences(*op, right);
    std::erase_if(right, [&](duckdb::idx_t table) { return left.contains(table); });
    for (ExpressionPtr& test : tests) {
      const JoinSide side = JoinSide::GetJoinSide(*test, left, right);
      if (side == JoinSide::LEFT || (side == JoinSide::RIGHT && is_inner_join(*op))) {
        sinking.at(side == JoinSide::LEFT ? 0 : 1).push_back(std::move(test));
      } else if (side != JoinSide::BOTH || !is_inner_join(*op) || !add_as_key(op, *test, left, right)) {
        staying.push_back(std::move(test));
      }
    }
  } else {
    staying = std::move(tests);
  }
  for (std::size_t i = 0; continues_run(*op) && i < op->children.size(); ++i) {
    place_tests(op->children[i], std::move(sinking.at(i)));
  }
  for (ExpressionPtr& test : staying) {
    op = filter_by(std::move(op), std::move(test));
  }
}

void place_in_each_long_run(OperatorPtr& op, bool is_inside_run) {
  if (!is_inside_run && joins_in_run(*op) > kMostJoinsInShortRun) {
    place_tests(op, {});
  }
  for (OperatorPtr& child : op->children) {
    place_in_each_long_run(child, continues_run(*op));
  }
}

}  // namespace

bool has_long_run_of_joins(const Operator& plan) {
  return any_operator(plan, [](const Operator& op) { return joins_in_run(op) > kMostJoinsInShortRun; });
}

void place_filters_in_long_runs(OperatorPtr& plan) { place_in_each_long_run(plan, /*is_inside_run=*/false); }

}  // namespace merganser
