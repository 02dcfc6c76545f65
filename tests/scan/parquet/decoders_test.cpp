#include <gtest/gtest.h>

#include <bit>

#include <random>

#include "scan/parquet/page_errors.h"
#include "scan/parquet/snappy.h"
#include "snappy.h"

namespace merganser::parquet {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Dice = std::mt19937_64;

// The buffers have exactly the promised slack, so ASan sees any step beyond it.
Bytes unpacked(Bytes packed, std::size_t size) {
  const std::size_t packed_size = packed.size();
  packed.resize(packed_size + kSlackBytes, 0x09);  // which reads as a copy, should it be read
  packed.shrink_to_fit();
  Bytes out(size + kSlackBytes);
  unpack_snappy({packed.data(), packed_size}, {out.data(), size});
  out.resize(size);
  return out;
}

Bytes packed(const Bytes& bytes) {
  std::string out;
  duckdb_snappy::Compress(reinterpret_cast<const char*>(bytes.data()), bytes.size(), &out);
  return {out.begin(), out.end()};
}

// Literals and repeats of every length, at every distance.
Bytes repetitive(Dice& dice, std::size_t size) {
  const std::size_t longest = std::size_t{2} << (dice() % 9);
  Bytes bytes;
  while (bytes.size() < size) {
    const std::size_t distance = dice() % (std::min<std::size_t>(bytes.size(), 1U << (dice() % 17)) + 1);
    for (std::size_t n = dice() % longest; n > 0; --n) {
      bytes.push_back(distance == 0 ? dice() : bytes[bytes.size() - distance]);
    }
    for (std::size_t n = dice() % longest; n > 0; --n) {
      bytes.push_back(dice());
    }
  }
  bytes.resize(size);
  return bytes;
}

// Little-endian numbers that differ in their low bytes, now and then shifted out of step by a stray byte.
Bytes numbers(Dice& dice, std::size_t size) {
  const std::uint64_t high = dice() % 2 == 0 ? 0 : dice();
  const std::uint64_t range = std::uint64_t{2} << (dice() % 40);
  Bytes bytes;
  while (bytes.size() < size) {
    const auto number = std::bit_cast<std::array<std::uint8_t, 8>>(high + (dice() % range));
    bytes.insert(bytes.end(), number.begin(), number.end() - (dice() % 100 == 0 ? 1 : 0));
  }
  bytes.resize(size);
  return bytes;
}

TEST(Snappy, UndoesTheReferenceCompressor) {
  Dice dice(1);
  for (int round = 0; round < 800; ++round) {
    const Bytes bytes = (round % 2 == 0 ? repetitive : numbers)(dice, dice() % (std::size_t{1} << (round % 19)));
    ASSERT_EQ(unpacked(packed(bytes), bytes.size()), bytes) << "round " << round;
  }
}

TEST(Snappy, ReadsAFourByteOffset) {
  EXPECT_EQ(unpacked({5, 0x04, 'a', 'b', 0x0B, 2, 0, 0, 0}, 5), (Bytes{'a', 'b', 'a', 'b', 'a'}));
}

TEST(Snappy, AcceptsOnlyWhatTheReferenceDoes) {
  Dice dice(2);
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    const Bytes bytes = (round % 3 == 0 ? numbers : repetitive)(dice, 1 + (dice() % 200));
    Bytes damaged = packed(bytes);
    damaged[dice() % damaged.size()] = dice();
    if (round % 4 == 0) {
      damaged.resize(dice() % damaged.size());
    }
    try {
      const Bytes ours = unpacked(damaged, bytes.size());
      std::string theirs;
      ASSERT_TRUE(duckdb_snappy::Uncompress(reinterpret_cast<const char*>(damaged.data()), damaged.size(), &theirs));
      ASSERT_EQ(ours, Bytes(theirs.begin(), theirs.end()));
    } catch (const Damaged&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 5'000);
}

}  // namespace
}  // namespace merganser::parquet
