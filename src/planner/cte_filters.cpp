#include "planner/cte_filters.h"

#include "duckdb/planner/operator/list.hpp"
#include "planner/region/region_inputs.h"
#include "planner/runtime_filters.h"
#include "planner/splitter.h"
#include "planner/table_names.h"

namespace merganser {
namespace {

using Type = duckdb::LogicalOperatorType;

// An input is run early only if the CTE reads this many times more rows.
constexpr double kCteRowsPerInputRow = 4;

// One side of a join, whose keys could filter the other side.
struct Offer {
  OperatorPtr* input;
  ExpressionPtr key;
  bool null_safe;
  JoinId join;
};

// Sends the offers down the plan as filters would go, and sees which reach the readers.
class OfferFinder {
 public:
  OfferFinder(const Planner& planner, const duckdb::LogicalCTE& cte)
      : planner_(planner), cte_(cte.table_index), cte_rows_(largest_estimate(*cte.children[0])) {}

  void visit(Operator& op, std::vector<PushedFilter> filters) {
    if (op.type == Type::LOGICAL_CTE_REF && op.Cast<duckdb::LogicalCTERef>().cte_index == cte_) {
      readers_.push_back(std::move(filters));
    } else if (op.type == Type::LOGICAL_COMPARISON_JOIN) {
      visit_join(op, std::move(filters));
    } else if (op.children.size() == 1) {
      Demand demand{.filters = std::move(filters)};
      visit(*op.children[0], demand_on_child(op, demand).filters);
    } else {
      for (const OperatorPtr& child : op.children) {
        visit(*child, op.type == Type::LOGICAL_UNION ? filters : std::vector<PushedFilter>());
      }
    }
  }

  // The smallest offer to each reader, or none unless all have one.
  [[nodiscard]] std::vector<const Offer*> offers_on(Column column) const {
    std::vector<const Offer*> chosen;
    for (const std::vector<PushedFilter>& reader : readers_) {
      const Offer* best = nullptr;
      for (const PushedFilter& filter : reader) {
        const Offer& offer = offers_.at(filter.origin);
        const bool fits =
            filter.column == column && (chosen.empty() || offer.key->return_type == chosen[0]->key->return_type);
        if (fits &&
            (best == nullptr || (*offer.input)->estimated_cardinality < (*best->input)->estimated_cardinality)) {
          best = &offer;
        }
      }
      if (best == nullptr) {
        return {};
      }
      chosen.push_back(best);
    }
    return chosen;
  }

 private:
  void visit_join(Operator& op, std::vector<PushedFilter> filters) {
    JoinParts join = take_apart(op);
    JoinFilters below = pass_through_join(join, filters);
    const adapt::JoinTraits& traits = adapt::traits(join.type);
    for (KeyExpressions& key : join.keys) {
      if (join.kernel != JoinKernel::kHash || join.type == JoinType::kMark || join.is_volatile()) {
        break;
      }
      const auto offer = [&](OperatorPtr& input, const Expression& own, const Expression& theirs,
                             std::vector<PushedFilter>& to_other_side) {
        const std::optional<Column> column = source_column(theirs);
        if (!column || largest_estimate(*input) * kCteRowsPerInputRow > cte_rows_ || !is_self_contained(*input)) {
          return;
        }
        const auto origin = std::make_shared<const FilterOrigin>();
        offers_.emplace(origin, Offer{&input, own.Copy(), key.null_safe, planner_.id_of(op)});
        to_other_side.push_back({.origin = origin, .column = *column});
      };
      if (!traits.keeps_unmatched_probe) {
        offer(op.children[1], *key.build, *key.probe, below.probe);
      }
      if (!traits.keeps_unmatched_build) {
        offer(op.children[0], *key.probe, *key.build, below.build);
      }
    }
    visit(*op.children[0], std::move(below.probe));
    visit(*op.children[1], std::move(below.build));
  }

  const Planner& planner_;
  idx_t cte_;
  double cte_rows_;
  std::map<std::shared_ptr<const FilterOrigin>, Offer> offers_;
  std::vector<std::vector<PushedFilter>> readers_;
};

Fragment offered_keys(Planner& planner, const Offer& offer) {
  OperatorPtr& input = *offer.input;
  const std::string name = tables_read_by(*input, planner.context().table_of);
  Fragment keys = read_in_place(planner.hold_in_place(input, name, "input " + name));
  keys.project(expression_list(offer.key->Copy()));
  return keys;
}

std::shared_ptr<const KeyFilterSpec> filter_from(Planner& planner, const std::vector<const Offer*>& offers,
                                                 const duckdb::LogicalCTE& cte) {
  std::vector<Fragment> branches;
  branches.reserve(offers.size());
  for (const Offer* offer : offers) {
    branches.push_back(offered_keys(planner, *offer));
  }
  Fragment all = branches.size() == 1 ? std::move(branches[0]) : union_of(std::move(branches));
  return filter_of_values(planner.stages(), std::move(all), std::ranges::any_of(offers, &Offer::null_safe),
                          largest_estimate(*cte.children[0]), "keys that the readers of " + cte.ctename + " need");
}

}  // namespace

std::vector<PushedFilter> filters_for_cte(Planner& planner, Operator& cte) {
  std::vector<PushedFilter> filters;
  if (!planner.settings().measures_joins() || !planner.settings().runtime_filters) {
    return filters;
  }
  const auto& definition = cte.Cast<duckdb::LogicalMaterializedCTE>();
  OfferFinder finder(planner, definition);
  finder.visit(*cte.children[1], {});
  Operator& rows = *cte.children[0];
  for (Column column = 0; column < rows.types.size(); ++column) {
    const std::vector<const Offer*> offers = finder.offers_on(column);
    if (offers.empty()) {
      continue;
    }
    if (std::shared_ptr<const KeyFilterSpec> spec = filter_from(planner, offers, definition)) {
      filters.push_back(
          {.origin = std::make_shared<const FilterOrigin>("the readers of " + definition.ctename, offers[0]->join),
           .spec = std::move(spec),
           .column = column});
    }
  }
  return filters;
}

}  // namespace merganser
