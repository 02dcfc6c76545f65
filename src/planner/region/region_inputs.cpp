#include "planner/region/region_inputs.h"

#include <numeric>
#include <ranges>

#include "adapt/swap_sides.h"
#include "planner/region/region_operators.h"
#include "planner/splitter.h"

namespace merganser {
namespace {

using Type = duckdb::LogicalOperatorType;

constexpr double kCheapRowsPerMs = 25'000;
// A sample that finds nothing may have missed a cluster of rows, as in a table that is sorted by date.
constexpr double kShareThatSampleMayMiss = 0.01;
// Holding a row costs about as much as scanning this many that a filter drops.
constexpr double kScannedRowsPerHeldRow = 10;
// A sample costs about as much as building a table of one row for each so many scanned.
constexpr double kScannedRowsPerSampleCost = 50;

// Planning such an input runs nothing, and a filter can still be added to it afterwards.
bool only_scans(Operator& op) {
  if (op.type == Type::LOGICAL_PROJECTION || op.type == Type::LOGICAL_FILTER) {
    return only_scans(*op.children[0]);
  }
  return op.children.empty() && (op.type == Type::LOGICAL_GET || LogicalHeldRows::from(op) != nullptr);
}

}  // namespace

double largest_estimate(Operator& plan) {
  if (const LogicalHeldRows* held = LogicalHeldRows::from(plan)) {
    return static_cast<double>(held->output->rows);
  }
  const bool may_add_rows =
      plan.children.size() != 1 || plan.type == Type::LOGICAL_UNNEST || plan.type == Type::LOGICAL_GET;
  double largest = may_add_rows ? static_cast<double>(plan.estimated_cardinality) : 0;
  for (const OperatorPtr& child : plan.children) {
    largest = std::max(largest, largest_estimate(*child));
  }
  return largest;
}

double RegionInputs::Input::estimated_rows() const {
  double estimate = known_rows;
  for (const auto& [column, filter] : waiting) {
    estimate *= filter.pass_rate;
  }
  return estimate;
}

RegionInputs::RegionInputs(Planner& planner, Region& region, RegionDecision& decision, const std::set<Column>& sketched)
    : planner_(planner),
      stages_(planner.stages()),
      region_(region),
      decision_(decision),
      inputs_(region.inputs.size()),
      cheap_rows_(inputs_.size() == 2 ? kFewestRowsToFilterBuildSide
                                      : planner_.settings().policy.switch_min_saving_ms * kCheapRowsPerMs) {
  std::set<Column> columns = sketched;
  for (const RegionKey& key : region.keys) {
    columns.insert(key.members.begin(), key.members.end());
  }
  for (InputId id = 0; id < inputs_.size(); ++id) {
    Input& input = inputs_[id];
    input.origin = std::make_shared<FilterOrigin>(decision.inputs[id].name, region.joins[0]);
    std::ranges::copy_if(region.inputs[id].columns, std::back_inserter(input.sketched),
                         [&](Column column) { return columns.contains(column); });
    input.plan = std::move(region.inputs[id].plan);
    input.unfiltered_rows = static_cast<double>(input.plan->estimated_cardinality);
    input.scanned_rows = largest_estimate(*input.plan);
    input.known_rows = std::min(input.unfiltered_rows, input.scanned_rows);
    if (!only_scans(*input.plan)) {
      continue;
    }
    input.rows = planner.plan(std::move(input.plan));
    if (const std::optional<std::uint64_t> most = input.rows.count.most) {
      input.scanned_rows = input.unfiltered_rows = static_cast<double>(*most);
      input.known_rows = std::min(input.rows.estimated_rows, input.scanned_rows);
    }
    input.is_scan = true;
    input.needs_sample = input.has_unmeasured_filter = !input.rows.count.exact();
  }
}

bool RegionInputs::measure(bool is_grouped) {
  exchange_stored_bounds();
  std::vector<InputId> unheld(inputs_.size());
  std::iota(unheld.begin(), unheld.end(), 0);
  std::vector<InputId> held;
  while (unheld.size() > 1) {
    const InputId id = held.emplace_back(choose_next(unheld));
    std::erase(unheld, id);
    filter_by_joint_keys(id);
    hold(id, "input " + decision_.inputs[id].name);
    const JoinType type = region_.inputs[id].type;
    const bool is_needed = type == JoinType::kInner || type == JoinType::kSemi;
    if (is_needed && inputs_[id].held->rows == 0 && planner_.settings().runtime_filters) {
      return false;
    }
    send_filters(id, [&](Column /*source*/, Column target) { return !owner(target).held; });
    filter_back(id);
  }
  size_last(unheld[0], held, is_grouped);
  apply_filters(unheld[0]);
  record_bounds();
  return true;
}

InputId RegionInputs::choose_next(const std::vector<InputId>& unheld) {
  const auto is_large = [&](InputId id) { return inputs_[id].scanned_rows > cheap_rows_; };
  const auto size = [&](InputId id) { return std::pair(is_large(id), inputs_[id].estimated_rows()); };
  if (inputs_.size() == 2) {
    constexpr InputId kBuildSide = 1;
    if (!is_large(kBuildSide) || inputs_[kBuildSide].scanned_rows * kScannedRowsPerHeldRow < inputs_[0].scanned_rows) {
      return kBuildSide;
    }
    for (const InputId id : unheld) {
      if (inputs_[id].needs_sample && is_large(id)) {
        sample(id);
      }
    }
    return inputs_[0].estimated_rows() * adapt::SwapSides::kFactor < inputs_[kBuildSide].estimated_rows() ? 0
                                                                                                          : kBuildSide;
  }
  if (const InputId smallest = std::ranges::min(unheld, {}, size); !is_large(smallest)) {
    return smallest;
  }
  if (unheld.size() == 2) {
    return choose_of_last_two(unheld[0], unheld[1]);
  }
  for (const InputId id : unheld) {
    if (inputs_[id].needs_sample && inputs_[id].has_unmeasured_filter) {
      sample(id);
    }
  }
  for (;;) {
    const InputId smallest = std::ranges::min(unheld, {}, size);
    if (!inputs_[smallest].needs_sample) {
      return smallest;
    }
    sample(smallest);
  }
}

// The input that streams is also filtered by what the others' joins leave, so the one that is dearer to read waits.
InputId RegionInputs::choose_of_last_two(InputId a, InputId b) {
  if (inputs_[a].scanned_rows > inputs_[b].scanned_rows) {
    std::swap(a, b);
  }
  const auto cost = [&](InputId id, double rows) { return inputs_[id].scanned_rows + (rows * kScannedRowsPerHeldRow); };
  if (cost(a, inputs_[a].scanned_rows) < cost(b, 0)) {
    return a;
  }
  // A lookup sends no filter, so holding it first tells nothing.
  const bool is_lookup = region_.inputs[a].is_attachment() && region_.inputs[a].type != JoinType::kSemi;
  if (inputs_[a].needs_sample) {
    sample(a);
  }
  if (cost(a, inputs_[a].estimated_rows()) < cost(b, 0)) {
    return a;
  }
  if (inputs_[b].needs_sample) {
    sample(b);
  }
  if (is_lookup && inputs_[b].estimated_rows() < inputs_[a].estimated_rows()) {
    return b;
  }
  return cost(a, inputs_[a].estimated_rows()) <= cost(b, inputs_[b].estimated_rows()) ? a : b;
}

// Whether a row of the one input that is not held may match several rows of this one.
bool RegionInputs::multiplies_last(InputId held) const {
  const auto is_last = [&](Column member) { return !inputs_[region_.columns[member].input].held; };
  const auto repeats = [&](Column member) {
    const adapt::KeySketch* sketch = region_.columns[member].input == held ? sketch_of(member) : nullptr;
    return sketch != nullptr && 2 * sketch->distinct() < inputs_[held].known_rows;
  };
  return std::ranges::any_of(region_.keys, [&](const RegionKey& key) {
    return std::ranges::any_of(key.members, is_last) && std::ranges::any_of(key.members, repeats);
  });
}

// Next to small tables with unique keys, the last input's size changes no decision. The guesses of what its filters
// leave are then ignored, as they may be far too hopeful, and would move it to the build side.
void RegionInputs::size_last(InputId id, const std::vector<InputId>& held, bool is_grouped) {
  Input& last = inputs_[id];
  const auto matters = [&](InputId other) {
    return multiplies_last(other) ||
           inputs_[other].known_rows > std::max(cheap_rows_ / stages_.segments(),
                                                last.scanned_rows / kScannedRowsPerSampleCost / stages_.segments());
  };
  if ((last.needs_sample || last.sketches.empty()) && (is_grouped || inputs_.size() > 2) &&
      std::ranges::any_of(held, matters)) {
    return sample(id);
  }
  for (auto& [column, waiting] : last.waiting) {
    waiting.pass_rate = 1;
  }
}

void RegionInputs::apply_filters(InputId id) {
  Input& input = inputs_[id];
  input.known_rows = input.estimated_rows();
  std::vector<PushedFilter> filters = std::exchange(input.from_above, {});
  for (auto& [column, waiting] : std::exchange(input.waiting, {})) {
    filters.push_back(std::move(waiting.filter));
  }
  if (!input.plan) {
    for (const PushedFilter& filter : filters) {
      planner_.add_filter(input.rows, filter, decision_.inputs[id].name);
    }
    return;
  }
  input.rows = planner_.plan(std::move(input.plan), {.filters = std::move(filters)});
  const RowBounds& bounds = input.rows.count;
  if (bounds.most) {
    input.known_rows = std::min(input.known_rows, static_cast<double>(*bounds.most));
  }
  input.known_rows = std::max(input.known_rows, static_cast<double>(bounds.least));
}

// The hold is made as the input's join with its largest neighbour would make it, so that it can serve there as it is.
HoldSpec RegionInputs::spec_for(InputId id) const {
  const auto input_of = [&](Column column) { return region_.columns[column].input; };
  const auto weight = [&](InputId other) { return std::pair(!inputs_[other].held, inputs_[other].scanned_rows); };
  std::optional<InputId> neighbour;
  for (const RegionKey& key : region_.keys) {
    if (std::ranges::count(key.members, id, input_of) == 0) {
      continue;
    }
    for (const InputId other : std::views::transform(key.members, input_of)) {
      if (other != id && (!neighbour || weight(other) > weight(*neighbour))) {
        neighbour = other;
      }
    }
  }
  HoldSpec spec;
  for (const RegionKey& key : region_.keys) {
    const auto own = std::ranges::find(key.members, id, input_of);
    if (own == key.members.end() || !neighbour || std::ranges::count(key.members, *neighbour, input_of) == 0) {
      continue;
    }
    spec.keys.push_back({.column = region_.position_of(*own), .null_safe = key.null_safe});
  }
  if (stages_.segments() > 1 && !spec.keys.empty()) {
    spec.bucketing = Bucketing::kForRouting;
    spec.observe_skew = planner_.settings().policy.skew_join;
  }
  for (const Column column : inputs_[id].sketched) {
    spec.sketched.push_back(region_.position_of(column));
  }
  return spec;
}

void RegionInputs::keep_sketches(Input& input, const StageOutput& held) {
  const auto* sketches = held.summary ? held.summary->total.find<adapt::KeySketches>() : nullptr;
  const bool has_all = sketches != nullptr && sketches->columns.size() == input.sketched.size();
  input.sketches = has_all ? sketches->columns : std::vector<adapt::KeySketch>();
  lost_a_summary_ |= !has_all && !input.sketched.empty();
}

const adapt::KeySketch* RegionInputs::sketch_of(Column column) const {
  const Input& input = inputs_[region_.columns[column].input];
  const std::size_t place = std::ranges::find(input.sketched, column) - input.sketched.begin();
  return place < input.sketches.size() ? &input.sketches[place] : nullptr;
}

void RegionInputs::sample(InputId id) {
  Input& input = inputs_[id];
  input.needs_sample = false;
  if (!input.is_scan || !plan_sample(input.rows, stages_.segments())) {
    return;
  }
  apply_filters(id);
  std::optional<SamplePlan> plan = plan_sample(input.rows, stages_.segments());
  if (!plan) {
    return;
  }
  const Stages::Sample sample =
      stages_.sample(input.rows, std::move(*plan), spec_for(id).sketched, "sample of " + decision_.inputs[id].name);
  input.known_rows = sample.output->rows > 0 ? sample.estimated_rows : input.scanned_rows * kShareThatSampleMayMiss;
  input.has_unmeasured_filter = false;
  keep_sketches(input, *sample.output);
}

void RegionInputs::hold(InputId id, const std::string& purpose) {
  Input& input = inputs_[id];
  apply_filters(id);
  input.held = stages_.hold(std::move(input.rows), spec_for(id), purpose, Summarise::kYes);
  input.rows = read_in_place(input.held);
  input.known_rows = static_cast<double>(input.held->rows);
  input.unfiltered_rows = std::max({input.unfiltered_rows, input.known_rows, 1.0});
  decision_.inputs[id].rows = {.rows = input.held->rows};
  keep_sketches(input, *input.held);
}

std::map<InputId, double> RegionInputs::hand_back() {
  std::map<InputId, double> held;
  for (InputId id = 0; id < inputs_.size(); ++id) {
    Input& input = inputs_[id];
    if (input.held) {
      held[id] = input.known_rows;
    }
    if (!input.held) {
      input.rows.add_step(planner_.count_into(decision_.inputs[id].rows), "");
    }
    region_.inputs[id].plan = duckdb::make_uniq<PlannedInput>(std::move(input.rows), input.known_rows);
    input.held.reset();
  }
  return held;
}

}  // namespace merganser
