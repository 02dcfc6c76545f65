#include "client/tables/stored_definitions.h"

#include "client/tables/target.h"
#include "client/tables/transactions.h"
#include "client/writes/writing.h"
#include "duck/sql_text.h"
#include "duckdb/parser/parsed_data/alter_table_info.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/statement/list.hpp"

namespace merganser {
namespace {

using duckdb::CatalogType;

Answer run_and_record(Statement statement, Session& session) {
  duckdb::ClientContext& context = session.context();
  const auto change = [&] {
    EntryVersions before;
    context.RunFunctionInTransaction([&] { before = stored_entries(context); });
    Answer answer = answer_of(session.run_locally(std::move(statement)));
    context.RunFunctionInTransaction([&] { record_changes(before, context, session.folder()->transaction()); });
    return answer;
  };
  return run_as_write(change, session);
}

Answer create_stored(const duckdb::SQLStatement& statement, Session& session) {
  Statement marked = copy_of(statement);
  mark_as_stored(*marked->Cast<duckdb::CreateStatement>().info);
  return run_and_record(std::move(marked), session);
}

// In the first release a schema lasted only as long as its connection. A script that makes one for its own views must
// still run twice, and on a folder that it cannot write to.
std::optional<Answer> create_schema(const duckdb::CreateStatement& statement, Session& session) {
  if (!can_write_to_folder(session)) {
    return std::nullopt;
  }
  const DefinitionKey key{.schema = lower_case(statement.info->schema)};
  const FolderState& state = session.folder()->transaction().state();
  const bool is_first_here = session.journal().created_schemas.insert(key.schema).second;
  if (is_first_here && !session.settings().persist_definitions && state.find(key) != nullptr &&
      !state.has_contents(key.schema)) {
    return no_answer(session);
  }
  return create_stored(statement, session);
}

std::optional<Answer> create_definition(const duckdb::CreateStatement& statement, bool is_persistent,
                                        Session& session) {
  const duckdb::CreateInfo& info = *statement.info;
  const bool is_view_or_macro = info.type == CatalogType::VIEW_ENTRY || info.type == CatalogType::MACRO_ENTRY ||
                                info.type == CatalogType::TABLE_MACRO_ENTRY;
  const bool lasts = is_view_or_macro ? is_persistent || session.settings().persist_definitions
                                      : info.type == CatalogType::SCHEMA_ENTRY;
  const std::optional<std::string> schema = lasts ? folder_schema_for(info, session) : std::nullopt;
  if (!schema) {
    if (is_persistent) {
      throw SqlError(
          "PERSISTENT keeps a view or macro in the data folder. Give one with --data, and name no other database.");
    }
    return std::nullopt;
  }
  if (info.type == CatalogType::SCHEMA_ENTRY) {
    return create_schema(statement, session);
  }
  const auto* view = dynamic_cast<const duckdb::CreateViewInfo*>(&info);
  if (view != nullptr && info.on_conflict == duckdb::OnCreateConflict::REPLACE_ON_CONFLICT &&
      session.folder()->transaction().state().find(TableKey(*schema, view->view_name)) != nullptr) {
    throw duckdb::CatalogException("Existing object %s is of type Table, trying to replace with type View",
                                   view->view_name);
  }
  return create_stored(statement, session);
}

bool names_stored_entry(CatalogType type, std::string catalog, std::string schema, const std::string& name,
                        Session& session) {
  duckdb::ClientContext& context = session.context();
  if (type == CatalogType::SCHEMA_ENTRY) {
    const FolderState& state = session.folder()->transaction().state();
    const DefinitionKey key{.schema = lower_case(name)};
    return key.schema != kMainSchema && (state.find(key) != nullptr || state.has_contents(key.schema));
  }
  bool is_stored = false;
  context.RunFunctionInTransaction([&] {
    duckdb::Binder::BindSchemaOrCatalog(context, catalog, schema);
    // DROP MACRO also drops a table macro.
    for (const CatalogType kind : {type, type == CatalogType::MACRO_ENTRY ? CatalogType::TABLE_MACRO_ENTRY : type}) {
      const auto entry =
          duckdb::Catalog::GetEntry(context, catalog, schema, {kind, name}, duckdb::OnEntryNotFound::RETURN_NULL);
      is_stored = is_stored || (entry && is_from_folder(*entry));
    }
  });
  return is_stored;
}

// PostgreSQL lets ALTER TABLE rename a view, and dbt relies on that.
Statement with_view_named_as_such(Statement statement) {
  auto* alter = dynamic_cast<duckdb::AlterStatement*>(statement.get());
  if (const auto* renaming = alter != nullptr ? dynamic_cast<duckdb::RenameTableInfo*>(alter->info.get()) : nullptr) {
    alter->info = duckdb::make_uniq<duckdb::RenameViewInfo>(renaming->GetAlterEntryData(), renaming->new_table_name);
  }
  return statement;
}

bool changes_stored_entry(const duckdb::SQLStatement& statement, Session& session) {
  const auto may_be_stored = [](CatalogType type) {
    return type == CatalogType::SCHEMA_ENTRY || type == CatalogType::VIEW_ENTRY || type == CatalogType::MACRO_ENTRY ||
           type == CatalogType::TABLE_MACRO_ENTRY;
  };
  if (const auto* drop = dynamic_cast<const duckdb::DropStatement*>(&statement)) {
    const duckdb::DropInfo& info = *drop->info;
    return may_be_stored(info.type) && names_stored_entry(info.type, info.catalog, info.schema, info.name, session);
  }
  if (const auto* alter = dynamic_cast<const duckdb::AlterStatement*>(&statement)) {
    const duckdb::AlterInfo& info = *alter->info;
    const bool is_on_table =
        info.type == duckdb::AlterType::SET_COLUMN_COMMENT || info.GetCatalogType() == CatalogType::TABLE_ENTRY;
    const CatalogType type = is_on_table ? CatalogType::VIEW_ENTRY : info.GetCatalogType();
    return may_be_stored(type) && names_stored_entry(type, info.catalog, info.schema, info.name, session);
  }
  return false;
}

}  // namespace

std::optional<Answer> change_definition(const duckdb::SQLStatement& statement, bool is_persistent, Session& session) {
  if (const auto* create = dynamic_cast<const duckdb::CreateStatement*>(&statement)) {
    return create_definition(*create, is_persistent, session);
  }
  if (session.folder() != nullptr && changes_stored_entry(statement, session)) {
    return run_and_record(with_view_named_as_such(copy_of(statement)), session);
  }
  return std::nullopt;
}

}  // namespace merganser
