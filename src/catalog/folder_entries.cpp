#include "catalog/folder_entries.h"

#include <format>
#include <set>

#include "duck/serialization.h"
#include "duck/sql_text.h"
#include "duckdb/catalog/catalog_entry/duck_schema_entry.hpp"
#include "duckdb/catalog/catalog_entry/scalar_macro_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/table_macro_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/view_catalog_entry.hpp"
#include "duckdb/catalog/duck_catalog.hpp"
#include "duckdb/common/types/blob.hpp"
#include "duckdb/parser/parsed_data/create_macro_info.hpp"
#include "duckdb/parser/parsed_data/create_schema_info.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/transaction/duck_transaction.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

using duckdb::CatalogEntry;
using duckdb::CatalogType;
using duckdb::ClientContext;
using duckdb::DuckSchemaEntry;

// Its value tells one version of a definition from another.
constexpr const char* kStoredTag = "merganser_stored";

constexpr std::array kEntryKinds{std::pair(DefinitionKind::kView, CatalogType::VIEW_ENTRY),
                                 std::pair(DefinitionKind::kMacro, CatalogType::MACRO_ENTRY),
                                 std::pair(DefinitionKind::kTableMacro, CatalogType::TABLE_MACRO_ENTRY)};

class StoredView : public duckdb::ViewCatalogEntry {
 public:
  using ViewCatalogEntry::ViewCatalogEntry;

