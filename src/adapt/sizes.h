// A summary payload that says how much a hold contains.
#pragma once

#include <cstdint>

namespace merganser::adapt {

struct Sizes {
  static constexpr std::uint16_t kTag = 1, kVersion = 1;
  static constexpr bool kKeptPerSegment = true;

  std::uint64_t rows = 0;
  std::uint64_t wire_bytes = 0;
  std::uint64_t memory_bytes = 0;
  // How many of `rows` have a NULL key that cannot match. Such rows are in no hash bucket.
  std::uint64_t null_key_rows = 0;

  // The size that the rules go by.
  [[nodiscard]] std::uint64_t bytes() const { return wire_bytes != 0 ? wire_bytes : memory_bytes; }

  void fold(const Sizes& other) {
    rows += other.rows;
    wire_bytes += other.wire_bytes;
    memory_bytes += other.memory_bytes;
    null_key_rows += other.null_key_rows;
  }
  void fields(auto& io) { io(rows, wire_bytes, memory_bytes, null_key_rows); }
  bool operator==(const Sizes&) const = default;
};

}  // namespace merganser::adapt
