// Shows a data folder's tables in a DuckDB catalog.
//
// Each table is a view over merganser_table('name'), which becomes a scan of the table's files when a statement binds
// it. So only the tables that a statement uses are opened, and a bad file harms no other table.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "catalog/file_scan.h"
#include "protocol/table_layout.h"
#include "store/data_folder.h"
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

// Only the thread that runs the statements may use the catalog, except that any thread may call interrupt().
class FolderCatalog {
 public:
  // `folder` is an absolute path. No statement may bind in `database` once this catalog is destroyed.
  FolderCatalog(const Path& folder, duckdb::DatabaseInstance& database);
  FolderCatalog(const FolderCatalog&) = delete;
  FolderCatalog& operator=(const FolderCatalog&) = delete;
  FolderCatalog(FolderCatalog&&) = delete;
  FolderCatalog& operator=(FolderCatalog&&) = delete;
  ~FolderCatalog();

  // Brings the views up to date. Until end_statement(), each table stays as it was when first used.
  void begin_statement();
  void end_statement();
  // Call this when a user's own view may have started or ceased to hide a table.
  void note_catalog_change() { views_are_current_ = false; }
  void interrupt();

  [[nodiscard]] const TableStore& store() const { return store_; }
  // Returns the table that `entry` shows, or null if `entry` is not one of this catalog's views.
  [[nodiscard]] const TableEntry* table_of(const duckdb::CatalogEntry& entry) const;
  [[nodiscard]] const TableSnapshot& snapshot_of(const TableEntry& table);
  // The SELECT statement that reads the table.
  [[nodiscard]] const std::string& query_of(const std::string& name, duckdb::ClientContext& context);
  // Returns the manifest of a stored table, or null for a table that consists of the user's own files.
  [[nodiscard]] const Manifest* manifest_of(const TableEntry& table);
  [[nodiscard]] std::optional<std::string> table_of_file(const Path& file) const;
  [[nodiscard]] std::optional<TableLayout> layout_of(const std::vector<std::string>& files) const;
  // Returns the lines that were skipped in the tables that the current statement has used.
  [[nodiscard]] const std::vector<SkippedLine>& skipped_lines() const { return skipped_lines_; }

 private:
  struct KnownScan {
    TableFiles files;
    FileScan scan;
  };

  void update_views();
  [[nodiscard]] std::string scan_of_files(const TableEntry& table);

  TableStore store_;
  std::unique_ptr<duckdb::Connection> connection_;  // separate from the user's connection, which is busy binding
  std::mutex binding_mutex_;  // A listing of columns binds the views as it runs, on any of DuckDB's threads.
  TableEntries tables_;
  bool views_are_current_ = true;
  // These three maps are keyed by lower-case table name. A known scan lasts while the table's files stay the same.
  // Snapshots and queries last for one statement.
  std::map<std::string, KnownScan> known_scans_;
  std::map<std::string, TableSnapshot> snapshots_;
  std::map<std::string, std::string> queries_;
  std::vector<SkippedLine> skipped_lines_;
};

}  // namespace merganser
