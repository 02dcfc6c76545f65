#include "client/settings/saved_session.h"

#include <algorithm>
#include <array>

#include "base/wire.h"
#include "client/catalog_entries.h"
#include "client/settings/session_statements.h"
#include "client/tables/prepared_writes.h"
#include "duck/setting_change.h"
#include "duckdb/catalog/catalog_search_path.hpp"
#include "duckdb/main/attached_database.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/main/database_manager.hpp"
#include "duckdb/main/prepared_statement_data.hpp"
#include "duckdb/parser/parsed_data/create_function_info.hpp"
#include "duckdb/parser/parsed_data/create_schema_info.hpp"
#include "duckdb/parser/parsed_data/create_type_info.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/parsed_data/drop_info.hpp"
#include "duckdb/transaction/meta_transaction.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

using duckdb::CatalogType;

constexpr std::uint32_t kSavedSessionVersion = 1;

struct NamedText {
  std::string name{};
  std::string text{};

  void fields(auto& io) { io(name, text); }
};

// What a transaction can roll back.
struct SavedCatalog {
  std::vector<std::string> databases{};
  std::vector<NamedText> definitions{};  // by database, with each schema before its entries
  bool holds_rows = false;

  void fields(auto& io) { io(databases, definitions, holds_rows); }
};

struct SavedState {
  std::vector<JournalEntry> journal{};
  std::string catalog{};
  std::vector<NamedText> variables{};
  std::vector<NamedText> prepared{};
  std::vector<NamedText> search_path{};  // a database and a schema each

  void fields(auto& io) { io(journal, catalog, variables, prepared, search_path); }
};

std::string state_as_text(const auto&... parts) {
  wire::Writer writer;
  writer(parts...);
  const Bytes bytes = writer.take();
  return {bytes.begin(), bytes.end()};
}

ByteSpan state_as_bytes(const std::string& text) { return {duckdb::const_data_ptr_cast(text.data()), text.size()}; }

void save_schema(duckdb::SchemaCatalogEntry& schema, Session& session, SavedCatalog& saved) {
  const auto save = [&](const duckdb::CatalogEntry& entry) {
    const auto definition = entry.GetInfo();
    definition->dependencies = {};  // They would dictate the order in which entries are made.
    saved.definitions.push_back({.name = schema.ParentCatalog().GetName(), .text = serialized(*definition)});
  };
  if (!schema.internal) {
    save(schema);
  }
  for (const CatalogType kind : {CatalogType::TYPE_ENTRY, CatalogType::MACRO_ENTRY, CatalogType::TABLE_MACRO_ENTRY,
                                 CatalogType::VIEW_ENTRY, CatalogType::SEQUENCE_ENTRY}) {
    for (const duckdb::CatalogEntry* entry : users_entries(schema, kind, session.context())) {
      if (entry->type == CatalogType::TABLE_ENTRY || entry->type == CatalogType::SEQUENCE_ENTRY) {
        saved.holds_rows = true;
      } else if (!is_from_folder(*entry)) {
        save(*entry);
      }
    }
  }
}

SavedCatalog save_catalog(Session& session) {
  duckdb::ClientContext& context = session.context();
  SavedCatalog saved;
  context.RunFunctionInTransaction([&] {
    for (const auto& database : duckdb::DatabaseManager::Get(context).GetDatabases(context)) {
      saved.databases.push_back(database->GetName());
      duckdb::Catalog& catalog = database->GetCatalog();
      // Any other database keeps its own contents.
      if (!database->IsSystem() && database->GetVisibility() != duckdb::AttachVisibility::HIDDEN &&
          catalog.IsDuckCatalog() && catalog.InMemory()) {
        for (duckdb::SchemaCatalogEntry& schema : catalog.GetSchemas(context)) {
          save_schema(schema, session, saved);
        }
      }
    }
  });
  return saved;
}

void restore_definition(const NamedText& saved, duckdb::ClientContext& context) {
  duckdb::Catalog& catalog = duckdb::Catalog::GetCatalog(context, saved.name);
  duckdb::MetaTransaction::Get(context).ModifyDatabase(catalog.GetAttached(),
                                                       duckdb::DatabaseModificationType::CREATE_CATALOG_ENTRY);
  const auto definition = deserialized<duckdb::CreateInfo>(saved.text, context);
  definition->temporary = catalog.IsTemporaryCatalog();
  definition->on_conflict = duckdb::OnCreateConflict::REPLACE_ON_CONFLICT;  // A view may hide a table of the folder.
  if (definition->type == CatalogType::SCHEMA_ENTRY) {
    definition->on_conflict = duckdb::OnCreateConflict::IGNORE_ON_CONFLICT;  // The data folder may have it too.
    catalog.CreateSchema(context, definition->Cast<duckdb::CreateSchemaInfo>());
  } else if (definition->type == CatalogType::TYPE_ENTRY) {
    catalog.CreateType(context, definition->Cast<duckdb::CreateTypeInfo>());
  } else if (definition->type == CatalogType::VIEW_ENTRY) {
    catalog.CreateView(context, definition->Cast<duckdb::CreateViewInfo>());
  } else {
    catalog.CreateFunction(context, definition->Cast<duckdb::CreateFunctionInfo>());
  }
}

