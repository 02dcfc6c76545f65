#include "planner/region/region_inputs.h"

#include <numeric>
#include <ranges>

#include "adapt/swap_sides.h"
#include "planner/runtime_filters.h"
#include "planner/splitter.h"
#include "planner/region/region_operators.h"
#include "planner/region/safe_expressions.h"

namespace merganser {
namespace {

using Type = duckdb::LogicalOperatorType;

constexpr double kCheapRowsPerMs = 25'000;
// A filter is taken to be worth its test if it lets no more than this share through.
constexpr double kUsefulPassRate = 0.7;
// A second pass over a hold must remove more, as it copies what it keeps.
constexpr double kUsefulPassRateBack = 0.4;
// A sample that finds nothing may have missed a cluster of rows, as in a table that is sorted by date.
constexpr double kShareThatSampleMayMiss = 0.01;
// Holding a row costs about as much as scanning this many that a filter drops.
constexpr double kScannedRowsPerHeldRow = 10;
// A sample costs about as much as building a table of one row for each so many scanned.
constexpr double kScannedRowsPerSampleCost = 50;
// A sample that has seen each value this often has seen nearly all values.
constexpr double kRepeatsOfAllValues = 8;

// Lowering such an input runs nothing, and a filter can still be added to it afterwards.
bool only_scans(Operator& op) {
  if (op.type == Type::LOGICAL_PROJECTION || op.type == Type::LOGICAL_FILTER) return only_scans(*op.children[0]);
  return op.children.empty() && (op.type == Type::LOGICAL_GET || LogicalHeldRows::from(op) != nullptr);
}

double span_of(const WordRange& range) { return static_cast<double>(range.span()) + 1; }

}  // namespace

double largest_estimate(Operator& plan) {
  if (const LogicalHeldRows* held = LogicalHeldRows::from(plan)) return static_cast<double>(held->held->rows);
  const bool may_add_rows =
      plan.children.size() != 1 || plan.type == Type::LOGICAL_UNNEST || plan.type == Type::LOGICAL_GET;
  double largest = may_add_rows ? static_cast<double>(plan.estimated_cardinality) : 0;
  for (const OperatorPtr& child : plan.children) largest = std::max(largest, largest_estimate(*child));
  return largest;
}

double RegionInputs::Input::estimated_rows() const {
  double estimate = known_rows;
  for (const auto& [column, filter] : waiting) estimate *= filter.pass_rate;
  return estimate;
}

RegionInputs::RegionInputs(Planner& planner, Region& region, RegionProfile& profile, const std::set<Column>& sketched)
    : planner_(planner),
      runner_(planner.runner()),
      region_(region),
      profile_(profile),
      inputs_(region.inputs.size()),
      cheap_rows_(inputs_.size() == 2 ? kFewestRowsToFilterBuildSide
                                      : runner_.settings().policy.switch_min_saving_ms * kCheapRowsPerMs) {
  std::set<Column> columns = sketched;
  for (const RegionKey& key : region.keys) columns.insert(key.members.begin(), key.members.end());
  for (InputId id = 0; id < inputs_.size(); ++id) {
    Input& input = inputs_[id];
    input.origin = std::make_shared<FilterOrigin>(profile.inputs[id].name, region.joins[0]);
    std::ranges::copy_if(region.inputs[id].columns, std::back_inserter(input.sketched),
                         [&](Column column) { return columns.contains(column); });
    input.plan = std::move(region.inputs[id].plan);
    input.unfiltered_rows = static_cast<double>(input.plan->estimated_cardinality);
    input.scanned_rows = largest_estimate(*input.plan);
    input.known_rows = std::min(input.unfiltered_rows, input.scanned_rows);
    if (!only_scans(*input.plan)) continue;
    input.rows = planner.plan(std::move(input.plan));
    if (const std::optional<std::uint64_t> most = input.rows.rows.most) {
      input.scanned_rows = input.unfiltered_rows = static_cast<double>(*most);
      input.known_rows = std::min(input.rows.estimated_rows, input.scanned_rows);
    }
    input.is_scan = true;
    input.needs_sample = input.has_unmeasured_filter = !input.rows.rows.exact();
  }
}

void RegionInputs::add_filter(const PushedFilter& filter) {
  std::set<Column> targets{filter.column};
  for (const RegionKey& key : region_.keys) {
    if (key.attachment || std::ranges::count(key.members, filter.column) == 0) continue;
    std::ranges::copy(recipients(key, filter.column), std::inserter(targets, targets.end()));
  }
  for (const Column target : targets) {
    owner(target).from_above.push_back(
        {.origin = filter.origin, .spec = filter.spec, .column = region_.position_of(target)});
    owner(target).needs_sample = owner(target).has_unmeasured_filter = true;
  }
}

// docs/correctness.md says why these are safe.
std::vector<Column> RegionInputs::recipients(const RegionKey& key, Column source) const {
  const auto is_attached = [&](Column column) { return region_.inputs[region_.columns[column].input].is_attachment(); };
  if (!runner_.settings().runtime_filters) return {};
  if (key.attachment) {
    const JoinType type = region_.inputs[*key.attachment].type;
    if (source == key.members[0]) return type != JoinType::kMark ? std::vector{key.members[1]} : std::vector<Column>();
    return type == JoinType::kSemi && !is_attached(key.members[0]) ? std::vector{key.members[0]}
                                                                   : std::vector<Column>();
  }
  std::vector<Column> targets;
  std::ranges::copy_if(key.members, std::back_inserter(targets), [&](Column member) {
    return !is_attached(source) && !is_attached(member) &&
           region_.columns[member].input != region_.columns[source].input;
  });
  return targets;
}

std::optional<WordRange> RegionInputs::stored_bounds(Column column) {
  Input& input = owner(column);
  const std::optional<ScannedColumn> source =
      input.rows.plan ? input.rows.scanned_column(region_.position_of(column)) : std::nullopt;
  return source ? source->facts().bounds : std::nullopt;
}

// Before any row is read, the files' footers may show that most of a table's keys can have no match.
void RegionInputs::exchange_stored_bounds() {
  for (const RegionKey& key : region_.keys) {
    for (const Column source : key.members) {
      const std::optional<WordRange> theirs = stored_bounds(source);
      if (!theirs) continue;
      for (const Column target : recipients(key, source)) {
        Input& input = owner(target);
        const std::optional<WordRange> own = input.scanned_rows > cheap_rows_ ? stored_bounds(target) : std::nullopt;
        if (!own) continue;
        const WordRange shared{.min = std::max(own->min, theirs->min), .max = std::min(own->max, theirs->max)};
        const double pass_rate = shared.min <= shared.max ? span_of(shared) / span_of(*own) : 0;
        const auto earlier = input.waiting.find(target);
        if (pass_rate > (earlier != input.waiting.end() ? earlier->second.pass_rate : kUsefulPassRate)) continue;
        KeyFilterSpec spec;
        spec.bounds = theirs;
        spec.keeps_nulls = key.null_safe;
        input.waiting[target] = {.filter = {.origin = owner(source).origin,
                                            .spec = std::make_shared<const KeyFilterSpec>(std::move(spec)),
                                            .column = region_.position_of(target)},
                                 .pass_rate = pass_rate};
        input.needs_sample = true;
      }
    }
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
    hold(id, "input " + profile_.inputs[id].name);
    const JoinType type = region_.inputs[id].type;
    const bool is_needed = type == JoinType::kInner || type == JoinType::kSemi;
    if (is_needed && inputs_[id].held->rows == 0 && runner_.settings().runtime_filters) return false;
    send_filters(id, [&](Column /*source*/, Column target) { return !owner(target).held; });
    filter_back(id);
  }
  size_last(unheld[0], held, is_grouped);
  apply_filters(unheld[0]);
  return true;
}

InputId RegionInputs::choose_next(const std::vector<InputId>& unheld) {
  const auto is_large = [&](InputId id) { return inputs_[id].scanned_rows > cheap_rows_; };
  const auto size = [&](InputId id) { return std::pair(is_large(id), inputs_[id].estimated_rows()); };
  if (inputs_.size() == 2) {
    constexpr InputId kBuildSide = 1;
    if (!is_large(kBuildSide) || inputs_[kBuildSide].scanned_rows * kScannedRowsPerHeldRow < inputs_[0].scanned_rows)
      return kBuildSide;
    for (const InputId id : unheld) {
      if (inputs_[id].needs_sample && is_large(id)) sample(id);
    }
    return inputs_[0].estimated_rows() * adapt::SwapSides::kFactor < inputs_[kBuildSide].estimated_rows() ? 0
                                                                                                          : kBuildSide;
  }
  if (const InputId smallest = std::ranges::min(unheld, {}, size); !is_large(smallest)) return smallest;
  if (unheld.size() == 2) return choose_of_last_two(unheld[0], unheld[1]);
  for (const InputId id : unheld) {
    if (inputs_[id].needs_sample && inputs_[id].has_unmeasured_filter) sample(id);
  }
  for (;;) {
    const InputId smallest = std::ranges::min(unheld, {}, size);
    if (!inputs_[smallest].needs_sample) return smallest;
    sample(smallest);
  }
}

// The input that streams is also filtered by what the others' joins leave, so the one that is dearer to read waits.
InputId RegionInputs::choose_of_last_two(InputId a, InputId b) {
  if (inputs_[a].scanned_rows > inputs_[b].scanned_rows) std::swap(a, b);
  const auto cost = [&](InputId id, double rows) { return inputs_[id].scanned_rows + (rows * kScannedRowsPerHeldRow); };
  if (cost(a, inputs_[a].scanned_rows) < cost(b, 0)) return a;
  // A lookup sends no filter, so holding it first tells nothing.
  const bool is_lookup = region_.inputs[a].is_attachment() && region_.inputs[a].type != JoinType::kSemi;
  if (inputs_[a].needs_sample) sample(a);
  if (cost(a, inputs_[a].estimated_rows()) < cost(b, 0)) return a;
  if (inputs_[b].needs_sample) sample(b);
  if (is_lookup && inputs_[b].estimated_rows() < inputs_[a].estimated_rows()) return b;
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
           inputs_[other].known_rows > std::max(cheap_rows_ / runner_.segments(),
                                                last.scanned_rows / kScannedRowsPerSampleCost / runner_.segments());
  };
  if ((last.needs_sample || last.sketches.empty()) && (is_grouped || inputs_.size() > 2) &&
      std::ranges::any_of(held, matters)) {
    return sample(id);
  }
  for (auto& [column, waiting] : last.waiting) waiting.pass_rate = 1;
}

