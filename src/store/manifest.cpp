#include "store/manifest.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <set>

#include "duck/sql_text.h"
#include "store/checked_json.h"

namespace merganser {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UniqueKey, columns, is_primary)

namespace {

constexpr std::string_view kFilePrefix = "part-";
constexpr std::string_view kFileExtension = ".parquet";

// Writes the fields that version 1 lacks, but only those that are in use.
class NewerFields {
 public:
  template <class T>
  void add(Json& object, const char* name, const T& value) {
    if (value != T()) {
      object[name] = value;
      any_ = true;
    }
  }
  [[nodiscard]] bool any() const { return any_; }

 private:
  bool any_ = false;
};

template <class T>
void read_if_present(const Json& object, const char* name, T& value) {
  if (object.contains(name)) {
    value = object[name].get<T>();
  }
}

void read_if_present(const Json& object, const char* name, std::optional<std::string>& value) {
  if (object.contains(name)) {
    value = object[name].get<std::string>();
  }
}

Json encode_column(const StoredColumn& column, NewerFields& newer) {
  Json object{
      {"name", column.name}, {"type", column.type}, {"collation", column.collation}, {"not_null", column.not_null}};
  newer.add(object, "default", column.default_value);
  newer.add(object, "comment", column.comment);
  newer.add(object, "stored_as", column.stored_as);
  newer.add(object, "since", column.since);
  newer.add(object, "earlier_value", column.earlier_value);
  return object;
}

StoredColumn decode_column(const Json& object) {
  StoredColumn column{.name = object.at("name"),
                      .type = object.at("type"),
                      .collation = object.at("collation"),
                      .not_null = object.at("not_null")};
  read_if_present(object, "default", column.default_value);
  read_if_present(object, "comment", column.comment);
  read_if_present(object, "stored_as", column.stored_as);
  read_if_present(object, "since", column.since);
  read_if_present(object, "earlier_value", column.earlier_value);
  return column;
}

Json encode_file(const StoredFile& file, NewerFields& newer) {
  Json object{{"name", file.name}, {"bucket", file.bucket}, {"rows", file.rows}, {"bytes", file.bytes}};
  newer.add(object, "generation", file.generation);
  if (!file.bucket_rows.empty()) {
    object["bucket_rows"] = file.bucket_rows;
  }
  return object;
}

StoredFile decode_file(const Json& object) {
  StoredFile file{
      .name = object.at("name"), .bucket = object.at("bucket"), .rows = object.at("rows"), .bytes = object.at("bytes")};
  read_if_present(object, "generation", file.generation);
  read_if_present(object, "bucket_rows", file.bucket_rows);
  return file;
}

void check_contents(const Manifest& manifest) {
  const TableDefinition& table = manifest.definition;
  require_of_file(!table.columns.empty() && !manifest.files.empty(), "it lists no columns or no files");
  require_of_file(is_bucket_count(table.bucket_count), "its bucket count is unknown");
  const auto check_key = [&](const std::vector<std::string>& key) {
    for (const std::string& column : key) {
      require_of_file(std::ranges::count(table.columns, column, &StoredColumn::name) == 1,
                      "a key is not one of its columns");
    }
  };
  check_key(table.key_columns);
  std::ranges::for_each(table.unique_keys, check_key, &UniqueKey::columns);
  std::set<std::string_view> names;
  for (const StoredFile& file : manifest.files) {
    require_of_file(is_data_file_name(file.name), "it lists a file that is not the table's");
    require_of_file(names.insert(file.name).second, "it lists a file twice");
    require_of_file(file.bucket < table.bucket_count, "a bucket is out of range");
    const std::vector<std::uint32_t>& packed = file.bucket_rows;
    require_of_file(packed.empty() || (packed.size() == table.bucket_count &&
                                       std::reduce(packed.begin(), packed.end(), std::uint64_t{0}) == file.rows),
                    "a file's buckets do not add up to its rows");
  }
}

}  // namespace

std::size_t TableDefinition::position_of(std::string_view column) const {
  const auto lower_name = [](const StoredColumn& candidate) { return lower_case(candidate.name); };
  return std::ranges::find(columns, lower_case(column), lower_name) - columns.begin();
}

std::string encode_manifest(const Manifest& manifest) {
  const TableDefinition& table = manifest.definition;
  NewerFields newer;
  Json content{{"table_id", manifest.table_id},
               {"key_columns", table.key_columns},
               {"hash_version", kTableHashVersion},
               {"bucket_count", table.bucket_count}};
  for (const StoredColumn& column : table.columns) {
    content["columns"].push_back(encode_column(column, newer));
  }
  for (const StoredFile& file : manifest.files) {
    content["files"].push_back(encode_file(file, newer));
  }
  newer.add(content, "unique_keys", table.unique_keys);
  newer.add(content, "checks", table.checks);
  newer.add(content, "comment", table.comment);
  newer.add(content, "generation", table.generation);
  const bool fits_version_1 = !newer.any() && table.bucket_count == kTableBuckets;
  content["version"] = fits_version_1 ? 1 : kNewestManifestVersion;
  // The first release takes each file of a table with keys for one bucket, so it must not see the keys.
  if (fits_version_1 && !std::ranges::all_of(manifest.files, std::ranges::empty, &StoredFile::bucket_rows)) {
    content["packed_key_columns"] = std::exchange(content["key_columns"], Json::array());
  }
  return encode_checked(std::move(content));
}

Manifest decode_manifest(std::string_view text, std::string_view path) {
  const CheckedFile checked{.kind = "manifest",
                            .path = path,
                            .remedy = "Restore it, or remove it to read the folder as plain Parquet.",
                            .versions = {{"version", kNewestManifestVersion}, {"hash_version", kTableHashVersion}}};
  Manifest manifest;
  decode_checked(text, checked, [&](const Json& content) {
    TableDefinition& table = manifest.definition;
    manifest.table_id = content.at("table_id");
    std::ranges::transform(content.at("columns"), std::back_inserter(table.columns), decode_column);
    std::ranges::transform(content.at("files"), std::back_inserter(manifest.files), decode_file);
    content.at("key_columns").get_to(table.key_columns);
    content.at("bucket_count").get_to(table.bucket_count);
    read_if_present(content, "packed_key_columns", table.key_columns);
    read_if_present(content, "unique_keys", table.unique_keys);
    read_if_present(content, "checks", table.checks);
    read_if_present(content, "comment", table.comment);
    read_if_present(content, "generation", table.generation);
    check_contents(manifest);
  });
  return manifest;
}

const Manifest& TableVersion::manifest() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  if (!manifest_) {
    manifest_ = decode_manifest(text_, path_.native());
    text_ = std::string();
  }
  return *manifest_;
}

void drop_empty_files(std::vector<StoredFile>& files) {
  const auto is_empty = [](const StoredFile& file) { return file.rows == 0; };
  if (!std::ranges::all_of(files, is_empty)) {
    std::erase_if(files, is_empty);
  } else if (files.size() > 1) {
    files.erase(files.begin(), files.end() - 1);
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
