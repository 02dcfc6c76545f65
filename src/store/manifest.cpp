#include "store/manifest.h"

#include <xxhash.h>

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <set>

#include "base/durable_files.h"
#include "merganser/error.h"

namespace merganser {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredColumn, name, type, collation, not_null)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredFile, name, bucket, rows, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, table_id, columns, key_columns, files)

namespace {

using Json = nlohmann::json;

constexpr std::string_view kFilePrefix = "part-";
constexpr std::string_view kFileExtension = ".parquet";
constexpr int kMaxDepth = 8;

void require(bool condition, const char* complaint) {
  if (!condition) {
    throw std::invalid_argument(complaint);
  }
}

// The checksum covers the compact JSON with sorted keys, so the file's white space and line ends may change.
std::string checksum_of(const Json& content) {
  const std::string text = content.dump();
  return std::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

Json parse(std::string_view text) {
  require(text.size() < kMaxManifestBytes, "it is too large");
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    require(depth <= kMaxDepth, "it is nested too deeply");
    return true;
  };
  Json content = Json::parse(text, limit_depth, /*allow_exceptions=*/false);
  require(content.is_object(), "it is not a whole JSON object");
  return content;
}

void check_version(const Json& content, const char* field, std::uint32_t known, std::string_view path) {
  const Json& version = content.at(field);
  require(version.is_number_unsigned() && version != 0, "a version is not a positive number");
  if (version > known) {
    throw IoError(
        std::format("The manifest \"{}\" has {} {}, and this Merganser reads up to {}. Use a newer Merganser.", path,
                    field, version.dump(), known));
  }
}

void check_contents(const Manifest& manifest) {
  require(!manifest.columns.empty() && !manifest.files.empty(), "it lists no columns or no files");
  for (const std::string& key : manifest.key_columns) {
    require(std::ranges::count(manifest.columns, key, &StoredColumn::name) == 1, "a key is not one of its columns");
  }
  std::set<std::string_view> names;
  for (const StoredFile& file : manifest.files) {
    require(is_data_file_name(file.name), "it lists a file that is not the table's");
    require(names.insert(file.name).second, "it lists a file twice");
    require(file.bucket < kTableBuckets, "a bucket is out of range");
  }
}

}  // namespace

std::string encode_manifest(const Manifest& manifest) {
  Json content = manifest;
  content["version"] = kManifestVersion;
  content["hash_version"] = kTableHashVersion;
  content["bucket_count"] = kTableBuckets;
  content["checksum"] = checksum_of(content);
  return content.dump(1) + '\n';
}

Manifest decode_manifest(std::string_view text, std::string_view path) {
  const auto damaged = [&](std::string_view cause) {
    return IoError(
        std::format("The manifest \"{}\" is damaged: {}. Restore it, or remove it to read the folder as plain Parquet.",
                    path, cause));
  };
  try {
    Json content = parse(text);
    check_version(content, "version", kManifestVersion, path);
    check_version(content, "hash_version", kTableHashVersion, path);
    const Json checksum = content.at("checksum");
    content.erase("checksum");
    require(checksum == checksum_of(content), "its checksum does not match");
    require(content.at("bucket_count") == kTableBuckets, "its bucket count is unknown");
    auto manifest = content.get<Manifest>();
    check_contents(manifest);
    return manifest;
  } catch (const Json::exception&) {
    throw damaged("a field is missing or has the wrong type");
  } catch (const std::invalid_argument& complaint) {
    throw damaged(complaint.what());
  }
}

std::string data_file_prefix(std::string_view write_id) { return std::format("{}{}-", kFilePrefix, write_id); }

bool is_data_file_name(std::string_view name) {
  if (!name.starts_with(kFilePrefix) || !name.ends_with(kFileExtension)) {
    return false;
  }
  name.remove_prefix(kFilePrefix.size());
  name.remove_suffix(kFileExtension.size());
  const std::size_t dash = name.find('-');
  if (dash == std::string_view::npos || !is_unique_id(name.substr(0, dash))) {
    return false;
  }
  const std::string_view number = name.substr(dash + 1);
  return !number.empty() && number.find_first_not_of("0123456789") == std::string_view::npos &&
         (number == "0" || !number.starts_with('0'));
}

}  // namespace merganser
