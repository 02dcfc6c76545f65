#include "scan/shares/row_shares.h"

#include <gtest/gtest.h>

#include <random>

namespace merganser {
namespace {

using RowName = std::pair<std::string, std::uint64_t>;

struct Files {
  std::vector<FileShare> files;
  std::vector<std::uint64_t> row_group_ends;
  std::vector<RowName> rows;
};

// Some files have no row group, and some groups no row.
Files random_files(std::mt19937& random) {
  Files made;
  for (std::size_t count = random() % 6; count > 0; --count) {
    FileShare file{.path = std::to_string(count), .stamp = {.bytes = random() % 1000}};
    for (std::size_t groups = random() % 4; groups > 0; --groups) {
      for (std::size_t rows = random() % 3 * (random() % 150); rows > 0; --rows) {
        made.rows.emplace_back(file.path, file.end_row++);
      }
      made.row_group_ends.push_back(made.rows.size());
    }
    made.files.push_back(file);
  }
  return made;
}

TEST(RowShares, CoverEachRowOnceInOrderAndEvenly) {
  for (int seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const Files made = random_files(random);
    const int segments = 1 + (seed % 17);
    std::vector<RowName> covered;
    for (const std::vector<FileShare>& share : share_rows(made.files, made.row_group_ends, segments)) {
      const std::size_t before = covered.size();
      for (const FileShare& file : share) {
        for (std::uint64_t row = file.first_row; row < file.end_row; ++row) {
          covered.emplace_back(file.path, row);
        }
      }
      ASSERT_LE(covered.size() - before, (made.rows.size() * 17 / 16 / segments) + 1) << "seed " << seed;
    }
    ASSERT_TRUE(covered == made.rows) << "seed " << seed;
  }
}

TEST(RowShares, AreCutAtTheEndOfARowGroupThatIsNear) {
  const std::vector<FileShare> file{{.path = "a", .end_row = 2000}};
  EXPECT_EQ(share_rows(file, std::vector<std::uint64_t>{1020, 2000}, 2)[1][0].first_row, 1020U);
  EXPECT_EQ(share_rows(file, std::vector<std::uint64_t>{1200, 2000}, 2)[1][0].first_row, 1000U);
}

TEST(SampledShares, AreFewRowsFromAllOverThatStayWithTheirSegments) {
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::vector<FileShare> files;
    std::vector<std::uint64_t> ends;
    std::uint64_t total = 0;
    while (ends.size() < 32 + (10U * seed)) {
      FileShare& file =
          files.emplace_back(FileShare{.path = std::to_string(total) + "-" + std::to_string(files.size())});
      for (std::size_t groups = random() % 9; groups > 0; --groups) {
        file.end_row += random() % 2000;
        ends.push_back(total + file.end_row);
      }
      total += file.end_row;
    }
    const auto shares = share_rows(files, ends, 1 + (seed % 9));
    const auto sample = sample_shares(shares, files, ends);
    ASSERT_EQ(sample.size(), shares.size());
    std::array<std::uint64_t, 2> rows_by_half{};
    for (std::size_t segment = 0; segment < sample.size(); ++segment) {
      for (const FileShare& stretch : sample[segment]) {
        ASSERT_TRUE(std::ranges::any_of(shares[segment],
                                        [&](const FileShare& own) {
                                          return own.path == stretch.path && own.first_row <= stretch.first_row &&
                                                 stretch.end_row <= own.end_row;
                                        }))
            << "seed " << seed;
        const std::uint64_t row = std::stoull(stretch.path) + stretch.first_row;
        rows_by_half.at(2 * row / total) += stretch.end_row - stretch.first_row;
      }
    }
    EXPECT_GT(std::ranges::min(rows_by_half), 0U) << "seed " << seed;
    EXPECT_LT(rows_by_half[0] + rows_by_half[1], total / 60) << "seed " << seed;
  }
}

TEST(SampledShares, AreNoneOfAFewLargeRowGroups) {
  const std::vector<FileShare> file{{.path = "a", .end_row = 2'000'000}};
  const std::vector<std::uint64_t> ends{1'000'000, 2'000'000};
  EXPECT_TRUE(sample_shares(share_rows(file, ends, 2), file, ends).empty());
}

TEST(FileShares, HoldEachFileOnceInOrder) {
  for (int seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const Files made = random_files(random);
    std::vector<FileShare> dealt;
    for (const auto& share : share_files(made.files, 1 + (seed % 9))) {
      dealt.insert(dealt.end(), share.begin(), share.end());
    }
    ASSERT_TRUE(std::ranges::equal(dealt, made.files, {}, &FileShare::path, &FileShare::path)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace merganser
