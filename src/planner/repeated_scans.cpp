#include "planner/repeated_scans.h"

#include "duckdb/common/multi_file/multi_file_states.hpp"

namespace merganser {
namespace {

std::vector<std::pair<std::string, std::string>> file_columns_of(const duckdb::LogicalGet& scan) {
  std::vector<std::pair<std::string, std::string>> columns;
  const auto* files = dynamic_cast<const duckdb::MultiFileBindData*>(scan.bind_data.get());
  if (files == nullptr || files->file_list->IsEmpty()) {
    return columns;
  }
  for (const duckdb::ColumnIndex& column : scan.GetColumnIds()) {
    if (!column.IsVirtualColumn()) {
      columns.emplace_back(files->file_list->GetFirstFile().path, scan.names[column.GetPrimaryIndex()]);
    }
  }
  return columns;
}

}  // namespace

RepeatedScans::RepeatedScans(const Operator& root) { count_scans(root); }

void RepeatedScans::count_scans(const Operator& op) {
  if (const auto* scan = dynamic_cast<const duckdb::LogicalGet*>(&op)) {
    for (const auto& column : file_columns_of(*scan)) {
      ++scans_[column];
    }
  }
  for (const OperatorPtr& child : op.children) {
    count_scans(*child);
  }
}

std::vector<std::string> RepeatedScans::shared_columns(const duckdb::LogicalGet& scan) const {
  std::vector<std::string> names;
  for (const auto& column : file_columns_of(scan)) {
    if (const auto found = scans_.find(column); found != scans_.end() && found->second > 1) {
      names.push_back(column.second);
    }
  }
  return names;
}

}  // namespace merganser
