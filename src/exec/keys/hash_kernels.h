// Hashing and filter tests over arrays of words, in SIMD chosen at run time. Distributed tables on disk depend on this
// hash, which docs/correctness.md defines.
#pragma once

#include <cstddef>
#include <cstdint>

namespace merganser {

inline constexpr std::uint64_t kHashChain = 0x9E3779B97F4A7C15;
inline constexpr std::uint64_t kMixFirst = 0xBF58476D1CE4E5B9;
inline constexpr std::uint64_t kMixSecond = 0x94D049BB133111EB;
inline constexpr std::uint64_t kNullWord = 0x6E756C6C6E756C6C;

constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * kMixFirst;
  x = (x ^ (x >> 27)) * kMixSecond;
  return x ^ (x >> 31);
}

// Bits 0-31 of a hash choose a slot or a Bloom filter's word, bits 32-46 make a tag, bits 44-53 choose a spill bucket,
// and bits 54-63 choose a routing bucket.
inline constexpr unsigned kRoutingShift = 54;
inline constexpr unsigned kSpillShift = 44;

constexpr std::uint32_t slot_of(std::uint64_t hash, std::uint32_t slot_count) {
  return static_cast<std::uint32_t>(((hash & 0xFFFFFFFF) * slot_count) >> 32);
}

constexpr std::uint32_t tag_of(std::uint64_t hash) {
  return (1U << ((hash >> 32) & 31)) | (1U << ((hash >> 37) & 31)) | (1U << ((hash >> 42) & 31));
}

constexpr std::uint64_t bloom_bits_of(std::uint64_t hash) {
  constexpr std::uint64_t kOne = 1;
  return (kOne << ((hash >> 32) & 63)) | (kOne << ((hash >> 38) & 63)) | (kOne << ((hash >> 44) & 63)) |
         (kOne << ((hash >> 50) & 63));
}

// hashes[i] = mix(words[i])
void start_hashes(const std::uint64_t* words, std::size_t count, std::uint64_t* hashes);
// hashes[i] = mix(hashes[i] * kHashChain + words[i])
void extend_hashes(const std::uint64_t* words, std::size_t count, std::uint64_t* hashes);

void slots_and_tags(const std::uint64_t* hashes, std::size_t count, std::uint32_t slot_count, std::uint32_t* slots,
                    std::uint32_t* tags);

// Each select_ function writes the positions that pass to `passed`, in order, and returns how many there are. `passed`
// needs kSelectSlack spare entries.
inline constexpr std::size_t kSelectSlack = 16;
std::size_t select_in_bloom(const std::uint64_t* hashes, std::size_t count, const std::uint64_t* bloom,
                            std::uint32_t bloom_words, std::uint32_t* passed);
// A word passes if word - base <= span, and either `bitmap` is null or its bit number word - base is set.
std::size_t select_in_range(const std::uint64_t* words, std::size_t count, std::uint64_t base, std::uint64_t span,
                            const std::uint64_t* bitmap, std::uint32_t* passed);

// A position passes if its flag equals `wanted`.
std::size_t select_flagged(const std::uint8_t* flags, std::size_t count, std::uint8_t wanted, std::uint32_t* passed);

// Compacts the three arrays to the entries where begin < end, and returns how many remain. Each array needs
// kSelectSlack spare entries.
std::size_t keep_nonempty_ranges(std::uint32_t* rows, std::uint32_t* begins, std::uint32_t* ends, std::size_t count);

}  // namespace merganser
