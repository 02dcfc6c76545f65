// One kind of scan that the segments can share, such as that of Parquet files. To add a kind, give it a folder under
// src/scan, and name it in scan/scan_kinds.cpp.
//
// Shares are contiguous and in order, so gathering them keeps the order of the rows.
#pragma once

#include <functional>

#include "duck/cancellation.h"
#include "exec/keys/key_filter.h"
#include "protocol/table_layout.h"
#include "scan/shares/kept_pages.h"
#include "scan/shares/scan_portion.h"
#include "stage/fragment.h"

namespace merganser {

// What the coordinator knows as it shares a scan out.
struct ScanSharing {
  duckdb::ClientContext& client;
  int segments;
  adapt::Weights weights;
  std::function<adapt::Weights()> fixed_weights;  // for rows that are shared by their buckets
  const LayoutLookup& layout_of;
  const TableNameLookup& table_of;
};

struct SharedScan {
  ScanStep step{};
  Placement placement{};
  RowBounds count{};
  bool ships_operator = false;  // DuckDB's own operator travels too, as the step's child
};

struct ScanFilter {
  KeyFilter* filter = nullptr;
  std::uint32_t column = 0;  // of the scan's output
};

// What a segment knows as it opens its share.
struct ScanOpening {
  duckdb::ClientContext& client;
  int segment;
  int segments;
  std::vector<FileShare> files;
  const Cancellation& cancellation;
  KeptPages& kept_pages;
  std::vector<ScanFilter> filters;
  OperatorPtr shipped_operator;
  RowClaims claims{};
};

struct OpenScan {
  OperatorPtr plan{};  // null if the segment's share is empty
  // Runs once the stage has ended, even in failure. It throws if the rows that were read cannot be trusted.
  std::function<void(const duckdb::ErrorData&)> check_afterwards{};
};

struct ScanKind {
  bool (*can_share)(const duckdb::LogicalGet& get);
  SharedScan (*share)(const ScanSharing& sharing, duckdb::LogicalGet& get);
  OpenScan (*open)(const ScanStep& step, ScanOpening opening);
  bool outruns_duckdb = false;  // so an aggregate over it is worth a stage even on one segment
  bool claims_rows = false;     // as it reads them, so other segments may take the rest
};

}  // namespace merganser
