// Scans of Parquet files. They are shared by rows, read by our own decoder, and take run-time filters.
#pragma once

#include "scan/shares/scan_kind.h"

namespace merganser {

[[nodiscard]] ScanKind parquet_scan_kind();

}  // namespace merganser
