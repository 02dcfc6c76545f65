// Decodes Parquet's mixture of repeated and bit-packed runs, in SIMD chosen at run time.
//
// Each run starts with a header. The even header 10 means that the next value is repeated 10 / 2 = 5 times. The odd
// header 7 means that 7 / 2 = 3 groups of 8 bit-packed values follow.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "scan/parquet/page_errors.h"

namespace merganser::parquet {

struct Runs {
  const std::uint8_t* at = nullptr;
  const std::uint8_t* end = nullptr;
  std::uint32_t bit_width = 0;
  std::uint32_t repeated_value = 0;
  std::uint64_t repeats_left = 0;
  std::uint64_t groups_left = 0;  // a group is 8 bit-packed values
};

// Each overload decodes `wanted` values or up to 7 more, and returns how many it decoded. The overload that writes
// bytes is only for a bit width of 1.
std::size_t decode_runs(Runs& runs, std::size_t wanted, std::uint32_t* out);
std::size_t decode_runs(Runs& runs, std::size_t wanted, std::uint8_t* out);

// Decodes a page's definition levels, of one bit each, to a bitmap of its NULL rows. `nulls` must be zeroed, and have
// slack after its last bit.
void decode_nulls(std::span<const std::uint8_t> levels, std::size_t rows, std::uint8_t* nulls);

// Reads runs, and yields exactly as many values as are asked for, up to kMost at a time.
template <std::size_t kMost>
class RunReader {  // NOLINT(*-member-init): the buffer is written before it is read
 public:
  void start(const std::uint8_t* begin, const std::uint8_t* end, std::uint32_t bit_width) {
    require(bit_width <= 32);
    runs_ = {.at = begin, .end = end, .bit_width = bit_width};
    taken_ = decoded_ = 0;
  }

  // Returns `count` values, followed by slack. They stay valid until the next call.
  const std::uint32_t* next(std::size_t count) {
    decoded_ -= taken_;
    if (taken_ != 0) {
      std::copy_n(values_.data() + taken_, decoded_, values_.data());
    }
    if (decoded_ < count) {
      decoded_ += decode_runs(runs_, count - decoded_, values_.data() + decoded_);
    }
    taken_ = count;
    return values_.data();
  }

 private:
  Runs runs_;
  std::size_t taken_ = 0;
  std::size_t decoded_ = 0;
  std::array<std::uint32_t, kMost + kSlackBytes> values_;
};

}  // namespace merganser::parquet
