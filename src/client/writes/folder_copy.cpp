#include "client/writes/folder_copy.h"

#include <format>

#include "client/writes/copy_options.h"
#include "duck/sql_text.h"
#include "duck/urls.h"
#include "merganser/error.h"

namespace merganser {
namespace {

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

bool lets_duckdb_name_files(const CopyOptions& options) {
  return options.has_any({"encryption_config", "file_size_bytes", "filename_pattern", "overwrite_or_ignore",
                          "partition_by", "return_files", "return_stats", "row_groups_per_file", "write_empty_file"});
}

// Returns nothing if the target is one file, or is remote.
std::optional<Path> target_folder(const CopyOptions& options) {
  const std::string target = options.local_target();
  std::error_code ignored;
  const bool exists = std::filesystem::is_directory(target, ignored);
  if (target.empty() || (!exists && !target.ends_with('/') && !options.is_set("per_thread_output"))) {
    return std::nullopt;
  }
  Path folder = resolved_path(target);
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
  request.pads_numbers = true;
  request.extension = extension_of(format, options);
  request.copy_options = options.for_segments(format);
  request.keeps_signs_of_zeros = format == "parquet" && !options.has_any({"dictionary_size_limit"});
  return request;
}

// An object store has no rename, so the files appear one by one. Old ones are removed only once all new ones are there.
Answer copy_to_prefix(const duckdb::CopyStatement& copy, const CopyOptions& options, WriteMode mode, Session& session) {
  require_external_access(session);
  std::string prefix = options.target();
  prefix.erase(prefix.find_last_not_of('/') + 1);
  Select query = source_of(copy);
  WriteRequest request = request_for(*query, prefix, options, session);
  if (mode == WriteMode::kExplain) {
    session.plan(std::move(query), request);
    return no_answer(session);
  }
  duckdb::FileSystem& files = duckdb::FileSystem::GetFileSystem(session.context());
  const auto matching = [&](const std::string& pattern) {
    duckdb::vector<std::string> paths;
    run_harmlessly(session.context(), [&] {
      std::ranges::transform(files.GlobFiles(pattern_of_path(prefix) + pattern, duckdb::FileGlobOptions::ALLOW_EMPTY),
                             std::back_inserter(paths), &duckdb::OpenFileInfo::path);
    });
    return paths;
  };
  const auto remove = [&](const duckdb::vector<std::string>& paths) {
    run_harmlessly(session.context(), [&] { files.RemoveFiles(paths); });
  };
  const duckdb::vector<std::string> old = options.is_set("append") ? duckdb::vector<std::string>() : matching("/**");
  if (!old.empty() && !options.is_set("overwrite")) {
    throw IoError(std::format("\"{}\" is not empty. Give the option APPEND or OVERWRITE.", without_url_keys(prefix)));
  }
  if (std::ranges::any_of(
          old, [&](const std::string& path) { return path.find('/', prefix.size() + 1) != std::string::npos; })) {
    throw IoError(std::format("\"{}\" has subfolders, which OVERWRITE does not remove", without_url_keys(prefix)));
  }
  request.folder = prefix;
  request.prefix = data_file_prefix(make_unique_id());
  std::vector<WrittenFile> written;
  try {
    written = session.write(std::move(query), request);
  } catch (...) {
    try {
      session.end_statement();
      session.context().ClearInterrupt();
      remove(matching('/' + request.prefix + '*'));
    } catch (const std::exception&) {
      // The first error says more.
    }
    throw;
  }
  remove(old);
  return count_answer(rows_in(written), session);
}

}  // namespace

std::optional<Answer> copy_to_folder(const duckdb::SQLStatement& statement, WriteMode mode, Session& session) {
  if (statement.type != duckdb::StatementType::COPY_STATEMENT) {
    return std::nullopt;
  }
  const auto& copy = statement.Cast<duckdb::CopyStatement>();
  const CopyOptions options(copy, session);
  if (copy.info->is_from || lets_duckdb_name_files(options)) {
    return std::nullopt;
  }
  if (const std::string target = options.target(); duckdb::FileSystem::IsRemoteFile(target) &&
                                                   target.find('?') == std::string::npos &&
                                                   (target.ends_with('/') || options.is_set("per_thread_output"))) {
    return copy_to_prefix(copy, options, mode, session);
  }
  const std::optional<Path> folder = target_folder(options);
  if (!folder) {
    return std::nullopt;
  }
  const OutputFolder output{.path = *folder, .if_not_empty = options.if_not_empty()};
  output.check();
  require_external_access(session);

  Select query = source_of(copy);
  WriteRequest request = request_for(*query, *folder, options, session);
  if (mode == WriteMode::kExplain) {
    session.plan(std::move(query), request);
    return no_answer(session);
  }
  const auto scratch = session.make_scratch_folder(output.scratch_parent());
  request.folder = scratch->path();
  request.prefix = data_file_prefix(scratch->id());
  const std::vector<WrittenFile> written = session.write(std::move(query), request);
  output.publish(scratch->path());
  return count_answer(rows_in(written), session);
}

}  // namespace merganser
