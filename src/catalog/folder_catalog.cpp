#include "catalog/folder_catalog.h"

#include <format>
#include <unordered_map>

#include "catalog/lake_folders.h"
#include "catalog/listings.h"
#include "duck/sql_text.h"
#include "duckdb/function/table_function.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/tableref/subqueryref.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/transaction/meta_transaction.hpp"
#include "merganser/error.h"
#include "store/sweep.h"

namespace merganser {
namespace {

struct FunctionInfo : duckdb::TableFunctionInfo {
  explicit FunctionInfo(FolderCatalog& owner) : catalog(&owner) {}
  FolderCatalog* catalog;
};

duckdb::unique_ptr<duckdb::TableRef> bind_table(duckdb::ClientContext& context, duckdb::TableFunctionBindInput& input) {
  input.binder->SetAlwaysRequireRebind();
  try {
    const std::string schema = input.inputs.size() > 1 ? input.inputs[1].ToString() : std::string(kMainSchema);
    FolderCatalog& catalog = *input.info->Cast<FunctionInfo>().catalog;
    return duckdb::make_uniq<duckdb::SubqueryRef>(catalog.query_of({schema, input.inputs[0].ToString()}, context));
  } catch (const IoError& error) {
    throw duckdb::IOException(error.what());
  } catch (const SqlError& error) {
    throw duckdb::CatalogException(error.what());
  }
}

bool has_same_names(const FolderState& a, const FolderState& b) {
  const auto names = [](const auto& item) { return std::tie(item.first, item.second.name); };
  return std::ranges::equal(a.tables, b.tables, {}, names, names) &&
         (a.definitions == b.definitions || *a.definitions == *b.definitions);
}

// Returns nothing unless the table has keys, none of them collated, and every one of `files` is the table's.
std::optional<TableLayout> layout_in(const TableEntry& table, const std::vector<std::string>& files) {
  const TableDefinition& definition = table.manifest().definition;
  TableLayout layout{
      .key_columns = {}, .hash_version = kTableHashVersion, .bucket_count = definition.bucket_count, .files = {}};
  for (const std::string& key : definition.key_columns) {
    const StoredColumn& column = definition.columns[definition.position_of(key)];
    // The files do not carry a collation, so their keys would not hash as they did when written.
    if (!column.collation.empty()) {
      return std::nullopt;
    }
    layout.key_columns.push_back(column.name_in_files());
  }
  if (layout.key_columns.empty()) {
    return std::nullopt;
  }
  std::unordered_map<std::string, const StoredFile*> by_path;
  for (const StoredFile& file : table.manifest().files) {
    by_path.emplace(table.path_of(file), &file);
  }
  for (const std::string& path : files) {
    const auto found = by_path.find(path);
    if (found == by_path.end()) {
      return std::nullopt;
    }
    layout.files.push_back({.bucket = found->second->bucket, .packed_rows = found->second->bucket_rows});
  }
  return layout;
}

}  // namespace

FolderCatalog::FolderCatalog(const Path& folder, duckdb::ClientContext& session, bool lists_as_tables)
    : session_(session), connection_(std::make_unique<duckdb::Connection>(*session.db)), reader_(folder) {
  duckdb::TableFunction function(kTableFunctionName, {duckdb::LogicalType::VARCHAR}, nullptr, nullptr);
  function.varargs = duckdb::LogicalType::VARCHAR;
  function.bind_replace = bind_table;
  function.function_info = duckdb::make_shared_ptr<FunctionInfo>(*this);
  duckdb::ExtensionLoader(*session.db, "merganser").RegisterFunction(function);
  complete_listings(*this, *session.db, lists_as_tables);
  ScratchFolder::remove_abandoned(folder);
  sweep_if_free(folder);
}

FolderCatalog::~FolderCatalog() = default;

FolderTransaction& FolderCatalog::transaction() { return transaction_ ? *transaction_ : transaction_.emplace(reader_); }

void FolderCatalog::begin_statement() {
  connection_->context->ClearInterrupt();
  const FolderState& state = transaction().state();
  const bool is_aborted =
      session_.transaction.HasActiveTransaction() && duckdb::ValidChecker::IsInvalidated(session_.ActiveTransaction());
  if (is_aborted || (shown_ && has_same_names(*shown_, state))) {
    return;
  }
  shown_.reset();
  std::erase_if(known_scans_, [&](const auto& scan) { return !state.tables.contains(scan.first); });
  // Inside the session's transaction, the entries are rolled back with it.
  session_.RunFunctionInTransaction([&] { show_state(state, session_); });
  shown_ = state;
}

void FolderCatalog::end_statement() noexcept {
  queries_of_files_.clear();
  scanned_.clear();
  skipped_lines_.clear();
  keeps_snapshot_ = keeps_snapshot_ && !session_.transaction.IsAutoCommit();
  if (!keeps_snapshot_) {
    transaction_.reset();
  }
}

void FolderCatalog::interrupt() { connection_->Interrupt(); }

void FolderCatalog::release_unread_tables() {
  const std::scoped_lock lock(binding_mutex_);
  if (transaction_ && !keeps_snapshot_) {
    transaction_->snapshot().release_other_tables();
  }
}

void FolderCatalog::commit(bool gives_way) {
  try {
    transaction().commit(gives_way);
  } catch (...) {
    transaction_.reset();
    throw;
  }
  transaction_.reset();
}

const TableEntry* FolderCatalog::table_of(const duckdb::CatalogEntry& entry) {
  const std::optional<TableKey> key = table_shown_by(entry);
  return key ? transaction().state().find(*key) : nullptr;
}

duckdb::unique_ptr<duckdb::SelectStatement> FolderCatalog::query_of(const TableKey& key,
                                                                    duckdb::ClientContext& context) {
  const std::scoped_lock lock(binding_mutex_);
  const TableEntry* table = transaction().state().find(key);
  if (table == nullptr) {
    throw SqlError(std::format("The data folder has no table named {}", quote_name(key.name)));
  }
  if (table->stored) {
    transaction().use_of(key).was_read = true;
    return scan_of(*table, ScanForm::kDeclared, context);
  }
  if (!queries_of_files_.contains(key)) {
    queries_of_files_.emplace(key, scan_of_files(*table));
  }
  return duckdb::CreateViewInfo::ParseSelect(queries_of_files_.at(key));
}

duckdb::unique_ptr<duckdb::SelectStatement> FolderCatalog::scan_of(const TableEntry& table, ScanForm form,
                                                                   duckdb::ClientContext& context,
                                                                   const FileChoice* chosen) {
  const std::scoped_lock lock(binding_mutex_);
  if (std::ranges::count(scanned_, table) == 0) {
    transaction().snapshot().keep_table(table.path());
    check_files(table);
    scanned_.push_back(table);
  }
  return stored_scan(table, form, context, chosen);
}

std::string FolderCatalog::scan_of_files(const TableEntry& table) {
  // A table that was stored after the snapshot would be read with the files of all its versions.
  if (is_stored(table.path()) || awaits_removal(table.path())) {
    throw SqlError(std::format("Another connection has just replaced the table {}. Run the statement again.",
                               quote_name(table.name)));
  }
  // DuckDB's file system knows what the session may read, and listing the files would show their names in errors.
  static_cast<void>(duckdb::FileSystem::GetFileSystem(session_).FileExists(table.path()));
  if (std::optional<std::string> query = lake_query(table.path(), session_)) {
    return *std::move(query);
  }
  TableFiles files = find_table_files(table.path());
  KnownScan& known = known_scans_[table.key()];
  if (known.files != files) {
    known.scan = scan_files(files, FileInspector(*connection_));
    known.files = std::move(files);
  }
  skipped_lines_.insert(skipped_lines_.end(), known.scan.skipped_lines.begin(), known.scan.skipped_lines.end());
  return known.scan.query;
}

std::optional<std::string> FolderCatalog::table_of_file(const Path& file) const {
  const std::scoped_lock lock(binding_mutex_);
  for (const TableEntry& table : scanned_) {
    if (std::ranges::count(table.manifest().files, file.filename().native(), &StoredFile::name) != 0) {
      return table.name;
    }
  }
  if (!transaction_) {
    return std::nullopt;
  }
  for (const auto& [key, table] : transaction_->state().tables) {
    const Path& path = table.paths.front();
    if (std::ranges::mismatch(path, file).in1 == path.end()) {
      return table.name;
    }
  }
  return std::nullopt;
}

std::optional<TableLayout> FolderCatalog::layout_of(const std::vector<std::string>& files) const {
  const std::scoped_lock lock(binding_mutex_);
  for (const TableEntry& table : scanned_) {
    if (std::optional<TableLayout> layout = files.empty() ? std::nullopt : layout_in(table, files)) {
      return layout;
    }
  }
  return std::nullopt;
}

}  // namespace merganser
