// COPY … TO a folder, with a file from each segment.
#include <algorithm>
#include <array>
#include <format>
#include <map>

#include "client/file_change.h"
#include "client/write_query.h"
#include "duck/sql_text.h"
#include "duckdb/common/file_system.hpp"
#include "duckdb/parser/expression/columnref_expression.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/expression/star_expression.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/statement/copy_statement.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "duckdb/parser/tableref/emptytableref.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

// With these DuckDB names or counts the files, so the coordinator writes them.
constexpr auto kCoordinatorOptions = std::to_array<std::string_view>(
    {"encryption_config", "file_size_bytes", "filename_pattern", "overwrite_or_ignore", "partition_by", "return_files",
     "return_stats", "row_groups_per_file", "write_empty_file"});

enum class IfNotEmpty : std::uint8_t { kFail, kAppend, kOverwrite };

// As in DuckDB, a bare word is a string, and an option without a value is true.
duckdb::Value evaluate(const duckdb::ParsedExpression* expression, const duckdb::SQLStatement& whole,
                       Session& session) {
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
  return session.run_locally(detach_query(node, whole))->Fetch()->GetValue(0, 0);
}

class CopyOptions {
 public:
  CopyOptions(const duckdb::CopyStatement& statement, Session& session) : statement_(&statement), session_(&session) {
    for (const auto& [name, expression] : statement.info->parsed_options) {
      options_[lower_case(name)] = expression.get();
    }
  }

  [[nodiscard]] bool suit_segments() const {
    return std::ranges::none_of(kCoordinatorOptions, [&](auto name) { return options_.contains(std::string(name)); });
  }

  [[nodiscard]] std::string text(const std::string& name, const std::string& otherwise) const {
    const auto found = options_.find(name);
    return found == options_.end() ? otherwise : evaluate(found->second, *statement_, *session_).ToString();
  }

  [[nodiscard]] bool is_set(const std::string& name) const {
    return duckdb::Value(text(name, "false")).DefaultCastAs(duckdb::LogicalType::BOOLEAN).GetValue<bool>();
  }

  // Those that concern one file's contents, as SQL.
  [[nodiscard]] std::string for_segments(const std::string& format) const {
    std::vector<std::string> parts = {"FORMAT " + quote_string(format)};
    for (const auto& [name, expression] : options_) {
      if (name == "format" || name == "per_thread_output" || name == "append" || name == "overwrite" ||
          name == "file_extension" || name == "use_tmp_file") {
        continue;
      }
      if (expression == nullptr) {
        parts.push_back(quote_name(name));
      } else if (name == "force_quote" || name == "field_ids") {  // They hold names of columns.
        parts.push_back(quote_name(name) + ' ' + expression->ToString());
      } else {
        parts.push_back(
            std::format("{} ({})", quote_name(name), evaluate(expression, *statement_, *session_).ToSQLString()));
      }
    }
    return join(parts);
  }

 private:
  const duckdb::CopyStatement* statement_;
  Session* session_;
  std::map<std::string, const duckdb::ParsedExpression*> options_;
};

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

std::string extension_of(const std::string& format, const CopyOptions& options) {
  std::string extension = format;
  const std::string compression = lower_case(options.text("compression", ""));
  if (format != "parquet" && (compression == "gzip" || compression == "zstd")) {
    extension += compression == "gzip" ? ".gz" : ".zst";
  }
  extension = options.text("file_extension", extension);
  if (extension.find('/') != std::string::npos) {
    throw SqlError("FILE_EXTENSION cannot hold a slash");
  }
  return '.' + extension;
}

// The files that were there, if they may stay or go.
std::vector<Path> check_destination(const Path& folder, IfNotEmpty if_not_empty) {
  if (TableStore::is_stored(folder)) {
    throw SqlError(std::format("\"{}\" is a stored table. Use INSERT or CREATE OR REPLACE TABLE.", folder.string()));
  }
  std::vector<Path> existing;
  for (const auto& entry : list_folder(folder)) {
    if (!ScratchFolder::owns_name(entry.path().filename().native())) {
      existing.push_back(entry.path());
    }
  }
  if (!existing.empty() && if_not_empty == IfNotEmpty::kFail) {
    throw IoError(std::format("The folder \"{}\" is not empty. Add the option APPEND or OVERWRITE.", folder.string()));
  }
  const auto subfolder = std::ranges::find_if(existing, [](const Path& p) { return std::filesystem::is_directory(p); });
  if (if_not_empty == IfNotEmpty::kOverwrite && subfolder != existing.end()) {
    throw IoError(std::format("OVERWRITE does not remove folders, such as \"{}\"", subfolder->string()));
  }
  return existing;
}

