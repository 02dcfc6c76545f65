#include "duck/parquet_reader.h"

namespace merganser {

void install_parquet_reader(duckdb::DatabaseInstance& /*database*/) {}

}  // namespace merganser
