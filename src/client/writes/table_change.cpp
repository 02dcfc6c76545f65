// CREATE TABLE, INSERT and DROP TABLE in the data folder.
#include <algorithm>
#include <format>
#include <set>

#include "client/writes/file_change.h"
#include "client/writes/write_query.h"
#include "duck/sql_text.h"
#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_search_path.hpp"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/main/database_manager.hpp"
#include "duckdb/parser/constraints/not_null_constraint.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/statement/list.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "duckdb/parser/tableref/expressionlistref.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/expression_binder.hpp"
#include "duckdb/planner/planner.hpp"
#include "merganser/error.h"
#include "store/stored_types.h"

namespace merganser {
namespace {

using duckdb::StatementType;
using Positions = std::vector<std::optional<std::size_t>>;

struct TableName {
  std::string catalog;
  std::string schema;
  std::string table;
};

struct Lookup {
  bool exists = false;
  const TableEntry* in_folder = nullptr;
};

Lookup look_up(TableName name, Session& session) {
  Lookup lookup;
  duckdb::ClientContext& context = session.context();
  context.RunFunctionInTransaction([&] {
    duckdb::Binder::BindSchemaOrCatalog(context, name.catalog, name.schema);
    const auto entry = duckdb::Catalog::GetEntry(context, name.catalog, name.schema,
                                                 duckdb::EntryLookupInfo(duckdb::CatalogType::TABLE_ENTRY, name.table),
                                                 duckdb::OnEntryNotFound::RETURN_NULL);
    lookup = {static_cast<bool>(entry), entry ? session.folder()->table_of(*entry) : nullptr};
  });
  return lookup;
}

void require_auto_commit(std::string_view verb, Session& session) {
  if (!session.context().transaction.IsAutoCommit()) {
    throw SqlError(
        std::format("{} cannot run inside a transaction, as a stored table's change cannot be rolled back. "
                    "COMMIT first, or use a TEMP table.",
                    verb));
  }
}

void require_stored(std::string_view verb, const TableEntry& table, Session& session) {
  if (!TableStore::is_stored(table.path())) {
    throw SqlError(std::format("{} would change \"{}\", and Merganser changes only tables that CREATE TABLE made", verb,
                               table.path().string()));
  }
  require_auto_commit(verb, session);
}

std::size_t position_of(const std::string& column, const std::vector<StoredColumn>& columns, std::string_view clause) {
  std::vector<std::string> names;
  for (const StoredColumn& candidate : columns) {
    if (lower_case(candidate.name) == lower_case(column)) {
      return names.size();
    }
    names.push_back(quote_name(candidate.name));
  }
  throw SqlError(
      std::format("{} names the column {}, but the table has only {}", clause, quote_name(column), join(names)));
}

std::vector<std::size_t> positions_of(const std::vector<std::string>& names, const std::vector<StoredColumn>& columns,
                                      std::string_view clause) {
  std::vector<std::size_t> positions;
  for (const std::string& name : names) {
    const std::size_t position = position_of(name, columns, clause);
    if (std::ranges::count(positions, position) != 0) {
      throw SqlError(std::format("{} names the column {} twice", clause, quote_name(name)));
    }
    positions.push_back(position);
  }
  return positions;
}

FileChange write_to_table(Select source, const std::string& name, const Manifest& table, const Positions& positions,
                          Session& session) {
  FileChange change;
  change.query = rows_to_store(std::move(source), name, table.columns, positions, session.context());
  change.scratch_parent = session.folder()->store().folder();
  change.request.extension = ".parquet";
  change.request.copy_options = "FORMAT parquet";
  change.request.keeps_signs_of_zeros = true;
  for (const StoredColumn& column : table.columns) {
    change.request.column_names.push_back(column.name);
  }
  for (const std::size_t key : positions_of(table.key_columns, table.columns, "The manifest")) {
    change.request.key_columns.push_back(static_cast<std::uint32_t>(key));
  }
  return change;
}

// Whether CREATE TABLE makes this table in the data folder, rather than in the coordinator or an attached database.
bool goes_to_folder(const duckdb::CreateTableInfo& info, Session& session) {
  if (session.folder() == nullptr || info.temporary) {
    return false;
  }
  TableName name{info.catalog, info.schema, info.table};
  duckdb::ClientContext& context = session.context();
  context.RunFunctionInTransaction([&] {
    duckdb::Binder::BindSchemaOrCatalog(context, name.catalog, name.schema);
    if (name.catalog.empty() && name.schema.empty()) {
      name.schema = duckdb::ClientData::Get(context).catalog_search_path->GetDefault().schema;
    }
    if (name.catalog.empty()) {
      name.catalog = duckdb::DatabaseManager::GetDefaultDatabase(context);
    }
  });
  if (lower_case(name.catalog) != kFolderCatalogName || lower_case(name.schema) == TEMP_CATALOG) {
    return false;
  }
  if (!name.schema.empty() && lower_case(name.schema) != DEFAULT_SCHEMA) {
    throw SqlError(
        std::format("The data folder stores tables of the schema main only, and one in {} would be lost on "
                    "exit. Leave out the schema, or use CREATE TEMP TABLE.",
                    quote_name(name.schema)));
  }
  return true;
}

[[noreturn]] void refuse_feature(std::string_view feature) {
  throw SqlError(std::format("Stored tables do not support {}. A TEMP table behaves as in DuckDB.", feature));
}

std::vector<StoredColumn> declared_columns(const duckdb::CreateTableInfo& info, duckdb::ClientContext& context) {
  std::vector<StoredColumn> columns;
  context.RunFunctionInTransaction([&] {
    for (const duckdb::ColumnDefinition& column : info.columns.Logical()) {
      if (column.Generated() || column.HasDefaultValue()) {
        refuse_feature(column.Generated() ? "generated columns" : "DEFAULT");
      }
      duckdb::LogicalType type = column.Type();
      duckdb::Binder::CreateBinder(context)->BindLogicalType(type);
      if (type.id() == duckdb::LogicalTypeId::VARCHAR) {
        duckdb::ExpressionBinder::TestCollation(context, duckdb::StringType::GetCollation(type));
      }
      columns.push_back(to_stored_column(column.Name(), type));
    }
  });
  for (const auto& constraint : info.constraints) {
    if (constraint->type != duckdb::ConstraintType::NOT_NULL) {
      refuse_feature("the constraints PRIMARY KEY, UNIQUE, CHECK and FOREIGN KEY");
    }
    columns.at(constraint->Cast<duckdb::NotNullConstraint>().index.index).not_null = true;
  }
  return columns;
}

std::vector<StoredColumn> columns_of_query(const duckdb::SelectStatement& query, const duckdb::CreateTableInfo& info,
                                           Session& session) {
  const auto described = session.describe(query);
  duckdb::vector<std::string> names = info.columns.GetColumnNames();
  if (names.size() > described.size()) {
    throw SqlError(std::format("CREATE TABLE names {} columns, but its query has {}", names.size(), described.size()));
  }
  while (names.size() < described.size()) {
    names.push_back(described[names.size()].first);
  }
  duckdb::QueryResult::DeduplicateColumns(names);
  std::vector<StoredColumn> columns;
  columns.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    columns.push_back(to_stored_column(names[i], described[i].second));
  }
  return columns;
}

IfExists to_if_exists(duckdb::OnCreateConflict on_conflict) {
  if (on_conflict == duckdb::OnCreateConflict::REPLACE_ON_CONFLICT) {
    return IfExists::kReplace;
  }
  return on_conflict == duckdb::OnCreateConflict::IGNORE_ON_CONFLICT ? IfExists::kKeep : IfExists::kFail;
}

void note_reads(const duckdb::LogicalOperator& plan, const TableEntry& table, ReplacedVersion& version,
                Session& session) {
  for (const auto& child : plan.children) {
    note_reads(*child, table, version, session);
  }
  const auto* scan = dynamic_cast<const duckdb::LogicalGet*>(&plan);
  const auto* bound = scan != nullptr ? dynamic_cast<const duckdb::MultiFileBindData*>(scan->bind_data.get()) : nullptr;
  const auto is_in_table = [&](const duckdb::OpenFileInfo& file) {
    std::error_code ignored;
    return is_data_file_name(Path(file.path).filename().native()) &&
           std::filesystem::equivalent(std::filesystem::absolute(file.path).parent_path(), table.path(), ignored);
  };
  if (bound == nullptr || std::ranges::none_of(bound->file_list->GetAllFiles(), is_in_table)) {
    return;
  }
  version.snapshot = &session.folder()->snapshot_of(table);
  const auto names_one_file = [](const duckdb::Value& path) {
    return is_data_file_name(Path(path.ToString()).filename().native());
  };
  const duckdb::Value& paths = scan->parameters.at(0);
  version.is_read_by_pattern |= paths.type().id() != duckdb::LogicalTypeId::LIST ||
                                !std::ranges::all_of(duckdb::ListValue::GetChildren(paths), names_one_file);
}

// A query may name the table's files through a view, a macro or a path, so only the bound query shows if it reads them.
ReplacedVersion version_read_by(const duckdb::SelectStatement& query, const TableEntry& table, Session& session) {
  ReplacedVersion version;
  Statement copy = query.Copy();
  Parameters parameters = session.parameters().fit_to(*copy, session.context());
  session.context().RunFunctionInTransaction([&] {
    duckdb::Planner planner(session.context());
    planner.parameter_data = std::move(parameters);
    planner.CreatePlan(std::move(copy));
    note_reads(*planner.plan, table, version, session);
  });
  return version;
}

FileChange plan_create(const duckdb::CreateStatement& statement, const std::vector<std::string>& distributed_by,
                       Session& session) {
  const auto& info = statement.info->Cast<duckdb::CreateTableInfo>();
  require_auto_commit("CREATE TABLE", session);
  if (!info.partition_keys.empty() || !info.sort_keys.empty() || !info.options.empty()) {
    refuse_feature("PARTITIONED BY, SORTED BY or WITH options");
  }
  const TableStore& store = session.folder()->store();
  const IfExists if_exists = to_if_exists(info.on_conflict);
  const Lookup existing = look_up({kFolderCatalogName, DEFAULT_SCHEMA, info.table}, session);
  const bool is_view = existing.exists && existing.in_folder == nullptr;
  if (is_view && if_exists != IfExists::kKeep) {
    throw SqlError(std::format("A view named {} already exists", quote_name(info.table)));
  }
  if (is_view || !store.would_create(info.table, if_exists)) {
    return {.query = nullptr, .commit = [](const auto* /*scratch*/, const auto& /*written*/) {}};
  }

  Select source = info.query ? detach_query(*info.query->node, statement) : empty_query(statement);
  Manifest table;
  table.columns = info.query ? columns_of_query(*source, info, session) : declared_columns(info, session.context());
  for (const std::size_t key : positions_of(distributed_by, table.columns, "DISTRIBUTED BY")) {
    table.key_columns.push_back(table.columns[key].name);
  }
  Positions positions(table.columns.size());
  for (std::size_t i = 0; info.query && i < positions.size(); ++i) {
    positions[i] = i;
  }
  const bool replaces = existing.in_folder != nullptr && TableStore::is_stored(existing.in_folder->path());
  const ReplacedVersion replaced =
      replaces ? version_read_by(*source, *existing.in_folder, session) : ReplacedVersion{};
  FileChange change = write_to_table(std::move(source), info.table, table, positions, session);
  change.commit = [=, &store, name = info.table](const ScratchFolder* scratch, const auto& written) {
    store.create(name, if_exists, table, *scratch, written, replaced);
  };
  return change;
}

// As in DuckDB, each value is cast to its own column's type, not to one type that suits all the rows.
void give_types_to_values(duckdb::ExpressionListRef& values, const std::vector<StoredColumn>& columns,
                          const std::vector<std::size_t>& targets, duckdb::ClientContext& context) {
  if (values.values.front().size() != targets.size()) {
    return;  // The caller reports the mismatch.
  }
  context.RunFunctionInTransaction([&] {
    for (const std::size_t target : targets) {
      values.expected_names.push_back(columns[target].name);
      values.expected_types.push_back(declared_type(columns[target], context));
    }
  });
  for (auto& row : values.values) {
    for (auto& value : row) {
      if (value->GetExpressionType() == duckdb::ExpressionType::VALUE_DEFAULT) {
        value = duckdb::make_uniq<duckdb::ConstantExpression>(duckdb::Value());
      }
    }
  }
}

// Returns, for each column of the source, the table column that it goes to.
std::vector<std::size_t> insert_targets(const duckdb::InsertStatement& insert, const std::vector<StoredColumn>& columns,
                                        Session& session) {
  std::vector<std::string> names(insert.columns.begin(), insert.columns.end());
  if (insert.column_order == duckdb::InsertColumnOrder::INSERT_BY_NAME) {
    if (!names.empty() || insert.GetValuesList()) {
      throw SqlError("INSERT BY NAME takes a query, with no column list");
    }
    for (const auto& column : session.describe(*detach_query(*insert.select_statement->node, insert))) {
      names.push_back(column.first);
    }
  } else if (names.empty()) {
    std::ranges::transform(columns, std::back_inserter(names), &StoredColumn::name);
  }
  return positions_of(names, columns, "INSERT");
}

// Moves the WITH clause that stood before INSERT into the query. The query's own definitions come later, and win.
void move_with_clause_into_query(duckdb::InsertStatement& insert) {
  auto& inner = insert.select_statement->node->cte_map.map;
  auto& outer = insert.cte_map.map;
  for (auto& [name, definition] : inner) {
    outer[name] = std::move(definition);
  }
  inner = std::move(outer);
}

FileChange plan_insert(const duckdb::InsertStatement& statement, const TableEntry& entry, Session& session) {
  require_stored("INSERT", entry, session);
  if (statement.on_conflict_info || !statement.returning_list.empty() || statement.default_values) {
    refuse_feature("ON CONFLICT, RETURNING or DEFAULT VALUES");
  }
  const TableSnapshot& snapshot = session.folder()->snapshot_of(entry);
  const Manifest& table = snapshot.manifest();
  const Statement copy = statement.Copy();
  auto& insert = copy->Cast<duckdb::InsertStatement>();
  auto values = insert.GetValuesList();
  move_with_clause_into_query(insert);
  const std::vector<std::size_t> targets = insert_targets(insert, table.columns, session);
  if (values) {
    give_types_to_values(*values, table.columns, targets, session.context());
  }
  Select source = detach_query(*insert.select_statement->node, statement);
  if (const std::size_t supplied = session.describe(*source).size(); supplied != targets.size()) {
    throw SqlError(std::format("INSERT into {} needs {} column(s), but {} were supplied", quote_name(entry.name),
                               targets.size(), supplied));
  }
  Positions positions(table.columns.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    positions[targets[i]] = i;
  }
  FileChange change = write_to_table(std::move(source), entry.name, table, positions, session);
  change.commit = [&store = session.folder()->store(), &snapshot](const ScratchFolder* scratch, const auto& written) {
    store.append(snapshot.folder(), snapshot.manifest().table_id, *scratch, written);
  };
  return change;
}

FileChange plan_drop(const TableEntry& entry, Session& session) {
  require_stored("DROP TABLE", entry, session);
  return {.query = nullptr,
          .commit = [&store = session.folder()->store(), path = entry.path()](
                        const auto* /*scratch*/, const auto& /*written*/) { store.drop(path); }};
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

struct Target {
  std::string verb;
  TableName name;
};

std::optional<Target> target_of(const char* verb, const duckdb::TableRef& reference) {
  if (reference.type != duckdb::TableReferenceType::BASE_TABLE) {
    return std::nullopt;
  }
  const auto& table = reference.Cast<duckdb::BaseTableRef>();
  return Target{verb, {table.catalog_name, table.schema_name, table.table_name}};
}

// The existing table that a statement changes.
std::optional<Target> target_of(const duckdb::SQLStatement& statement) {
  const auto is_table_or_view = [](duckdb::CatalogType type) {
    return type == duckdb::CatalogType::TABLE_ENTRY || type == duckdb::CatalogType::VIEW_ENTRY;
  };
  switch (statement.type) {
    case StatementType::INSERT_STATEMENT: {
      const auto& insert = statement.Cast<duckdb::InsertStatement>();
      return Target{"INSERT", {insert.catalog, insert.schema, insert.table}};
    }
    case StatementType::UPDATE_STATEMENT:
      return target_of("UPDATE", *statement.Cast<duckdb::UpdateStatement>().table);
    case StatementType::DELETE_STATEMENT:
      return target_of("DELETE or TRUNCATE", *statement.Cast<duckdb::DeleteStatement>().table);
    case StatementType::MERGE_INTO_STATEMENT:
      return target_of("MERGE", *statement.Cast<duckdb::MergeIntoStatement>().target);
    case StatementType::ALTER_STATEMENT: {
      const auto& info = *statement.Cast<duckdb::AlterStatement>().info;
      const bool on_column = info.type == duckdb::AlterType::SET_COLUMN_COMMENT;
      return on_column || is_table_or_view(info.GetCatalogType())
                 ? std::optional(Target{"ALTER or COMMENT", {info.catalog, info.schema, info.name}})
                 : std::nullopt;
    }
    case StatementType::DROP_STATEMENT: {
      const auto& info = *statement.Cast<duckdb::DropStatement>().info;
      const char* verb = info.type == duckdb::CatalogType::TABLE_ENTRY ? "DROP TABLE" : "DROP VIEW";
      return is_table_or_view(info.type) ? std::optional(Target{verb, {info.catalog, info.schema, info.name}})
                                         : std::nullopt;
    }
    case StatementType::COPY_STATEMENT: {
      const auto& info = *statement.Cast<duckdb::CopyStatement>().info;
      return info.is_from ? std::optional(Target{"COPY FROM", {info.catalog, info.schema, info.table}}) : std::nullopt;
    }
    case StatementType::PREPARE_STATEMENT: {
      std::optional<Target> target = target_of(*statement.Cast<duckdb::PrepareStatement>().statement);
      if (target) {
        target->verb = "PREPARE of " + target->verb;
      }
      return target;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<FileChange> plan_table_change(const duckdb::SQLStatement& statement,
                                            const std::vector<std::string>& distributed_by, Session& session) {
  if (statement.type == StatementType::CREATE_STATEMENT) {
    const auto& create = statement.Cast<duckdb::CreateStatement>();
    if (create.info->type == duckdb::CatalogType::TABLE_ENTRY &&
        goes_to_folder(create.info->Cast<duckdb::CreateTableInfo>(), session)) {
      return plan_create(create, distributed_by, session);
    }
  }
  if (!distributed_by.empty()) {
    throw SqlError(
        session.folder() == nullptr
            ? "DISTRIBUTED BY needs a data folder to store the table in. Give one with --data."
            : "DISTRIBUTED BY is for CREATE TABLE in the data folder. Other tables are not on the segments.");
  }
  if (session.folder() == nullptr) {
    return std::nullopt;
  }
  if (copies_folder_catalog(statement)) {
    throw SqlError("EXPORT DATABASE and COPY FROM DATABASE would leave out the data folder's rows. Copy the folder.");
  }
  const std::optional<Target> target = target_of(statement);
  const TableEntry* table = target ? look_up(target->name, session).in_folder : nullptr;
  if (!target || table == nullptr) {
    return std::nullopt;
  }
  if (statement.type == StatementType::INSERT_STATEMENT) {
    return plan_insert(statement.Cast<duckdb::InsertStatement>(), *table, session);
  }
  if (target->verb == "DROP TABLE") {
    return plan_drop(*table, session);
  }
  throw SqlError(
      std::format("{} is not supported on {}, which is in the data folder. "
                  "Stored tables take CREATE OR REPLACE TABLE, INSERT and DROP TABLE.",
                  target->verb, quote_name(table->name)));
}

}  // namespace merganser
