// Calls of range() and generate_series() over integers. Each segment makes one stretch of the numbers.
#pragma once

#include "scan/shares/scan_kind.h"

namespace merganser {

[[nodiscard]] ScanKind range_scan_kind();

}  // namespace merganser
