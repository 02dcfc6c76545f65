#include "exec/join/index_terms.h"

#include <algorithm>
#include <optional>

#include "duck/order_words.h"
#include "duckdb/planner/expression_iterator.hpp"

namespace merganser {
namespace {

using duckdb::BoundReferenceExpression;
using duckdb::ExpressionType;

// Each branch sorts the build side once more.
constexpr std::size_t kMostBranches = 8;

// `build <comparison> probe`
struct Comparison {
  ExpressionType type;
  const Expression* build;
  const Expression* probe;
};

bool is_lower_limit(ExpressionType comparison) {
  return comparison == ExpressionType::COMPARE_GREATERTHAN ||
         comparison == ExpressionType::COMPARE_GREATERTHANOREQUALTO;
}

void flatten(const Expression& condition, ExpressionType conjunction, std::vector<const Expression*>& parts) {
  if (condition.GetExpressionType() != conjunction) {
    return parts.push_back(&condition);
  }
  for (const ExpressionPtr& part : condition.Cast<duckdb::BoundConjunctionExpression>().children) {
    flatten(*part, conjunction, parts);
  }
}

std::vector<const Expression*> parts_of(const Expression& condition, ExpressionType conjunction) {
  std::vector<const Expression*> parts;
  flatten(condition, conjunction, parts);
  return parts;
}

class BranchFinder {
 public:
  BranchFinder(std::size_t probe_columns, std::span<const std::uint32_t> build_columns)
      : probe_columns_(probe_columns), build_columns_(build_columns) {}

  [[nodiscard]] IndexBranch branch_of(std::span<const Expression* const> terms, bool uses_not_equal) const {
    IndexBranch branch;
    std::vector<Comparison> comparisons;
    for (const Expression* term : terms) {
      const Reads reads = sides_read_by(*term);
      if (reads == Reads::kBoth) {
        add_comparisons(*term, comparisons);
      } else if (reads == Reads::kBuild) {
        branch.build.tests.push_back(on_build_columns(*term));
      } else {
        branch.probe.tests.push_back(term->Copy());
      }
    }
    add_keys(comparisons, branch);
    add_limits(comparisons, branch);
    const auto differs = std::ranges::find(comparisons, ExpressionType::COMPARE_NOTEQUAL, &Comparison::type);
    if (uses_not_equal && !compares_sides(branch) && differs != comparisons.end() &&
        order_words_are_exact(differs->build->return_type)) {
      branch.build.values.push_back(on_build_columns(*differs->build));
      add_limit(*differs, branch);
    }
    return branch;
  }

  static bool compares_sides(const IndexBranch& branch) { return !branch.keys.empty() || !branch.comparisons.empty(); }
  static bool rules_out_pairs(const IndexBranch& branch) {
    return compares_sides(branch) || !branch.probe.tests.empty() || !branch.build.tests.empty();
  }

 private:
  enum class Reads : std::uint8_t { kNeither, kProbe, kBuild, kBoth };

  [[nodiscard]] Reads sides_read_by(const Expression& expression) const {
    unsigned sides = 0;
    duckdb::ExpressionIterator::VisitExpression<BoundReferenceExpression>(
        expression, [&](const BoundReferenceExpression& column) {
          sides |= static_cast<unsigned>(column.index < probe_columns_ ? Reads::kProbe : Reads::kBuild);
        });
    return static_cast<Reads>(sides);
  }

  [[nodiscard]] ExpressionPtr on_build_columns(const Expression& expression) const {
    ExpressionPtr copy = expression.Copy();
    duckdb::ExpressionIterator::VisitExpressionMutable<BoundReferenceExpression>(
        copy, [&](BoundReferenceExpression& column, ExpressionPtr&) {
          column.index = std::ranges::find(build_columns_, column.index - probe_columns_) - build_columns_.begin();
        });
    return copy;
  }

  void add_comparisons(const Expression& term, std::vector<Comparison>& comparisons) const {
    const auto add = [&](ExpressionType type, const Expression& left, const Expression& right) {
      if (left.return_type.InternalType() != right.return_type.InternalType()) {
        return;
      }
      if (sides_read_by(left) == Reads::kBuild && sides_read_by(right) == Reads::kProbe) {
        comparisons.push_back({.type = type, .build = &left, .probe = &right});
      }
      if (sides_read_by(left) == Reads::kProbe && sides_read_by(right) == Reads::kBuild) {
        comparisons.push_back({.type = duckdb::FlipComparisonExpression(type), .build = &right, .probe = &left});
      }
    };
    if (term.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COMPARISON) {
      const auto& comparison = term.Cast<duckdb::BoundComparisonExpression>();
      add(term.GetExpressionType(), *comparison.left, *comparison.right);
    }
    if (term.GetExpressionClass() == duckdb::ExpressionClass::BOUND_BETWEEN) {
      const auto& between = term.Cast<duckdb::BoundBetweenExpression>();
      add(between.LowerComparisonType(), *between.input, *between.lower);
      add(between.UpperComparisonType(), *between.input, *between.upper);
    }
  }

