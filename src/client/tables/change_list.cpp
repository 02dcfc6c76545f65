#include "client/tables/change_list.h"

#include <format>

#include "client/tables/change_plan.h"
#include "client/tables/table_files.h"
#include "duck/sql_text.h"
#include "duckdb/parser/parsed_data/create_view_info.hpp"

namespace merganser {
namespace {

constexpr int kInsertCode = static_cast<int>(RowAction::kInsert);
constexpr int kDeleteCode = static_cast<int>(RowAction::kDelete);

// The list's columns are named by their places, so that none of the table's can clash with "action" and "id".
std::string list_column(std::size_t place) { return std::format("c{}", place); }

WriteRequest request_for_list(const TableDefinition& table) {
  WriteRequest request = request_for_table(table, WritePurpose::kWholeTable);
  request.key_columns.clear();
  request.cuts = FileCuts::kNone;
  request.syncs = false;
  for (std::size_t place = 0; place < request.column_names.size(); ++place) {
    request.column_names[place] = list_column(place);
  }
  request.column_names.insert(request.column_names.end(), {"action", "id"});
  return request;
}

PlanEdit listing_changes(const TableEntry& table, Session& session) {
  return [&](duckdb::Binder& binder, duckdb::BoundStatement& bound) {
    const auto target = [&] { return session.folder()->scan_of(table, ScanForm::kDeclaredWithId, binder.context); };
    plan_changed_rows(binder, bound, target, /*with_actions=*/true);
  };
}

}  // namespace

ChangeList::ChangeList(Statement statement, TableEntry table, Session& session)
    : table_(std::move(table)), session_(session), scratch_(session.folder()->folder()) {
  WriteRequest request = request_for_list(table_.manifest().definition);
  request.folder = scratch_.path();
  std::vector<std::string> paths;
  const std::vector<WrittenFile> files = session.write(std::move(statement), request, listing_changes(table_, session));
  paths.reserve(files.size());
  for (const WrittenFile& file : files) {
    paths.push_back(quote_path((scratch_.path() / file.name).native()));
  }
  scan_ = std::format("system.main.read_parquet([{}], hive_partitioning = false, explicit_cardinality = {})",
                      join(paths), rows_in(files));
  if (rows_in(files) > 0) {
    count_changes();
  }
}

void ChangeList::explain(Statement statement, const TableEntry& table, Session& session) {
  session.plan(std::move(statement), request_for_list(table.manifest().definition), listing_changes(table, session));
}

// The ids come to the coordinator as bitmaps of 32 rows each.
void ChangeList::count_changes() {
  session_.follow_up("count of the changes");
  const Rows words = session_.collect(
      duckdb::CreateViewInfo::ParseSelect(std::format("SELECT action, id >> 5, system.main.bit_or(1::BIGINT << (id & "
                                                      "31)), system.main.count_star() FROM {} GROUP BY 1, 2",
                                                      scan_)));
  while (const auto chunk = words->Fetch()) {
    for (duckdb::idx_t i = 0; i < chunk->size(); ++i) {
      const auto number = [&](int column) {
        return static_cast<std::uint64_t>(duckdb::FlatVector::GetData<std::int64_t>(chunk->data[column])[i]);
      };
      const auto action = static_cast<RowAction>(duckdb::FlatVector::GetData<std::int8_t>(chunk->data[0])[i]);
      if (action == RowAction::kInsert) {
        inserted_ += number(3);
        continue;
      }
      matches_ += number(3);
      has_updates_ = has_updates_ || action == RowAction::kUpdate;
      const std::uint64_t first_id = number(1) * 32;
      const std::uint64_t first_row = first_id % (std::uint64_t{1} << kRowInFileBits);
      removed_[first_id >> kRowInFileBits].add_word(first_row / 64, number(2) << (first_row % 64));
    }
  }
}

std::uint64_t ChangeList::removed_count() const {
  std::uint64_t rows = 0;
  for (const auto& [file, removed] : removed_) {
    rows += removed.size();
  }
  return rows;
}

// Of several changes to one row, a deletion wins. Otherwise any one does, as in DuckDB.
std::string ChangeList::changes_sql() const {
  if (matches_ == removed_count()) {
    return "FROM " + scan_;
  }
  return std::format(
      "(FROM {0} WHERE action <> {1} QUALIFY row_number() OVER (PARTITION BY id ORDER BY action DESC) = 1) "
      "UNION ALL (FROM {0} WHERE action = {1})",
      scan_, kInsertCode);
}

Select ChangeList::new_rows() const {
  std::vector<std::string> columns;
  for (const StoredColumn& column : table_.manifest().definition.columns) {
    columns.push_back(list_column(columns.size()) + " AS " + quote_name(column.name_in_files()));
  }
  return duckdb::CreateViewInfo::ParseSelect(
      std::format("SELECT {} FROM ({}) WHERE action <> {}", join(columns), changes_sql(), kDeleteCode));
}

Select ChangeList::rows_to_return() const {
  std::vector<std::string> values, names;
  session_.context().RunFunctionInTransaction([&] {
    for (const StoredColumn& column : table_.manifest().definition.columns) {
      names.push_back(list_column(names.size()));
      values.push_back(restored_value(names.back(), column, session_.context()));
    }
  });
  const std::string sql =
      std::format("SELECT {}, CASE action WHEN {} THEN 'INSERT' ELSE 'UPDATE' END FROM ({}) WHERE action <> {}",
                  join(values), kInsertCode, changes_sql(), kDeleteCode);
  if (removed_.empty()) {
    return duckdb::CreateViewInfo::ParseSelect(sql);
  }
  FileChoice whole_files;
  for (const auto& [file, rows] : removed_) {
    whole_files[file] = {};
  }
  return query_over(std::format("{0} UNION ALL SELECT {1}, 'DELETE' FROM old_rows t({1}, id) "
                                "SEMI JOIN (FROM {2} WHERE action = {3}) USING (id)",
                                sql, join(names), scan_, kDeleteCode),
                    "old_rows", scan_files_of(table_, ScanForm::kDeclaredWithId, session_, &whole_files));
}

}  // namespace merganser
