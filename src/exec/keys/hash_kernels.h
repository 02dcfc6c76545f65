// Hashing and filter tests over arrays of words, in SIMD chosen at run time.
// The hash is stored on disk by distributed tables: docs/correctness.md defines it.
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

// Which bits of a hash serve what: 0-31 a slot or Bloom word, 32-46 a tag, 44-53 a spill bucket, 54-63 routing.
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

// Each writes the positions that pass, in order, and returns how many. `passed` needs kSelectSlack spare entries.
inline constexpr std::size_t kSelectSlack = 16;
std::size_t select_in_bloom(const std::uint64_t* hashes, std::size_t count, const std::uint64_t* bloom,
                            std::uint32_t bloom_words, std::uint32_t* passed);
// Passes where word - base <= span and, unless `bitmap` is null, that bit is set.
std::size_t select_in_range(const std::uint64_t* words, std::size_t count, std::uint64_t base, std::uint64_t span,
                            const std::uint64_t* bitmap, std::uint32_t* passed);

// Passes where the flag equals `wanted`.
std::size_t select_flagged(const std::uint8_t* flags, std::size_t count, std::uint8_t wanted, std::uint32_t* passed);

// Closes up three arrays, keeping the entries where begin < end. Each needs kSelectSlack spare entries.
std::size_t keep_nonempty_ranges(std::uint32_t* rows, std::uint32_t* begins, std::uint32_t* ends, std::size_t count);

}  // namespace merganser