  void add_keys(std::span<const Comparison> comparisons, IndexBranch& branch) const {
    for (const auto& [type, build, probe] : comparisons) {
      const bool null_safe = type == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
      if ((null_safe || type == ExpressionType::COMPARE_EQUAL) && can_be_key(build->return_type)) {
        branch.keys.push_back({.column = static_cast<std::uint32_t>(branch.keys.size()), .null_safe = null_safe});
        branch.build.keys.push_back(on_build_columns(*build));
        branch.probe.keys.push_back(probe->Copy());
      }
    }
  }

  static void add_limit(const Comparison& limit, IndexBranch& branch) {
    branch.probe.values.push_back(limit.probe->Copy());
    branch.comparisons.push_back(limit.type);
  }

  void add_limits(std::vector<Comparison> limits, IndexBranch& branch) const {
    std::erase_if(limits, [](const Comparison& limit) {
      return (!is_lower_limit(limit.type) && !is_upper_limit(limit.type)) || !has_order_words(limit.build->return_type);
    });
    if (branch.keys.empty() && !limits.empty()) {
      // A value that is limited from both ends leaves the fewest rows.
      const auto limited_twice = std::ranges::find_if(limits, [&](const Comparison& limit) {
        return std::ranges::any_of(limits, [&](const Comparison& other) {
          return is_upper_limit(other.type) != is_upper_limit(limit.type) && other.build->Equals(*limit.build);
        });
      });
      const Expression& sorted = *(limited_twice != limits.end() ? *limited_twice : limits[0]).build;
      branch.build.values.push_back(on_build_columns(sorted));
      std::erase_if(limits, [&](const Comparison& limit) {
        const bool is_on_sorted = limit.build->Equals(sorted);
        if (is_on_sorted) {
          add_limit(limit, branch);
        }
        return is_on_sorted;
      });
    }
    if (!limits.empty()) {
      branch.has_reach = true;
      branch.build.values.push_back(on_build_columns(*limits[0].build));
      add_limit(limits[0], branch);
    }
  }

  std::size_t probe_columns_;
  std::span<const std::uint32_t> build_columns_;
};

// Each alternative of `terms[either]` makes a branch, together with the other terms.
std::vector<IndexBranch> branches_of_or(const BranchFinder& finder, const std::vector<const Expression*>& terms,
                                        std::size_t either) {
  const std::vector<const Expression*> alternatives = parts_of(*terms[either], ExpressionType::CONJUNCTION_OR);
  std::vector<IndexBranch> branches;
  if (alternatives.size() < 2 || alternatives.size() > kMostBranches) {
    return branches;
  }
  for (const Expression* alternative : alternatives) {
    std::vector<const Expression*> own = parts_of(*alternative, ExpressionType::CONJUNCTION_AND);
    if (!BranchFinder::rules_out_pairs(finder.branch_of(own, false))) {
      return {};
    }
    std::ranges::remove_copy(terms, std::back_inserter(own), terms[either]);
    branches.push_back(finder.branch_of(own, false));
  }
  return branches;
}

}  // namespace

bool is_upper_limit(ExpressionType comparison) {
  return comparison == ExpressionType::COMPARE_LESSTHAN || comparison == ExpressionType::COMPARE_LESSTHANOREQUALTO;
}

std::vector<IndexBranch> find_index_branches(const Expression& residual, std::size_t probe_columns,
                                             std::span<const std::uint32_t> build_columns, bool uses_not_equal) {
  std::vector<IndexBranch> best;
  if (residual.IsVolatile()) {
    return best;
  }
  const BranchFinder finder(probe_columns, build_columns);
  const std::vector<const Expression*> terms = parts_of(residual, ExpressionType::CONJUNCTION_AND);
  if (IndexBranch whole = finder.branch_of(terms, uses_not_equal); BranchFinder::rules_out_pairs(whole)) {
    best.push_back(std::move(whole));
  }
  // An OR is worth its further sorts if it has equalities, or if nothing else compares the sides.
  const bool has_comparison = std::ranges::any_of(best, BranchFinder::compares_sides);
  for (std::size_t either = 0; either < terms.size(); ++either) {
    std::vector<IndexBranch> branches = branches_of_or(finder, terms, either);
    if (std::ranges::any_of(branches, [&](const IndexBranch& branch) {
          return !branch.keys.empty() || (!has_comparison && BranchFinder::compares_sides(branch));
        })) {
      return branches;
    }
  }
  return best;
}

}  // namespace merganser
