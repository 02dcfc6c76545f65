// Turns the counts and sketches of a region's inputs into the figures that the rules go by.
#include "planner/region/region_inputs.h"

namespace merganser {
namespace {

// A sample that has seen each value this often has seen nearly all values.
constexpr double kRepeatsOfAllValues = 8;
// A sketch's count is seldom further off than this.
constexpr double kSketchError = 0.15;
// Keys that span more values than this take too much memory as an array of groups.
constexpr std::uint64_t kWidestDenseSpan = 8'000'000;

}  // namespace

// A sample's bounds are not those of its input, so an input that streams has only those of its files.
void RegionInputs::record_bounds() {
  for (const Input& input : inputs_) {
    for (const Column column : input.sketched) {
      if (!is_plain_integer(region_.columns[column].type)) {
        continue;
      }
      const adapt::KeySketch* sketch = input.held ? sketch_of(column) : nullptr;
      const bool is_known = sketch != nullptr && sketch->bounds.min && sketch->bounds.max;
      region_.columns[column].bounds =
          is_known ? WordRange{.min = *sketch->bounds.min, .max = *sketch->bounds.max} : stored_bounds(column);
    }
  }
}

bool RegionInputs::may_be_unique(Column column) const {
  const Input& input = inputs_[region_.columns[column].input];
  const adapt::KeySketch* sketch = input.held ? sketch_of(column) : nullptr;
  // A sketch leaves out NULL, which one row may have.
  return sketch != nullptr && sketch->distinct() + 1 >= (1 - kSketchError) * input.known_rows;
}

// An input that is not held is taken to have no values that the held ones had none of before they were filtered.
double RegionInputs::distinct_values(const RegionKey& key, Column column) const {
  const Input& input = inputs_[region_.columns[column].input];
  const adapt::KeySketch* own = sketch_of(column);
  if (input.held && own != nullptr) {
    return own->distinct();
  }
  double distinct = input.known_rows;
  if (own != nullptr && own->total_rows() > 0) {
    distinct *= own->distinct() / static_cast<double>(own->total_rows());
  }
  for (const Column member : key.members) {
    const Input& other = inputs_[region_.columns[member].input];
    const adapt::KeySketch* theirs = other.held ? sketch_of(member) : nullptr;
    if (theirs == nullptr) {
      continue;
    }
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
    if (input.held && input.held->rows > 0) {
      graph.inputs[id].row_bytes = static_cast<double>(input.held->bytes) / input.known_rows;
    }
  }
  for (std::size_t k = 0; k < region_.keys.size(); ++k) {
    const RegionKey& key = region_.keys[k];
    for (std::size_t m = 0; m < key.members.size(); ++m) {
      const std::optional<WordRange>& bounds = region_.columns[key.members[m]].bounds;
      graph.keys[k].members[m].is_dense = bounds && bounds->span() < kWidestDenseSpan;
      graph.keys[k].members[m].distinct = distinct_values(key, key.members[m]);
      if (const adapt::KeySketch* sketch = sketch_of(key.members[m])) {
        graph.keys[k].members[m].spread = adapt::KeySpread(*sketch);
      }
    }
  }
}

double RegionInputs::distinct_values(Column column) const {
  for (const RegionKey& key : region_.keys) {
    if (std::ranges::count(key.members, column) != 0) {
      return distinct_values(key, column);
    }
  }
  const Input& input = inputs_[region_.columns[column].input];
  const adapt::KeySketch* sketch = sketch_of(column);
  if (sketch == nullptr) {
    return input.known_rows;
  }
  const double seen = sketch->distinct();
  return input.held || seen * kRepeatsOfAllValues < static_cast<double>(sketch->total_rows()) ? seen : input.known_rows;
}

}  // namespace merganser