  // A listing of all columns binds every view. The view is bound afresh, so that the listing shows its current columns,
  // or no columns if it cannot be read.
  void BindView(ClientContext& context, duckdb::BindViewAction action) override {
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

class TableView : public StoredView {
 public:
  using StoredView::StoredView;
};

duckdb::DuckCatalog& folder_catalog(ClientContext& context) {
  return duckdb::Catalog::GetCatalog(context, kFolderCatalogName).Cast<duckdb::DuckCatalog>();
}

std::string tag_of(const Definition& definition) { return std::to_string(std::hash<std::string>()(definition.entry)); }

bool is_tagged(const CatalogEntry& entry) { return entry.tags.contains(kStoredTag); }

// Every entry of the catalog that could be a stored definition, or hide one.
std::map<DefinitionKey, CatalogEntry*> list_entries(ClientContext& context) {
  std::map<DefinitionKey, CatalogEntry*> entries;
  for (duckdb::SchemaCatalogEntry& schema : folder_catalog(context).GetSchemas(context)) {
    const std::string schema_name = lower_case(schema.name);
    entries[{.schema = schema_name}] = &schema;
    for (const auto& [kind, type] : kEntryKinds) {
      schema.Scan(context, type, [&](CatalogEntry& entry) {
        entries[{.kind = kind, .schema = schema_name, .name = lower_case(entry.name)}] = &entry;
      });
    }
  }
  return entries;
}

Definition definition_of(const CatalogEntry& entry) {
  const auto info = entry.GetInfo();
  // Dependencies would dictate the order in which entries are made, and a view's columns follow its tables'.
  info->dependencies = {};
  info->tags = {};  // Its clear() leaves an index behind.
  info->sql.clear();
  if (auto* view = dynamic_cast<duckdb::CreateViewInfo*>(info.get())) {
    view->names.clear();
    view->types.clear();
  }
  const std::string bytes = serialized(*info);
  return {.sql = info->ToString(), .entry = duckdb::Blob::ToBase64(duckdb::string_t(bytes))};
}

class EntryEditor {
 public:
  explicit EntryEditor(ClientContext& context) : context_(context), catalog_(folder_catalog(context)) {}

  void add_table(const TableEntry& table) const {
    duckdb::CreateViewInfo info(schema(table.schema), table.name);
    const std::string schema_argument = table.schema == kMainSchema ? "" : ", " + quote_string(table.schema);
    info.query = duckdb::CreateViewInfo::ParseSelect(
        std::format("FROM {}({}{})", kTableFunctionName, quote_string(table.name), schema_argument));
    add<TableView>(table.schema, info);
  }

  void add_definition(const DefinitionKey& key, const Definition& definition) const {
    const auto info =
        deserialized<duckdb::CreateInfo>(duckdb::Blob::FromBase64(duckdb::string_t(definition.entry)), context_);
    info->tags[kStoredTag] = tag_of(definition);
    info->sql = definition.sql;
    switch (key.kind) {
      case DefinitionKind::kSchema:
        return add_schema(info->Cast<duckdb::CreateSchemaInfo>());
      case DefinitionKind::kView:
        return add<StoredView>(key.schema, info->Cast<duckdb::CreateViewInfo>());
      case DefinitionKind::kMacro:
        return add<duckdb::ScalarMacroCatalogEntry>(key.schema, info->Cast<duckdb::CreateMacroInfo>());
      case DefinitionKind::kTableMacro:
        return add<duckdb::TableMacroCatalogEntry>(key.schema, info->Cast<duckdb::CreateMacroInfo>());
    }
  }

  void drop(CatalogEntry& entry) const {
    allow_changes();
    try {
      entry.set->DropEntry(context_, std::string(entry.name), /*cascade=*/false);
    } catch (const duckdb::DependencyException&) {
      // An entry of the session's own needs it, such as a view in this schema. It goes once that is dropped.
    }
  }

 private:
  // Marking the database as modified would keep the user's transaction from writing to another.
  void allow_changes() const {
    if (auto& transaction = duckdb::DuckTransaction::Get(context_, catalog_); transaction.IsReadOnly()) {
      transaction.SetReadWrite();
    }
  }

  void add_schema(duckdb::CreateSchemaInfo& info) const {
    allow_changes();
    catalog_.GetSchemaCatalogSet().CreateEntry(context_, info.schema,
                                               duckdb::make_uniq<DuckSchemaEntry>(catalog_, info), {});
  }

  // A schema's folder still counts if the list of definitions has been lost.
  [[nodiscard]] DuckSchemaEntry& schema(const std::string& name) const {
    if (!catalog_.GetSchema(context_, name, duckdb::OnEntryNotFound::RETURN_NULL)) {
      duckdb::CreateSchemaInfo info;
      info.schema = name;
      add_schema(info);
    }
    return catalog_.GetSchema(context_, name).Cast<DuckSchemaEntry>();
  }

  template <class Entry>
  void add(const std::string& schema_name, auto& info) const {
    DuckSchemaEntry& parent = schema(schema_name);
    allow_changes();
    duckdb::LogicalDependencyList dependencies;
    dependencies.AddDependency(parent);
    auto entry = duckdb::make_uniq<Entry>(catalog_, parent, info);
    const std::string name = entry->name;
    parent.GetCatalogSet(info.type).CreateEntry(context_, name, std::move(entry), dependencies);
  }

  ClientContext& context_;
  duckdb::DuckCatalog& catalog_;
};

bool is_outdated(const DefinitionKey& key, const CatalogEntry& entry, const FolderState& state) {
  const Definition* definition = state.find(key);
  if (const std::optional<TableKey> shown = table_shown_by(entry)) {
    const TableEntry* table = state.find(*shown);
    return table == nullptr || table->name != entry.name || definition != nullptr;
  }
  if (!is_tagged(entry)) {
    return false;
  }
  return definition == nullptr ||
         (key.kind != DefinitionKind::kSchema && entry.tags.find(kStoredTag)->second != tag_of(*definition));
}

void drop_contents(const std::string& schema, FolderTransaction& transaction) {
  const FolderState state = transaction.state();
  for (const auto& [key, table] : state.tables) {
    if (key.schema == schema && !table.stored) {
      throw SqlError(std::format("The schema holds \"{}\", which Merganser did not write and will not delete",
                                 table.path().string()));
    }
  }
  for (const auto& [key, table] : state.tables) {
    if (key.schema == schema) {
      transaction.drop_table(key);
    }
  }
  for (const auto& [key, definition] : *state.definitions) {
    if (key.schema == schema) {
      transaction.define(key, std::nullopt);
    }
  }
}

}  // namespace

void show_state(const FolderState& state, ClientContext& context) {
  const EntryEditor editor(context);
  std::set<DefinitionKey> taken;
  const std::map<DefinitionKey, CatalogEntry*> entries = list_entries(context);
  for (const auto& [key, entry] : std::views::reverse(entries)) {  // Schemas come last.
    if (is_outdated(key, *entry, state)) {
      editor.drop(*entry);
    } else {
      taken.insert(key);
    }
  }
  for (const auto& [key, definition] : *state.definitions) {
    if (taken.insert(key).second) {
      editor.add_definition(key, definition);
    }
  }
  for (const auto& [key, table] : state.tables) {
    if (duckdb::Value::StringIsValid(key.schema + key.name) &&
        !taken.contains({.kind = DefinitionKind::kView, .schema = key.schema, .name = key.name})) {
      editor.add_table(table);
    }
  }
}

EntryVersions stored_entries(ClientContext& context) {
  EntryVersions versions;
  for (const auto& [key, entry] : list_entries(context)) {
    if (key.kind == DefinitionKind::kSchema || is_tagged(*entry)) {
      versions[key] = entry->oid;
    }
  }
  return versions;
}

void record_changes(const EntryVersions& before, ClientContext& context, FolderTransaction& transaction) {
  const std::map<DefinitionKey, CatalogEntry*> entries = list_entries(context);
  for (const auto& [key, version] : before) {
    if (entries.contains(key)) {
      continue;
    }
    if (key.kind == DefinitionKind::kSchema) {
      drop_contents(key.schema, transaction);
    } else if (transaction.state().find(key) != nullptr) {
      transaction.define(key, std::nullopt);
    }
  }
  for (const auto& [key, entry] : entries) {
    if (const auto earlier = before.find(key);
        is_tagged(*entry) && (earlier == before.end() || earlier->second != entry->oid)) {
      store_schema(key.schema, context, transaction);
      transaction.define(key, definition_of(*entry));
    }
  }
}

void store_schema(const std::string& name, ClientContext& context, FolderTransaction& transaction) {
  const DefinitionKey key{.schema = lower_case(name)};
  if (key.schema != kMainSchema && transaction.state().find(key) == nullptr) {
    transaction.define(key, definition_of(folder_catalog(context).GetSchema(context, name)));
  }
}

void mark_as_stored(duckdb::CreateInfo& info) { info.tags[kStoredTag] = "new"; }

std::optional<TableKey> table_shown_by(const CatalogEntry& entry) {
  const auto* view = dynamic_cast<const TableView*>(&entry);
  return view == nullptr ? std::nullopt : std::optional(TableKey(view->schema.name, view->name));
}

bool is_from_folder(const CatalogEntry& entry) { return is_tagged(entry) || table_shown_by(entry); }

}  // namespace merganser