void publish(const Path& folder, IfNotEmpty if_not_empty, const ScratchFolder& scratch,
             const std::vector<WrittenFile>& written) {
  if (!path_exists(folder)) {
    sync_folder(scratch.path());
    rename_path(scratch.path(), folder);
    sync_folder(folder.parent_path());
    return;
  }
  const std::vector<Path> existing = check_destination(folder, if_not_empty);
  for (const WrittenFile& file : written) {
    rename_path(scratch.path() / file.name, folder / file.name);
  }
  sync_folder(folder);
  for (const Path& path : existing) {
    if (if_not_empty == IfNotEmpty::kOverwrite) {
      std::filesystem::remove(path);
    }
  }
}

// Readers list a folder by name, which must keep the order of the rows: 2 before 10.
std::vector<WrittenFile> pad_numbers(std::vector<WrittenFile> written, const ScratchFolder& scratch,
                                     const std::string& extension) {
  for (WrittenFile& file : written) {
    const std::string padded = std::format("{}{:04}{}", data_file_prefix(scratch.id()), file.number, extension);
    rename_path(scratch.path() / file.name, scratch.path() / padded);
    file.name = padded;
  }
  return written;
}

// Nothing if the target is one file, or is remote.
std::optional<Path> target_folder(const duckdb::CopyStatement& copy, const CopyOptions& options, Session& session) {
  const duckdb::CopyInfo& info = *copy.info;
  auto& file_system = duckdb::FileSystem::GetFileSystem(session.context());
  const std::string target = file_system.ExpandPath(
      info.file_path_expression ? evaluate(info.file_path_expression.get(), copy, session).ToString() : info.file_path);
  if (target.empty() || duckdb::FileSystem::IsRemoteFile(target)) {
    return std::nullopt;
  }
  const bool exists = file_system.DirectoryExists(target);
  if (!exists && !target.ends_with('/') && !options.is_set("per_thread_output")) {
    return std::nullopt;
  }
  Path folder = std::filesystem::weakly_canonical(std::filesystem::absolute(target));
  if (!folder.has_filename()) {
    folder = folder.parent_path();
  }
  if (!exists && (path_exists(folder) || !path_exists(folder.parent_path()))) {
    throw IoError(std::format("Cannot create the folder \"{}\": {}", target,
                              path_exists(folder) ? "a file has that name" : "its parent does not exist"));
  }
  return folder;
}

WriteRequest request_for(const duckdb::SQLStatement& query, const Path& folder, const CopyOptions& options,
                         Session& session) {
  const std::string named = lower_case(folder.extension().native());
  const std::string implied = named == ".parquet" || named == ".json" ? named.substr(1) : "csv";
  const std::string format = lower_case(options.text("format", implied));
  duckdb::vector<std::string> names;
  for (const auto& column : session.describe(query)) {
    names.push_back(column.first);
  }
  duckdb::QueryResult::DeduplicateColumns(names);
  WriteRequest request;
  request.column_names.assign(names.begin(), names.end());
  request.extension = extension_of(format, options);
  request.copy_options = options.for_segments(format);
  return request;
}

}  // namespace

std::optional<FileChange> plan_folder_copy(const duckdb::SQLStatement& statement, Session& session) {
  if (statement.type != duckdb::StatementType::COPY_STATEMENT) {
    return std::nullopt;
  }
  const auto& copy = statement.Cast<duckdb::CopyStatement>();
  const CopyOptions options(copy, session);
  const std::optional<Path> folder =
      !copy.info->is_from && options.suit_segments() ? target_folder(copy, options, session) : std::nullopt;
  if (!folder) {
    return std::nullopt;
  }
  IfNotEmpty if_not_empty = options.is_set("overwrite") ? IfNotEmpty::kOverwrite : IfNotEmpty::kFail;
  if (options.is_set("append")) {
    if_not_empty = IfNotEmpty::kAppend;
  }
  const bool exists = path_exists(*folder);
  if (exists) {
    check_destination(*folder, if_not_empty);
  }
  FileChange change;
  change.query = source_of(copy);
  change.request = request_for(*change.query, *folder, options, session);
  change.scratch_parent = exists ? *folder : folder->parent_path();
  change.commit = [=, extension = change.request.extension](const ScratchFolder* scratch, const auto& written) {
    publish(*folder, if_not_empty, *scratch, pad_numbers(written, *scratch, extension));
  };
  return change;
}

}  // namespace merganser
