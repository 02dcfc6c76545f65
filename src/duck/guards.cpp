#include "duck/guards.h"

namespace merganser {

void install_guards(duckdb::DatabaseInstance& /*database*/) {}

}  // namespace merganser
