#include "scan/parquet/runs.h"

#include <cstring>
#include <utility>

#include "exec/keys/bit_bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scan/parquet/runs.cpp"
// Each SIMD target costs compile time, and the disabled targets would run the same instructions as their neighbours.
#define HWY_DISABLED_TARGETS (HWY_SSE2 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace merganser::parquet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kGroup = 8;
// A value, together with the up to 7 bits before it in its first byte, must fit in a 32-bit lane.
constexpr std::uint32_t kWidestInLanes = 25;

HWY_INLINE std::uint64_t word_at(const std::uint8_t* at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// Reads the header of the next run that is not empty.
HWY_INLINE void open_run(Runs& runs) {
  while (runs.repeats_left == 0 && runs.groups_left == 0) {
    require(runs.at < runs.end);
    std::uint64_t header = *runs.at & 0x7FU;
    for (unsigned shift = 7; (*runs.at++ & 0x80U) != 0; shift += 7) {
      require(shift < 35);
      header |= std::uint64_t{*runs.at & 0x7FU} << shift;
    }
    if (header % 2 == 1) {
      runs.groups_left = header / 2;
    } else {
      const std::uint32_t bytes = (runs.bit_width + 7) / 8;
      runs.repeats_left = header / 2;
      runs.repeated_value = word_at(runs.at) & ((std::uint64_t{1} << (8 * bytes)) - 1);
      runs.at += bytes;
    }
    require(runs.at <= runs.end);
  }
}

template <class T, class Unpack>
HWY_INLINE std::size_t decode(Runs& state, std::size_t wanted, T* HWY_RESTRICT out, Unpack unpack_group) {
  const hn::ScalableTag<T> d;
  Runs runs = state;
  std::size_t done = 0;
  while (done < wanted) {
    open_run(runs);
    if (runs.groups_left > 0) {
      const std::size_t groups = std::min<std::size_t>(runs.groups_left, (wanted - done + kGroup - 1) / kGroup);
      // Some writers leave out the padding of a page's last group.
      require(runs.bit_width == 0 || std::cmp_less((groups - 1) * runs.bit_width, runs.end - runs.at));
      for (std::size_t g = 0; g < groups; ++g, runs.at += runs.bit_width, done += kGroup) {
        unpack_group(runs.at, out + done);
      }
      runs.groups_left -= groups;
      continue;
    }
    require(sizeof(T) > 1 || runs.repeated_value <= 1);
    const std::size_t count = std::min<std::size_t>(runs.repeats_left, wanted - done);
    const auto value = hn::Set(d, static_cast<T>(runs.repeated_value));
    // Most runs are short, and writing too much is cheaper than a loop whose length the processor cannot guess.
    for (std::size_t i = 0; i < count; i += 2 * hn::Lanes(d)) {
      hn::StoreU(value, d, out + done + i);
      hn::StoreU(value, d, out + done + i + hn::Lanes(d));
    }
    done += count;
    runs.repeats_left -= count;
  }
  state = runs;
  return done;
}

std::size_t decode_codes(Runs& runs, std::size_t wanted, std::uint32_t* out) {
  const std::uint32_t width = runs.bit_width;
  const auto mask = static_cast<std::uint32_t>((std::uint64_t{1} << width) - 1);
  if (width <= kWidestInLanes) {
    // Each half of a group of eight values is loaded as 16 bytes. Each lane then picks the four bytes that hold its
    // value.
    const hn::Full128<std::uint32_t> d;
    const hn::Full128<std::uint8_t> bytes;
    const std::uint32_t second_half = width / 2;
    const auto first_bits = hn::Mul(hn::Iota(d, 0), hn::Set(d, width));
    const auto second_bits = hn::Add(first_bits, hn::Set(d, 4 * (width % 2)));
    const auto picks = [&](auto bits) {
      return hn::MulAdd(hn::ShiftRight<3>(bits), hn::Set(d, 0x01010101), hn::Set(d, 0x03020100));
    };
    const auto first_picks = picks(first_bits);
    const auto second_picks = picks(second_bits);
    const auto first_shifts = hn::And(first_bits, hn::Set(d, 7));
    const auto second_shifts = hn::And(second_bits, hn::Set(d, 7));
    return decode(runs, wanted, out, [&](const std::uint8_t* in, std::uint32_t* to) {
      const auto first = hn::TableLookupBytes(hn::LoadU(bytes, in), first_picks);
      const auto second = hn::TableLookupBytes(hn::LoadU(bytes, in + second_half), second_picks);
      hn::StoreU(hn::And(hn::Shr(first, first_shifts), hn::Set(d, mask)), d, to);
      hn::StoreU(hn::And(hn::Shr(second, second_shifts), hn::Set(d, mask)), d, to + (kGroup / 2));
    });
  }
  return decode(runs, wanted, out, [&](const std::uint8_t* in, std::uint32_t* to) {
    for (std::size_t i = 0; i < kGroup; ++i) {
      to[i] = (word_at(in + (i * width / 8)) >> (i * width % 8)) & mask;
    }
  });
}

std::size_t decode_flags(Runs& runs, std::size_t wanted, std::uint8_t* out) {
  return decode(runs, wanted, out, [](const std::uint8_t* in, std::uint8_t* to) {
    const std::uint64_t flags = bits_to_bytes(*in);
    std::memcpy(to, &flags, sizeof flags);
  });
}

using Codes = hn::CappedTag<std::uint32_t, kGroup>;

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

std::uint32_t spread_codes(const std::uint32_t* dense, const std::uint8_t* present, std::size_t count,
                           std::uint32_t absent, std::uint32_t* out) {
  const Codes d;
  const hn::Rebind<std::uint8_t, Codes> bytes;
  const auto widened = [&](std::uint64_t word) {
    return hn::PromoteTo(d, hn::ResizeBitCast(bytes, hn::Set(hn::Full128<std::uint64_t>(), word)));
  };
  auto largest = hn::Zero(d);
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const std::uint64_t flags = word_at(present + i) & (UINT64_MAX >> (64 - (8 * std::min(hn::Lanes(d), count - i))));
    // Byte i of the product counts the present rows up to and including row i.
    const std::uint64_t counts = flags * kLowBitOfEachByte;
    const auto here = hn::Ne(widened(flags), hn::Zero(d));
    const auto places = hn::And(widened(counts << 8), hn::Set(d, hn::Lanes(d) - 1));
    const auto codes = hn::TableLookupLanes(hn::LoadU(d, dense), hn::IndicesFromVec(d, places));
    largest = hn::Max(largest, hn::IfThenElseZero(here, codes));
    hn::StoreU(hn::IfThenElse(here, codes, hn::Set(d, absent)), d, out + i);
    dense += counts >> 56;
  }
  return hn::ReduceMax(d, largest);
}

}  // namespace merganser::parquet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace merganser::parquet {

HWY_EXPORT(decode_codes);
HWY_EXPORT(decode_flags);
HWY_EXPORT(spread_codes);
HWY_EXPORT(copy_codes);

std::size_t decode_runs(Runs& runs, std::size_t wanted, std::uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(decode_codes)(runs, wanted, out);
}

std::size_t decode_runs(Runs& runs, std::size_t wanted, std::uint8_t* out) {
  return HWY_DYNAMIC_DISPATCH(decode_flags)(runs, wanted, out);
}

std::uint32_t copy_codes(const std::uint32_t* codes, std::size_t count, std::uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(copy_codes)(codes, count, out);
}

std::uint32_t spread_codes(const std::uint32_t* dense, const std::uint8_t* present, std::size_t count,
                           std::uint32_t absent, std::uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(spread_codes)(dense, present, count, absent, out);
}

}  // namespace merganser::parquet
#endif
