// Runs a test once with each SIMD instruction set that this processor has.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace merganser::testing {

class EachInstructionSet : public ::testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam() | HWY_STATIC_TARGET); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

inline auto instruction_sets() {
  std::vector<std::int64_t> sets;
  for (std::int64_t rest = hwy::SupportedTargets(); rest != 0; rest &= rest - 1) {
    sets.push_back(rest & -rest);
  }
  return ::testing::ValuesIn(sets);
}

inline std::string name_of_instruction_set(const ::testing::TestParamInfo<std::int64_t>& set) {
  return hwy::TargetName(set.param);
}

}  // namespace merganser::testing
