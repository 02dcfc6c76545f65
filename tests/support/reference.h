// One plain DuckDB, which makes the tables and gives the right answers.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "support/answer.h"

namespace duckdb {
class Connection;
}

namespace merganser::testing {

struct TableSpec {
  std::string name;
  std::string select;
  int files = 8;  // each takes a contiguous run of the rows, so what is clustered stays clustered
  int row_group_rows = 8192;
};

[[nodiscard]] std::string sql_string(const std::string& text);

// The statement that makes `name` a view of a Parquet file, or of those in a folder.
[[nodiscard]] std::string parquet_view(const std::string& name, const std::filesystem::path& source);

class Reference {
 public:
  Reference();
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  Reference(Reference&&) = delete;
  Reference& operator=(Reference&&) = delete;
  ~Reference();

  // Writes the table as the folder `data / name`, and makes a view of it.
  void write(const TableSpec& table, const std::filesystem::path& data);

  // Both throw if the statement fails. What is defined outlasts an internal error.
  void execute(const std::string& sql);
  void define(const std::string& sql);

  [[nodiscard]] Answer run(const std::string& sql);

 private:
  void open();

  std::unique_ptr<duckdb::Connection> connection_;
  std::vector<std::string> definitions_;  // replayed after an internal error has invalidated the database
};

}  // namespace merganser::testing
