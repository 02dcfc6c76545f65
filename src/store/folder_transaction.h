// Reads one snapshot of a data folder, collects changes to it, and commits them all or none.
//
// Data files are immutable. A transaction writes new ones to a scratch folder, and holds no lock until it commits.
#pragma once

#include "base/scratch_folder.h"
#include "store/conflicts.h"

namespace merganser {

// A user's mistakes throw SqlError, and failures of the file system throw IoError. Any number of transactions, in any
// threads and processes, may share a folder.
class FolderTransaction {
 public:
  explicit FolderTransaction(FolderReader& reader) : reader_(reader), snapshot_(reader) {}

  [[nodiscard]] const Path& folder() const { return reader_.folder(); }
  // The snapshot, with this transaction's changes. A change ends the life of the entries that it replaces.
  [[nodiscard]] const FolderState& state() const { return changed_ ? *changed_ : snapshot_.state(); }
  [[nodiscard]] FolderSnapshot& snapshot() { return snapshot_; }
  [[nodiscard]] TableUse& use_of(const TableKey& key) { return uses_[key]; }
  // The tables whose files or definitions have changed.
  [[nodiscard]] std::vector<TableKey> changed_tables() const;

  // Where new data files go.
  [[nodiscard]] const Path& scratch();

  // Returns the folder for a new table, or nothing if an existing one is to be kept. Throws if the name is taken.
  [[nodiscard]] std::optional<Path> place_for(const std::string& schema, const std::string& name,
                                              IfExists if_exists) const;
  void create_table(const std::string& schema, const std::string& name, IfExists if_exists, Manifest manifest);
  void change_table(const TableKey& key, Manifest manifest);
  void rename_table(const TableKey& key, const std::string& name);
  void drop_table(const TableKey& key);
  // Nothing for `definition` drops it.
  void define(const DefinitionKey& key, const std::optional<Definition>& definition);

  // Throws a Conflict, or another error, and then has changed nothing. Either way the transaction is spent.
  // With `gives_way`, a transaction that has announced a change to one of the same tables is a conflict too.
  void commit(bool gives_way = false);

 private:
  [[nodiscard]] FolderState& changed();

  FolderReader& reader_;
  FolderSnapshot snapshot_;
  std::optional<FolderState> changed_;
  TableUses uses_;
  std::optional<ScratchFolder> scratch_;
};

}  // namespace merganser