// Registering frames has made a view of each, and the saved session may have dropped or renamed it.
void drop_temporary_views(duckdb::ClientContext& context) {
  duckdb::SchemaCatalogEntry& schema = duckdb::Catalog::GetSchema(context, TEMP_CATALOG, DEFAULT_SCHEMA);
  for (const duckdb::CatalogEntry* entry : users_entries(schema, CatalogType::VIEW_ENTRY, context)) {
    duckdb::DropInfo drop;
    drop.type = CatalogType::VIEW_ENTRY;
    drop.name = entry->name;
    schema.DropEntry(context, drop);
  }
}

SavedState decode_state(const std::string& state) {
  try {
    wire::Reader reader(state_as_bytes(state));
    std::uint32_t version = 0;
    reader(version);
    if (version != kSavedSessionVersion) {
      throw DecodeError("It is of another version");
    }
    return wire::decode<SavedState>(reader.rest());
  } catch (const DecodeError& error) {
    throw UsageError(std::string("The saved session cannot be read. ") + error.what());
  }
}

}  // namespace

SavedSession save_state(Session& session) {
  duckdb::ClientContext& context = session.context();
  const bool in_transaction = !context.transaction.IsAutoCommit();
  std::optional<std::string>& catalog = session.journal().committed_catalog;
  if (!in_transaction) {
    catalog = state_as_text(save_catalog(session));
  }
  if (!catalog) {
    throw UsageError("A session can be saved inside a transaction only if it was also saved before that began");
  }
  SavedState state{.journal = session.journal().entries, .catalog = *catalog};
  for (const auto& [name, value] : context.config.user_variables) {
    state.variables.push_back({.name = name, .text = serialized(value)});
  }
  const duckdb::ClientData& client = duckdb::ClientData::Get(context);
  for (const auto& [name, prepared] : client.prepared_statements) {
    state.prepared.push_back({.name = name, .text = prepared->unbound_statement->ToString()});
  }
  for (const duckdb::CatalogSearchEntry& entry : client.catalog_search_path->GetSetPaths()) {
    state.search_path.push_back({.name = entry.catalog, .text = entry.schema});
  }
  return {.state = state_as_text(kSavedSessionVersion, state),
          .is_complete = !wire::decode<SavedCatalog>(state_as_bytes(*catalog)).holds_rows,
          .in_transaction = in_transaction};
}

void restore_state(const std::string& state, Session& session) {
  const SavedState saved = decode_state(state);
  const auto catalog = wire::decode<SavedCatalog>(state_as_bytes(saved.catalog));
  duckdb::ClientContext& context = session.context();
  for (const JournalEntry& entry : saved.journal) {
    if (entry.database && std::ranges::count(catalog.databases, *entry.database) == 0) {
      continue;
    }
    const auto* setting = std::get_if<SettingChange>(&entry.statement);
    Statement statement =
        setting != nullptr
            ? statement_for(*setting, context)
            : std::move(session.connection().ExtractStatements(std::get<std::string>(entry.statement)).at(0));
    static_cast<void>(run_session_statement(std::move(statement), session));
  }
  context.RunFunctionInTransaction([&] { drop_temporary_views(context); });
  for (const NamedText& definition : catalog.definitions) {
    // One transaction may change only one database.
    context.RunFunctionInTransaction([&] { restore_definition(definition, context); });
  }
  session.journal().committed_catalog = saved.catalog;
  for (const NamedText& prepared : saved.prepared) {
    prepare_unbound(prepared.name, std::move(session.connection().ExtractStatements(prepared.text).at(0)), context);
  }
  context.RunFunctionInTransaction([&] {
    for (const auto& [name, value] : saved.variables) {
      context.config.SetUserVariable(name, deserialized<duckdb::Value>(value, context));
    }
    duckdb::vector<duckdb::CatalogSearchEntry> search_path;
    for (const auto& [database, schema] : saved.search_path) {
      search_path.emplace_back(database.empty() ? duckdb::DatabaseManager::GetDefaultDatabase(context) : database,
                               schema);
    }
    duckdb::ClientData::Get(context).catalog_search_path->Set(search_path, duckdb::CatalogSetPathType::SET_DIRECTLY);
  });
}

}  // namespace merganser
