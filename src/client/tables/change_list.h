// The rows that a statement inserts, updates or deletes, in files that last until the statement has applied them.
#pragma once

#include "base/scratch_folder.h"
#include "client/writes/writing.h"

namespace merganser {

class ChangeList {
 public:
  // Runs the statement, which must be aimed at the table's stand-in.
  ChangeList(Statement statement, TableEntry table, Session& session);
  // Only puts the stages that would make the list in the profile.
  static void explain(Statement statement, const TableEntry& table, Session& session);

  // Counts a row once for each time that the statement matched it.
  [[nodiscard]] std::uint64_t size() const { return inserted_ + matches_; }
  [[nodiscard]] std::uint64_t inserted() const { return inserted_; }
  [[nodiscard]] bool has_new_rows() const { return inserted_ > 0 || has_updates_; }
  // The rows that are updated or deleted.
  [[nodiscard]] const FileChoice& removed() const { return removed_; }
  [[nodiscard]] std::uint64_t removed_count() const;

  // The inserted rows and the updated ones, with the names and types of the table's files.
  [[nodiscard]] Select new_rows() const;
  // All the changed rows as users see them, and the name of each one's action.
  [[nodiscard]] Select rows_to_return() const;

 private:
  void count_changes();
  // A query for the list, with at most one change to each row.
  [[nodiscard]] std::string changes_sql() const;

  TableEntry table_;
  Session& session_;
  ScratchFolder scratch_;
  std::string scan_;  // of the list's files, in SQL
  std::uint64_t inserted_ = 0;
  std::uint64_t matches_ = 0;
  bool has_updates_ = false;
  FileChoice removed_;
};

}  // namespace merganser