void RegionInputs::apply_filters(InputId id) {
  Input& input = inputs_[id];
  input.known_rows = input.estimated_rows();
  std::vector<PushedFilter> filters = std::exchange(input.from_above, {});
  for (auto& [column, waiting] : std::exchange(input.waiting, {})) filters.push_back(std::move(waiting.filter));
  if (!input.plan) {
    for (const PushedFilter& filter : filters) planner_.add_filter(input.rows, filter, profile_.inputs[id].name);
    return;
  }
  input.rows = planner_.plan(std::move(input.plan), {.filters = std::move(filters)});
  const RowBounds& bounds = input.rows.rows;
  if (bounds.most) input.known_rows = std::min(input.known_rows, static_cast<double>(*bounds.most));
  input.known_rows = std::max(input.known_rows, static_cast<double>(bounds.least));
}

// The hold is made as the input's join with its largest neighbour would make it, so that it can serve there as it is.
HoldSpec RegionInputs::spec_for(InputId id) const {
  const auto input_of = [&](Column column) { return region_.columns[column].input; };
  const auto weight = [&](InputId other) { return std::pair(!inputs_[other].held, inputs_[other].scanned_rows); };
  std::optional<InputId> neighbour;
  for (const RegionKey& key : region_.keys) {
    if (std::ranges::count(key.members, id, input_of) == 0) continue;
    for (const InputId other : std::views::transform(key.members, input_of)) {
      if (other != id && (!neighbour || weight(other) > weight(*neighbour))) neighbour = other;
    }
  }
  HoldSpec spec;
  for (const RegionKey& key : region_.keys) {
    const auto own = std::ranges::find(key.members, id, input_of);
    if (own == key.members.end() || !neighbour || std::ranges::count(key.members, *neighbour, input_of) == 0) continue;
    spec.keys.push_back({.column = region_.position_of(*own), .null_safe = key.null_safe});
  }
  if (runner_.segments() > 1 && !spec.keys.empty()) {
    spec.bucketing = Bucketing::kForRouting;
    spec.observe_skew = runner_.settings().policy.skew_join;
  }
  for (const Column column : inputs_[id].sketched) spec.sketched.push_back(region_.position_of(column));
  return spec;
}

