// A prefix in an object store as the data folder, for reading.
//
// A listing costs requests, and needs a secret that the session has yet to make. So a table is looked for only when a
// statement names it, and the whole prefix is listed only for a statement that lists tables.
#pragma once

#include <map>
#include <string>

#include "duckdb/main/client_context.hpp"
#include "duckdb/parser/tableref.hpp"

namespace merganser {

class RemoteFolder {
 public:
  // No statement may bind in the session's database once this object is destroyed.
  RemoteFolder(std::string url, duckdb::ClientContext& session);
  RemoteFolder(const RemoteFolder&) = delete;
  RemoteFolder& operator=(const RemoteFolder&) = delete;
  RemoteFolder(RemoteFolder&&) = delete;
  RemoteFolder& operator=(RemoteFolder&&) = delete;
  ~RemoteFolder() = default;

  [[nodiscard]] const std::string& url() const { return url_; }
  // Makes a view of each table, and drops those of tables that have gone.
  void show_tables();
  void end_statement() { queries_.clear(); }

  // Returns null if there is no such table. All uses of a table in one statement read the same files.
  [[nodiscard]] duckdb::unique_ptr<duckdb::TableRef> table_named(const std::string& name,
                                                                 duckdb::ClientContext& context);

 private:
  void list_entries(duckdb::ClientContext& context);
  [[nodiscard]] std::string query_of_entry(const std::string& entry, duckdb::ClientContext& context) const;

  std::string url_;
  duckdb::ClientContext& session_;
  // The files and folders of each name. A folder ends in a slash.
  duckdb::case_insensitive_map_t<std::set<std::string>> entries_;
  duckdb::case_insensitive_map_t<std::string> queries_;
  std::set<std::string> shown_;
};

}  // namespace merganser
