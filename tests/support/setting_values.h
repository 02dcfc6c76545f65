// Settings by name, and the combinations that force each path.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace merganser::testing {

struct SettingValues {
  std::map<std::string, std::string> values;

  // The right-hand side wins.
  [[nodiscard]] SettingValues operator|(SettingValues other) const {
    other.values.insert(values.begin(), values.end());
    return other;
  }
  [[nodiscard]] std::string text() const;
};

[[nodiscard]] inline SettingValues set(const std::string& name, const std::string& value) { return {{{name, value}}}; }

[[nodiscard]] SettingValues planned(const std::string& motion);
// Adaptation on, with the rules acting on tables of any size.
[[nodiscard]] SettingValues adapt_by_cost();
// The same under the threshold policy. At "1B" every broadcast is demoted, and none is promoted.
[[nodiscard]] SettingValues adapt_by_threshold(const std::string& max_broadcast_bytes);
// A summary that is hardly waited for.
[[nodiscard]] SettingValues fault(const std::string& kind);
// Joins stay in the order written, each building on its right side.
[[nodiscard]] SettingValues sides_as_written();
[[nodiscard]] SettingValues no_filters();
// What every test starts from: verdicts that do not depend on how fast or busy the machine is.
[[nodiscard]] SettingValues steady();
// Whether rows and buckets go to the segments that happen to be faster.
[[nodiscard]] SettingValues balancing(const std::string& on_or_off);

// The SET and RESET statements that lead from one to the other.
[[nodiscard]] std::vector<std::string> statements_between(const SettingValues& from, const SettingValues& to);

}  // namespace merganser::testing
