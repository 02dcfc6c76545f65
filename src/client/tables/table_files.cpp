#include "client/tables/table_files.h"

#include "catalog/stand_in.h"
#include "client/tables/change_plan.h"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/statement/insert_statement.hpp"
#include "duckdb/parser/tableref/subqueryref.hpp"
#include "store/small_files.h"

namespace merganser {

WriteRequest request_for_table(const TableDefinition& table, WritePurpose purpose) {
  WriteRequest request;
  request.extension = ".parquet";
  request.copy_options = "FORMAT parquet";
  request.keeps_signs_of_zeros = true;
  request.bucket_count = table.bucket_count;
  for (const StoredColumn& column : table.columns) {
    request.column_names.push_back(column.name_in_files());
  }
  for (const std::string& key : table.key_columns) {
    request.key_columns.push_back(static_cast<std::uint32_t>(table.position_of(key)));
  }
  request.cuts = purpose == WritePurpose::kMerge ? FileCuts::kEven : FileCuts::kSmallerAtEnd;
  if (purpose != WritePurpose::kWholeTable) {
    request.gathers_below = purpose == WritePurpose::kMerge && table.key_columns.empty() ? UINT64_MAX : kSmallWriteRows;
  }
  return request;
}

std::vector<StoredFile> write_table_files(Statement query, const TableDefinition& table, WritePurpose purpose,
                                          Session& session, const PlanEdit& edit) {
  const Path& scratch = session.folder()->transaction().scratch();
  WriteRequest request = request_for_table(table, purpose);
  request.folder = scratch;
  request.prefix = data_file_prefix(make_unique_id());
  std::vector<WrittenFile> written = session.write(std::move(query), request, edit);
  std::ranges::stable_sort(written, {}, &WrittenFile::stream);
  std::vector<StoredFile> files;
  files.reserve(written.size());
  for (WrittenFile& file : written) {
    files.push_back({.name = file.name,
                     .bucket = table.key_columns.empty() ? 0 : file.stream,
                     .rows = file.rows,
                     .bytes = size_of_file(scratch / file.name),
                     .generation = table.generation,
                     .bucket_rows = std::move(file.bucket_rows),
                     .elsewhere = scratch});
  }
  return files;
}

std::vector<StoredFile> write_inserted_rows(const duckdb::SQLStatement& insert, const TableName& name,
                                            const TableDefinition& table, WritePurpose purpose, WriteMode mode,
                                            Session& session) {
  const auto stand_in = StandInTable::make(name.schema, name.table, table, session.context());
  Statement statement = copy_of(insert);
  aim_at_stand_in(*statement);
  const PlanEdit edit = [](duckdb::Binder& binder, duckdb::BoundStatement& bound) {
    plan_changed_rows(binder, bound, /*target=*/nullptr, /*with_actions=*/false);
  };
  if (mode == WriteMode::kExplain) {
    session.plan(std::move(statement), request_for_table(table, purpose), edit);
    return {};
  }
  return write_table_files(std::move(statement), table, purpose, session, edit);
}

std::vector<StoredFile> write_whole_table(Select rows, const TableName& name, const TableDefinition& table,
                                          WriteMode mode, Session& session) {
  duckdb::InsertStatement insert;
  insert.table = name.table;
  insert.query = rows->query;
  insert.named_param_map = rows->named_param_map;
  // An INSERT would cast each of a list of VALUES to the column's type, and not first to the type that they share.
  insert.select_statement = duckdb::CreateViewInfo::ParseSelect("SELECT *");
  insert.select_statement->node->Cast<duckdb::SelectNode>().from_table =
      duckdb::make_uniq<duckdb::SubqueryRef>(std::move(rows));
  return write_inserted_rows(insert, name, table, WritePurpose::kWholeTable, mode, session);
}

TableEntry with_files(const TableEntry& table, const FileChoice& removed, std::vector<StoredFile> files) {
  const Manifest& before = table.manifest();
  Manifest after{.table_id = before.table_id, .definition = before.definition};
  const auto add_new_files = [&] { std::ranges::move(std::exchange(files, {}), std::back_inserter(after.files)); };
  for (std::size_t place = 0; place < before.files.size(); ++place) {
    if (removed.contains(place)) {
      add_new_files();
    } else {
      after.files.push_back(before.files[place]);
    }
  }
  add_new_files();
  drop_empty_files(after.files);
  TableEntry changed = table;
  changed.stored = std::make_shared<const TableVersion>(std::move(after));
  return changed;
}

Select scan_files_of(const TableEntry& table, ScanForm form, Session& session, const FileChoice* chosen) {
  Select scan;
  session.context().RunFunctionInTransaction(
      [&] { scan = session.folder()->scan_of(table, form, session.context(), chosen); });
  return scan;
}

Select query_over(const std::string& sql, const char* name, Select source, const char* other_name,
                  Select other_source) {
  Select query = duckdb::CreateViewInfo::ParseSelect(sql);
  const auto define = [&](const char* as, Select rows) {
    auto definition = duckdb::make_uniq<duckdb::CommonTableExpressionInfo>();
    definition->query = std::move(rows);
    definition->materialized = duckdb::CTEMaterialize::CTE_MATERIALIZE_NEVER;
    query->node->cte_map.map[as] = std::move(definition);
  };
  define(name, std::move(source));
  if (other_source) {
    define(other_name, std::move(other_source));
  }
  return query;
}

}  // namespace merganser
