// What each join type means, stated once. Strategies ask for a property instead of listing types.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace merganser::adapt {

// Left is the probe side and right is the build side.
enum class JoinType : std::uint8_t {
  kInner,
  kLeft,
  kRight,
  kFull,
  kSemi,
  kAnti,
  kRightSemi,
  kRightAnti,
  kMark,
  kSingle,
  kAsof,
  kAsofLeft
};
inline constexpr std::size_t kJoinTypeCount = static_cast<std::size_t>(JoinType::kAsofLeft) + 1;

// No trait says whether the build side can be copied, because it always can. If `settles_build` is set, the match
// bitmaps of the copies are folded.
struct JoinTraits {
  bool emits_pairs;            // output rows have the columns of both sides
  bool keeps_unmatched_probe;  // a probe row with no match is emitted
  bool settles_probe;          // a probe row's outcome depends on all its matches
  bool settles_build;          // a build row's outcome depends on all its matches
  bool keeps_unmatched_build;
  bool can_copy_probe;  // a hot key's probe rows may be copied while its build rows are dealt round-robin
  bool can_swap;
  bool one_per_probe;  // a probe row yields at most one output row
  JoinType mirror;     // the same join with its sides exchanged, if it can swap
  std::string_view name;
};

// clang-format off
inline constexpr std::array<JoinTraits, kJoinTypeCount> kJoinTraits{{
  // pairs keeps p settles p settles b keeps b copy p swap   one per p
    {true,  false,  false,    false,    false,  true,  true,  false, JoinType::kInner,     "inner"},
    {true,  true,   true,     false,    false,  false, true,  false, JoinType::kRight,     "left"},
    {true,  false,  false,    true,     true,   true,  true,  false, JoinType::kLeft,      "right"},
    {true,  true,   true,     true,     true,   false, true,  false, JoinType::kFull,      "full"},
    {false, false,  true,     false,    false,  false, true,  true,  JoinType::kRightSemi, "semi"},
    {false, true,   true,     false,    false,  false, true,  true,  JoinType::kRightAnti, "anti"},
    {false, false,  false,    true,     false,  true,  true,  false, JoinType::kSemi,      "right_semi"},
    {false, false,  false,    true,     true,   true,  true,  false, JoinType::kAnti,      "right_anti"},
    {false, true,   true,     false,    false,  false, false, true,  JoinType::kMark,      "mark"},
    {true,  true,   true,     false,    false,  false, false, true,  JoinType::kSingle,    "single"},
    {true,  false,  true,     false,    false,  false, false, true,  JoinType::kAsof,      "asof"},
    {true,  true,   true,     false,    false,  false, false, true,  JoinType::kAsofLeft,  "asof_left"},
}};
// clang-format on

constexpr const JoinTraits& traits(JoinType type) { return kJoinTraits.at(static_cast<std::size_t>(type)); }

// The result is meaningful only if `traits(type).can_swap` is set.
constexpr JoinType swapped(JoinType type) { return traits(type).mirror; }

constexpr std::string_view name(JoinType type) { return traits(type).name; }

}  // namespace merganser::adapt
