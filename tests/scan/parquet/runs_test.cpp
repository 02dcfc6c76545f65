#include <gtest/gtest.h>

#include <random>

#include "scan/parquet/codes.h"
#include "scan/parquet/runs.h"
#include "support/instruction_sets.h"

namespace merganser::parquet {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Dice = std::mt19937_64;
using Numbers = std::vector<std::uint32_t>;

struct Encoded {
  std::vector<std::uint32_t> values;
  Bytes bytes;
};

// With `takes_turns`, runs of ones alternate with bit-packed ones, as in the levels of a column with few NULLs.
Encoded random_runs(Dice& dice, std::uint32_t width, bool takes_turns = false) {
  Encoded runs;
  const auto value = [&] { return static_cast<std::uint32_t>(dice() & ((std::uint64_t{1} << width) - 1)); };
  for (bool is_packed = false; runs.values.size() < 5000;) {
    is_packed = takes_turns ? !is_packed : dice() % 2 == 0;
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
      const std::uint32_t repeated = takes_turns ? 1 : value();
      put(repeated, 0);
      runs.values.insert(runs.values.end(), count, repeated);
    }
  }
  return runs;
}

// Gives the bytes exactly the promised slack, so that ASan sees any step beyond it.
std::span<const std::uint8_t> with_slack(Bytes& bytes) {
  const std::size_t size = bytes.size();
  bytes.resize(size + kSlackBytes);
  bytes.shrink_to_fit();
  return {bytes.data(), size};
}

Bytes nulls_of(Bytes levels, std::size_t rows) {
  Bytes nulls((rows / 8) + kSlackBytes);
  decode_nulls(with_slack(levels), rows, nulls.data());
  return nulls;
}

class PageRuns : public testing::EachInstructionSet {};

TEST_P(PageRuns, DecodeAtEveryWidthInPiecesOfAnySize) {
  constexpr std::size_t kMost = 300;
  Dice dice(3);
  for (std::uint32_t round = 0; round < 33 * 5; ++round) {
    const std::uint32_t width = round % 33;
    Encoded runs = random_runs(dice, width);
    const auto bytes = with_slack(runs.bytes);
    RunReader<kMost> reader;
    reader.start(bytes.data(), bytes.data() + bytes.size(), width);
    Numbers values;
    while (values.size() < runs.values.size()) {
      const std::size_t count = std::min(dice() % 2 == 0 ? dice() % 4 : kMost, runs.values.size() - values.size());
      const std::uint32_t* next = reader.next(count);
      values.insert(values.end(), next, next + count);
    }
    EXPECT_EQ(values, runs.values) << width << " bits";
    EXPECT_THROW(reader.next(1), Damaged);
  }
}

TEST_P(PageRuns, LevelsPlaceTheCodesInBatchesThatStartAtAnyRow) {
  constexpr std::uint32_t kAbsent = 5000;
  Dice dice(4);
  for (int round = 0; round < 100; ++round) {
    const Encoded levels = random_runs(dice, 1, /*takes_turns=*/round % 2 == 0);
    const std::size_t rows = levels.values.size() - (dice() % 20);
    const Bytes nulls = nulls_of(levels.bytes, rows);
    for (std::size_t first = 0, count = 0; first < rows; first += count) {
      count = std::min(1 + (dice() % 700), rows - first);
      Numbers dense;
      Numbers expected;
      for (std::size_t row = first; row < first + count; ++row) {
        expected.push_back(levels.values[row] == 0 ? kAbsent : dense.emplace_back(dice() % kAbsent));
      }
      std::vector<std::uint64_t> present((count + 63) / 64);
      ASSERT_EQ(find_present(nulls.data(), first, count, present.data()), dense.size());
      const std::uint32_t largest = dense.empty() ? 0 : std::ranges::max(dense);
      dense.resize(dense.size() + kSlackBytes, UINT32_MAX);
      Numbers codes(count + kSlackBytes);
      EXPECT_EQ(spread_codes(dense.data(), present.data(), count, kAbsent, codes.data()), largest);
      codes.resize(count);
      ASSERT_EQ(codes, expected);
    }
  }
}

