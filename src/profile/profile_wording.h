// How a profile's figures and verdicts are put into words, for both its text and its page.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace merganser::wording {

// Valid UTF-8 on one line: control characters and stray bytes become escapes such as \x1B.
[[nodiscard]] std::string printable(std::string_view text);

[[nodiscard]] std::string count(std::uint64_t number);                           // 3,600,000
[[nodiscard]] std::string counted(std::uint64_t number, std::string_view noun);  // 1 row, 2 rows
[[nodiscard]] std::string size(std::uint64_t bytes);                             // 124.0 MiB
[[nodiscard]] std::string duration(double seconds);                              // 410 ms
[[nodiscard]] std::string percent(double share);
[[nodiscard]] std::string joined(std::span<const std::string> parts);

[[nodiscard]] std::uint64_t total(std::span<const std::uint64_t> per_segment);
[[nodiscard]] std::vector<std::string_view> lines(std::string_view text);

// Labels and values are not yet printable.
struct Fact {
  std::string label;
  std::string value;
};

[[nodiscard]] std::vector<Fact> statement_facts(const Profile& profile, bool analyzed);
// All but its inputs.
[[nodiscard]] std::vector<Fact> region_facts(const RegionProfile& region);
// All but its hot keys and each segment's load.
[[nodiscard]] std::vector<Fact> join_facts(const JoinProfile& join, bool analyzed);
[[nodiscard]] std::string stage_outcome(const StageProfile& stage);

}  // namespace merganser::wording
