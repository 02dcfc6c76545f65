// The settings that a query must survive.
#pragma once

#include <vector>

#include "support/setting_values.h"

namespace merganser::testing {

// Each motion forced, and each then corrected by rules that act at any size.
inline std::vector<SettingValues> motion_strategies() {
  return {planned("broadcast"),
          planned("redistribute"),
          planned("broadcast") | adapt_by_cost(),
          planned("redistribute") | adapt_by_cost(),
          planned("broadcast") | adapt_by_threshold("1B"),
          planned("redistribute") | adapt_by_threshold("64MiB")};
}

inline std::vector<SettingValues> every_strategy(int segments) {
  const SettingValues spill = set("debug_force_spill", "on");
  std::vector<SettingValues> all{{}, planned("broadcast") | spill, adapt_by_cost() | fault("drop_summary")};
  if (segments == 1) {
    all.push_back(adapt_by_cost());
    return all;
  }
  all.push_back(adapt_by_threshold("1B") | spill);
  for (const SettingValues& settings : motion_strategies()) {
    all.push_back(settings);
  }
  return all;
}

// Two threads where the machine can bear it.
inline int threads_for(int segments) { return segments <= 3 ? 2 : 1; }

}  // namespace merganser::testing
