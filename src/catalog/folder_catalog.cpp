#include "catalog/folder_catalog.h"

#include <format>
#include <set>

#include "catalog/column_constraints.h"
#include "duck/sql_text.h"
#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/duck_schema_entry.hpp"
#include "duckdb/catalog/catalog_entry/view_catalog_entry.hpp"
#include "duckdb/function/table_function.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/parser.hpp"
#include "duckdb/parser/tableref/subqueryref.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/transaction/meta_transaction.hpp"
#include "merganser/error.h"
#include "store/stored_types.h"

namespace merganser {
namespace {

constexpr const char* kFunctionName = "merganser_table";

duckdb::unique_ptr<duckdb::SelectStatement> parse_select(const std::string& sql) {
  duckdb::Parser parser;
  parser.ParseQuery(sql);
  return duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(std::move(parser.statements.at(0)));
}

class FolderView : public duckdb::ViewCatalogEntry {
 public:
  using ViewCatalogEntry::ViewCatalogEntry;

  // A listing of all columns binds every view. The view is bound afresh, so that the listing shows the table's current
  // columns, or no columns if the table cannot be read.
  void BindView(duckdb::ClientContext& context, duckdb::BindViewAction action) override {
    try {
      ViewCatalogEntry::BindView(context, duckdb::BindViewAction::FORCE_REBIND);
    } catch (const std::exception&) {
      if (action == duckdb::BindViewAction::FORCE_REBIND || context.IsInterrupted()) {
        throw;
      }
      UpdateBinding({}, {});
    }
  }
};

struct FunctionInfo : duckdb::TableFunctionInfo {
  explicit FunctionInfo(FolderCatalog& owner) : catalog(&owner) {}
  FolderCatalog* catalog;
};

duckdb::unique_ptr<duckdb::TableRef> bind_table(duckdb::ClientContext& context, duckdb::TableFunctionBindInput& input) {
  input.binder->SetAlwaysRequireRebind();
  try {
    FolderCatalog& catalog = *input.info->Cast<FunctionInfo>().catalog;
    return duckdb::make_uniq<duckdb::SubqueryRef>(parse_select(catalog.query_of(input.inputs[0].ToString(), context)));
  } catch (const IoError& error) {
    throw duckdb::IOException(error.what());
  } catch (const SqlError& error) {
    throw duckdb::CatalogException(error.what());
  }
}

// Another connection may drop the table and create it again between any two of these checks. If the table were then
// read as a plain folder, the files of its versions would be mixed.
bool is_or_was_stored(const Path& path) {
  const bool was_stored = TableStore::is_stored(path) || awaits_removal(path);
  return was_stored || TableStore::is_stored(path);
}

void create_view(const std::string& name, duckdb::DuckSchemaEntry& schema, duckdb::ClientContext& context) {
  duckdb::CreateViewInfo info(schema, name);
  info.query = parse_select(std::format("FROM {}({})", kFunctionName, quote_string(name)));
  duckdb::LogicalDependencyList dependencies;
  dependencies.AddDependency(schema);
  schema.GetCatalogSet(duckdb::CatalogType::VIEW_ENTRY)
      .CreateEntry(context, name, duckdb::make_uniq<FolderView>(schema.ParentCatalog(), schema, info), dependencies);
}

}  // namespace

FolderCatalog::FolderCatalog(const Path& folder, duckdb::DatabaseInstance& database)
    : store_(folder), connection_(std::make_unique<duckdb::Connection>(database)) {
  duckdb::TableFunction function(kFunctionName, {duckdb::LogicalType::VARCHAR}, nullptr, nullptr);
  function.bind_replace = bind_table;
  function.function_info = duckdb::make_shared_ptr<FunctionInfo>(*this);
  duckdb::ExtensionLoader(database, "merganser").RegisterFunction(function);
  show_constraints(*this, database);
  store_.clean_up();
}

FolderCatalog::~FolderCatalog() = default;

void FolderCatalog::begin_statement() {
  connection_->context->ClearInterrupt();
  TableEntries tables = list_tables(store_.folder());
  std::erase_if(tables, [](const auto& table) { return !duckdb::Value::StringIsValid(table.first); });
  if (views_are_current_ && tables == tables_) {
    return;
  }
  tables_ = std::move(tables);
  std::erase_if(known_scans_, [&](const auto& scan) { return !tables_.contains(scan.first); });
  views_are_current_ = false;
  try {
    update_views();
    views_are_current_ = true;
  } catch (const duckdb::TransactionException&) {
    // The user's open transaction has created a view with the name of a table. The next statement tries again.
  }
}

void FolderCatalog::update_views() {
  duckdb::ClientContext& context = *connection_->context;
  context.RunFunctionInTransaction([&] {
    auto& catalog = duckdb::Catalog::GetCatalog(context, kFolderCatalogName);
    auto& schema = catalog.GetSchema(context, DEFAULT_SCHEMA).Cast<duckdb::DuckSchemaEntry>();
    duckdb::MetaTransaction::Get(context).ModifyDatabase(catalog.GetAttached(),
                                                         duckdb::DatabaseModificationType::CREATE_CATALOG_ENTRY);
    duckdb::CatalogSet& views = schema.GetCatalogSet(duckdb::CatalogType::VIEW_ENTRY);
    std::set<std::string> taken;
    std::vector<std::string> vanished;
    views.Scan(context, [&](const duckdb::CatalogEntry& entry) {
      taken.insert(lower_case(entry.name));
      if (dynamic_cast<const FolderView*>(&entry) != nullptr && !tables_.contains(lower_case(entry.name))) {
        vanished.push_back(entry.name);
      }
    });
    for (const std::string& name : vanished) {
      views.DropEntry(context, name, /*cascade=*/false);
    }
    for (const auto& [key, table] : tables_) {
      if (!taken.contains(key)) {
        create_view(table.name, schema, context);
      }
    }
  });
}

void FolderCatalog::end_statement() {
  queries_.clear();
  skipped_lines_.clear();
  snapshots_.clear();
}

void FolderCatalog::interrupt() { connection_->Interrupt(); }

const TableEntry* FolderCatalog::table_of(const duckdb::CatalogEntry& entry) const {
  const auto found = tables_.find(lower_case(entry.name));
  return found == tables_.end() || dynamic_cast<const FolderView*>(&entry) == nullptr ? nullptr : &found->second;
}

const TableSnapshot& FolderCatalog::snapshot_of(const TableEntry& table) {
  return snapshots_.try_emplace(lower_case(table.name), table.path()).first->second;
}

const std::string& FolderCatalog::query_of(const std::string& name, duckdb::ClientContext& context) {
  const std::scoped_lock lock(binding_mutex_);
  const std::string key = lower_case(name);
  if (const auto known = queries_.find(key); known != queries_.end()) {
    return known->second;
  }
  const auto found = tables_.find(key);
  if (found == tables_.end()) {
    throw SqlError(std::format("The data folder has no table named {}", quote_name(name)));
  }
  const TableEntry& table = found->second;
  std::string query =
      is_or_was_stored(table.path()) ? stored_table_query(snapshot_of(table), context) : scan_of_files(table);
  return queries_.emplace(key, std::move(query)).first->second;
}

std::string FolderCatalog::scan_of_files(const TableEntry& table) {
  TableFiles files = find_table_files(table.path());
  KnownScan& known = known_scans_[lower_case(table.name)];
  if (known.files != files) {
    known.scan = scan_files(files, FileInspector(*connection_));
    known.files = std::move(files);
  }
  skipped_lines_.insert(skipped_lines_.end(), known.scan.skipped_lines.begin(), known.scan.skipped_lines.end());
  return known.scan.query;
}

const Manifest* FolderCatalog::manifest_of(const TableEntry& table) {
  const std::scoped_lock lock(binding_mutex_);
  return is_or_was_stored(table.path()) ? &snapshot_of(table).manifest() : nullptr;
}

std::optional<std::string> FolderCatalog::table_of_file(const Path& file) const {
  const Path inside = file.lexically_relative(store_.folder());
  if (inside.empty()) {
    return std::nullopt;
  }
  const Path entry = store_.folder() / *inside.begin();
  for (const auto& [key, table] : tables_) {
    if (table.paths.front() == entry) {
      return table.name;
    }
  }
  return std::nullopt;
}

std::optional<TableLayout> FolderCatalog::layout_of(const std::vector<std::string>& files) const {
  if (files.empty()) {
    return std::nullopt;
  }
  const Path folder = Path(files.front()).parent_path();
  for (const auto& [name, snapshot] : snapshots_) {
    if (snapshot.folder() == folder) {
      return snapshot.layout_of(files);
    }
  }
  return std::nullopt;
}

}  // namespace merganser
