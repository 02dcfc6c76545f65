// Computes a repeated subplan once, as a CTE. This pass replaces DuckDB's common_subplan, which knows a column only by
// its position in its table. DuckDB's pass therefore mistakes sum(a.x) for sum(b.x) over the same join. It also lets
// later passes change the order of the CTE's columns.
#include <algorithm>
#include <map>

#include "duck/guards/guard_list.h"
#include "duck/subplan_numbers.h"
#include "duckdb/optimizer/cte_inlining.hpp"

namespace merganser {
namespace {

constexpr duckdb::idx_t kFewRows = 2048;

// Holding a subplan's rows pays if they are far fewer than the rows that were read to make them.
bool is_worth_holding(const Operator& op) {
  if (duckdb::CTEInlining::EndsInAggregateOrDistinct(op)) {
    return true;
  }
  int sources = 0;
  duckdb::idx_t largest_source = 0;
  for (std::vector<const Operator*> pending{&op}; !pending.empty();) {
    const Operator& next = *pending.back();
    pending.pop_back();
    for (const OperatorPtr& child : next.children) {
      pending.push_back(child.get());
    }
    if (!next.children.empty()) {
      continue;
    }
    ++sources;
    if (next.has_estimated_cardinality) {
      largest_source = std::max(largest_source, next.estimated_cardinality);
    }
  }
  return sources > 1 && op.has_estimated_cardinality &&
         (op.estimated_cardinality <= kFewRows || op.estimated_cardinality < largest_source / 2);
}

class Sharing {
 public:
  Sharing(duckdb::Binder& binder, OperatorPtr& plan) : binder_(binder), plan_(plan), numbers_(number_subplans(plan)) {}

  // The largest subplans are shared first, because sharing one removes the copies of the subplans inside it.
  void run() {
    std::map<std::size_t, Candidate> by_number;
    for_each_operator(plan_, [&](OperatorPtr& parent) {
      for (const OperatorPtr& child : parent->children) {
        const auto found = numbers_.find(child.get());
        if (found == numbers_.end() || child->children.empty()) {
          continue;
        }
        Candidate& candidate = by_number[found->second.number];
        if (candidate.copies == 0 && numbers_.contains(parent.get())) {
          candidate.parent = numbers_[parent.get()].number;
        }
        candidate.number = found->second.number;
        candidate.size = found->second.operator_count;
        ++candidate.copies;
      }
    });
    std::vector<Candidate> repeated;
    for (const auto& [number, candidate] : by_number) {
      // If the parent repeats too, and covers at least as much of the plan, only the parent is considered.
      const auto parent = candidate.parent ? by_number.find(*candidate.parent) : by_number.end();
      const bool is_covered = parent != by_number.end() && parent->second.cover() >= candidate.cover();
      if (candidate.copies > 1 && !is_covered) {
        repeated.push_back(candidate);
      }
    }
    std::ranges::stable_sort(repeated, std::greater(), &Candidate::size);
    for (const Candidate& candidate : repeated) {
      share(candidate.number);
    }
  }

 private:
  struct Candidate {
    std::size_t number = 0;
    std::size_t size = 0;
    std::size_t copies = 0;
    std::optional<std::size_t> parent;  // the number of the first copy's parent

    [[nodiscard]] std::size_t cover() const { return size * copies; }
  };

  struct Copies {
    std::vector<OperatorPtr*> places;
    OperatorPtr* common_ancestor = nullptr;
  };

  void find_copies(OperatorPtr& op, std::size_t number, Copies& copies) {
    if (const auto found = numbers_.find(op.get()); found != numbers_.end() && found->second.number == number) {
      copies.places.push_back(&op);
      return;
    }
    const std::size_t found_before = copies.places.size();
    int children_with_copies = 0;
    for (OperatorPtr& child : op->children) {
      const std::size_t count = copies.places.size();
      find_copies(child, number, copies);
      if (copies.places.size() > count) {
        ++children_with_copies;
      }
    }
    if (found_before == 0 && children_with_copies > 1) {
      copies.common_ancestor = &op;
    }
  }

  void share(std::size_t number) {
    Copies copies;
    find_copies(plan_, number, copies);
    if (copies.places.size() < 2) {
      return;
    }
    const auto columns_at = [&](const OperatorPtr* place) { return numbers_.at(place->get()).columns; };
    OperatorPtr* widest = *std::ranges::max_element(copies.places, {},
                                                    [&](const OperatorPtr* place) { return columns_at(place).size(); });
    const std::vector<std::size_t> held = columns_at(widest);
    const auto is_held = [&](std::size_t column) { return std::ranges::count(held, column) != 0; };
    const auto is_served = [&](const OperatorPtr* place) { return std::ranges::all_of(columns_at(place), is_held); };
    if (!is_worth_holding(**widest) || !std::ranges::all_of(copies.places, is_served)) {
      return;
    }

    const duckdb::idx_t cte = binder_.GenerateTableIndex();
    Expressions columns = columns_of(**widest);
    const duckdb::vector<duckdb::LogicalType> types = (*widest)->types;
    OperatorPtr definition;
    for (OperatorPtr* place : copies.places) {
      OperatorPtr copy = std::exchange(*place, read_cte(cte, types, held, **place));
      rebind_columns(plan_, copy->GetColumnBindings(), (*place)->GetColumnBindings());
      (place == widest ? definition : removed_.emplace_back()) = std::move(copy);
    }
    // The projection keeps the columns in this order, whatever later passes do below it.
    definition = project(std::move(definition), binder_.GenerateTableIndex(), std::move(columns));
    *copies.common_ancestor = duckdb::make_uniq<duckdb::LogicalMaterializedCTE>(
        "__common_subplan_" + std::to_string(++shared_count_), cte, types.size(), std::move(definition),
        std::move(*copies.common_ancestor), duckdb::CTEMaterialize::CTE_MATERIALIZE_DEFAULT);
  }

  // Returns a read of the CTE that yields the columns of `copy`, in the same order as `copy` does.
  OperatorPtr read_cte(duckdb::idx_t cte, const duckdb::vector<duckdb::LogicalType>& types,
                       const std::vector<std::size_t>& held, const Operator& copy) {
    OperatorPtr rows = duckdb::make_uniq<duckdb::LogicalCTERef>(binder_.GenerateTableIndex(), cte, types,
                                                                duckdb::vector<std::string>(types.size(), "shared"));
    if (copy.has_estimated_cardinality) {
      rows->SetEstimatedCardinality(copy.estimated_cardinality);
    }
    const std::vector<std::size_t>& wanted = numbers_.at(&copy).columns;
    if (wanted == held) {
      return rows;
    }
    const Expressions all = columns_of(*rows);
    Expressions chosen;
    for (const std::size_t column : wanted) {
      chosen.push_back(all[std::ranges::find(held, column) - held.begin()]->Copy());
    }
    return project(std::move(rows), binder_.GenerateTableIndex(), std::move(chosen));
  }

  duckdb::Binder& binder_;
  OperatorPtr& plan_;
  SubplanNumbers numbers_;
  std::vector<OperatorPtr> removed_;  // kept alive, so that no new operator reuses an address in `numbers_`
  int shared_count_ = 0;
};

}  // namespace

void share_subplans(duckdb::Binder& binder, OperatorPtr& plan) {
  if (any_operator(*plan, [](const Operator& op) { return op.children.size() > 1; })) {
    Sharing(binder, plan).run();
  }
}

}  // namespace merganser
