#include "adapt/subplans.h"

#include <algorithm>
#include <stdexcept>

#include "adapt/cost_model.h"

namespace merganser::adapt {
namespace {

// Nothing measures these two before the join runs.
constexpr double kConditionSelectivity = 0.5;
constexpr double kAntiSelectivity = 0.5;

constexpr double kKeyBytes = 8;
constexpr double kMostRows = 1e30;  // keeps a long chain's products finite
// Grouping that leaves more than this share of the rows is not considered.
constexpr double kMostGroupsPerRow = 0.5;
constexpr double kGroupStateBytes = 32;
constexpr double kCachedGroupNs = 8;
constexpr double kUncachedGroupNs = 22;
constexpr double kDenseGroupNs = 10;
constexpr double kUngroupedRowNs = 2;

// Calls `visit` for each key that both have.
void for_shared_keys(const Subplan& left, const Subplan& right, const auto& visit) {
  auto other = right.keys.begin();
  for (const OpenKey& key : left.keys) {
    while (other != right.keys.end() && other->key < key.key) {
      ++other;
    }
    if (other != right.keys.end() && other->key == key.key) {
      visit(key, *other);
    }
  }
}

OpenKey merged(OpenKey a, const OpenKey& b) {
  const auto unevenness = [](const OpenKey& key) {
    return key.most_uneven != nullptr ? key.most_uneven->self_overlap() : 0;
  };
  if (unevenness(b) > unevenness(a)) {
    a.most_uneven = b.most_uneven;
  }
  if (b.distinct < a.distinct) {
    a.owner = b.owner;
  }
  a.distinct = std::min(a.distinct, b.distinct);
  return a;
}

void add_key(std::vector<OpenKey>& keys, const OpenKey& key) {
  const auto place = std::ranges::lower_bound(keys, key.key, {}, &OpenKey::key);
  if (place != keys.end() && place->key == key.key) {
    *place = merged(*place, key);
  } else {
    keys.insert(place, key);
  }
}

std::uint32_t add_nodes(const Subplan& plan, JoinOrder& order) {
  JoinOrder::Node node = plan.node;
  if (!node.input) {
    node.build = add_nodes(*plan.build, order);
    node.probe = add_nodes(*plan.probe, order);
  }
  return order.add(node);
}

}  // namespace

Subplans::Subplans(const JoinGraph& graph, const Cluster& cluster, bool may_aggregate)
    : graph_(graph),
      cluster_(cluster),
      may_aggregate_(may_aggregate),
      later_ns_per_row_(kJoinedRowNs / cluster.segments) {
  if (may_aggregate && graph.grouping && graph.grouping->key_bytes > 0) {
    double groups = 1;
    for (const GraphInput& input : graph.inputs) {
      groups *= std::min(input.kept_values, input.rows);
    }
    later_ns_per_row_ =
        std::max(later_ns_per_row_, grouped_row_ns(groups, graph.grouping->key_bytes) / cluster.segments);
  }
  for (const GraphKey& key : graph.keys) {
    InputSet& inputs = key_inputs_.emplace_back();
    for (const KeyMember& member : key.members) {
      inputs.set(member.input);
    }
  }
}

SubplanPtr Subplans::leaf(InputId input) const {
  const GraphInput& figures = graph_.inputs[input];
  const double rows = std::max(figures.rows, 1.0);
  Subplan plan{.inputs = only_input(input),
               .node = {.input = input, .rows = rows},
               .rows = rows,
               .row_bytes = figures.row_bytes,
               .is_held = figures.is_held,
               .is_read_above = figures.is_read_above};
  for (std::uint32_t key = 0; key < graph_.keys.size(); ++key) {
    if (!key_inputs_[key][input]) {
      continue;
    }
    for (const KeyMember& member : graph_.keys[key].members) {
      if (member.input != input) {
        continue;
      }
      add_key(plan.keys, {.key = key,
                          .distinct = std::clamp(member.distinct, 1.0, rows),
                          .owner = input,
                          .most_uneven = &member.spread});
    }
  }
  return std::make_shared<const Subplan>(std::move(plan));
}

const GraphInput* Subplans::attachment_in(const Subplan& plan) const {
  if (!plan.node.input) {
    return nullptr;
  }
  const GraphInput& input = graph_.inputs[*plan.node.input];
  return input.is_attachment() ? &input : nullptr;
}

double Subplans::overlap(const OpenKey& left, const OpenKey& right) {
  if (left.most_uneven == nullptr || right.most_uneven == nullptr) {
    return 0;
  }
  const auto [known, is_new] = overlaps_.try_emplace(std::minmax(left.most_uneven, right.most_uneven));
  if (is_new) {
    known->second = left.most_uneven->overlap(*right.most_uneven);
  }
  return known->second;
}

Subplans::Meeting Subplans::meet(const Subplan& left, const Subplan& right) {
  Meeting meeting;
  double best_key = 1;
  for_shared_keys(left, right, [&](const OpenKey& a, const OpenKey& b) {
    const double selectivity = std::max(1 / std::max(a.distinct, b.distinct), overlap(a, b));
    meeting.has_key = true;
    meeting.selectivity *= selectivity;
    best_key = std::min(best_key, selectivity);
    meeting.left_matched *= std::min(1.0, b.distinct / a.distinct);
    meeting.right_matched *= std::min(1.0, a.distinct / b.distinct);
  });
  // Several keys are seldom independent. More often they are together the key of the smaller side.
  meeting.selectivity = std::max(meeting.selectivity, std::min(best_key, 1 / std::min(left.rows, right.rows)));
  return meeting;
}

bool Subplans::awaits_condition(const Subplan& plan) const {
  return std::ranges::any_of(graph_.conditions, [&](const GraphCondition& condition) {
    return (condition.reads & plan.inputs).any() && !includes(plan.inputs, condition.needs);
  });
}

bool Subplans::only_proves_match(const Subplan& side, const Subplan& other) const {
  if (!may_aggregate_ || !graph_.grouping || graph_.grouping->counts_rows || side.is_read_above) {
    return false;
  }
  std::size_t shared = 0;
  for_shared_keys(side, other, [&](const OpenKey& /*ours*/, const OpenKey& /*theirs*/) { ++shared; });
  return shared > 0 && shared == side.keys.size() && !awaits_condition(side);
}

double Subplans::join_ns(const Subplan& probe, const Subplan& build, double rows, bool has_key) const {
  const CostConstants& costs = cluster_.costs;
  const auto segments = static_cast<double>(cluster_.segments);
  const auto hold_ns = [&](const Subplan& side) {
    return side.is_held ? 0 : side.rows * (costs.hold_ns_per_row + (costs.hold_ns_per_byte * side.row_bytes));
  };
  const double ns_per_moved_byte = costs.receive_ns_per_byte + (1e9 * cluster_.threads / cluster_.link_bandwidth);
  const auto move_ns = [&](const Subplan& side) {
    return side.rows * side.row_bytes * ns_per_moved_byte * (segments - 1) / segments;
  };
  const auto probe_ns = [&](double table_rows) {
    if (!has_key) {
      return probe.rows * build.rows * costs.pair_ns;
    }
    const bool is_cached = table_rows * (build.row_bytes + kTableBytesPerRow) <= kCacheBytes;
    return probe.rows * (is_cached ? costs.cached_probe_ns : costs.uncached_probe_ns);
  };
  const double build_ns =
      move_ns(build) + (build.rows * (costs.build_ns_per_row + (costs.build_ns_per_byte * build.row_bytes)));
  const double broadcast = (build_ns * segments) + probe_ns(build.rows);
  const double redistribute = build_ns + hold_ns(probe) + move_ns(probe) + probe_ns(build.rows / segments);
  return (hold_ns(build) + (has_key ? std::min(broadcast, redistribute) : broadcast) + (rows * kJoinedRowNs)) /
         segments;
}

std::optional<JoinChoice> Subplans::choose(const Subplan& left, const Subplan& right, bool keeps_sides) {
  const GraphInput* on_left = attachment_in(left);
  const GraphInput* on_right = attachment_in(right);
  if (on_left != nullptr && (on_right != nullptr || !includes(right.inputs, on_left->needs))) {
    return std::nullopt;
  }
  if (on_right != nullptr && !includes(left.inputs, on_right->needs)) {
    return std::nullopt;
  }

  const Meeting meeting = meet(left, right);
  double rows = left.rows * right.rows * meeting.selectivity;
  JoinType type = JoinType::kInner;  // with `left` as the probe side
  if (on_right != nullptr || on_left != nullptr) {
    type = on_right != nullptr ? on_right->type : swapped(on_left->type);
  } else if (only_proves_match(right, left)) {
    type = JoinType::kSemi;
  } else if (only_proves_match(left, right)) {
    type = JoinType::kRightSemi;
  }
  const double preserved = on_left != nullptr ? right.rows : left.rows;
  if (type == JoinType::kLeft || type == JoinType::kRight) {
    rows = std::max(rows, preserved);
  }
  if (type == JoinType::kSemi) {
    rows = left.rows * meeting.left_matched;
  }
  if (type == JoinType::kRightSemi) {
    rows = right.rows * meeting.right_matched;
  }
  if (type == JoinType::kAnti || type == JoinType::kRightAnti) {
    rows = preserved * kAntiSelectivity;
  }
  if (type == JoinType::kMark) {
    rows = preserved;
  }

  JoinChoice choice{.type = type, .has_key = meeting.has_key, .cost_ns = join_ns(left, right, rows, meeting.has_key)};
  const double other_way = join_ns(right, left, rows, meeting.has_key);
  if (type == JoinType::kMark ? on_left != nullptr : !keeps_sides && other_way < choice.cost_ns) {
    choice.type = swapped(type);
    choice.builds_on_left = true;
    choice.cost_ns = other_way;
  }
  const InputSet both = left.inputs | right.inputs;
  for (const GraphCondition& condition : graph_.conditions) {
    const InputSet& needs = condition.needs;
    if (includes(both, needs) && !includes(left.inputs, needs) && !includes(right.inputs, needs)) {
      rows *= kConditionSelectivity;
    }
  }
  choice.rows = std::clamp(rows, 1.0, kMostRows);
  choice.cost_ns += left.cost_ns + right.cost_ns;
  return choice;
}

SubplanPtr Subplans::join(const SubplanPtr& left, const SubplanPtr& right, const JoinChoice& choice) const {
  Subplan plan{.inputs = left->inputs | right->inputs,
               .node = {.type = choice.type, .rows = choice.rows},
               .probe = choice.builds_on_left ? right : left,
               .build = choice.builds_on_left ? left : right,
               .rows = choice.rows,
               .row_bytes = std::max(left->row_bytes + right->row_bytes - kKeyBytes, kKeyBytes),
               .cost_ns = choice.cost_ns,
               .is_read_above = left->is_read_above || right->is_read_above};
  for (const Subplan* side : {left.get(), right.get()}) {
    for (OpenKey key : side->keys) {
      key.distinct = std::min(key.distinct, plan.rows);
      if (!includes(plan.inputs, key_inputs_[key.key])) {
        add_key(plan.keys, key);
      }
    }
  }
  return std::make_shared<const Subplan>(std::move(plan));
}

// Columns of one input cannot have more combinations than that input has rows.
double Subplans::group_count(const Subplan& plan) const {
  const auto is_kept = [&](const OpenKey& key) {
    return std::ranges::any_of(graph_.keys[key.key].members,
                               [&](const KeyMember& member) { return member.is_kept && plan.inputs[member.input]; });
  };
  double groups = 1;
  for (InputId input = 0; input < graph_.inputs.size(); ++input) {
    if (!plan.inputs[input]) {
      continue;
    }
    double values = graph_.inputs[input].kept_values;
    for (const OpenKey& key : plan.keys) {
      values *= key.owner == input && !is_kept(key) ? key.distinct : 1;
    }
    groups = std::min(plan.rows, groups * std::clamp(values, 1.0, std::max(graph_.inputs[input].rows, 1.0)));
  }
  return groups;
}

double Subplans::grouped_row_ns(double groups, double key_bytes) const {
  const bool is_cached = groups * (key_bytes + kGroupStateBytes) <= kCacheBytes;
  return (is_cached ? kCachedGroupNs : kUncachedGroupNs) + (key_bytes * cluster_.costs.build_ns_per_byte);
}

// Each segment groups its own rows, and the groups of all segments are then brought together.
double Subplans::grouping_ns(double rows, double groups, double key_bytes) const {
  const auto segments = static_cast<double>(cluster_.segments);
  const double row_ns = grouped_row_ns(groups, key_bytes);
  const double partial_groups = std::min(rows, groups * segments);
  return (((rows + (segments > 1 ? partial_groups : 0)) * row_ns) + (partial_groups * kJoinedRowNs)) / segments;
}

// Each thread adds its rows to an array, and the arrays' groups are then merged by hashing.
double Subplans::dense_grouping_ns(double rows, double groups) const {
  return (rows * kDenseGroupNs / cluster_.segments) +
         grouping_ns(std::min(rows, groups * cluster_.threads * cluster_.segments), groups, kKeyBytes);
}

SubplanPtr Subplans::grouped(const Subplan& plan) const {
  if (!may_aggregate_ || plan.keys.empty() || awaits_condition(plan)) {
    return nullptr;
  }
  if (const GraphInput* attachment = attachment_in(plan);
      attachment != nullptr && attachment->type != JoinType::kLeft) {
    return nullptr;
  }
  for (InputId input = 0; input < graph_.inputs.size(); ++input) {
    if (plan.inputs[input] && !graph_.inputs[input].may_be_grouped) {
      return nullptr;
    }
  }
  const double groups = group_count(plan);
  if (groups > plan.rows * kMostGroupsPerRow) {
    return nullptr;
  }
  Subplan reduced = plan;
  reduced.node.is_grouped = true;
  reduced.rows = reduced.node.groups = groups;
  reduced.row_bytes += kKeyBytes;
  reduced.is_held = false;
  const bool is_dense = plan.keys.size() == 1 && groups <= plan.keys[0].distinct &&
                        std::ranges::all_of(graph_.keys[plan.keys[0].key].members, [&](const KeyMember& member) {
                          return member.is_dense || !plan.inputs[member.input];
                        });
  const double hashed_ns = grouping_ns(plan.rows, groups, kKeyBytes * static_cast<double>(plan.keys.size()));
  reduced.cost_ns += is_dense ? std::min(hashed_ns, dense_grouping_ns(plan.rows, groups)) : hashed_ns;
  for (OpenKey& key : reduced.keys) {
    if (key.distinct > groups * kMostGroupsPerRow) {
      key.most_uneven = nullptr;
    }
    key.distinct = std::min(key.distinct, groups);
  }
  return std::make_shared<const Subplan>(std::move(reduced));
}

SubplanPtr Subplans::follow(const JoinOrder& order) {
  std::vector<SubplanPtr> plans;
  for (const JoinOrder::Node& node : order.nodes) {
    if (node.input) {
      plans.push_back(leaf(*node.input));
      continue;
    }
    const std::optional<JoinChoice> choice = choose(*plans[node.probe], *plans[node.build], /*keeps_sides=*/true);
    if (!choice) {
      throw std::invalid_argument("An order joins an attachment before the inputs that it needs");
    }
    plans.push_back(join(plans[node.probe], plans[node.build], *choice));
  }
  return plans.back();
}

double Subplans::total_ms(const Subplan& plan) const {
  double ns = plan.cost_ns;
  if (graph_.grouping) {
    ns += graph_.grouping->key_bytes > 0 ? grouping_ns(plan.rows, group_count(plan), graph_.grouping->key_bytes)
                                         : plan.rows * kUngroupedRowNs / cluster_.segments;
  }
  return shared_ms(ns, cluster_);
}

JoinOrder order_of(const Subplan& plan) {
  JoinOrder order;
  add_nodes(plan, order);
  return order;
}

}  // namespace merganser::adapt
