#include "exec/keys/hash_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/keys/hash_kernels.cpp"
// Each SIMD target costs compile time, and the disabled targets would run the same instructions as their neighbours.
#define HWY_DISABLED_TARGETS (HWY_SSE2 | HWY_SSSE3 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace merganser::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<std::uint64_t, kSelectSlack>;
using Halves = hn::Rebind<std::uint32_t, Words>;
using WordVector = hn::Vec<Words>;

HWY_INLINE WordVector mix_lanes(WordVector x) {
  const Words d;
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<30>(x)), hn::Set(d, kMixFirst));
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<27>(x)), hn::Set(d, kMixSecond));
  return hn::Xor(x, hn::ShiftRight<31>(x));
}

HWY_INLINE WordVector slot_lanes(WordVector hash, std::uint32_t slot_count) {
  const Words d;
  return hn::ShiftRight<32>(hn::Mul(hn::And(hash, hn::Set(d, 0xFFFFFFFF)), hn::Set(d, slot_count)));
}

template <int kShift, std::uint64_t kMask>
HWY_INLINE WordVector bit_lanes(WordVector hash) {
  const Words d;
  return hn::Shl(hn::Set(d, 1), hn::And(hn::ShiftRight<kShift>(hash), hn::Set(d, kMask)));
}

HWY_INLINE WordVector gather_lanes(const std::uint64_t* table, WordVector index) {
  return hn::GatherIndex(Words(), table, hn::BitCast(hn::RebindToSigned<Words>(), index));
}

HWY_INLINE std::size_t store_positions(std::size_t first, hn::Mask<Words> pass, std::uint32_t* out) {
  const Words d;
  hn::StoreU(hn::TruncateTo(Halves(), hn::Compress(hn::Iota(d, first), pass)), Halves(), out);
  return hn::CountTrue(d, pass);
}

void start_hashes(const std::uint64_t* words, std::size_t count, std::uint64_t* hashes) {
  const Words d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    hn::StoreU(mix_lanes(hn::LoadU(d, words + i)), d, hashes + i);
  }
  for (; i < count; ++i) {
    hashes[i] = mix(words[i]);
  }
}

void extend_hashes(const std::uint64_t* words, std::size_t count, std::uint64_t* hashes) {
  const Words d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto chained = hn::Mul(hn::LoadU(d, hashes + i), hn::Set(d, kHashChain));
    hn::StoreU(mix_lanes(hn::Add(chained, hn::LoadU(d, words + i))), d, hashes + i);
  }
  for (; i < count; ++i) {
    hashes[i] = mix((hashes[i] * kHashChain) + words[i]);
  }
}

void slots_and_tags(const std::uint64_t* hashes, std::size_t count, std::uint32_t slot_count, std::uint32_t* slots,
                    std::uint32_t* tags) {
  const Words d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto hash = hn::LoadU(d, hashes + i);
    const auto tag = hn::Or3(bit_lanes<32, 31>(hash), bit_lanes<37, 31>(hash), bit_lanes<42, 31>(hash));
    hn::StoreU(hn::TruncateTo(Halves(), slot_lanes(hash, slot_count)), Halves(), slots + i);
    hn::StoreU(hn::TruncateTo(Halves(), tag), Halves(), tags + i);
  }
  for (; i < count; ++i) {
    slots[i] = slot_of(hashes[i], slot_count);
    tags[i] = tag_of(hashes[i]);
  }
}

std::size_t select_in_bloom(const std::uint64_t* hashes, std::size_t count, const std::uint64_t* bloom,
                            std::uint32_t bloom_words, std::uint32_t* passed) {
  const Words d;
  std::size_t kept = 0;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto hash = hn::LoadU(d, hashes + i);
    const auto bits = hn::Or(hn::Or(bit_lanes<32, 63>(hash), bit_lanes<38, 63>(hash)),
                             hn::Or(bit_lanes<44, 63>(hash), bit_lanes<50, 63>(hash)));
    const auto word = gather_lanes(bloom, slot_lanes(hash, bloom_words));
    kept += store_positions(i, hn::Eq(hn::And(word, bits), bits), passed + kept);
  }
  for (; i < count; ++i) {
    const std::uint64_t bits = bloom_bits_of(hashes[i]);
    passed[kept] = i;
    kept += static_cast<std::size_t>((bloom[slot_of(hashes[i], bloom_words)] & bits) == bits);
  }
  return kept;
}