void RegionInputs::keep_sketches(Input& input, const StageOutput& held) {
  const auto* sketches = held.picture ? held.picture->total.find<adapt::KeySketches>() : nullptr;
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
  if (!input.is_scan || !plan_sample(input.rows, runner_.segments())) return;
  apply_filters(id);
  std::optional<SamplePlan> plan = plan_sample(input.rows, runner_.segments());
  if (!plan) return;
  const StageRunner::Sample sample =
      runner_.sample(input.rows, std::move(*plan), spec_for(id).sketched, "sample of " + profile_.inputs[id].name);
  input.known_rows = sample.held->rows > 0 ? sample.estimated_rows : input.scanned_rows * kShareThatSampleMayMiss;
  input.has_unmeasured_filter = false;
  keep_sketches(input, *sample.held);
}

void RegionInputs::hold(InputId id, const std::string& purpose) {
  Input& input = inputs_[id];
  apply_filters(id);
  input.held = runner_.hold(std::move(input.rows), spec_for(id), purpose, Summarise::kYes);
  input.rows = read_in_place(input.held);
  input.known_rows = static_cast<double>(input.held->rows);
  input.unfiltered_rows = std::max({input.unfiltered_rows, input.known_rows, 1.0});
  profile_.inputs[id].rows = input.held->rows;
  keep_sketches(input, *input.held);
}

