// Settles which files each segment is sent for a stage's scans, and which of the scans the segments may even out.
#pragma once

#include "stage/fragment.h"
#include "stage/stage_spec.h"

namespace merganser {

// Sets the stage's `shares` and `scanned`. Its `hold` and `is_sample` must be set, and the fragment's filters known.
void share_out_scans(Fragment& fragment, int segments, StageSpec& stage);

}  // namespace merganser
