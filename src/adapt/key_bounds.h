// A summary payload with the range of each integer or string key column, and the column's values while they are few.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace merganser::adapt {

struct ColumnBounds {
  static constexpr std::size_t kMaxValues = 32;

  // Both bounds are absent until a value is added. A string is added as an integer made of its first bytes. Values that
  // are neither integers nor strings are not added.
  std::optional<std::int64_t> min, max;
  // The distinct values, sorted. The list is dropped for good once it exceeds kMaxValues, and it means nothing while
  // `min` is absent.
  std::optional<std::vector<std::int64_t>> values = std::vector<std::int64_t>{};

  void add(std::int64_t value) {
    if (!min || value < *min) {
      min = value;
    }
    if (!max || value > *max) {
      max = value;
    }
    if (values) {
      list(value);
    }
  }
  void fold(const ColumnBounds& other);
  void fields(auto& io) { io(min, max, values); }
  bool operator==(const ColumnBounds&) const = default;

 private:
  void list(std::int64_t value);
};

struct KeyBounds {
  static constexpr std::uint16_t kTag = 2, kVersion = 1;
  static constexpr bool kKeptPerSegment = false;

  std::vector<ColumnBounds> columns;  // every segment has the same number, even one with no rows

  void fold(const KeyBounds& other);
  void fields(auto& io) { io(columns); }
  bool operator==(const KeyBounds&) const = default;
};

}  // namespace merganser::adapt
