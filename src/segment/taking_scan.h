// A scan that goes on with other segments' rows once its own are read. Each stretch of its portion is a scan of
// DuckDB's.
#pragma once

#include <duckdb/execution/physical_plan_generator.hpp>

#include "scan/shares/scan_portion.h"
#include "segment/pace_meter.h"

namespace merganser {

// Returns the logical scan of one stretch.
using StretchOpener = std::function<OperatorPtr(RowClaims claims, std::vector<FileShare> files)>;

// The pace is measured on the first stretch, since the scan never waits for another segment there.
[[nodiscard]] duckdb::PhysicalOperator& plan_taking_scan(std::shared_ptr<ScanPortion> portion, StretchOpener open,
                                                         PaceMeter& pace, duckdb::PhysicalPlanGenerator& generator);

}  // namespace merganser