TEST_P(PageRuns, RefuseGroupsThatAreCutShortAndLevelsAboveOne) {
  Bytes bytes{0x05, 0xFF, 0xFF, 0xFF};
  bytes.resize(kSlackBytes);
  RunReader<8> codes;
  codes.start(bytes.data(), bytes.data() + 3, 2);
  EXPECT_EQ(*codes.next(8), 3U);
  EXPECT_THROW(codes.next(1), Damaged);
  EXPECT_THROW(nulls_of({0x02, 0x02}, 1), Damaged);
  EXPECT_THROW(nulls_of({0x10, 0x01}, 9), Damaged);
  EXPECT_THROW(nulls_of({0x05, 0xFF}, 16), Damaged);
  EXPECT_THROW(nulls_of({0x10, 0x01, 0x05, 0xFF}, 24), Damaged);
}

TEST_P(PageRuns, ARepeatedCodeKeepsTheBitsBeyondItsWidth) {
  Bytes bytes{0x10, 0x0A, 0x7E, 0x01};
  const auto page = with_slack(bytes);
  RunReader<71> codes;
  codes.start(page.data(), page.data() + page.size(), 3);
  EXPECT_EQ(*codes.next(71), 0x0AU);
}

TEST_P(PageRuns, DecodeBooleansAndRefuseThoseAboveOne) {
  const auto flags_of = [](Bytes bytes, std::size_t count) {
    const auto page = with_slack(bytes);
    Runs runs{.at = page.data(), .end = page.data() + page.size(), .bit_width = 1};
    Bytes flags(count + kSlackBytes);
    for (std::size_t done = 0; done < count;) {
      done += decode_runs(runs, std::min<std::size_t>(300, count - done), flags.data() + done);
    }
    return Numbers(flags.data(), flags.data() + count);
  };
  Dice dice(6);
  for (int round = 0; round < 33; ++round) {
    const Encoded runs = random_runs(dice, 1);
    EXPECT_EQ(flags_of(runs.bytes, runs.values.size()), runs.values);
    EXPECT_THROW(flags_of(runs.bytes, runs.values.size() + 1), Damaged);
  }
  EXPECT_THROW(flags_of({0x02, 0xFF}, 1), Damaged);
}

TEST_P(PageRuns, LevelsEndBeforeTheBytesThatFollowThem) {
  for (int next = 0; next < 256; ++next) {
    Bytes page{0x10, 0x01, static_cast<std::uint8_t>(next)};
    page.resize(kSlackBytes);
    Bytes nulls(kSlackBytes);
    decode_nulls({page.data(), 2}, 8, nulls.data());
    EXPECT_EQ(nulls, Bytes(kSlackBytes));
  }
}

TEST_P(PageRuns, CodesAreSelectedByTheirBitsUnlessThereAreTooMany) {
  Dice dice(5);
  for (const std::size_t words : {1, 4, 9, 32, 33, 256, 257}) {
    Numbers bits(words + kSlackBytes);
    std::ranges::generate(bits, std::ref(dice));
    Numbers codes(1003);
    Numbers expected;
    for (std::uint32_t row = 0; row < codes.size(); ++row) {
      codes[row] = dice() % (32 * words);
      if ((bits[codes[row] / 32] >> (codes[row] % 32)) % 2 == 1) {
        expected.push_back(row);
      }
    }
    Numbers rows(codes.size());
    const std::optional<std::size_t> kept = select_codes(codes.data(), codes.size(), {bits.data(), words}, rows.data());
    EXPECT_TRUE(kept ? words <= 256 : words > 1) << words;
    rows.resize(kept.value_or(0));
    EXPECT_EQ(rows, kept ? expected : Numbers()) << words;
  }
}

INSTANTIATE_TEST_SUITE_P(Parquet, PageRuns, testing::instruction_sets(), testing::name_of_instruction_set);

}  // namespace
}  // namespace merganser::parquet
