// Scans of Delta, Iceberg and DuckLake tables. The segments read their files as any Parquet, and need no extension.
#pragma once

#include "scan/shares/scan_kind.h"

namespace merganser {

[[nodiscard]] ScanKind lake_scan_kind();

}  // namespace merganser
