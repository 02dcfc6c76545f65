// A summary payload that estimates, for each sketched column, how many distinct values the column has and how its rows
// are spread over those values.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "adapt/key_bounds.h"

namespace merganser::adapt {

// A HyperLogLog sketch (Flajolet et al., 2007), and a count of the rows that fell on each of its registers.
// The standard error of the distinct count is 2.3%. NULLs are not added.
struct KeySketch {
  static constexpr unsigned kRegisterBits = 11;
  static constexpr std::size_t kRegisters = std::size_t{1} << kRegisterBits;

  std::vector<std::uint8_t> ranks = std::vector<std::uint8_t>(kRegisters);
  std::vector<std::uint64_t> rows = std::vector<std::uint64_t>(kRegisters);
  ColumnBounds bounds{};

  void add(std::uint64_t hash) {
    const std::size_t index = hash >> (64 - kRegisterBits);
    const auto rank = static_cast<std::uint8_t>(std::countl_zero(hash << kRegisterBits) + 1);
    ranks[index] = std::max(ranks[index], rank);
    ++rows[index];
  }
  [[nodiscard]] std::uint64_t total_rows() const;
  // Estimates the number of distinct values, which is at most total_rows(). Returns exactly total_rows() if the sketch
  // cannot tell the two numbers apart.
  [[nodiscard]] double distinct() const;

  void fold(const KeySketch& other);
  void fields(auto& io) {
    io(ranks, rows, bounds);
    check_lengths();
  }
  bool operator==(const KeySketch&) const = default;

 private:
  void check_lengths() const;
};

struct KeySketches {
  static constexpr std::uint16_t kTag = 7, kVersion = 1;
  static constexpr bool kKeptPerSegment = false;

  std::vector<KeySketch> columns;  // every segment has the same number, even one with no rows

  void fold(const KeySketches& other);
  void fields(auto& io) { io(columns); }
  bool operator==(const KeySketches&) const = default;
};

// How a column's rows are spread over its values. The spread does not depend on the number of rows, so it can be taken
// from a sample.
class KeySpread {
 public:
  // Makes the spread of a column of which nothing is known: every value counts as equally frequent.
  KeySpread() = default;
  explicit KeySpread(const KeySketch& sketch);

  // The chance that two rows of this column have the same value.
  [[nodiscard]] double self_overlap() const { return self_overlap_; }
  // Returns the chance that a row of this column and a row of `other` have the same value, less three standard errors.
  // The chance is well above 1 / distinct if both columns have the same heavy keys, which is when a join explodes.
  [[nodiscard]] double overlap(const KeySpread& other) const;

 private:
  std::vector<double> excess_;  // each register's share of the rows, less an even share
  double self_overlap_ = 0;
};

}  // namespace merganser::adapt
