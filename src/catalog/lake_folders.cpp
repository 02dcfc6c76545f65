#include "catalog/lake_folders.h"

#include <charconv>
#include <format>
#include <nlohmann/json.hpp>

#include "base/durable_files.h"
#include "duck/sql_text.h"
#include "duckdb/main/extension_helper.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

constexpr std::string_view kMetadataFolder = "metadata/";
constexpr std::string_view kMetadataSuffix = ".metadata.json";
constexpr std::string_view kVersionHint = "metadata/version-hint.text";

void require_extension(const std::string& name, const std::string& folder, duckdb::ClientContext& context) {
  if (!context.db->ExtensionIsLoaded(name) && !duckdb::ExtensionHelper::TryAutoLoadExtension(context, name)) {
    throw SqlError(std::format(
        "The table in \"{0}\" needs DuckDB's {1} extension, which is not loaded. Run: INSTALL {1}; LOAD {1};", folder,
        name));
  }
}

std::string read_whole(const std::string& path, duckdb::ClientContext& context) {
  const auto file = duckdb::FileSystem::GetFileSystem(context).OpenFile(path, duckdb::FileFlags::FILE_FLAGS_READ);
  std::string text(file->GetFileSize(), '\0');
  file->Read(text.data(), text.size(), 0);
  return text;
}

// Writers name them v12.metadata.json or 00012-<id>.metadata.json.
std::optional<std::uint64_t> version_of(std::string_view file) {
  if (!file.starts_with(kMetadataFolder) || !file.ends_with(kMetadataSuffix)) {
    return std::nullopt;
  }
  file.remove_prefix(kMetadataFolder.size());
  file.remove_prefix(file.starts_with('v') ? 1 : 0);
  std::uint64_t version = 0;
  const auto [end, error] = std::from_chars(file.begin(), file.end(), version);
  return error == std::errc() && (*end == '-' || *end == '.') ? std::optional(version) : std::nullopt;
}

// The one that the hint names, or else the newest.
std::optional<std::string> current_metadata(const std::string& folder, const std::vector<std::string>& files,
                                            duckdb::ClientContext& context) {
  std::multimap<std::uint64_t, std::string> versions;
  for (const std::string& file : files) {
    if (const std::optional<std::uint64_t> version = version_of(file)) {
      versions.emplace(*version, file);
    }
  }
  if (versions.empty()) {
    return std::nullopt;
  }
  if (std::ranges::count(files, kVersionHint) != 0) {
    const std::string hint(trim(read_whole(std::format("{}/{}", folder, kVersionHint), context)));
    const auto is_hinted = [&](const auto& version) {
      return std::to_string(version.first) == hint ||
             version.second == std::format("{}{}{}", kMetadataFolder, hint, kMetadataSuffix) ||
             version.second.substr(kMetadataFolder.size()) == hint;
    };
    if (std::erase_if(versions, std::not_fn(is_hinted)); versions.empty()) {
      throw IoError(std::format(R"("{}/{}" names a version that does not exist)", folder, kVersionHint));
    }
  }
  const auto& [newest, file] = *versions.rbegin();
  if (versions.count(newest) > 1) {
    throw IoError(
        std::format("\"{}\" has several metadata files of version {}, and only its catalog knows which was "
                    "committed. Name that one in iceberg_scan().",
                    folder, newest));
  }
  return file;
}

// Iceberg's paths are absolute. A table that was copied must be read where it now lies.
bool has_moved(const std::string& folder, const std::string& metadata, duckdb::ClientContext& context) {
  const auto content =
      nlohmann::json::parse(read_whole(folder + '/' + metadata, context), nullptr, /*allow_exceptions=*/false);
  if (!content.is_object() || !content.contains("location") || !content["location"].is_string()) {
    return false;  // It is compressed, or the extension will say what is wrong with it.
  }
  std::string location = content["location"];
  location.erase(0, location.starts_with("file:") ? std::string_view("file:").size() : 0);
  std::error_code is_remote_or_gone;
  return location != folder && location != folder + '/' &&
         !std::filesystem::equivalent(location, folder, is_remote_or_gone);
}

}  // namespace

std::optional<std::string> lake_query(const std::string& folder, const std::vector<std::string>& files,
                                      duckdb::ClientContext& context) {
  if (std::ranges::any_of(files, [](const std::string& file) { return file.starts_with("_delta_log/"); })) {
    require_extension("delta", folder, context);
    return std::format("FROM delta_scan({})", quote_string(folder));
  }
  const std::optional<std::string> metadata = current_metadata(folder, files, context);
  if (!metadata) {
    return std::nullopt;
  }
  require_extension("avro", folder, context);
  require_extension("iceberg", folder, context);
  const std::string version =
      metadata->substr(kMetadataFolder.size(), metadata->size() - kMetadataFolder.size() - kMetadataSuffix.size());
  const bool is_compressed = version.ends_with(".gz");
  return std::format(
      "FROM iceberg_scan({}, version = {}, version_name_format = '%s%s.metadata.json', "
      "metadata_compression_codec = '{}', allow_moved_paths = {})",
      quote_string(folder), quote_string(version.substr(0, version.size() - (is_compressed ? 3 : 0))),
      is_compressed ? "gzip" : "none", has_moved(folder, *metadata, context));
}

std::optional<std::string> lake_query(const std::string& folder, duckdb::ClientContext& context) {
  std::vector<std::string> files;
  std::error_code missing;
  if (std::filesystem::is_directory(Path(folder) / "_delta_log", missing)) {
    files.emplace_back("_delta_log/");
  }
  for (const auto& entry : std::filesystem::directory_iterator(Path(folder) / kMetadataFolder, missing)) {
    files.push_back(std::string(kMetadataFolder) + entry.path().filename().native());
  }
  return lake_query(folder, files, context);
}

}  // namespace merganser
