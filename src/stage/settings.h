// Merganser's own settings, as fixed for one statement.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "adapt/cost_constants.h"
#include "adapt/policy.h"
#include "protocol/debug_fault.h"

namespace merganser {

enum class Isolation : std::uint8_t { kReadCommitted, kSnapshot };

struct Settings {
  adapt::Policy policy;
  adapt::CostConstants costs;
  double estimate_scale = 1;
  bool runtime_filters = true;
  std::int64_t feedback_timeout_ms = 100;  // measured in docs/study.md, "The rule's constants"
  std::optional<double> link_bandwidth;    // measured when not set
  bool balance_scans = true;
  bool balance_buckets = true;
  std::string exchange_directory{};
  bool persist_definitions = false;
  Isolation transaction_isolation = Isolation::kReadCommitted;
  std::optional<std::uint32_t> max_running_queries;  // from the cores and the memory when not set
  std::int64_t statement_timeout_ms = 0;
  std::uint64_t debug_join_order = 0;
  bool debug_force_spill = false;
  DebugFault debug_fault = DebugFault::kNone;
  std::optional<std::uint32_t> debug_fault_stage;

  [[nodiscard]] bool measures_joins() const {
    return policy.adaptive_join && policy.join_order == adapt::JoinOrdering::kMeasured;
  }
};

}  // namespace merganser
