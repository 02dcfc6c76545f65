#include "store/publish.h"

#include <set>

#include "store/own_files.h"
#include "store/sweep.h"

namespace merganser {
namespace {

class Stager {
 public:
  Stager(const CommitLock& lock, const Path& staging) : lock_(lock), publication_{.staging = staging} {}

  void drop(const TableEntry& table) {
    mark_unswept(table.path());
    retire_files(lock_, table.path(), {});
    publication_.visible.push_back({.from = table.path() / kManifestName, .to = table.path() / kDroppedName});
  }

  // `earlier` is the table that lies in the same folder now, if any.
  void put(const TableEntry& table, const TableEntry* earlier) {
    const Path staged = new_folder();
    const Path& target = table.path();
    const bool has_folder = earlier != nullptr || is_dropped(target);
    std::set<std::string_view> names;
    for (const StoredFile& file : table.manifest().files) {
      names.insert(file.name);
      if (file.elsewhere.empty() || file.elsewhere == target) {
        continue;
      }
      stage_file(file, staged);
      if (has_folder) {
        publication_.unseen.push_back({.from = staged / file.name, .to = target / file.name});
      }
    }
    write_synced(staged / kManifestName, encode_manifest(table.manifest()));
    if (has_folder) {
      retire_all_but(names, target, earlier);
      publication_.visible.push_back({.from = staged / kManifestName, .to = target / kManifestName});
    } else {
      touch(staged / kReadLockName);
      make_schema_folder(target.parent_path());
      publication_.visible.push_back({.from = staged, .to = target});
    }
    staged_folders_.emplace_back(staged, !has_folder);
  }

  void put(const Definitions& definitions) {
    const Path staged = publication_.staging / kDefinitionsName;
    write_synced(staged, encode_definitions(definitions));
    publication_.visible.push_back({.from = staged, .to = lock_.folder() / kDefinitionsName});
  }

  void publish() const {
    // Files that leave their staged folder before the one rename are synced where they arrive.
    for (const auto& [folder, is_new_table] : staged_folders_) {
      if (is_new_table || publication_.visible.size() > 1) {
        sync_folder(folder);
      }
    }
    if (lock_.publish(publication_)) {
      sweep(lock_);
    }
  }

 private:
  [[nodiscard]] Path new_folder() const {
    Path folder = publication_.staging / make_unique_id();
    std::filesystem::create_directory(folder);
    return folder;
  }

  // A renamed table's files get a second name, since a reader may still use the first.
  void stage_file(const StoredFile& file, const Path& staged) const {
    if (file.elsewhere == publication_.staging) {
      rename_path(file.elsewhere / file.name, staged / file.name);
    } else {
      std::filesystem::create_hard_link(file.elsewhere / file.name, staged / file.name);
    }
  }

  void retire_all_but(const std::set<std::string_view>& kept, const Path& target, const TableEntry* earlier) const {
    mark_unswept(target);
    std::vector<std::string> retired;
    for (const StoredFile& file : earlier != nullptr ? earlier->manifest().files : std::vector<StoredFile>()) {
      if (!kept.contains(file.name)) {
        retired.push_back(file.name);
      }
    }
    if (!retired.empty()) {
      retire_files(lock_, target, retired);
    }
  }

  // A schema's folder without its marker would be listed as a table.
  void make_schema_folder(const Path& folder) const {
    if (folder == lock_.folder() || is_schema_folder(folder)) {
      return;
    }
    const Path staged = new_folder();
    touch(staged / kSchemaMarkerName);
    sync_folder(staged);
    rename_path(staged, folder);
    sync_folder(lock_.folder());
  }

  const CommitLock& lock_;
  Publication publication_;
  std::vector<std::pair<Path, bool>> staged_folders_;
};

}  // namespace

void publish_state(const CommitLock& lock, const FolderState& current, const FolderState& wanted, const Path& staging) {
  Stager stager(lock, staging);
  for (const auto& [key, table] : current.tables) {
    const TableEntry* successor = wanted.find(key);
    if (table.stored && (successor == nullptr || successor->paths != table.paths)) {
      stager.drop(table);
    }
  }
  for (const auto& [key, table] : wanted.tables) {
    const TableEntry* earlier = current.find(key);
    if (earlier == nullptr || *earlier != table) {
      stager.put(table, earlier != nullptr && earlier->stored && earlier->paths == table.paths ? earlier : nullptr);
    }
  }
  if (*wanted.definitions != *current.definitions) {
    stager.put(*wanted.definitions);
  }
  stager.publish();
}

}  // namespace merganser
