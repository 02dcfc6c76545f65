#include "client/writes/staged_copy.h"

#include <unistd.h>

#include "client/writes/copy_options.h"
#include "duckdb/main/settings.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "store/own_files.h"

namespace merganser {
namespace {

namespace fs = std::filesystem;

duckdb::Value with_paths_replaced(const duckdb::Value& value, const std::string& from, const std::string& to) {
  if (value.IsNull()) {
    return value;
  }
  if (value.type() == duckdb::LogicalType::VARCHAR && duckdb::StringValue::Get(value).starts_with(from)) {
    return {to + duckdb::StringValue::Get(value).substr(from.size())};
  }
  if (value.type() != duckdb::LogicalType::LIST(duckdb::LogicalType::VARCHAR)) {
    return value;
  }
  duckdb::vector<duckdb::Value> paths;
  for (const duckdb::Value& path : duckdb::ListValue::GetChildren(value)) {
    paths.push_back(with_paths_replaced(path, from, to));
  }
  return duckdb::Value::LIST(duckdb::LogicalType::VARCHAR, std::move(paths));
}

// RETURN_FILES and RETURN_STATS name the files in the scratch folder, so their paths are changed to the target's.
Rows with_paths_replaced(duckdb::QueryResult& rows, const std::string& from, const std::string& to) {
  auto replaced = duckdb::make_uniq<duckdb::ColumnDataCollection>(duckdb::Allocator::DefaultAllocator(), rows.types);
  while (const auto chunk = rows.Fetch()) {
    for (idx_t column = 0; column < chunk->ColumnCount(); ++column) {
      duckdb::Vector values(rows.types[column]);
      for (idx_t row = 0; row < chunk->size(); ++row) {
        values.SetValue(row, with_paths_replaced(chunk->GetValue(column, row), from, to));
      }
      chunk->data[column].Reference(values);
    }
    replaced->Append(*chunk);
  }
  if (rows.HasError()) {
    rows.ThrowError();
  }
  return duckdb::make_uniq<duckdb::MaterializedQueryResult>(rows.statement_type, rows.properties, rows.names,
                                                            std::move(replaced), rows.client_properties);
}

}  // namespace

Rows run_staged_copy(const duckdb::SQLStatement& statement, Session& session) {
  if (statement.type != duckdb::StatementType::COPY_STATEMENT ||
      statement.Cast<duckdb::CopyStatement>().info->is_from ||
      !duckdb::Settings::Get<duckdb::EnableExternalAccessSetting>(session.context())) {
    return nullptr;
  }
  const CopyOptions options(statement.Cast<duckdb::CopyStatement>(), session);
  std::string target = options.local_target();
  while (target.size() > 1 && target.ends_with('/')) {
    target.pop_back();
  }
  const bool is_folder = options.has_any({"partition_by", "file_size_bytes", "row_groups_per_file"}) ||
                         options.is_set("per_thread_output");
  if (target.empty() || options.has_any({"use_tmp_file"})) {
    return nullptr;
  }

  // Pipes, devices and links are left to DuckDB. So is a target that cannot be written, for which DuckDB has the right
  // error message.
  std::error_code ignored;
  const fs::file_type found = (is_folder ? fs::status(target, ignored) : fs::symlink_status(target, ignored)).type();
  if (found != fs::file_type::not_found && found != (is_folder ? fs::file_type::directory : fs::file_type::regular)) {
    return nullptr;
  }
  const OutputFolder output{
      .path = resolved_path(target), .if_not_empty = options.if_not_empty(), .may_have_subfolders = true};
  const Path scratch_parent = is_folder ? output.scratch_parent() : output.path.parent_path();
  if (::access(scratch_parent.c_str(), W_OK) != 0) {
    return nullptr;
  }
  is_folder ? output.check() : refuse_own_file(output.path);

  // The staged file keeps the target's name, because the name implies the format and the compression.
  const auto scratch = session.make_scratch_folder(scratch_parent);
  const Path staged = scratch->path() / output.path.filename();
  Statement copy = statement.Copy();
  duckdb::CopyInfo& info = *copy->Cast<duckdb::CopyStatement>().info;
  info.file_path.clear();
  info.file_path_expression = duckdb::make_uniq<duckdb::ConstantExpression>(duckdb::Value(staged.string()));
  Rows rows = with_paths_replaced(*session.run(std::move(copy)), staged, target);

  // With WRITE_EMPTY_FILE false, DuckDB may have written nothing.
  if (!path_exists(staged)) {
    return rows;
  }
  if (found != fs::file_type::not_found) {
    sync_files_under(scratch->path());
  }
  is_folder ? output.publish(staged) : rename_path(staged, output.path);
  return rows;
}

}  // namespace merganser
