#include "client/tables/merging.h"

#include <format>

#include "client/tables/table_files.h"
#include "store/small_files.h"

namespace merganser {
namespace {

using FileChooser = std::function<std::vector<std::size_t>(const Manifest&)>;

// Returns false if there was nothing to merge.
bool merge_files(const TableKey& key, const FileChooser& choose, Session& session) {
  FolderTransaction& transaction = session.folder()->transaction();
  const TableEntry* table = transaction.state().find(key);
  if (table == nullptr || !table->stored) {
    return false;
  }
  FileChoice chosen;
  for (const std::size_t place : choose(table->manifest())) {
    chosen[place] = {};
  }
  if (chosen.size() < 2) {
    return false;
  }
  session.follow_up(std::format("merge of {} small files", chosen.size()));
  std::vector<StoredFile> merged = write_table_files(scan_files_of(*table, ScanForm::kAsStored, session, &chosen),
                                                     table->manifest().definition, WritePurpose::kMerge, session);
  transaction.change_table(key, with_files(*table, chosen, std::move(merged)).manifest());
  return true;
}

}  // namespace

void merge_after_commit(const TableKey& key, Session& session) noexcept {
  try {
    if (merge_files(key, [](const Manifest& table) { return files_due_for_merging(table); }, session)) {
      session.folder()->commit(/*gives_way=*/true);
    }
  } catch (const std::exception&) {
    // A later write tries again.
  }
}

void merge_own_files(const TableKey& key, Session& session) {
  const Path& scratch = session.folder()->transaction().scratch();
  const auto choose = [&](const Manifest& table) {
    const auto is_committed = [&](const StoredFile& file) { return file.elsewhere != scratch; };
    const auto first_own = std::find_if(table.files.rbegin(), table.files.rend(), is_committed).base();
    return files_due_for_merging(table, first_own - table.files.begin());
  };
  merge_files(key, choose, session);
}

void vacuum_table(const TableKey& key, Session& session) {
  while (merge_files(key, files_to_vacuum, session)) {
  }
}

}  // namespace merganser
