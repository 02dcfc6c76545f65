// Makes a join's run-time filters from its held build side. All segments contribute, or there is no filter.
#pragma once

#include "coordinator/stage_runner.h"

namespace merganser {

struct FilterProspects {
  std::vector<bool> usable;   // by key
  bool build_is_whole_table;  // nothing has thinned it, so it likely has every key
  double estimated_probe_rows;
};

// One for each key of the hold; null where a filter would not pay.
[[nodiscard]] std::vector<std::shared_ptr<const KeyFilterSpec>> make_filters(StageRunner& runner, const Held& build,
                                                                             const FilterProspects& prospects);

}  // namespace merganser
