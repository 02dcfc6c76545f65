#include "duck/readers/partitions.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "duck/readers/text_values.h"
#include "duckdb/common/exception/binder_exception.hpp"
#include "duckdb/common/hive_partitioning.hpp"

namespace merganser {
namespace {

struct Folder {
  std::size_t start = 0;  // where the folder's name starts in the path
  std::size_t end = 0;
  std::string column;  // empty for a plain folder
  std::string value;
};

// Returns the path's folders, starting with the one nearest to the file.
std::vector<Folder> folders_of(const std::string& path) {
  std::vector<Folder> folders;
  for (std::size_t start = 0, end = 0; (end = path.find_first_of("/\\", start)) != std::string::npos; start = end + 1) {
    const auto parsed = duckdb::HivePartitioning::Parse(path.substr(start, end + 1 - start));
    folders.push_back(parsed.empty() ? Folder{start, end, "", ""}
                                     : Folder{start, end, parsed.begin()->first, parsed.begin()->second});
  }
  std::ranges::reverse(folders);
  return folders;
}

}  // namespace

std::map<std::string, std::string> partition_values(const std::string& path) {
  std::map<std::string, std::string> values;
  for (const Folder& folder : folders_of(path)) {
    if (!folder.column.empty()) {
      values.emplace(folder.column, folder.value);
    }
  }
  return values;
}

PartitionTypes partition_types(const std::vector<std::string>& paths) {
  using enum duckdb::LogicalTypeId;
  static const std::vector<Reading> readings = {BIGINT, {DATE, "%Y-%m-%d"}, TIMESTAMP, VARCHAR};
  const auto first = partition_values(paths.front());
  std::map<std::string, TextColumn> columns;
  for (const std::string& path : paths) {
    const auto values = partition_values(path);
    if (!std::ranges::equal(std::views::keys(values), std::views::keys(first))) {
      throw duckdb::BinderException(
          std::format(R"(Hive partition mismatch between file "{}" and "{}")", paths.front(), path));
    }
    for (const auto& [name, value] : values) {
      TextColumn& column = columns[name];
      if (!value.empty() && !duckdb::StringUtil::CIEquals(value, "NULL") && value != "__HIVE_DEFAULT_PARTITION__") {
        column.add(value, '.', readings);
      }
    }
  }
  PartitionTypes types;
  for (const auto& [name, column] : columns) {
    types[name] = column.best().type;
  }
  return types;
}

std::string with_only_partitions(std::string path, const PartitionTypes& columns) {
  duckdb::case_insensitive_set_t seen;
  for (const Folder& folder : folders_of(path)) {
    if (!folder.column.empty() && (!columns.contains(folder.column) || !seen.insert(folder.column).second)) {
      path[folder.start + folder.column.size()] = '?';
    }
  }
  return path;
}

std::vector<std::string> columns_above(const std::vector<std::string>& paths, bool far_only) {
  std::size_t shared = paths.front().size();
  for (const std::string& path : paths) {
    shared = std::min<std::size_t>(shared, std::ranges::mismatch(path, paths.front()).in1 - path.begin());
  }
  std::vector<std::string> columns;
  duckdb::case_insensitive_set_t seen;
  bool is_far = false;
  for (const Folder& folder : folders_of(paths.front())) {
    is_far |= folder.column.empty();
    if (!folder.column.empty() && seen.insert(folder.column).second && folder.end < shared && (is_far || !far_only)) {
      columns.push_back(folder.column);
    }
  }
  return columns;
}

}  // namespace merganser
