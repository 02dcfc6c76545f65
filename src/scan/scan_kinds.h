// Shares a scan out among the segments. Shares are contiguous and in order, so gathering them keeps the files' order.
#pragma once

#include "duckdb/planner/operator/logical_get.hpp"
#include "stage/fragment.h"
#include "protocol/table_layout.h"

namespace merganser {

enum class ScanKind : std::uint8_t {
  kParquet,
  kTextFiles,     // CSV or JSON
  kRange,         // range() or generate_series() of integers
  kForEachInput,  // a table function that is called for each row of its child
  kCoordinator    // only the coordinator can run it
};

[[nodiscard]] ScanKind scan_kind(const duckdb::LogicalGet& get);

struct ScanSharing {
  duckdb::ClientContext& client;
  int segments;
  const LayoutLookup& layout_of;
  const TableNameLookup& table_of;
};

// For kParquet, kTextFiles and kRange.
[[nodiscard]] Fragment share_scan(const ScanSharing& sharing, OperatorPtr scan);

// The name of a scan's output column, if it is a whole column of the table.
[[nodiscard]] std::optional<std::string> scan_column_name(const duckdb::LogicalGet& get, Column column);
// If folders named key=value give a column of a scan of files its values, that key.
[[nodiscard]] std::optional<std::string> partition_key(const duckdb::LogicalGet& get, const std::string& column_name);

}  // namespace merganser
