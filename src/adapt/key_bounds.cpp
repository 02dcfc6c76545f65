#include "adapt/key_bounds.h"

#include <algorithm>

#include "base/wire.h"

namespace merganser::adapt {

void ColumnBounds::list(std::int64_t value) {
  // Most values are listed already, and counting has no branch to guess.
  if (!values || std::ranges::count(*values, value) != 0) {
    return;
  }
  values->insert(std::ranges::lower_bound(*values, value), value);
  if (values->size() > kMaxValues) {
    values.reset();
  }
}

void ColumnBounds::fold(const ColumnBounds& other) {
  if (other.min) {
    min = std::min(min.value_or(*other.min), *other.min);
  }
  if (other.max) {
    max = std::max(max.value_or(*other.max), *other.max);
  }
  if (other.values) {
    for (const std::int64_t value : *other.values) {
      list(value);
    }
  } else {
    values.reset();
  }
}

void KeyBounds::fold(const KeyBounds& other) {
  if (columns.size() != other.columns.size()) {
    throw DecodeError("Two summaries bound different numbers of keys");
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].fold(other.columns[i]);
  }
}

}  // namespace merganser::adapt
