// What a command may use of its query's state on the segment.
#pragma once

#include <atomic>

#include "duckdb/main/connection.hpp"
#include "exec/exchange/exchange.h"
#include "scan/shares/kept_pages.h"
#include "segment/pace_meter.h"
#include "segment/stage_portions.h"

namespace merganser {

struct QueryParts {
  duckdb::Connection& connection;
  MemoryBudget& memory;
  Exchange& exchange;
  const Cancellation& cancellation;
  KeptPages& kept_pages;
  std::atomic<double>& stage_done;  // from 0 to 1
  StagePortions& portions;
  PaceMeter& pace;
  bool feigns_slowness;  // for debug_fault

  [[nodiscard]] duckdb::ClientContext& client() const { return *connection.context; }
};

}  // namespace merganser
