// A summary payload with a Count-Min sketch (Cormode and Muthukrishnan, 2005), which estimates how often any given key
// occurs. An estimate is never too low. The chance that it is too high by more than e × total / kWidth is at most
// e^-kDepth.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "adapt/counters.h"

namespace merganser::adapt {

class CountMin {
 public:
  static constexpr std::uint16_t kTag = 5, kVersion = 1;
  static constexpr bool kKeptPerSegment = false;
  static constexpr std::size_t kDepth = 4, kWidthBits = 10, kWidth = std::size_t{1} << kWidthBits;

  // `weight` is the number of rows that this sampled row stands for.
  void add(std::uint64_t hash, std::uint64_t weight) {
    for (std::size_t row = 0; row < kDepth; ++row) {
      cells_[cell(hash, row)] += weight;
    }
    total_ += weight;
  }

  [[nodiscard]] std::uint64_t estimate(std::uint64_t hash) const {
    std::uint64_t least = total_;
    for (std::size_t row = 0; row < kDepth; ++row) {
      least = std::min(least, cells_[cell(hash, row)]);
    }
    return least;
  }
  [[nodiscard]] std::uint64_t total() const { return total_; }

  void fold(const CountMin& other) {
    cells_.fold(other.cells_);
    total_ += other.total_;
  }
  void fields(auto& io) { io(total_, cells_); }
  bool operator==(const CountMin&) const = default;

 private:
  // The keys of one segment may share their top bits, so the hash is mixed again.
  static std::size_t cell(std::uint64_t hash, std::size_t row) {
    const std::uint64_t mixed = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15;
    return (row * kWidth) + ((mixed >> (64 - (kWidthBits * (row + 1)))) % kWidth);
  }

  std::uint64_t total_ = 0;
  Counters cells_{kDepth * kWidth};
};

}  // namespace merganser::adapt
