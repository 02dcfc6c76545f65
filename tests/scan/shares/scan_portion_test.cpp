#include "scan/shares/scan_portion.h"

#include <gmock/gmock.h>

#include <random>

namespace merganser {
namespace {

constexpr std::uint64_t kRowsInEachFile = 500;

// Reads its portion a few rows at a time, as a scan's thread would.
struct SteppingReader {
  std::shared_ptr<ScanPortion> portion;
  std::size_t stretch = 0;
  std::size_t file = 0;
  std::uint64_t done_in_file = 0;

  // Returns false if it has no rows for now.
  bool step(std::uint64_t rows, std::vector<int>& times_read) {
    if (stretch > 0 && portion->poll(stretch, [] {}) != Polled::kRows) {
      return false;
    }
    const std::vector<FileShare> files = portion->files_of(stretch);
    if (file == files.size() || !portion->has_file(stretch, file)) {
      *this = {.portion = portion, .stretch = stretch + 1};
      return true;
    }
    const std::uint64_t first = files[file].first_row + done_in_file;
    const std::uint64_t wanted = std::min(first + rows, files[file].end_row);
    for (std::uint64_t row = first, end = portion->claim(stretch, file, wanted); row < end; ++row) {
      ++times_read.at((std::stoul(files[file].path) * kRowsInEachFile) + row);
    }
    done_in_file = wanted == files[file].end_row ? 0 : done_in_file + rows;
    file += done_in_file == 0 ? 1 : 0;
    return true;
  }
};

TEST(ScanPortion, EachRowIsReadOnceHoweverRowsArePassedAround) {
  constexpr std::size_t kReaders = 3;
  constexpr std::size_t kFilesOfEach = 4;
  std::uint64_t rows_passed = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 dice(seed);
    std::vector<SteppingReader> readers;
    for (std::size_t r = 0; r < kReaders; ++r) {
      std::vector<FileShare> files;
      files.reserve(kFilesOfEach);
      for (std::size_t f = 0; f < kFilesOfEach; ++f) {
        files.push_back({.path = std::to_string((r * kFilesOfEach) + f), .end_row = kRowsInEachFile});
      }
      readers.push_back({.portion = std::make_shared<ScanPortion>(files, [](std::uint64_t) {})});
    }
    std::vector<int> times_read(kReaders * kFilesOfEach * kRowsInEachFile);
    for (int turn = 0; turn < 60; ++turn) {
      readers[dice() % kReaders].step(1 + (dice() % 300), times_read);
      const YieldRows request{.takers_part = static_cast<double>(dice() % 4) / 4};
      if (YieldedRows rows = readers[dice() % kReaders].portion->yield(request); !rows.files.empty()) {
        rows_passed += rows_to_read(rows.files);
        readers[dice() % kReaders].portion->receive(std::move(rows.files));
      }
    }
    for (SteppingReader& reader : readers) {
      while (reader.step(100, times_read)) {
      }
    }
    ASSERT_THAT(times_read, testing::Each(1)) << seed;
  }
  EXPECT_GT(rows_passed, 0U);
}

TEST(ScanPortion, AsksEarlyAndEndsOnlyWhenRefusedWithNothingLeft) {
  std::vector<std::uint64_t> asked;
  ScanPortion portion({{.path = "a", .end_row = 1000}}, [&](std::uint64_t left) { asked.push_back(left); });
  EXPECT_EQ(portion.claim(0, 0, 900), 900U);
  portion.receive({});
  int wakes = 0;
  EXPECT_EQ(portion.poll(1, [&] { ++wakes; }), Polled::kBlocked);
  portion.receive({});
  EXPECT_EQ(portion.poll(1, [] {}), Polled::kEnd);
  EXPECT_THAT(asked, testing::ElementsAre(100, 0));
  EXPECT_EQ(wakes, 1);
}

}  // namespace
}  // namespace merganser
