// How work is divided among the segments: in proportion to a small whole number for each.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace merganser::adapt {

class Weights {
 public:
  // Equal weights. A count of segments stands for these wherever weights are asked for.
  Weights(int segments = 1) : segments_(segments) {}  // NOLINT(*-explicit-*)
  // No weight may be 0.
  explicit Weights(std::span<const std::uint32_t> each);

  [[nodiscard]] int segments() const { return segments_; }
  [[nodiscard]] bool is_even() const { return sums_.empty(); }
  // The sum of the weights of all earlier segments. `segment` may be one past the last.
  [[nodiscard]] std::uint32_t before(int segment) const {
    return is_even() ? static_cast<std::uint32_t>(segment) : sums_.at(static_cast<std::size_t>(segment));
  }
  [[nodiscard]] std::uint32_t of(int segment) const { return before(segment + 1) - before(segment); }
  [[nodiscard]] std::uint32_t total() const { return before(segments_); }
  // The segment that has this one of the total() units.
  [[nodiscard]] int owner_of(std::uint32_t unit) const;

  void fields(auto& io) { io(segments_, sums_); }
  bool operator==(const Weights&) const = default;

 private:
  int segments_;
  std::vector<std::uint32_t> sums_;
};

}  // namespace merganser::adapt
