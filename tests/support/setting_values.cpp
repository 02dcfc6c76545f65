#include "support/setting_values.h"

#include "support/reference.h"

namespace merganser::testing {
namespace {

std::string assignment(const std::string& name, const std::string& value) {
  return "SET " + name + " = " + sql_string(value);
}

}  // namespace

std::string SettingValues::text() const {
  std::string text;
  for (const auto& [name, value] : values) {
    text += assignment(name, value) + "; ";
  }
  return text;
}

SettingValues planned(const std::string& motion) { return set("planned_motion", motion); }

SettingValues adapt_by_cost() { return set("adaptive_join", "on") | set("switch_min_saving_ms", "0"); }

SettingValues adapt_by_threshold(const std::string& max_broadcast_bytes) {
  return adapt_by_cost() | set("adaptive_policy", "threshold") | set("max_broadcast_bytes", max_broadcast_bytes);
}

SettingValues fault(const std::string& kind) { return set("debug_fault", kind) | set("feedback_timeout_ms", "1"); }

SettingValues sides_as_written() { return set("disabled_optimizers", "join_order,build_side_probe_side"); }

SettingValues no_filters() { return set("runtime_filters", "off"); }

SettingValues steady() { return set("feedback_timeout_ms", "30000") | set("link_bandwidth", "1000000000"); }

SettingValues balancing(const std::string& on_or_off) {
  return set("balance_scans", on_or_off) | set("balance_buckets", on_or_off);
}

std::vector<std::string> statements_between(const SettingValues& from, const SettingValues& to) {
  std::vector<std::string> statements;
  for (const auto& [name, value] : from.values) {
    if (!to.values.contains(name)) {
      statements.push_back("RESET " + name);
    }
  }
  for (const auto& [name, value] : to.values) {
    const auto old = from.values.find(name);
    if (old == from.values.end() || old->second != value) {
      statements.push_back(assignment(name, value));
    }
  }
  return statements;
}

}  // namespace merganser::testing
