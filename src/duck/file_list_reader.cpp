#include "duck/file_list_reader.h"

namespace merganser {

void install_file_list_reader(duckdb::DatabaseInstance& /*database*/) {}

}  // namespace merganser
