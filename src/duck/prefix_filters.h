// DuckDB turns prefix(text, 'abc') into a range, by which a scan skips row groups. This gives other wordings of the
// same test that form.
#pragma once

#include "duck/plan_edits.h"

namespace merganser {

void expose_prefix_filters(duckdb::ClientContext& client, OperatorPtr& plan);

}  // namespace merganser
