#include "store/stored_scan.h"

#include <format>

#include "duck/readers/file_extras.h"
#include "duck/sql_text.h"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/expression/function_expression.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/query_node/set_operation_node.hpp"
#include "duckdb/parser/tableref/table_function_ref.hpp"
#include "merganser/error.h"
#include "store/stored_types.h"

namespace merganser {
namespace {

// Files that have the same ones of the table's columns.
struct FileGroup {
  duckdb::vector<duckdb::Value> paths;
  std::vector<FileExtras> extras;
  std::uint64_t rows = 0;
};

// The generation of the newest column that the file has, or -1 if all its columns have been dropped.
std::int64_t newest_column_in(const StoredFile& file, const TableDefinition& table) {
  std::int64_t newest = -1;
  for (const StoredColumn& column : table.columns) {
    newest = column.since <= file.generation ? std::max<std::int64_t>(newest, column.since) : newest;
  }
  return newest;
}

std::string select_list(const TableDefinition& table, std::int64_t generation, ScanForm form,
                        duckdb::ClientContext& context) {
  std::vector<std::string> items;
  for (const StoredColumn& column : table.columns) {
    std::string value = quote_name(column.name_in_files());
    if (column.since > generation) {
      value = std::format("CAST({} AS {})", column.earlier_value ? quote_string(*column.earlier_value) : "NULL",
                          file_type(declared_type(column, context)).ToString());
    }
    items.push_back(form == ScanForm::kAsStored
                        ? std::format("{} AS {}", value, quote_name(column.name_in_files()))
                        : std::format("{} AS {}", restored_value(value, column, context), quote_name(column.name)));
  }
  if (form == ScanForm::kDeclaredWithId) {
    items.push_back(std::format("CAST({} AS BIGINT) * {} + {}", quote_name(kFileNumberColumn),
                                std::int64_t{1} << kRowInFileBits, quote_name(kRowNumberColumn)));
  }
  return join(items);
}

// The list of files goes in as a value, which spares the parser.
duckdb::unique_ptr<duckdb::QueryNode> scan_group(const std::string& columns, FileGroup files, bool passes_extras) {
  auto select = duckdb::CreateViewInfo::ParseSelect(
      std::format("SELECT {} FROM system.main.read_parquet(hive_partitioning := false, explicit_cardinality := {})",
                  columns, files.rows));
  auto& from = select->node->Cast<duckdb::SelectNode>().from_table->Cast<duckdb::TableFunctionRef>();
  auto& arguments = from.function->Cast<duckdb::FunctionExpression>().children;
  arguments.insert(arguments.begin(), duckdb::make_uniq<duckdb::ConstantExpression>(
                                          duckdb::Value::LIST(duckdb::LogicalType::VARCHAR, std::move(files.paths))));
  if (passes_extras) {
    arguments.push_back(duckdb::make_uniq<duckdb::ConstantExpression>(extras_option(files.extras)));
    arguments.back()->SetAlias(kFileExtrasOption);
  }
  return std::move(select->node);
}

}  // namespace

duckdb::unique_ptr<duckdb::SelectStatement> stored_scan(const TableEntry& table, ScanForm form,
                                                        duckdb::ClientContext& context, const FileChoice* chosen) {
  const Manifest& manifest = table.manifest();
  std::map<std::int64_t, FileGroup> groups;
  for (std::size_t place = 0; place < manifest.files.size(); ++place) {
    if (chosen != nullptr && !chosen->contains(place)) {
      continue;
    }
    const StoredFile& file = manifest.files[place];
    FileGroup& group = groups[newest_column_in(file, manifest.definition)];
    group.paths.emplace_back(pattern_of_path(table.path_of(file).native()));
    group.extras.push_back({.number = place, .deleted = chosen != nullptr ? chosen->at(place) : RowSet()});
    group.rows += file.rows;
  }
  auto all = duckdb::make_uniq<duckdb::SetOperationNode>();
  all->setop_type = duckdb::SetOperationType::UNION;
  all->setop_all = true;
  for (auto& [generation, group] : groups) {
    all->children.push_back(scan_group(select_list(manifest.definition, generation, form, context), std::move(group),
                                       chosen != nullptr || form == ScanForm::kDeclaredWithId));
  }
  auto select = duckdb::make_uniq<duckdb::SelectStatement>();
  select->node = all->children.size() == 1 ? std::move(all->children[0]) : std::move(all);
  return select;
}

std::string restored_value(const std::string& value, const StoredColumn& column, duckdb::ClientContext& context) {
  const duckdb::LogicalType declared = declared_type(column, context);
  const std::string typed =
      file_type(declared) == declared ? value : std::format("CAST({} AS {})", value, declared.ToString());
  return column.collation.empty() ? typed : typed + " COLLATE " + quote_name(column.collation);
}

void check_files(const TableEntry& table) {
  for (const StoredFile& file : table.manifest().files) {
    const Path path = table.path_of(file);
    if (const std::uint64_t bytes = size_of_file(path); bytes != file.bytes) {
      throw IoError(std::format("The table's file \"{}\" has changed: it has {} bytes, and the manifest says {}",
                                path.string(), bytes, file.bytes));
    }
  }
}

}  // namespace merganser
