#include "adapt/order_search.h"

#include <algorithm>
#include <array>
#include <bit>
#include <random>
#include <stdexcept>

namespace merganser::adapt {
namespace {

// The best plan for some inputs, and the same plan with a grouping on top if that is worth considering.
using Variants = std::array<SubplanPtr, 2>;

struct Candidate {
  const SubplanPtr* left = nullptr;
  const SubplanPtr* right = nullptr;
  JoinChoice choice{};
  // A cross product loses to any other join. And a plan's rows are work for whatever comes next, so fewer of them are
  // worth a higher cost.
  std::pair<bool, double> weight{};
};

void consider(Subplans& plans, const Variants& lefts, const Variants& rights, std::optional<Candidate>& best) {
  for (const SubplanPtr& left : lefts) {
    for (const SubplanPtr& right : rights) {
      const std::optional<JoinChoice> choice = left && right ? plans.choose(*left, *right) : std::nullopt;
      if (!choice) {
        continue;
      }
      const std::pair weight(!choice->has_key, choice->cost_ns + (choice->rows * plans.later_ns_per_row()));
      if (!best || weight < best->weight) {
        best = {.left = &left, .right = &right, .choice = *choice, .weight = weight};
      }
    }
  }
}

Variants variants_of(const Subplans& plans, const SubplanPtr& plan) { return {plan, plans.grouped(*plan)}; }

Variants variants_of(const Subplans& plans, const Candidate& candidate) {
  return variants_of(plans, plans.join(*candidate.left, *candidate.right, candidate.choice));
}

// Dynamic programming over the sets of inputs that keys connect. Null if they do not connect all.
SubplanPtr search_exactly(Subplans& plans) {
  const std::size_t count = plans.graph().inputs.size();
  std::vector<Variants> best_of(std::size_t{1} << count);
  for (std::size_t set = 1; set < best_of.size(); ++set) {
    if (std::has_single_bit(set)) {
      best_of[set] = variants_of(plans, plans.leaf(static_cast<InputId>(std::countr_zero(set))));
      continue;
    }
    std::optional<Candidate> best;
    for (std::size_t left = (set - 1) & set; left > (set ^ left); left = (left - 1) & set) {
      if (best_of[left][0] && best_of[set ^ left][0]) {
        consider(plans, best_of[left], best_of[set ^ left], best);
      }
    }
    if (best && best->choice.has_key) {
      best_of[set] = variants_of(plans, *best);
    }
  }
  return best_of.back()[0];
}

// Joins two parts at a time, until one is left. `rank` puts first the pair that should go next.
SubplanPtr search_greedily(Subplans& plans, const auto& rank) {
  struct Pair {
    std::size_t left, right;
    Candidate candidate;
    std::pair<bool, double> rank;
  };
  const std::size_t count = plans.graph().inputs.size();
  std::vector<Variants> parts;
  parts.reserve(2 * count);  // candidates point into it
  std::vector<Pair> pairs;
  const auto add_part = [&](Variants part) {
    parts.push_back(std::move(part));
    for (std::size_t other = 0; other + 1 < parts.size(); ++other) {
      std::optional<Candidate> best;
      consider(plans, parts[other], parts.back(), best);
      if (best) {
        pairs.push_back({other, parts.size() - 1, *best, {!best->choice.has_key, rank(*best)}});
      }
    }
  };
  for (InputId input = 0; input < count; ++input) {
    add_part(variants_of(plans, plans.leaf(input)));
  }
  for (std::size_t joins = 1; joins < count; ++joins) {
    if (pairs.empty()) {
      throw std::invalid_argument("An attachment needs inputs that cannot be joined before it");
    }
    const Pair next = std::ranges::min(pairs, {}, &Pair::rank);
    Variants joined = variants_of(plans, next.candidate);
    parts[next.left] = parts[next.right] = {};
    std::erase_if(pairs, [&](const Pair& pair) { return !parts[pair.left][0] || !parts[pair.right][0]; });
    add_part(std::move(joined));
  }
  return parts.back()[0];
}

}  // namespace

SubplanPtr cheapest_plan(Subplans& plans) {
  if (plans.graph().inputs.size() <= kMostInputsForExactSearch) {
    if (SubplanPtr plan = search_exactly(plans)) {
      return plan;
    }
  }
  // The join with the least output and the smallest table goes first.
  return search_greedily(plans, [](const Candidate& pair) {
    return pair.choice.rows + std::min((*pair.left)->rows, (*pair.right)->rows);
  });
}

JoinOrder random_order(const JoinGraph& graph, std::uint64_t seed) {
  const Cluster cluster;
  Subplans plans(graph, cluster, /*may_aggregate=*/false);
  std::mt19937_64 random(seed);
  JoinOrder order = order_of(*search_greedily(plans, [&](const Candidate&) { return static_cast<double>(random()); }));
  for (JoinOrder::Node& node : order.nodes) {
    if (node.input || !traits(node.type).can_swap || random() % 2 == 0) {
      continue;
    }
    std::swap(node.probe, node.build);
    node.type = swapped(node.type);
  }
  return order;
}

}  // namespace merganser::adapt
