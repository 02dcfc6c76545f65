// Shows a data folder's tables in a DuckDB catalog.
//
// Each is a view over merganser_table('name'), which becomes a scan of the table's files when a statement
// binds it. So only the tables that a statement uses are opened, and a bad file harms no other table.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "store/data_folder.h"
#include "catalog/file_scan.h"
#include "protocol/table_layout.h"
#include "store/table_store.h"

namespace duckdb {
class CatalogEntry;
class ClientContext;
class Connection;
class DatabaseInstance;
}  // namespace duckdb

namespace merganser {

// The views are in this catalog's default schema.
inline constexpr const char* kFolderCatalogName = "memory";

// For the thread that runs the statements, except interrupt().
class FolderCatalog {
 public:
  // `folder` is an absolute path. No statement may bind in `database` once this is destroyed.
  FolderCatalog(const Path& folder, duckdb::DatabaseInstance& database);
  FolderCatalog(const FolderCatalog&) = delete;
  FolderCatalog& operator=(const FolderCatalog&) = delete;
  FolderCatalog(FolderCatalog&&) = delete;
  FolderCatalog& operator=(FolderCatalog&&) = delete;
  ~FolderCatalog();

  // Brings the views up to date. Until end_statement(), each table stays as it was when first used.
  void begin_statement();
  void end_statement();
  // A user's own view may have hidden a table, or ceased to.
  void note_catalog_change() { views_are_current_ = false; }
  void interrupt();

  [[nodiscard]] const TableStore& store() const { return store_; }
  // The table that `entry` shows, or null if it is not one of these views.
  [[nodiscard]] const TableEntry* table_of(const duckdb::CatalogEntry& entry) const;
  [[nodiscard]] const TableSnapshot& snapshot_of(const TableEntry& table);
  // The SELECT statement that reads the table.
  [[nodiscard]] const std::string& query_of(const std::string& name, duckdb::ClientContext& context);
  // Of a stored table. Null for the user's own files.
  [[nodiscard]] const Manifest* manifest_of(const TableEntry& table);
  [[nodiscard]] std::optional<std::string> table_of_file(const Path& file) const;
  [[nodiscard]] std::optional<TableLayout> layout_of(const std::vector<std::string>& files) const;
  // In the tables that the open statement has used.
  [[nodiscard]] const std::vector<SkippedLine>& skipped_lines() const { return skipped_lines_; }

 private:
  struct KnownScan {
    TableFiles files;
    FileScan scan;
  };

  void update_views();
  [[nodiscard]] std::string scan_of_files(const TableEntry& table);

  TableStore store_;
  std::unique_ptr<duckdb::Connection> connection_;  // apart from the user's, which is busy binding
  std::mutex binding_mutex_;  // A listing of columns binds the views as it runs, on any of DuckDB's threads.
  TableEntries tables_;
  bool views_are_current_ = true;
  // All three by lower-case name. The first lasts while the files stay the same; the others, one statement.
  std::map<std::string, KnownScan> known_scans_;
  std::map<std::string, TableSnapshot> snapshots_;
  std::map<std::string, std::string> queries_;
  std::vector<SkippedLine> skipped_lines_;
};

}  // namespace merganser
