// Finds the kind of a scan, shares the scan out on the coordinator, and opens a share on a segment.
#pragma once

#include "scan/shares/scan_kind.h"

namespace merganser {

// Returns null if no kind can share the scan, so that only the coordinator can run it.
[[nodiscard]] const ScanKind* kind_of_scan(const duckdb::LogicalGet& get);
// Whether this is no scan, but a table function that a segment may call for each row of the operator's child.
[[nodiscard]] bool runs_for_each_row(const duckdb::LogicalGet& get);

// The scan must have a kind.
[[nodiscard]] Fragment share_scan(const ScanSharing& sharing, OperatorPtr scan);
[[nodiscard]] OpenScan open_scan(const ScanStep& step, ScanOpening opening);

}  // namespace merganser