void RegionInputs::send_filters(InputId id, const std::function<bool(Column source, Column target)>& is_wanted) {
  const Input& input = inputs_[id];
  const double pass_rate = input.known_rows / input.unfiltered_rows;
  std::vector<FilterSource> sources;
  std::vector<std::vector<Column>> targets;
  for (const RegionKey& key : region_.keys) {
    for (const Column source : key.members) {
      const adapt::KeySketch* sketch = region_.columns[source].input == id ? sketch_of(source) : nullptr;
      if (sketch == nullptr) continue;
      std::vector<Column> wanting = recipients(key, source);
      std::erase_if(wanting, [&](Column target) { return !is_wanted(source, target); });
      if (wanting.empty()) continue;
      double rows_to_filter = 0;
      for (const Column target : wanting) rows_to_filter += owner(target).scanned_rows;
      sources.push_back({.key = {.column = region_.position_of(source), .null_safe = key.null_safe},
                         .bounds = sketch->bounds,
                         .key_count = static_cast<std::uint64_t>(sketch->distinct()),
                         .is_whole_table = input.is_scan && pass_rate > kUsefulPassRate,
                         .rows_to_filter = rows_to_filter});
      targets.push_back(std::move(wanting));
    }
  }
  const std::vector<std::shared_ptr<const KeyFilterSpec>> filters = make_filters(runner_, *input.held, sources);
  for (std::size_t f = 0; f < filters.size(); ++f) {
    for (const Column target : filters[f] ? targets[f] : std::vector<Column>()) {
      Input& recipient = owner(target);
      // Bounds alone may say less than the filter that is waiting.
      if (filters[f]->words.empty() && recipient.waiting.contains(target)) continue;
      const auto [place, is_first] = recipient.waiting.try_emplace(target);
      place->second = {.filter = {.origin = input.origin, .spec = filters[f], .column = region_.position_of(target)},
                       .pass_rate = std::min(pass_rate, place->second.pass_rate)};
      recipient.needs_sample |= !filters[f]->words.empty();
    }
  }
}

// Where two inputs meet on several keys, a row may have a match for each key and none for all of them together.
void RegionInputs::filter_by_joint_keys(InputId id) {
  Input& input = inputs_[id];
  if (input.estimated_rows() <= cheap_rows_) return;
  struct Columns {
    Expressions theirs;
    Expressions own;
  };
  const auto reference = [&](Column column) -> ExpressionPtr {
    return duckdb::make_uniq<duckdb::BoundReferenceExpression>(region_.columns[column].type,
                                                               region_.position_of(column));
  };
  std::map<InputId, Columns> shared;
  for (const RegionKey& key : region_.keys) {
    for (const Column source : key.members) {
      if (!owner(source).held || key.null_safe || !groups_exactly(region_.columns[source].type)) continue;
      for (const Column target : recipients(key, source)) {
        if (region_.columns[target].input != id) continue;
        shared[region_.columns[source].input].theirs.push_back(reference(source));
        shared[region_.columns[source].input].own.push_back(reference(target));
      }
    }
  }
  for (auto& [other, columns] : shared) {
    const Input& source = inputs_[other];
    if (columns.own.size() < 2 || source.known_rows > input.estimated_rows() / kUsefulPassRateBack) continue;
    Fragment hashes = read_in_place(source.held);
    hashes.project(expression_list(bind_call(planner_.client(), "hash", std::move(columns.theirs))));
    const auto spec = filter_of_values(runner_, std::move(hashes), /*keeps_nulls=*/false, input.scanned_rows,
                                       "joint keys of " + source.origin->name);
    if (!spec) continue;
    apply_filters(id);
    const std::size_t column_count = input.rows.types().size();
    const Column hash =
        input.rows.append_columns(expression_list(bind_call(planner_.client(), "hash", std::move(columns.own))))[0];
    planner_.add_filter(input.rows, {.origin = source.origin, .spec = spec, .column = hash},
                         "the joint keys of " + input.origin->name);
    input.rows.keep_first_columns(column_count);
  }
}

