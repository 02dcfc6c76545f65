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

// `count` is below 64.
HWY_INLINE std::uint64_t low_bits(std::uint64_t word, std::size_t count) {
  return word & ((std::uint64_t{1} << count) - 1);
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
      runs.repeated_value = low_bits(word_at(runs.at), std::size_t{8} * bytes);
      runs.at += bytes;
    }
    require(runs.at <= runs.end);
  }
}

// `unpack` decodes kStep bit-packed values. `take_short_runs` may decode whole runs from runs.at on.
template <std::size_t kStep, class T>
HWY_INLINE std::size_t decode(Runs& state, std::size_t wanted, T* HWY_RESTRICT out, auto unpack, auto take_short_runs) {
  const hn::ScalableTag<T> d;
  Runs runs = state;
  std::size_t done = 0;
  while (done < wanted) {
    if (runs.repeats_left + runs.groups_left == 0) {
      done += take_short_runs(runs, wanted - done, out + done);
    }
    open_run(runs);
    if (runs.groups_left > 0) {
      const std::size_t groups = std::min<std::size_t>(runs.groups_left, (wanted - done + kGroup - 1) / kGroup);
      // Some writers leave out the padding of a page's last group.
      require(runs.bit_width == 0 || std::cmp_less((groups - 1) * runs.bit_width, runs.end - runs.at));
      for (std::size_t g = 0; g < groups; g += kStep / kGroup) {
        unpack(runs.at + (g * runs.bit_width), out + done + (g * kGroup));
      }
      runs.at += groups * runs.bit_width;
      done += groups * kGroup;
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

constexpr auto kTakeNoRuns = [](Runs& /*runs*/, std::size_t /*room*/, void* /*out*/) { return std::size_t{0}; };

#if HWY_MAX_BYTES >= 32 && !HWY_HAVE_SCALABLE

using Codes = hn::CappedTag<std::uint32_t, 2 * kGroup>;
constexpr std::size_t kLanes = hn::MaxLanes(Codes());

// By bit width and header: the bytes of a run of at most two vectors of values, or 0 for any other run.
constexpr auto kShortRunBytes = [] {
  std::array<std::array<std::uint8_t, 256>, kWidestInLanes + 1> bytes{};
  for (std::size_t width = 1; width <= kWidestInLanes; ++width) {
    for (std::size_t count = 1; count <= 2 * kLanes; ++count) {
      bytes[width][2 * count] = 1 + ((width + 7) / 8);
    }
    for (std::size_t groups = 1; groups <= 2 * kLanes / kGroup; ++groups) {
      bytes[width][(2 * groups) + 1] = 1 + (groups * width);
    }
  }
  return bytes;
}();

HWY_INLINE std::size_t decode_narrow_codes(Runs& state, std::size_t wanted, std::uint32_t* out) {
  const Codes d;
  const std::uint32_t width = state.bit_width;
  // Each lane picks the two 32-bit words that its value may lie in.
  const auto bits = hn::Mul(hn::Iota(d, 0), hn::Set(d, width));
  const auto low_words = hn::IndicesFromVec(d, hn::ShiftRight<5>(bits));
  const auto high_words = hn::IndicesFromVec(d, hn::Add(hn::ShiftRight<5>(bits), hn::Set(d, 1)));
  const auto shifts = hn::And(bits, hn::Set(d, 31));
  const auto high_shifts = hn::Min(hn::Sub(hn::Set(d, 32), shifts), hn::Set(d, 31));  // The mask drops bit 31.
  const auto mask = hn::Set(d, (1U << width) - 1);
  const auto unpacked = [&](const std::uint8_t* in) {
    const auto words = hn::BitCast(d, hn::LoadU(hn::Repartition<std::uint8_t, Codes>(), in));
    const auto high = hn::Shl(hn::TableLookupLanes(words, high_words), high_shifts);
    return hn::And(hn::Or(hn::Shr(hn::TableLookupLanes(words, low_words), shifts), high), mask);
  };
  // Where values repeat a few times each, the processor cannot guess the kind of the next run. So both kinds take the
  // same steps. A repeated value keeps all its bytes, so that damage to them shows as too large a code.
  const auto take_short_runs = [&](Runs& runs, std::size_t room, std::uint32_t* to) {
    const auto& run_bytes = kShortRunBytes[width];
    const std::size_t repeated_bits = std::size_t{8} * ((width + 7) / 8);
    std::size_t done = 0;
    while (done + (2 * kLanes) < room) {
      const std::size_t header = *runs.at;
      const std::ptrdiff_t bytes = run_bytes[header];
      if (bytes == 0 || bytes > runs.end - runs.at) {
        break;
      }
      const auto first = unpacked(runs.at + 1);
      const auto repeated = hn::Set(d, static_cast<std::uint32_t>(low_bits(word_at(runs.at + 1), repeated_bits)));
      const auto is_packed = hn::Set(d, 0 - static_cast<std::uint32_t>(header % 2));
      const auto second = unpacked(runs.at + 1 + (width * kLanes / kGroup));
      hn::StoreU(hn::BitwiseIfThenElse(is_packed, first, repeated), d, to + done);
      hn::StoreU(hn::BitwiseIfThenElse(is_packed, second, repeated), d, to + done + kLanes);
      done += (header / 2) << (3 * (header % 2));
      runs.at += bytes;
    }
    return done;
  };
  const auto unpack = [&](const std::uint8_t* in, std::uint32_t* to) { hn::StoreU(unpacked(in), d, to); };
  return decode<kLanes>(state, wanted, out, unpack, take_short_runs);
}

#else

// Each half of a group of eight values is loaded as 16 bytes. Each lane then picks the four bytes that hold its value.
HWY_INLINE std::size_t decode_narrow_codes(Runs& runs, std::size_t wanted, std::uint32_t* out) {
  const hn::Full128<std::uint32_t> d;
  const hn::Full128<std::uint8_t> bytes;
  const std::uint32_t width = runs.bit_width;
  const auto mask = hn::Set(d, (1U << width) - 1);
  const auto first_bits = hn::Mul(hn::Iota(d, 0), hn::Set(d, width));
  const auto second_bits = hn::Add(first_bits, hn::Set(d, 4 * (width % 2)));
  const auto unpack_half = [&](const std::uint8_t* in, auto bits, std::uint32_t* to) {
    const auto picks = hn::MulAdd(hn::ShiftRight<3>(bits), hn::Set(d, 0x01010101), hn::Set(d, 0x03020100));
    const auto words = hn::TableLookupBytes(hn::LoadU(bytes, in), picks);
    hn::StoreU(hn::And(hn::Shr(words, hn::And(bits, hn::Set(d, 7))), mask), d, to);
  };
  const auto unpack = [&](const std::uint8_t* in, std::uint32_t* to) {
    unpack_half(in, first_bits, to);
    unpack_half(in + (width / 2), second_bits, to + (kGroup / 2));
  };
  return decode<kGroup>(runs, wanted, out, unpack, kTakeNoRuns);
}

#endif

std::size_t decode_codes(Runs& runs, std::size_t wanted, std::uint32_t* out) {
  const std::uint32_t width = runs.bit_width;
  if (width <= kWidestInLanes) {
    return decode_narrow_codes(runs, wanted, out);
  }
  const auto unpack = [&](const std::uint8_t* in, std::uint32_t* to) {
    for (std::size_t i = 0; i < kGroup; ++i) {
      to[i] = low_bits(word_at(in + (i * width / 8)) >> (i * width % 8), width);
    }
  };
  return decode<kGroup>(runs, wanted, out, unpack, kTakeNoRuns);
}

std::size_t decode_flags(Runs& runs, std::size_t wanted, std::uint8_t* out) {
  const auto unpack = [](const std::uint8_t* in, std::uint8_t* to) {
    const std::uint64_t flags = bits_to_bytes(*in);
    std::memcpy(to, &flags, sizeof flags);
  };
  return decode<kGroup>(runs, wanted, out, unpack, kTakeNoRuns);
}

// Sets up to kBitsOfOneStore bits from `row` on. No later bit may have been set.
constexpr std::size_t kBitsOfOneStore = 56;
HWY_INLINE void append_bits(std::uint8_t* bitmap, std::size_t row, std::uint64_t bits) {
  const std::uint64_t word = (bits << (row % 8)) | bitmap[row / 8];
  std::memcpy(bitmap + (row / 8), &word, sizeof word);
}

// Scattered NULLs give a run of present rows, then a few bit-packed groups, and so on in turn. One word holds such a
// pair: a header of one or two bytes, the value 1, a header, and up to four groups. Returns the row after the pairs.
HWY_INLINE std::size_t take_pairs_of_runs(Runs& runs, std::size_t row, std::size_t rows, std::uint8_t* nulls) {
  while (runs.end - runs.at >= 8) {
    const std::uint64_t word = word_at(runs.at);
    const std::size_t is_long = (word >> 7) & 1;
    const std::uint64_t rest = word >> (8 * is_long);
    const std::size_t present = ((word & 0x7F) | (((rest & 0x7F) << 7) * is_long)) / 2;
    const std::size_t groups = (rest >> 17) & 0x7F;
    const std::size_t end_row = row + present + (kGroup * groups);
    if ((word & 1) != 0 || (rest & 0x01FF80) != 0x010100 || groups > 4 || end_row > rows) {
      break;
    }
    append_bits(nulls, row + present, low_bits(~rest >> 24, kGroup * groups));
    row = end_row;
    runs.at += 3 + is_long + groups;
  }
  return row;
}

void decode_levels(const std::uint8_t* begin, const std::uint8_t* end, std::size_t rows, std::uint8_t* nulls) {
  Runs runs{.at = begin, .end = end, .bit_width = 1};
  for (std::size_t row = 0; (row = take_pairs_of_runs(runs, row, rows, nulls)) < rows;) {
    open_run(runs);
    const bool is_packed = runs.groups_left > 0;
    const std::size_t count =
        std::min(std::exchange(runs.repeats_left, 0) + (kGroup * std::exchange(runs.groups_left, 0)), rows - row);
    const std::size_t bytes = is_packed ? (count + kGroup - 1) / kGroup : 0;
    require(is_packed ? std::cmp_less_equal(bytes, end - runs.at) : runs.repeated_value <= 1);
    for (std::size_t i = 0; i < count && (is_packed || runs.repeated_value == 0); i += kBitsOfOneStore) {
      const std::uint64_t present = is_packed ? word_at(runs.at + (i / kGroup)) : 0;
      append_bits(nulls, row + i, low_bits(~present, std::min(kBitsOfOneStore, count - i)));
    }
    runs.at += bytes;
    row += count;
  }
}

}  // namespace merganser::parquet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace merganser::parquet {

HWY_EXPORT(decode_codes);
HWY_EXPORT(decode_flags);
HWY_EXPORT(decode_levels);

std::size_t decode_runs(Runs& runs, std::size_t wanted, std::uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(decode_codes)(runs, wanted, out);
}

std::size_t decode_runs(Runs& runs, std::size_t wanted, std::uint8_t* out) {
  return HWY_DYNAMIC_DISPATCH(decode_flags)(runs, wanted, out);
}

void decode_nulls(std::span<const std::uint8_t> levels, std::size_t rows, std::uint8_t* nulls) {
  HWY_DYNAMIC_DISPATCH(decode_levels)(levels.data(), levels.data() + levels.size(), rows, nulls);
}

}  // namespace merganser::parquet
#endif
