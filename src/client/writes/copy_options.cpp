#include "client/writes/copy_options.h"

#include <algorithm>
#include <format>

#include "client/writes/writing.h"
#include "duck/sql_text.h"
#include "duckdb/common/file_system.hpp"
#include "duckdb/parser/expression/columnref_expression.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/expression/function_expression.hpp"
#include "duckdb/parser/expression/star_expression.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "duckdb/parser/tableref/emptytableref.hpp"

namespace merganser {

CopyOptions::CopyOptions(const duckdb::CopyStatement& statement, Session& session)
    : statement_(statement), session_(session) {
  for (const auto& [name, expression] : statement.info->parsed_options) {
    options_[lower_case(name)] = expression.get();
  }
}

// As in DuckDB, a bare word is a string, and an option without a value is true.
duckdb::Value CopyOptions::evaluate(const duckdb::ParsedExpression* expression) const {
  if (expression == nullptr) {
    return duckdb::Value::BOOLEAN(true);
  }
  if (expression->GetExpressionClass() == duckdb::ExpressionClass::COLUMN_REF) {
    return {expression->Cast<duckdb::ColumnRefExpression>().GetColumnName()};
  }
  if (expression->GetExpressionClass() == duckdb::ExpressionClass::CONSTANT) {
    return expression->Cast<duckdb::ConstantExpression>().value;
  }
  duckdb::SelectNode node;
  node.select_list.push_back(expression->Copy());
  node.from_table = duckdb::make_uniq<duckdb::EmptyTableRef>();
  return session_.run_locally(detach_query(node, statement_))->Fetch()->GetValue(0, 0);
}

std::string CopyOptions::target() const {
  const duckdb::CopyInfo& info = *statement_.info;
  return info.file_path_expression ? evaluate(info.file_path_expression.get()).ToString() : info.file_path;
}

std::string CopyOptions::local_target() const {
  const std::string path = duckdb::FileSystem::GetFileSystem(session_.context()).ExpandPath(target());
  return path.find("://") == std::string::npos && !path.starts_with("file:") ? path : "";
}

IfNotEmpty CopyOptions::if_not_empty() const {
  if (is_set("append") || is_set("overwrite_or_ignore")) {
    return IfNotEmpty::kAppend;
  }
  return is_set("overwrite") ? IfNotEmpty::kOverwrite : IfNotEmpty::kFail;
}

bool CopyOptions::has_any(std::initializer_list<const char*> names) const {
  return std::ranges::any_of(names, [&](const char* name) { return options_.contains(name); });
}

std::string CopyOptions::text(const std::string& name, const std::string& otherwise) const {
  const auto found = options_.find(name);
  return found == options_.end() ? otherwise : evaluate(found->second).ToString();
}

bool CopyOptions::is_set(const std::string& name) const {
  return duckdb::Value(text(name, "false")).DefaultCastAs(duckdb::LogicalType::BOOLEAN).GetValue<bool>();
}

std::vector<std::string> CopyOptions::names(const std::string& option) const {
  const auto found = options_.find(option);
  if (found == options_.end() || found->second == nullptr) {
    return {};
  }
  std::vector<const duckdb::ParsedExpression*> items{found->second};
  if (const auto* row = dynamic_cast<const duckdb::FunctionExpression*>(items[0]);
      row != nullptr && row->function_name == "row") {
    items.clear();
    std::ranges::transform(row->children, std::back_inserter(items), [](const auto& item) { return item.get(); });
  }
  std::vector<std::string> names;
  for (const duckdb::ParsedExpression* item : items) {
    using enum duckdb::ExpressionClass;
    if (item->GetExpressionClass() != COLUMN_REF && item->GetExpressionClass() != CONSTANT) {
      return {};
    }
    names.push_back(evaluate(item).ToString());
  }
  return names;
}

std::string CopyOptions::for_segments(const std::string& format) const {
  std::vector<std::string> parts = {"FORMAT " + quote_string(format)};
  for (const auto& [name, expression] : options_) {
    if (name == "format" || name == "per_thread_output" || name == "append" || name == "overwrite" ||
        name == "file_extension" || name == "use_tmp_file" || name == "partition_by") {
      continue;
    }
    if (expression == nullptr) {
      parts.push_back(quote_name(name));
    } else if (name == "force_quote" || name == "field_ids") {  // These options hold column names.
      parts.push_back(quote_name(name) + ' ' + expression->ToString());
    } else {
      parts.push_back(std::format("{} ({})", quote_name(name), evaluate(expression).ToSQLString()));
    }
  }
  return join(parts);
}

Select source_of(const duckdb::CopyStatement& copy) {
  const duckdb::CopyInfo& info = *copy.info;
  if (info.select_statement) {
    return detach_query(*info.select_statement, copy);
  }
  auto table = duckdb::make_uniq<duckdb::BaseTableRef>();
  table->catalog_name = info.catalog;
  table->schema_name = info.schema;
  table->table_name = info.table;
  duckdb::SelectNode node;
  node.from_table = std::move(table);
  for (const std::string& column : info.select_list) {
    node.select_list.push_back(duckdb::make_uniq<duckdb::ColumnRefExpression>(column));
  }
  if (node.select_list.empty()) {
    node.select_list.push_back(duckdb::make_uniq<duckdb::StarExpression>());
  }
  return detach_query(node, copy);
}

Path resolved_path(const std::string& path) {
  const Path resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

void sync_files_under(const Path& folder) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    OpenFile(entry.path(), OpenFile::Mode::kRead).sync();
  }
}

}  // namespace merganser
