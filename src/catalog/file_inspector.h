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
  // The connection must be idle whenever the inspector is used.
  explicit FileInspector(duckdb::Connection& connection);

  [[nodiscard]] duckdb::unique_ptr<duckdb::MaterializedQueryResult> query(const std::string& sql) const;
  // Binds a query such as FROM read_json(...) without running it, and passes its scan to `look`.
  void bind(const std::string& sql,
            const std::function<void(duckdb::LogicalGet&, duckdb::MultiFileBindData&)>& look) const;
  // Returns the start of the file, decompressed. Throws an IoError unless the text is UTF-8 or little-endian UTF-16.
  [[nodiscard]] TextStart read_text(const DataFile& file, std::size_t max_bytes) const;
  // Returns the file's last bytes. The result is empty for a compressed file, which cannot be read from its end.
  [[nodiscard]] std::string read_end(const DataFile& file, std::size_t max_bytes) const;

 private:
  duckdb::Connection* connection_;
};

// Returns arguments for DuckDB's readers, as SQL: `files`, which are some of the table's files, and the table's
// partition columns.
[[nodiscard]] std::string file_arguments(const std::vector<DataFile>& files, const TableFiles& table);
[[nodiscard]] std::string compression_argument(Compression compression);

}  // namespace merganser
