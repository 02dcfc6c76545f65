// Looks into users' files, through DuckDB's readers.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "duckdb/common/unique_ptr.hpp"
#include "store/data_folder.h"

namespace duckdb {
class Connection;
class LogicalGet;
class MaterializedQueryResult;
struct MultiFileBindData;
}  // namespace duckdb

namespace merganser {

struct TextStart {
  std::string text;  // UTF-8, without the byte-order mark
  std::string encoding;
  bool has_byte_order_mark = false;
  bool is_whole = false;
};

class FileInspector {
 public:
  // The connection must be idle whenever this is used.
  explicit FileInspector(duckdb::Connection& connection);

  [[nodiscard]] duckdb::unique_ptr<duckdb::MaterializedQueryResult> query(const std::string& sql) const;
  // Shows `look` the scan in a query such as FROM read_json(...), which is bound and not run.
  void bind(const std::string& sql,
            const std::function<void(duckdb::LogicalGet&, duckdb::MultiFileBindData&)>& look) const;
  // Unpacked. Throws an IoError unless it is UTF-8 or little-endian UTF-16.
  [[nodiscard]] TextStart read_text(const DataFile& file, std::size_t max_bytes) const;
  // Empty for a packed file, which cannot be read from its end.
  [[nodiscard]] std::string read_end(const DataFile& file, std::size_t max_bytes) const;

 private:
  duckdb::Connection* connection_;
};

// Arguments of DuckDB's readers: some of the table's files, and its partition columns.
[[nodiscard]] std::string file_arguments(const std::vector<DataFile>& files, const TableFiles& table);
[[nodiscard]] std::string compression_argument(Compression compression);

}  // namespace merganser
