#include "client/tables/folder_statements.h"

#include "client/tables/alter_table.h"
#include "client/tables/create_table.h"
#include "client/tables/merging.h"
#include "client/tables/prepared_writes.h"
#include "client/tables/row_changes.h"
#include "client/tables/stored_definitions.h"
#include "client/tables/target.h"
#include "client/tables/transactions.h"
#include "duck/sql_text.h"
#include "duckdb/parser/statement/list.hpp"

namespace merganser {
namespace {

using duckdb::StatementType;

Answer write_or_explain(WriteMode mode, const std::function<Answer()>& change, Session& session) {
  return mode == WriteMode::kRun ? run_as_write(change, session) : change();
}

// To DuckDB the folder's tables are views, so DuckDB's copy of the database would lack their rows.
bool copies_folder_catalog(const duckdb::SQLStatement& statement) {
  if (statement.type == StatementType::EXPORT_STATEMENT) {
    const std::string& database = statement.Cast<duckdb::ExportStatement>().database;
    return database.empty() || lower_case(database) == kFolderCatalogName;
  }
  return statement.type == StatementType::COPY_DATABASE_STATEMENT &&
         lower_case(statement.Cast<duckdb::CopyDatabaseStatement>().from_database) == kFolderCatalogName;
}

Answer change_table(const duckdb::SQLStatement& statement, const TableEntry& table, WriteMode mode, Session& session) {
  const auto* drop = dynamic_cast<const duckdb::DropStatement*>(&statement);
  const auto* alter = dynamic_cast<const duckdb::AlterStatement*>(&statement);
  if (drop == nullptr && alter == nullptr) {
    Answer answer = change_rows(statement, table, mode, session);
    if (mode == WriteMode::kRun && session.is_in_transaction()) {
      merge_own_files(table.key(), session);
    }
    return answer;
  }
  if (drop != nullptr && drop->info->type != duckdb::CatalogType::TABLE_ENTRY) {
    throw duckdb::CatalogException("Existing object %s is of type Table, and DROP VIEW is trying to drop type View",
                                   table.name);
  }
  if (mode == WriteMode::kRun) {
    drop != nullptr ? session.folder()->transaction().drop_table(table.key())
                    : alter_table(*alter->info, table, session);
  }
  return no_answer(session);
}

std::optional<Answer> vacuum(const duckdb::VacuumStatement& statement, Session& session) {
  const std::optional<TableKey> named = folder_table_changed_by(statement, session);
  if (statement.info->ref && !named) {
    return std::nullopt;
  }
  if (!statement.info->options.vacuum) {
    return no_answer(session);  // ANALYZE has nothing to do, as joins are planned from what they measure.
  }
  const auto vacuum_one = [&](const TableKey& key) {
    const auto merge = [&] {
      vacuum_table(key, session);
      return no_answer(session);
    };
    return run_as_write(merge, session);
  };
  if (named) {
    return vacuum_one(require_stored(*named, statement, session).key());
  }
  const bool can_write = can_write_to_folder(session);
  for (const auto& [key, table] : TableEntries(session.folder()->transaction().state().tables)) {
    if (table.stored && can_write) {
      static_cast<void>(vacuum_one(key));
    }
  }
  return no_answer(session);
}

// Returns nothing for a statement that is not one of those that only run, and that have no plan to explain.
std::optional<Answer> run_planless(const duckdb::SQLStatement& statement, Session& session) {
  switch (statement.type) {
    case StatementType::TRANSACTION_STATEMENT:
      return run_transaction_statement(statement, session);
    case StatementType::VACUUM_STATEMENT:
      return vacuum(statement.Cast<duckdb::VacuumStatement>(), session);
    case StatementType::PREPARE_STATEMENT:
      return prepare_write(statement.Cast<duckdb::PrepareStatement>(), session) ? std::optional(no_answer(session))
                                                                                : std::nullopt;
    default:
      return std::nullopt;
  }
}

std::optional<Answer> create_in_folder(const duckdb::SQLStatement& statement, const PlainSql& sql, WriteMode mode,
                                       Session& session) {
  const auto* create = dynamic_cast<const duckdb::CreateStatement*>(&statement);
  const bool makes_table = create != nullptr && create->info->type == duckdb::CatalogType::TABLE_ENTRY;
  if (const auto schema = makes_table ? folder_schema_for(*create->info, session) : std::nullopt) {
    const auto change = [&] { return create_table(*create, *schema, sql.distributed_by, mode, session); };
    return write_or_explain(mode, change, session);
  }
  if (!sql.distributed_by.empty()) {
    throw SqlError(
        session.folder() == nullptr
            ? "DISTRIBUTED BY needs a data folder to store the table in. Give one with --data."
            : "DISTRIBUTED BY is for CREATE TABLE in the data folder. Other tables are not on the segments.");
  }
  return create != nullptr && mode == WriteMode::kRun ? change_definition(statement, sql.is_persistent, session)
                                                      : std::nullopt;
}

}  // namespace

std::optional<Answer> change_folder(const duckdb::SQLStatement& statement, const PlainSql& sql, WriteMode mode,
                                    Session& session) {
  if (statement.type == StatementType::CREATE_STATEMENT || !sql.distributed_by.empty()) {
    return create_in_folder(statement, sql, mode, session);
  }
  if (session.folder() == nullptr) {
    return std::nullopt;
  }
  if (copies_folder_catalog(statement)) {
    throw SqlError("EXPORT DATABASE and COPY FROM DATABASE would leave out the data folder's rows. Copy the folder.");
  }
  if (const auto* execute = dynamic_cast<const duckdb::ExecuteStatement*>(&statement)) {
    const Statement write = write_to_execute(*execute, session);
    return write ? change_folder(*write, sql, mode, session) : std::nullopt;
  }
  if (std::optional<Answer> answer = mode == WriteMode::kRun ? run_planless(statement, session) : std::nullopt) {
    return answer;
  }
  const bool is_vacuum = statement.type == StatementType::VACUUM_STATEMENT;
  if (const std::optional<TableKey> key = is_vacuum ? std::nullopt : folder_table_changed_by(statement, session)) {
    const TableEntry table = require_stored(*key, statement, session);
    return write_or_explain(mode, [&] { return change_table(statement, table, mode, session); }, session);
  }
  return mode == WriteMode::kRun ? change_definition(statement, /*is_persistent=*/false, session) : std::nullopt;
}

}  // namespace merganser
