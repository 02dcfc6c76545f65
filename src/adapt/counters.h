// A fixed number of counters. Folding adds them element by element, and they are encoded as variable-length integers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/wire.h"

namespace merganser::adapt {

class Counters {
 public:
  explicit Counters(std::size_t count) : values_(count) {}

  std::uint64_t& operator[](std::size_t index) { return values_[index]; }
  std::uint64_t operator[](std::size_t index) const { return values_[index]; }
  [[nodiscard]] std::span<const std::uint64_t> values() const { return values_; }

  void fold(const Counters& other);
  void fields(wire::Writer& out) const;
  void fields(wire::Reader& in);
  bool operator==(const Counters&) const = default;

 private:
  std::vector<std::uint64_t> values_;
};

}  // namespace merganser::adapt
