#include "catalog/remote_folder.h"

#include <format>

#include "catalog/lake_folders.h"
#include "duck/readers/file_list_reader.h"
#include "duck/sql_text.h"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/parsed_data/drop_info.hpp"
#include "duckdb/parser/tableref/subqueryref.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/transaction/meta_transaction.hpp"
#include "merganser/error.h"
#include "store/data_folder.h"

namespace merganser {
namespace {

constexpr const char* kRemoteTableFunction = "merganser_remote_table";

template <class Base>
struct OfRemoteFolder : Base {
  explicit OfRemoteFolder(RemoteFolder& owner) : folder(&owner) {}
  RemoteFolder* folder;
};

duckdb::vector<duckdb::OpenFileInfo> files_under(const std::string& folder, duckdb::ClientContext& context) {
  return duckdb::FileSystem::GetFileSystem(context).GlobFiles(pattern_of_path(folder) + "/**",
                                                              duckdb::FileGlobOptions::ALLOW_EMPTY);
}

const char* reader_of(FileFormat format) {
  if (format == FileFormat::kParquet) {
    return "read_parquet";
  }
  return format == FileFormat::kCsv ? "read_csv" : "read_json";
}

std::string query_of_folder(const std::string& folder, duckdb::ClientContext& context) {
  const duckdb::vector<duckdb::OpenFileInfo> listed = files_under(folder, context);
  std::vector<std::string> inner_paths;
  for (const duckdb::OpenFileInfo& file : listed) {
    inner_paths.push_back(file.path.substr(folder.size() + 1));
  }
  if (std::optional<std::string> query = lake_query(folder, inner_paths, context)) {
    return *std::move(query);
  }
  duckdb::vector<duckdb::OpenFileInfo> files;
  std::set<FileFormat> formats;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const Path path = inner_paths[i];
    if (path == kManifestName) {
      throw IoError(std::format("\"{}\" is a stored table, which can only be read from a file system", folder));
    }
    for (const Path& part : path) {
      refuse_other_format(part, listed[i].path);
    }
    const std::optional<FileName> name = parse_file_name(path.filename().native());
    if (name &&
        std::none_of(path.begin(), path.end(), [](const Path& part) { return is_bookkeeping(part.native()); })) {
      formats.insert(name->format);
      files.push_back(listed[i]);
    }
  }
  if (formats.size() != 1) {
    throw IoError(std::format("\"{}\" must hold Parquet, CSV or JSON files, all of one format", folder));
  }
  remember_listing(folder + '/', std::move(files), context);
  return std::format("FROM {}({})", reader_of(*formats.begin()), quote_string(folder + '/'));
}

}  // namespace

RemoteFolder::RemoteFolder(std::string url, duckdb::ClientContext& session) : url_(std::move(url)), session_(session) {
  url_.erase(url_.find_last_not_of('/') + 1);
  duckdb::TableFunction function(kRemoteTableFunction, {duckdb::LogicalType::VARCHAR}, nullptr, nullptr);
  function.function_info = duckdb::make_shared_ptr<OfRemoteFolder<duckdb::TableFunctionInfo>>(*this);
  function.bind_replace = [](duckdb::ClientContext& context, duckdb::TableFunctionBindInput& input) {
    auto table = input.info->Cast<OfRemoteFolder<duckdb::TableFunctionInfo>>().folder->table_named(
        input.inputs[0].ToString(), context);
    if (!table) {
      throw duckdb::CatalogException("Table with name %s does not exist!", input.inputs[0].ToString());
    }
    return table;
  };
  duckdb::ExtensionLoader(*session.db, "merganser").RegisterFunction(function);
  session.db->config.replacement_scans.emplace_back(
      [](duckdb::ClientContext& context, duckdb::ReplacementScanInput& input,
         duckdb::optional_ptr<duckdb::ReplacementScanData> data) {
        const bool is_in_main = input.schema_name.empty() || input.schema_name == DEFAULT_SCHEMA;
        const bool may_be_table =
            is_in_main && input.table_name.find('/') == std::string::npos && !parse_file_name(input.table_name);
        return may_be_table ? data->Cast<OfRemoteFolder<duckdb::ReplacementScanData>>().folder->table_named(
                                  input.table_name, context)
                            : nullptr;
      },
      duckdb::make_uniq<OfRemoteFolder<duckdb::ReplacementScanData>>(*this));
}

void RemoteFolder::list_entries(duckdb::ClientContext& context) {
  const duckdb::vector<duckdb::OpenFileInfo> files = files_under(url_, context);
  entries_.clear();
  for (const duckdb::OpenFileInfo& file : files) {
    const std::string path = file.path.substr(url_.size() + 1);
    const std::string first = path.substr(0, path.find('/'));
    const std::optional<FileName> name = parse_file_name(first);
    if (!first.starts_with('.') && (name || first != path)) {
      entries_[name ? name->stem : first].insert(first == path ? first : first + '/');
    }
  }
}

std::string RemoteFolder::query_of_entry(const std::string& entry, duckdb::ClientContext& context) const {
  if (const std::optional<FileName> name = parse_file_name(entry)) {
    return std::format("FROM {}({})", reader_of(name->format), quote_path(url_ + '/' + entry));
  }
  return query_of_folder(url_ + '/' + entry.substr(0, entry.size() - 1), context);
}

duckdb::unique_ptr<duckdb::TableRef> RemoteFolder::table_named(const std::string& name,
                                                               duckdb::ClientContext& context) {
  if (!entries_.contains(name)) {
    list_entries(context);
  }
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    return nullptr;
  }
  try {
    if (found->second.size() > 1) {
      throw IoError(std::format(R"(The table "{}" could be "{}" or "{}". Rename one of them.)", name,
                                *found->second.begin(), *found->second.rbegin()));
    }
    if (!queries_.contains(name)) {
      queries_.emplace(name, query_of_entry(*found->second.begin(), context));
    }
  } catch (const Error& error) {
    entries_.erase(name);
    throw duckdb::IOException(error.what());
  }
  return duckdb::make_uniq<duckdb::SubqueryRef>(duckdb::CreateViewInfo::ParseSelect(queries_.at(name)), name);
}

// The views are made without binding them, so a bad table stops only the queries that read it.
void RemoteFolder::show_tables() {
  session_.RunFunctionInTransaction([&] {
    list_entries(session_);
    duckdb::Catalog& catalog = duckdb::Catalog::GetCatalog(session_, "memory");
    session_.ActiveTransaction().ModifyDatabase(catalog.GetAttached(),
                                                duckdb::DatabaseModificationType::CREATE_CATALOG_ENTRY);
    for (const std::string& name : std::exchange(shown_, {})) {
      duckdb::DropInfo drop;
      drop.type = duckdb::CatalogType::VIEW_ENTRY;
      drop.catalog = catalog.GetName();
      drop.schema = DEFAULT_SCHEMA;
      drop.name = name;
      drop.if_not_found = duckdb::OnEntryNotFound::RETURN_NULL;
      catalog.DropEntry(session_, drop);
    }
    for (const auto& [name, entries] : entries_) {
      duckdb::CreateViewInfo view(catalog.GetName(), DEFAULT_SCHEMA, name);
      view.query =
          duckdb::CreateViewInfo::ParseSelect(std::format("FROM {}({})", kRemoteTableFunction, quote_string(name)));
      view.on_conflict = duckdb::OnCreateConflict::IGNORE_ON_CONFLICT;
      if (catalog.CreateView(session_, view)) {
        shown_.insert(name);
      }
    }
  });
}

}  // namespace merganser
