#include "client/tables/create_table.h"

#include <format>

#include "catalog/table_schema.h"
#include "client/tables/table_files.h"
#include "duck/sql_text.h"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/planner/planner.hpp"
#include "store/stored_types.h"

namespace merganser {
namespace {

TableDefinition declared_definition(const duckdb::CreateTableInfo& info, const std::string& schema,
                                    duckdb::ClientContext& context) {
  if (std::ranges::count(info.constraints, duckdb::ConstraintType::FOREIGN_KEY, &duckdb::Constraint::type) != 0) {
    refuse_feature("FOREIGN KEY");
  }
  TableDefinition table;
  auto plain = info.Copy();
  plain->Cast<duckdb::CreateTableInfo>().options.clear();
  context.RunFunctionInTransaction([&] { table = definition_of_twin(*make_twin(std::move(plain), schema, context)); });
  return table;
}

TableDefinition definition_of_query(const duckdb::SelectStatement& query, const duckdb::CreateTableInfo& info,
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
  TableDefinition table;
  for (std::size_t i = 0; i < names.size(); ++i) {
    table.columns.push_back(to_stored_column(names[i], described[i].second));
  }
  return table;
}

void add_distribution(const duckdb::CreateTableInfo& info, const std::vector<std::string>& distributed_by,
                      TableDefinition& table) {
  for (const std::string& name : distributed_by) {
    const std::size_t position = table.position_of(name);
    if (position == table.columns.size()) {
      throw SqlError(std::format("DISTRIBUTED BY names the column {}, which the table lacks", quote_name(name)));
    }
    if (std::ranges::count(table.key_columns, table.columns[position].name) != 0) {
      throw SqlError(std::format("DISTRIBUTED BY names the column {} twice", quote_name(name)));
    }
    table.key_columns.push_back(table.columns[position].name);
  }
  for (const auto& [option, value] : info.options) {
    if (lower_case(option) != "buckets") {
      refuse_feature("the option " + quote_name(option));
    }
    duckdb::Value count(value ? value->ToString() : "");
    if (distributed_by.empty() || !count.DefaultTryCastAs(duckdb::LogicalType::UINTEGER) ||
        !is_bucket_count(count.GetValue<std::uint32_t>())) {
      throw SqlError(std::format("The option buckets needs DISTRIBUTED BY, and takes a power of two from {} to {}",
                                 kTableBuckets, adapt::kBuckets));
    }
    table.bucket_count = count.GetValue<std::uint32_t>();
  }
}

IfExists to_if_exists(duckdb::OnCreateConflict on_conflict) {
  if (on_conflict == duckdb::OnCreateConflict::REPLACE_ON_CONFLICT) {
    return IfExists::kReplace;
  }
  return on_conflict == duckdb::OnCreateConflict::IGNORE_ON_CONFLICT ? IfExists::kKeep : IfExists::kFail;
}

void note_reads(const duckdb::LogicalOperator& plan, const TableEntry& table, TableUse& use) {
  for (const auto& child : plan.children) {
    note_reads(*child, table, use);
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
  const auto names_one_file = [](const duckdb::Value& path) {
    return is_data_file_name(Path(path.ToString()).filename().native());
  };
  const duckdb::Value& paths = scan->parameters.at(0);
  use.was_read = true;
  use.is_read_by_pattern |= paths.type().id() != duckdb::LogicalTypeId::LIST ||
                            !std::ranges::all_of(duckdb::ListValue::GetChildren(paths), names_one_file);
}

// A query may name the table's files by their path, so only the bound query shows if it reads them.
void note_reads_by_path(const duckdb::SelectStatement& query, const TableEntry& table, Session& session) {
  Statement copy = copy_of(query);
  Parameters parameters = session.parameters().fit_to(*copy, session.context());
  session.context().RunFunctionInTransaction([&] {
    duckdb::Planner planner(session.context());
    planner.parameter_data = std::move(parameters);
    planner.CreatePlan(std::move(copy));
    note_reads(*planner.plan, table, session.folder()->transaction().use_of(table.key()));
  });
}

Select no_rows(std::size_t columns) {
  return duckdb::CreateViewInfo::ParseSelect(
      std::format("SELECT {} LIMIT 0", join(std::vector<std::string>(columns, "NULL"))));
}

}  // namespace

Answer create_table(const duckdb::CreateStatement& statement, const std::string& schema,
                    const std::vector<std::string>& distributed_by, WriteMode mode, Session& session) {
  const auto& info = statement.info->Cast<duckdb::CreateTableInfo>();
  if (!info.partition_keys.empty() || !info.sort_keys.empty()) {
    refuse_feature("PARTITIONED BY or SORTED BY");
  }
  duckdb::ClientContext& context = session.context();
  context.RunFunctionInTransaction([&] { duckdb::Catalog::GetSchema(context, kFolderCatalogName, schema); });
  FolderTransaction& transaction = session.folder()->transaction();
  const IfExists if_exists = to_if_exists(info.on_conflict);
  const TableName name{.catalog = kFolderCatalogName, .schema = schema, .table = info.table};
  const Lookup existing = look_up(name, session);
  const bool is_view = existing.exists && !existing.in_folder;
  if (is_view && if_exists != IfExists::kKeep) {
    throw duckdb::CatalogException("A view named %s already exists", quote_name(info.table));
  }
  if (is_view || !transaction.place_for(schema, info.table, if_exists)) {
    return no_answer(session);
  }

  const TableEntry* replaced = existing.in_folder ? transaction.state().find(*existing.in_folder) : nullptr;
  if (replaced != nullptr && replaced->stored && mode == WriteMode::kRun) {
    transaction.snapshot().announce_change(replaced->path());
  }
  Select source = info.query ? detach_query(*info.query->node, statement) : nullptr;
  Manifest table{.definition =
                     source ? definition_of_query(*source, info, session) : declared_definition(info, schema, context)};
  add_distribution(info, distributed_by, table.definition);
  if (source && replaced != nullptr && replaced->stored) {
    note_reads_by_path(*source, *replaced, session);
  }
  table.files = write_whole_table(source ? std::move(source) : no_rows(table.definition.columns.size()), name,
                                  table.definition, mode, session);
  const std::uint64_t rows = rows_in(table.files);
  if (mode == WriteMode::kRun) {
    context.RunFunctionInTransaction([&] { store_schema(schema, context, transaction); });
    transaction.create_table(schema, info.table, if_exists, std::move(table));
  }
  return count_answer(rows, session);
}

}  // namespace merganser
