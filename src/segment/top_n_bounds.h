// Lets a scan skip the row groups that cannot beat the worst row that a top-N above it has kept so far.
// DuckDB shares that bound through memory, so the link is lost when a plan is shipped, and is made again here.
#pragma once

#include <map>

#include "stage/fragment.h"

namespace merganser {

class TopNBounds {
 public:
  // Has each top-N whose first key comes straight from a scan publish its bound.
  void find_in(Operator& plan);
  // `opened` is what a share of the scan has become on this segment.
  void attach(const ScanStep& scan, Operator& opened) const;

 private:
  struct Bound {
    Column column;
    duckdb::unique_ptr<duckdb::TableFilter> filter;
  };
  std::map<std::uint32_t, Bound> bounds_;  // by scan
};

}  // namespace merganser
