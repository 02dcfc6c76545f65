#include "client/writes/partitioned_copy.h"

#include <unistd.h>

#include <format>

#include "base/durable_files.h"
#include "client/writes/copy_options.h"
#include "duck/sql_text.h"

namespace merganser {
namespace {

// DuckDB has the right words for every mistake, so a statement that looks wrong is left to it.
std::optional<WriteRequest> partitioned_request(const duckdb::SQLStatement& query, const CopyOptions& options,
                                                const duckdb::CopyInfo& info, Session& session) {
  const auto columns = session.describe(query);
  duckdb::vector<std::string> names;
  std::ranges::transform(columns, std::back_inserter(names), [](const auto& column) { return column.first; });
  duckdb::QueryResult::DeduplicateColumns(names);
  WriteRequest request;
  std::vector<std::string> quoted;
  for (const std::string& key : options.names("partition_by")) {
    const auto found =
        std::ranges::find(names, lower_case(key), [](const std::string& name) { return lower_case(name); });
    if (found == names.end() || columns[found - names.begin()].second.IsNested()) {
      return std::nullopt;
    }
    request.key_columns.push_back(found - names.begin());
    quoted.push_back(quote_name(*found));
  }
  const std::string format = options.text("format", info.is_format_auto_detected ? "" : info.format);
  if (quoted.empty() || format.empty()) {
    return std::nullopt;
  }
  request.column_names.assign(names.begin(), names.end());
  request.is_partitioned = true;
  request.syncs = false;
  request.copy_options = std::format("{}, PARTITION_BY ({})", options.for_segments(format), join(quoted));
  if (options.has_any({"file_extension"})) {
    request.copy_options += ", FILE_EXTENSION " + quote_string(options.text("file_extension", ""));
  }
  if (options.is_set("append")) {
    request.copy_options += ", APPEND";  // It gives the files random names.
  }
  return request;
}

// Two values may have one folder's name, as on a file system that ignores case. Then both files are kept.
void merge_tree(const Path& from, const Path& to, std::uint32_t segment) {
  for (const auto& entry : list_folder(from)) {
    const Path name = entry.path().filename();
    if (!path_exists(to / name)) {
      rename_path(entry.path(), to / name);
    } else if (entry.is_directory()) {
      merge_tree(entry.path(), to / name, segment);
    } else {
      rename_path(entry.path(), to / std::format("segment{}_{}", segment, name.native()));
    }
  }
}

}  // namespace

std::optional<Answer> copy_to_partitions(const duckdb::SQLStatement& statement, WriteMode mode, Session& session) {
  const auto* copy = dynamic_cast<const duckdb::CopyStatement*>(&statement);
  if (copy == nullptr || copy->info->is_from || session.segment_count() == 1 || !has_external_access(session) ||
      !session.context().config.enable_optimizer) {
    return std::nullopt;
  }
  const CopyOptions options(*copy, session);
  if (!options.has_any({"partition_by"}) || options.local_target().empty() ||
      options.has_any({"encryption_config", "file_size_bytes", "per_thread_output", "return_files", "return_stats",
                       "row_groups_per_file", "use_tmp_file", "write_empty_file"}) ||
      (options.has_any({"append"}) && options.has_any({"overwrite", "overwrite_or_ignore"})) ||
      (options.has_any({"overwrite"}) && options.has_any({"overwrite_or_ignore"}))) {
    return std::nullopt;
  }
  const OutputFolder output{.path = resolved_path(options.local_target()),
                            .if_not_empty = options.if_not_empty(),
                            .may_have_subfolders = true};
  std::error_code ignored;
  const bool exists = path_exists(output.path);
  if ((exists && !std::filesystem::is_directory(output.path, ignored)) ||
      ::access(output.scratch_parent().c_str(), W_OK) != 0) {
    return std::nullopt;
  }
  Select query = source_of(*copy);
  std::optional<WriteRequest> request = partitioned_request(*query, options, *copy->info, session);
  if (!request) {
    return std::nullopt;
  }
  output.check();
  if (mode == WriteMode::kExplain) {
    session.plan(std::move(query), request);
    return no_answer(session);
  }
  const auto scratch = session.make_scratch_folder(output.scratch_parent());
  request->folder = scratch->path();
  const std::vector<WrittenFile> trees = session.write(std::move(query), *request);
  const Path staged = scratch->path() / "all";
  std::filesystem::create_directory(staged);
  for (const WrittenFile& tree : trees) {
    if (path_exists(scratch->path() / tree.name)) {
      merge_tree(scratch->path() / tree.name, staged, tree.stream);
    }
  }
  if (exists) {
    sync_files_under(staged);
  }
  output.publish(staged);
  return count_answer(rows_in(trees), session);
}

}  // namespace merganser
