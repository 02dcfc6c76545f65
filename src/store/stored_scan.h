// The SQL that reads a stored table's files.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "duckdb/parser/statement/select_statement.hpp"
#include "protocol/file_extras.h"
#include "store/data_folder.h"

namespace merganser {

// A row's id is its file's place in the manifest, followed by this many bits for its place in that file.
inline constexpr unsigned kRowInFileBits = 40;

enum class ScanForm : std::uint8_t {
  kDeclared,        // the table as users see it
  kDeclaredWithId,  // the same, and then each row's id
  kAsStored,        // the names and types of the files
};

// The files to read, by their places in the manifest, each with the rows to leave out.
using FileChoice = std::map<std::size_t, RowSet>;

// Reads all the files unless some are chosen. Needs a transaction.
[[nodiscard]] duckdb::unique_ptr<duckdb::SelectStatement> stored_scan(const TableEntry& table, ScanForm form,
                                                                      duckdb::ClientContext& context,
                                                                      const FileChoice* chosen = nullptr);

// The expression that gives `value`, which is of the type in the files, the column's declared type and collation.
[[nodiscard]] std::string restored_value(const std::string& value, const StoredColumn& column,
                                         duckdb::ClientContext& context);

// Throws an IoError if a file that the manifest names is missing or has changed.
void check_files(const TableEntry& table);

}  // namespace merganser
