#include <gtest/gtest.h>

#include <bit>

#include <random>

#include "scan/parquet/runs.h"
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

struct Encoded {
  std::vector<std::uint32_t> values;
  Bytes bytes;
};

Encoded random_runs(Dice& dice, std::uint32_t width) {
  Encoded runs;
  const auto value = [&] { return static_cast<std::uint32_t>(dice() & ((std::uint64_t{1} << width) - 1)); };
  while (runs.values.size() < 5000) {
    const bool is_packed = dice() % 2 == 0;
    const std::size_t count = dice() % (std::size_t{2} << (dice() % 8));
    std::size_t header = (2 * count) + (is_packed ? 1 : 0);
    for (; header >= 0x80; header >>= 7) {
      runs.bytes.push_back(header | 0x80);
    }
    runs.bytes.push_back(header);
    const std::size_t start = runs.bytes.size();
    const auto put = [&](std::uint32_t bits, std::size_t at) {
      for (std::uint32_t b = 0; b < width; ++b) {
        runs.bytes[start + ((at + b) / 8)] |= ((bits >> b) & 1) << ((at + b) % 8);
      }
    };
    runs.bytes.resize(start + (is_packed ? count * width : (width + 7) / 8));
    if (is_packed) {
      for (std::size_t i = 0; i < 8 * count; ++i) {
        put(runs.values.emplace_back(value()), i * width);
      }
    } else {
      const std::uint32_t repeated = value();
      put(repeated, 0);
      runs.values.insert(runs.values.end(), count, repeated);
    }
  }
  return runs;
}

template <class T>
void expect_round_trip(Dice& dice, std::uint32_t width) {
  constexpr std::size_t kMost = 300;
  Encoded runs = random_runs(dice, width);
  const std::size_t size = runs.bytes.size();
  runs.bytes.resize(size + kSlackBytes);
  RunReader<T, kMost> reader;
  reader.start(runs.bytes.data(), runs.bytes.data() + size, width);
  std::vector<std::uint32_t> values;
  while (values.size() < runs.values.size()) {
    const std::size_t count = std::min(dice() % 2 == 0 ? dice() % 4 : kMost, runs.values.size() - values.size());
    const T* next = reader.next(count);
    values.insert(values.end(), next, next + count);
  }
  EXPECT_EQ(values, runs.values) << width << " bits";
  EXPECT_THROW(reader.next(1), Damaged);
}

TEST(Runs, DecodeAtEveryWidthInPiecesOfAnySize) {
  Dice dice(3);
  for (std::uint32_t width = 0; width <= 32; ++width) {
    expect_round_trip<std::uint32_t>(dice, width);
    expect_round_trip<std::uint8_t>(dice, 1);
  }
}

TEST(Runs, RefuseGroupsThatAreCutShortAndLevelsAboveOne) {
  Bytes bytes{0x05, 0xFF, 0xFF, 0xFF};
  bytes.resize(kSlackBytes);
  RunReader<std::uint32_t, 8> codes;
  codes.start(bytes.data(), bytes.data() + 3, 2);
  EXPECT_EQ(*codes.next(8), 3U);
  EXPECT_THROW(codes.next(1), Damaged);
  bytes[0] = 0x02;
  RunReader<std::uint8_t, 8> levels;
  levels.start(bytes.data(), bytes.data() + 2, 1);
  EXPECT_THROW(levels.next(1), Damaged);
}

}  // namespace
}  // namespace merganser::parquet
