#include "exec/hold/pages.h"

#include <gtest/gtest.h>

#include <cstring>

namespace merganser {
namespace {

constexpr std::size_t kMebibyte = 1 << 20;

TEST(SparePages, ServeLaterUsesWithoutOverlapAndStayWithinTheirAllowance) {
  const std::uint8_t* freed = nullptr;
  Pages::add_spare_allowance(20 * kMebibyte);
  {
    const Pages whole(16 * kMebibyte);
    freed = whole.data();
  }
  EXPECT_EQ(Pages::spare_bytes(), 16 * kMebibyte);
  {
    const Pages first((3 * kMebibyte) + 1);
    const Pages second(11 * kMebibyte);
    EXPECT_EQ(first.data(), freed);
    EXPECT_EQ(second.data(), freed + (4 * kMebibyte));
    std::memset(first.data(), 1, first.size());
    std::memset(second.data(), 2, second.size());
    EXPECT_EQ(first.data()[first.size() - 1], 1);
  }
  {
    const Pages larger(30 * kMebibyte);
    EXPECT_EQ(Pages::spare_bytes(), (14 * kMebibyte) + 4096);
  }
  EXPECT_EQ(Pages::spare_bytes(), 0);
  Pages::add_spare_allowance(-20 * static_cast<std::int64_t>(kMebibyte));
}

TEST(SparePages, ThatAdjoinServeOneLargeUseAndMostGoBackBeforeALargerOne) {
  Pages::add_spare_allowance(300 * kMebibyte);
  const std::uint8_t* freed = Pages(100 * kMebibyte).data();
  {
    const Pages first(10 * kMebibyte);
    const Pages second(20 * kMebibyte);
  }
  EXPECT_EQ(Pages(100 * kMebibyte).data(), freed);
  {
    const Pages larger(120 * kMebibyte);
    EXPECT_EQ(Pages::spare_bytes(), 0);
  }
  Pages::add_spare_allowance(-300 * static_cast<std::int64_t>(kMebibyte));
}

}  // namespace
}  // namespace merganser
