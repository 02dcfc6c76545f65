// Finds the columns that a plan scans more than once, so that the segments unpack their pages only once.
#pragma once

#include <map>

#include "stage/expressions.h"

namespace merganser {

class RepeatedScans {
 public:
  explicit RepeatedScans(const Operator& root);

  // The names of the scan's columns that another scan of the same files reads too.
  [[nodiscard]] std::vector<std::string> shared_columns(const duckdb::LogicalGet& scan) const;

 private:
  void count_scans(const Operator& op);

  std::map<std::pair<std::string, std::string>, int> scans_;  // by first file and column
};

}  // namespace merganser