std::size_t select_in_range(const std::uint64_t* words, std::size_t count, std::uint64_t base, std::uint64_t span,
                            const std::uint64_t* bitmap, std::uint32_t* passed) {
  const Words d;
  std::size_t kept = 0;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto offset = hn::Sub(hn::LoadU(d, words + i), hn::Set(d, base));
    auto pass = hn::Le(offset, hn::Set(d, span));
    if (bitmap != nullptr) {
      const auto word = gather_lanes(bitmap, hn::IfThenElseZero(pass, hn::ShiftRight<6>(offset)));
      pass = hn::And(pass, hn::TestBit(word, bit_lanes<0, 63>(offset)));
    }
    kept += store_positions(i, pass, passed + kept);
  }
  for (; i < count; ++i) {
    const std::uint64_t offset = words[i] - base;
    if (offset <= span && (bitmap == nullptr || ((bitmap[offset / 64] >> (offset % 64)) & 1) != 0)) {
      passed[kept++] = i;
    }
  }
  return kept;
}

using Rows = hn::CappedTag<std::uint32_t, kSelectSlack>;

std::size_t select_flagged(const std::uint8_t* flags, std::size_t count, std::uint8_t wanted, std::uint32_t* passed) {
  const Rows d;
  std::size_t kept = 0;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto pass =
        hn::Eq(hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint8_t, Rows>(), flags + i)), hn::Set(d, wanted));
    hn::StoreU(hn::Compress(hn::Iota(d, i), pass), d, passed + kept);
    kept += hn::CountTrue(d, pass);
  }
  for (; i < count; ++i) {
    if (flags[i] == wanted) {
      passed[kept++] = i;
    }
  }
  return kept;
}

std::size_t keep_nonempty_ranges(std::uint32_t* rows, std::uint32_t* begins, std::uint32_t* ends, std::size_t count) {
  const Rows d;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto row = hn::LoadU(d, rows + i);
    const auto begin = hn::LoadU(d, begins + i);
    const auto end = hn::LoadU(d, ends + i);
    const auto pass = hn::And(hn::Lt(begin, end), hn::FirstN(d, count - i));
    hn::StoreU(hn::Compress(row, pass), d, rows + kept);
    hn::StoreU(hn::Compress(begin, pass), d, begins + kept);
    hn::StoreU(hn::Compress(end, pass), d, ends + kept);
    kept += hn::CountTrue(d, pass);
  }
  return kept;
}

}  // namespace merganser::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace merganser {

HWY_EXPORT(start_hashes);
HWY_EXPORT(extend_hashes);
HWY_EXPORT(slots_and_tags);
HWY_EXPORT(select_in_bloom);
HWY_EXPORT(select_in_range);
HWY_EXPORT(select_flagged);
HWY_EXPORT(keep_nonempty_ranges);

std::size_t select_flagged(const std::uint8_t* flags, std::size_t count, std::uint8_t wanted, std::uint32_t* passed) {
  return HWY_DYNAMIC_DISPATCH(select_flagged)(flags, count, wanted, passed);
}

std::size_t keep_nonempty_ranges(std::uint32_t* rows, std::uint32_t* begins, std::uint32_t* ends, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(keep_nonempty_ranges)(rows, begins, ends, count);
}

void start_hashes(const std::uint64_t* words, std::size_t count, std::uint64_t* hashes) {
  HWY_DYNAMIC_DISPATCH(start_hashes)(words, count, hashes);
}

void extend_hashes(const std::uint64_t* words, std::size_t count, std::uint64_t* hashes) {
  HWY_DYNAMIC_DISPATCH(extend_hashes)(words, count, hashes);
}

void slots_and_tags(const std::uint64_t* hashes, std::size_t count, std::uint32_t slot_count, std::uint32_t* slots,
                    std::uint32_t* tags) {
  HWY_DYNAMIC_DISPATCH(slots_and_tags)(hashes, count, slot_count, slots, tags);
}

std::size_t select_in_bloom(const std::uint64_t* hashes, std::size_t count, const std::uint64_t* bloom,
                            std::uint32_t bloom_words, std::uint32_t* passed) {
  return HWY_DYNAMIC_DISPATCH(select_in_bloom)(hashes, count, bloom, bloom_words, passed);
}

std::size_t select_in_range(const std::uint64_t* words, std::size_t count, std::uint64_t base, std::uint64_t span,
                            const std::uint64_t* bitmap, std::uint32_t* passed) {
  return HWY_DYNAMIC_DISPATCH(select_in_range)(words, count, base, span, bitmap, passed);
}

}  // namespace merganser
#endif
