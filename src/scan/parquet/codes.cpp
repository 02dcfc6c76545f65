#include "scan/parquet/codes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scan/parquet/codes.cpp"
// Each SIMD target costs compile time, and the disabled targets would run the same instructions as their neighbours.
#define HWY_DISABLED_TARGETS (HWY_SSE2 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace merganser::parquet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Codes = hn::CappedTag<std::uint32_t, 16>;

std::size_t find_present(const std::uint8_t* nulls, std::size_t first, std::size_t count, std::uint64_t* present) {
  nulls += first / 8;
  const std::size_t shift = first % 8;
  std::size_t total = 0;
  for (std::size_t row = 0; row < count; row += 64, nulls += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, nulls, sizeof word);
    word = (word >> shift) | (std::uint64_t{nulls[8]} << (63 - shift) << 1);
    present[row / 64] = ~word & (UINT64_MAX >> (64 - std::min<std::size_t>(64, count - row)));
    total += hwy::PopCount(present[row / 64]);
  }
  return total;
}

std::uint32_t copy_codes(const std::uint32_t* codes, std::size_t count, std::uint32_t* out) {
  const Codes d;
  auto largest = hn::Zero(d);
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto next = hn::LoadU(d, codes + i);
    largest = hn::Max(largest, i + hn::Lanes(d) <= count ? next : hn::IfThenElseZero(hn::FirstN(d, count - i), next));
    hn::StoreU(next, d, out + i);
  }
  return hn::ReduceMax(d, largest);
}

std::uint32_t spread_codes(const std::uint32_t* dense, const std::uint64_t* present, std::size_t count,
                           std::uint32_t absent, std::uint32_t* out) {
  const Codes d;
  auto largest = hn::Zero(d);
  const auto spread = [&](std::size_t row, std::uint64_t word) HWY_ATTR {
    const std::uint64_t bits = word & ((std::uint64_t{1} << hn::Lanes(d)) - 1);
    const auto here = hn::LoadMaskBits(d, std::bit_cast<std::array<std::uint8_t, 8>>(bits).data());
    const auto codes = hn::Expand(hn::LoadU(d, dense), here);
    largest = hn::Max(largest, codes);
    hn::StoreU(hn::IfThenElse(here, codes, hn::Set(d, absent)), d, out + row);
    dense += hwy::PopCount(bits);
  };
  for (std::size_t row = 0; row < count; row += 64) {
    const std::uint64_t word = present[row / 64];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
      spread(row + i, word >> i);
    }
  }
  return hn::ReduceMax(d, largest);
}

// A shuffle looks up a vector of words much faster than a gather would, so each such vector is tried in turn.
std::optional<std::size_t> select_codes(const std::uint32_t* codes, std::size_t count,
                                        std::span<const std::uint32_t> bits, std::uint32_t* rows) {
  const Codes d;
  const std::size_t lanes = hn::Lanes(d);
  if (bits.size() > lanes * lanes * lanes / 16) {
    return std::nullopt;
  }
  std::size_t kept = 0;
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto next = hn::LoadU(d, codes + i);
    const auto places = hn::ShiftRight<5>(next);
    const auto lane = hn::IndicesFromVec(d, hn::And(places, hn::Set(d, lanes - 1)));
    auto words = hn::TableLookupLanes(hn::LoadU(d, bits.data()), lane);
    for (std::size_t first = lanes; first < bits.size(); first += lanes) {
      const auto later = hn::TableLookupLanes(hn::LoadU(d, bits.data() + first), lane);
      words = hn::IfThenElse(hn::Lt(places, hn::Set(d, first)), words, later);
    }
    const auto pass = hn::TestBit(words, hn::Shl(hn::Set(d, 1), hn::And(next, hn::Set(d, 31))));
    hn::StoreU(hn::Compress(hn::Iota(d, i), pass), d, rows + kept);
    kept += hn::CountTrue(d, pass);
  }
  for (; i < count; ++i) {
    rows[kept] = i;
    kept += (bits[codes[i] / 32] >> (codes[i] % 32)) & 1;
  }
  return kept;
}

}  // namespace merganser::parquet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace merganser::parquet {

HWY_EXPORT(find_present);
HWY_EXPORT(copy_codes);
HWY_EXPORT(spread_codes);
HWY_EXPORT(select_codes);

std::size_t find_present(const std::uint8_t* nulls, std::size_t first, std::size_t count, std::uint64_t* present) {
  return HWY_DYNAMIC_DISPATCH(find_present)(nulls, first, count, present);
}

std::uint32_t copy_codes(const std::uint32_t* codes, std::size_t count, std::uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(copy_codes)(codes, count, out);
}

std::uint32_t spread_codes(const std::uint32_t* dense, const std::uint64_t* present, std::size_t count,
                           std::uint32_t absent, std::uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(spread_codes)(dense, present, count, absent, out);
}

std::optional<std::size_t> select_codes(const std::uint32_t* codes, std::size_t count,
                                        std::span<const std::uint32_t> bits, std::uint32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(select_codes)(codes, count, bits, rows);
}

}  // namespace merganser::parquet
#endif
