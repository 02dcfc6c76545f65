// Looks into users' files, through DuckDB's readers.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "duckdb/common/types/value.hpp"
#include "tables/data_folder.h"

namespace duckdb {
class Connection;
}

namespace merganser {

class FileInspector {
 public:
  // The connection must be idle whenever this is used.
  explicit FileInspector(duckdb::Connection& connection) : connection_(&connection) {}

  [[nodiscard]] std::vector<std::vector<duckdb::Value>> query(const std::string& sql) const;
  // Unpacked. Shorter than `max_bytes` only if it is the whole file.
  [[nodiscard]] std::string read_start(const DataFile& file, std::size_t max_bytes) const;
  // Empty for a packed file, which cannot be read from its end.
  [[nodiscard]] std::string read_end(const DataFile& file, std::size_t max_bytes) const;

 private:
  duckdb::Connection* connection_;
};

// Arguments of DuckDB's readers.
[[nodiscard]] std::string file_list_argument(const std::vector<DataFile>& files);
[[nodiscard]] std::string compression_argument(Compression compression);

}  // namespace merganser
