#include "client/tables/row_changes.h"

#include <format>

#include "catalog/stand_in.h"
#include "client/tables/change_list.h"
#include "client/tables/change_plan.h"
#include "client/tables/key_checks.h"
#include "client/tables/table_files.h"
#include "duckdb/parser/statement/list.hpp"

namespace merganser {
namespace {

using duckdb::StatementType;

bool has_returning(const duckdb::SQLStatement& statement) {
  switch (statement.type) {
    case StatementType::INSERT_STATEMENT:
      return !statement.Cast<duckdb::InsertStatement>().returning_list.empty();
    case StatementType::UPDATE_STATEMENT:
      return !statement.Cast<duckdb::UpdateStatement>().returning_list.empty();
    case StatementType::DELETE_STATEMENT:
      return !statement.Cast<duckdb::DeleteStatement>().returning_list.empty();
    case StatementType::MERGE_INTO_STATEMENT:
      return !statement.Cast<duckdb::MergeIntoStatement>().returning_list.empty();
    default:
      return false;
  }
}

bool only_appends(const duckdb::SQLStatement& statement) {
  const auto* insert = dynamic_cast<const duckdb::InsertStatement*>(&statement);
  return statement.type == StatementType::COPY_STATEMENT ||
         (insert != nullptr && !insert->on_conflict_info && insert->returning_list.empty());
}

bool deletes_everything(const duckdb::SQLStatement& statement) {
  const auto* deletion = dynamic_cast<const duckdb::DeleteStatement*>(&statement);
  return deletion != nullptr && !deletion->condition && deletion->using_clauses.empty() && !has_returning(statement);
}

void keep_change(const TableEntry& changed, Session& session) {
  session.folder()->transaction().change_table(changed.key(), changed.manifest());
}

Answer append_rows(const duckdb::SQLStatement& statement, const TableEntry& table, WriteMode mode, Session& session) {
  const TableDefinition& definition = table.manifest().definition;
  const std::vector<StoredFile> files =
      write_inserted_rows(statement, {.catalog = "", .schema = table.schema, .table = table.name}, definition,
                          WritePurpose::kChange, mode, session);
  if (rows_in(files) == 0) {
    return count_answer(0, session);
  }
  const TableEntry changed = with_files(table, {}, files);
  FileChoice new_files;
  for (std::size_t from_end = 1; from_end <= files.size(); ++from_end) {
    new_files[changed.manifest().files.size() - from_end] = {};
  }
  for (const UniqueKey& key : definition.unique_keys) {
    check_unique_key(changed, key, scan_files_of(changed, ScanForm::kAsStored, session, &new_files), session);
  }
  keep_change(changed, session);
  return count_answer(rows_in(files), session);
}

// The table keeps one file with no rows, from which other tools can read its columns.
Answer delete_all_rows(const TableEntry& table, Session& session) {
  Manifest manifest = table.manifest();
  const std::uint64_t rows = rows_in(manifest.files);
  if (rows > 0) {
    Select nothing =
        query_over("FROM old_rows LIMIT 0", "old_rows", scan_files_of(table, ScanForm::kAsStored, session));
    manifest.files = write_table_files(std::move(nothing), manifest.definition, WritePurpose::kChange, session);
    session.folder()->transaction().change_table(table.key(), std::move(manifest));
  }
  return count_answer(rows, session);
}

// Only the files that keep some rows and lose others are read.
TableEntry apply_changes(const ChangeList& changes, const TableEntry& table, Session& session) {
  const Manifest& manifest = table.manifest();
  FileChoice thinned = changes.removed();
  std::erase_if(thinned, [&](const auto& file) { return file.second.size() == manifest.files[file.first].rows; });
  if (thinned.empty() && !changes.has_new_rows() && changes.removed().size() < manifest.files.size()) {
    return with_files(table, changes.removed(), {});
  }
  Select rows = changes.new_rows();
  if (!thinned.empty()) {
    rows = query_over("FROM kept_rows UNION ALL FROM new_rows", "new_rows", std::move(rows), "kept_rows",
                      scan_files_of(table, ScanForm::kAsStored, session, &thinned));
  }
  session.follow_up(std::format("new files, for {} of {}", changes.removed().size(), manifest.files.size()));
  return with_files(table, changes.removed(),
                    write_table_files(std::move(rows), manifest.definition, WritePurpose::kChange, session));
}

void check_changed_keys(const ChangeList& changes, const TableEntry& changed, const StandInTable& stand_in,
                        Session& session) {
  const TableDefinition& definition = changed.manifest().definition;
  const auto is_assigned = [&](const std::string& name) { return stand_in.is_assigned(definition.position_of(name)); };
  for (const UniqueKey& key : definition.unique_keys) {
    if (changes.inserted() > 0 || (changes.has_new_rows() && std::ranges::any_of(key.columns, is_assigned))) {
      check_unique_key(changed, key, changes.new_rows(), session);
    }
  }
}

}  // namespace

Answer change_rows(const duckdb::SQLStatement& statement, const TableEntry& table, WriteMode mode, Session& session) {
  const TableDefinition& definition = table.manifest().definition;
  if (mode == WriteMode::kRun && (!only_appends(statement) || !definition.unique_keys.empty())) {
    session.folder()->transaction().snapshot().announce_change(table.path());
  }
  if (only_appends(statement)) {
    return append_rows(statement, table, mode, session);
  }
  if (mode == WriteMode::kRun && deletes_everything(statement)) {
    return delete_all_rows(table, session);
  }

  const auto stand_in = StandInTable::make(table.schema, table.name, definition, session.context());
  Statement aimed = copy_of(statement);
  aim_at_stand_in(*aimed);
  if (mode == WriteMode::kExplain) {
    ChangeList::explain(std::move(aimed), table, session);
    return no_answer(session);
  }
  const ChangeList changes(copy_of(*aimed), table, session);
  const TableEntry changed = changes.size() == 0 ? table : apply_changes(changes, table, session);
  check_changed_keys(changes, changed, *stand_in, session);
  const bool counts_each_row_once = statement.type == StatementType::DELETE_STATEMENT;
  Answer answer = count_answer(counts_each_row_once ? changes.removed_count() : changes.size(), session);
  if (has_returning(statement)) {
    session.follow_up("returned rows");
    const Select rows = changes.rows_to_return();
    answer = answer_of(session.collect(std::move(aimed), [&](duckdb::Binder& binder, duckdb::BoundStatement& bound) {
      plan_returned_rows(binder, bound, *rows);
    }));
  }
  if (changes.size() > 0) {
    keep_change(changed, session);
  }
  return answer;
}

}  // namespace merganser
