// Scans of CSV and JSON files. They are shared by whole files, and read by DuckDB.
#pragma once

#include "scan/shares/scan_kind.h"

namespace merganser {

[[nodiscard]] ScanKind text_scan_kind();

}  // namespace merganser
