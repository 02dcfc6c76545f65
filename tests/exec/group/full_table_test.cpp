#include "exec/group/full_table.h"

#include <gtest/gtest.h>

namespace merganser {
namespace {

// A first table that met 100,000 groups in each half, after so many rows.
FullTable filled_by(double first_rows, double all_rows) {
  return {.half_full = {.rows = first_rows, .groups = 100'000},
          .now = {.rows = all_rows, .groups = 200'000},
          .rows_met = static_cast<std::uint64_t>(all_rows),
          .bytes = kTableBytes,
          .limit = kTableBytes,
          .largest_limit = kLargestTableBytes,
          .cache_bytes = 1 << 20};
}

TEST(FullTable, KeysThatDoNotRepeatPassItUnlessItMustMeetThem) {
  FullTable table = filled_by(100'000, 200'000);
  EXPECT_EQ(next_step(table), TableStep::kPass);
  table.must_meet_every_row = true;
  EXPECT_EQ(next_step(table), TableStep::kShrink);
}

TEST(FullTable, SortedKeysKeepItsSizeOnlyIfTheyRepeatOften) {
  EXPECT_EQ(next_step(filled_by(1'000'000, 2'000'000)), TableStep::kEmpty);
  EXPECT_EQ(next_step(filled_by(400'000, 800'000)), TableStep::kShrink);
}

TEST(FullTable, GrowsWhenNewGroupsGetRareAndThereIsRoom) {
  FullTable table = filled_by(130'000, 400'000);
  EXPECT_EQ(next_step(table), TableStep::kGrow);
  table.largest_limit = kTableBytes;
  EXPECT_EQ(next_step(table), TableStep::kShrink);
}

TEST(FullTable, GrowsForKeysThatRepeatSeldomOnlyOnceManyRowsHaveCome) {
  FullTable table = filled_by(105'000, 225'000);
  EXPECT_EQ(next_step(table), TableStep::kPass);
  table.rows_met = 10'000'000;
  EXPECT_EQ(next_step(table), TableStep::kGrow);
}

TEST(FullTable, StringKeysGetLongerToComeBack) {
  FullTable table = filled_by(400'000, 800'000);
  table.has_string_keys = true;
  EXPECT_EQ(next_step(table), TableStep::kGrow);
  table.bytes = table.limit = 8 * kTableBytes;
  EXPECT_EQ(next_step(table), TableStep::kShrink);
}

}  // namespace
}  // namespace merganser
