// The run-time filters that a region's inputs send each other.
#include "planner/region/region_inputs.h"
#include "planner/region/safe_expressions.h"
#include "planner/runtime_filters.h"

namespace merganser {
namespace {

// A filter is taken to be worth its test if it lets no more than this share through.
constexpr double kUsefulPassRate = 0.7;
// A second pass over a hold must remove more, as it copies what it keeps.
constexpr double kUsefulPassRateBack = 0.4;

double span_of(const WordRange& range) { return static_cast<double>(range.span()) + 1; }

}  // namespace

void RegionInputs::add_filter(const PushedFilter& filter) {
  std::set<Column> targets{filter.column};
  for (const RegionKey& key : region_.keys) {
    if (key.attachment || std::ranges::count(key.members, filter.column) == 0) {
      continue;
    }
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
  if (!planner_.settings().runtime_filters) {
    return {};
  }
  if (key.attachment) {
    const JoinType type = region_.inputs[*key.attachment].type;
    if (source == key.members[0]) {
      return type != JoinType::kMark ? std::vector{key.members[1]} : std::vector<Column>();
    }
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
      if (!theirs) {
        continue;
      }
      for (const Column target : recipients(key, source)) {
        Input& input = owner(target);
        const std::optional<WordRange> own = input.scanned_rows > cheap_rows_ ? stored_bounds(target) : std::nullopt;
        if (!own) {
          continue;
        }
        const WordRange shared{.min = std::max(own->min, theirs->min), .max = std::min(own->max, theirs->max)};
        const double pass_rate = shared.min <= shared.max ? span_of(shared) / span_of(*own) : 0;
        const auto earlier = input.waiting.find(target);
        if (pass_rate > (earlier != input.waiting.end() ? earlier->second.pass_rate : kUsefulPassRate)) {
          continue;
        }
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

void RegionInputs::send_filters(InputId id, const std::function<bool(Column source, Column target)>& is_wanted) {
  const Input& input = inputs_[id];
  const double pass_rate = input.known_rows / input.unfiltered_rows;
  std::vector<FilterSource> sources;
  std::vector<std::vector<Column>> targets;
  for (const RegionKey& key : region_.keys) {
    for (const Column source : key.members) {
      const adapt::KeySketch* sketch = region_.columns[source].input == id ? sketch_of(source) : nullptr;
      if (sketch == nullptr) {
        continue;
      }
      std::vector<Column> wanting = recipients(key, source);
      std::erase_if(wanting, [&](Column target) { return !is_wanted(source, target); });
      if (wanting.empty()) {
        continue;
      }
      double rows_to_filter = 0;
      for (const Column target : wanting) {
        rows_to_filter += owner(target).scanned_rows;
      }
      sources.push_back({.key = {.column = region_.position_of(source), .null_safe = key.null_safe},
                         .bounds = sketch->bounds,
                         .key_count = static_cast<std::uint64_t>(sketch->distinct()),
                         .is_whole_table = input.is_scan && pass_rate > kUsefulPassRate,
                         .rows_to_filter = rows_to_filter});
      targets.push_back(std::move(wanting));
    }
  }
  const std::vector<std::shared_ptr<const KeyFilterSpec>> filters = make_filters(stages_, *input.held, sources);
  for (std::size_t f = 0; f < filters.size(); ++f) {
    for (const Column target : filters[f] ? targets[f] : std::vector<Column>()) {
      Input& recipient = owner(target);
      // Bounds alone may say less than the filter that is waiting.
      if (filters[f]->words.empty() && recipient.waiting.contains(target)) {
        continue;
      }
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
  if (input.estimated_rows() <= cheap_rows_) {
    return;
  }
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
      if (!owner(source).held || key.null_safe || !groups_exactly(region_.columns[source].type)) {
        continue;
      }
      for (const Column target : recipients(key, source)) {
        if (region_.columns[target].input != id) {
          continue;
        }
        shared[region_.columns[source].input].theirs.push_back(reference(source));
        shared[region_.columns[source].input].own.push_back(reference(target));
      }
    }
  }
  for (auto& [other, columns] : shared) {
    const Input& source = inputs_[other];
    if (columns.own.size() < 2 || source.known_rows > input.estimated_rows() / kUsefulPassRateBack) {
      continue;
    }
    Fragment hashes = read_in_place(source.held);
    hashes.project(expression_list(bind_call(planner_.client(), "hash", std::move(columns.theirs))));
    const auto spec = filter_of_values(stages_, std::move(hashes), /*keeps_nulls=*/false, input.scanned_rows,
                                       "joint keys of " + source.origin->name);
    if (!spec) {
      continue;
    }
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
    if (theirs == nullptr || sketch_of(source)->distinct() >= kUsefulPassRateBack * theirs->distinct()) {
      return false;
    }
    return owner(target).known_rows > cheap_rows_ || filters_large_input(region_.columns[target].input);
  });
  for (InputId other = 0; other < inputs_.size(); ++other) {
    const Input& input = inputs_[other];
    if (!input.held || input.waiting.empty()) {
      continue;
    }
    const double rows_before = input.known_rows;
    hold(other, "input " + input.origin->name + ", filtered again");
    if (input.known_rows >= kUsefulPassRate * rows_before) {
      continue;
    }
    send_filters(other, [&](Column /*source*/, Column target) { return !owner(target).held; });
    filter_back(other);
  }
}

}  // namespace merganser
