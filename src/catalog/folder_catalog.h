// A session's view of the data folder: the snapshot that it reads, its changes to that, and the scans of its tables.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "catalog/file_scan.h"
#include "catalog/folder_entries.h"
#include "protocol/table_layout.h"
#include "store/stored_scan.h"

namespace duckdb {
class Connection;
}

namespace merganser {

// Only the thread that runs the statements may use the catalog, except that any thread may call interrupt().
class FolderCatalog {
 public:
  // `folder` is an absolute path. No statement may bind in the session's database once this catalog is destroyed.
  // Its tables are listed as views, unless `lists_as_tables`.
  FolderCatalog(const Path& folder, duckdb::ClientContext& session, bool lists_as_tables);
  FolderCatalog(const FolderCatalog&) = delete;
  FolderCatalog& operator=(const FolderCatalog&) = delete;
  FolderCatalog(FolderCatalog&&) = delete;
  FolderCatalog& operator=(FolderCatalog&&) = delete;
  ~FolderCatalog();

  // Takes a snapshot, unless the session's transaction keeps one, and shows it in DuckDB's catalog.
  void begin_statement();
  void end_statement() noexcept;
  // Call this when an entry of the session's own may have started or ceased to hide one of the folder's.
  void note_catalog_change() { shown_.reset(); }
  void interrupt();

  [[nodiscard]] const Path& folder() const { return reader_.folder(); }
  [[nodiscard]] FolderTransaction& transaction();
  // The snapshot then lasts until the session's transaction ends.
  void keep_snapshot() { keeps_snapshot_ = true; }
  // Call this once a query is bound. The files of other tables may then go while the query runs.
  void release_unread_tables();
  // Ends the transaction, whether or not the commit succeeds.
  void commit(bool gives_way = false);

  // Returns the table that `entry` shows, or null if it shows none.
  [[nodiscard]] const TableEntry* table_of(const duckdb::CatalogEntry& entry);
  // The SELECT statement that reads the table. These two need a transaction.
  [[nodiscard]] duckdb::unique_ptr<duckdb::SelectStatement> query_of(const TableKey& key,
                                                                     duckdb::ClientContext& context);
  // The table need not be the version that the transaction has now.
  [[nodiscard]] duckdb::unique_ptr<duckdb::SelectStatement> scan_of(const TableEntry& table, ScanForm form,
                                                                    duckdb::ClientContext& context,
                                                                    const FileChoice* chosen = nullptr);

  // These know the tables that the current statement has used.
  [[nodiscard]] std::optional<std::string> table_of_file(const Path& file) const;
  [[nodiscard]] std::optional<TableLayout> layout_of(const std::vector<std::string>& files) const;
  [[nodiscard]] const std::vector<SkippedLine>& skipped_lines() const { return skipped_lines_; }

 private:
  struct KnownScan {
    TableFiles files;
    FileScan scan;
  };

  [[nodiscard]] std::string scan_of_files(const TableEntry& table);

  duckdb::ClientContext& session_;
  std::unique_ptr<duckdb::Connection> connection_;  // separate from the session's, which is busy binding
  FolderReader reader_;
  std::optional<FolderTransaction> transaction_;
  bool keeps_snapshot_ = false;
  std::optional<FolderState> shown_;  // what DuckDB's catalog shows, if that is known

  // A listing of columns binds the views as it runs, on any of DuckDB's threads.
  mutable std::recursive_mutex binding_mutex_;
  std::map<TableKey, KnownScan> known_scans_;  // each lasts while the table's files stay the same
  // These last for one statement.
  std::map<TableKey, std::string> queries_of_files_;
  std::vector<TableEntry> scanned_;
  std::vector<SkippedLine> skipped_lines_;
};

}  // namespace merganser