bool RegionInputs::filters_large_input(InputId id) const {
  const auto is_waiting = [&](Column target) {
    const Input& input = inputs_[region_.columns[target].input];
    return !input.held && input.scanned_rows > cheap_rows_;
  };
  return std::ranges::any_of(region_.keys, [&](const RegionKey& key) {
    return std::ranges::any_of(key.members, [&](Column source) {
      return region_.columns[source].input == id && std::ranges::any_of(recipients(key, source), is_waiting);
    });
  });
}

// An input that was held earlier is held again, thinned, if this one has turned out to have few of its keys. That pays
// if the input is large, or if its own filters then take more out of a large one.
void RegionInputs::filter_back(InputId id) {
  send_filters(id, [&](Column source, Column target) {
    const adapt::KeySketch* theirs = owner(target).held ? sketch_of(target) : nullptr;
    if (theirs == nullptr || sketch_of(source)->distinct() >= kUsefulPassRateBack * theirs->distinct()) return false;
    return owner(target).known_rows > cheap_rows_ || filters_large_input(region_.columns[target].input);
  });
  for (InputId other = 0; other < inputs_.size(); ++other) {
    const Input& input = inputs_[other];
    if (!input.held || input.waiting.empty()) continue;
    const double rows_before = input.known_rows;
    hold(other, "input " + input.origin->name + ", filtered again");
    if (input.known_rows >= kUsefulPassRate * rows_before) continue;
    send_filters(other, [&](Column /*source*/, Column target) { return !owner(target).held; });
    filter_back(other);
  }
}

// An input that is not held is taken to have no values that the held ones had none of before they were filtered.
double RegionInputs::distinct_values(const RegionKey& key, Column column) const {
  const Input& input = inputs_[region_.columns[column].input];
  const adapt::KeySketch* own = sketch_of(column);
  if (input.held && own != nullptr) return own->distinct();
  double distinct = input.known_rows;
  if (own != nullptr && own->total_rows() > 0) distinct *= own->distinct() / static_cast<double>(own->total_rows());
  for (const Column member : key.members) {
    const Input& other = inputs_[region_.columns[member].input];
    const adapt::KeySketch* theirs = other.held ? sketch_of(member) : nullptr;
    if (theirs == nullptr) continue;
    const bool has_filtered = std::ranges::count(recipients(key, member), column) != 0;
    distinct =
        std::min(distinct, theirs->distinct() * (has_filtered ? 1 : other.unfiltered_rows / (other.known_rows + 1)));
  }
  return distinct;
}

void RegionInputs::describe(adapt::JoinGraph& graph) const {
  for (InputId id = 0; id < inputs_.size(); ++id) {
    const Input& input = inputs_[id];
    graph.inputs[id].rows = input.known_rows;
    graph.inputs[id].is_held = input.held != nullptr;
    if (input.held && input.held->rows > 0)
      graph.inputs[id].row_bytes = static_cast<double>(input.held->bytes) / input.known_rows;
  }
  for (std::size_t k = 0; k < region_.keys.size(); ++k) {
    const RegionKey& key = region_.keys[k];
    for (std::size_t m = 0; m < key.members.size(); ++m) {
      graph.keys[k].members[m].distinct = distinct_values(key, key.members[m]);
      if (const adapt::KeySketch* sketch = sketch_of(key.members[m]))
        graph.keys[k].members[m].spread = adapt::KeySpread(*sketch);
    }
  }
}

double RegionInputs::distinct_values(Column column) const {
  for (const RegionKey& key : region_.keys) {
    if (std::ranges::count(key.members, column) != 0) return distinct_values(key, column);
  }
  const Input& input = inputs_[region_.columns[column].input];
  const adapt::KeySketch* sketch = sketch_of(column);
  if (sketch == nullptr) return input.known_rows;
  const double seen = sketch->distinct();
  return input.held || seen * kRepeatsOfAllValues < static_cast<double>(sketch->total_rows()) ? seen : input.known_rows;
}

std::map<InputId, double> RegionInputs::hand_back() {
  std::map<InputId, double> held;
  for (InputId id = 0; id < inputs_.size(); ++id) {
    Input& input = inputs_[id];
    if (input.held) held[id] = input.known_rows;
    if (!input.held) input.rows.add_step(runner_.count_into(profile_.inputs[id].rows), "");
    region_.inputs[id].plan = duckdb::make_uniq<PlannedInput>(std::move(input.rows), input.known_rows);
    input.held.reset();
  }
  return held;
}

}  // namespace merganser
