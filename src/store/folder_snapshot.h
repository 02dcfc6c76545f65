// All the tables and definitions of a data folder as of one commit, and the pin that keeps their files on disk.
#pragma once

#include <map>
#include <optional>

#include "store/data_folder.h"
#include "store/definitions.h"
#include "store/pins.h"

namespace merganser {

struct FolderState {
  TableEntries tables{};
  std::shared_ptr<const Definitions> definitions = std::make_shared<const Definitions>();

  [[nodiscard]] const TableEntry* find(const TableKey& key) const;
  [[nodiscard]] const Definition* find(const DefinitionKey& key) const;
  // Whether any table, view or macro is in the schema, which is given in lower case.
  [[nodiscard]] bool has_contents(const std::string& schema) const;
};

// Reads a folder again and again, but each manifest only when it has changed.
class FolderReader {
 public:
  explicit FolderReader(Path data_folder) : folder_(std::move(data_folder)) {}

  [[nodiscard]] const Path& folder() const { return folder_; }
  // A commit that runs meanwhile may show in part.
  [[nodiscard]] FolderState read();

 private:
  template <class Content>
  struct Known {
    std::string stamp;  // empty if the file was so new that it could change again and keep its times
    std::shared_ptr<const Content> content;
  };

  [[nodiscard]] Known<TableVersion> read_version(const Path& table_folder);
  void read_definitions();

  Path folder_;
  std::map<Path, Known<TableVersion>> versions_;
  Known<Definitions> definitions_;
};

class FolderSnapshot {
 public:
  explicit FolderSnapshot(FolderReader& reader);
  FolderSnapshot(const FolderSnapshot&) = delete;
  FolderSnapshot& operator=(const FolderSnapshot&) = delete;
  FolderSnapshot(FolderSnapshot&&) = delete;
  FolderSnapshot& operator=(FolderSnapshot&&) = delete;
  ~FolderSnapshot();

  [[nodiscard]] const FolderState& state() const { return state_; }
  // Call this before reading a stored table's files.
  void keep_table(const Path& table_folder);
  // Lets the files go of every table that keep_table() was not given.
  void release_other_tables() const;
  // Lets all the files go.
  void release();

  // A folder that only the first release has written to has no pins. These two make them, and so need to write.
  void keep_all_tables();
  void announce_change(const Path& table_folder);

 private:
  [[nodiscard]] bool read_between_commits(FolderReader& reader);
  void pin_latest_commit();

  Path folder_;
  std::optional<Pins> pins_;
  std::uint64_t commit_ = 0;
  std::map<Path, std::optional<OpenFile>> read_locks_;  // they stand in for missing pins
  FolderState state_;
};

}  // namespace merganser
