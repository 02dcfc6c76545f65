// Registered Arrow data, and the table function that scans it on the coordinator.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "duckdb/function/table_function.hpp"
#include "duckdb/main/connection.hpp"
#include "merganser/connection.h"

namespace merganser {

// A frame is Arrow data that was registered under a name. A frame's view calls merganser_frame(name, version). The view
// holds no memory address, so it can be saved with its session.
class ArrowFrames : public duckdb::TableFunctionInfo {
 public:
  // Adds the table function to `database`, which then owns the returned object.
  static ArrowFrames& install(duckdb::DatabaseInstance& database);

  void create_view(const std::string& name, ArrowStreamFactory factory, duckdb::Connection& connection);
  // A version that this connection has not reached comes from a restored session, and stands for the latest version.
  [[nodiscard]] std::shared_ptr<const ArrowStreamFactory> find(const std::string& name, std::size_t version) const;

 private:
  // An old version is kept, because its view may have been renamed, or may come back in a rollback.
  std::map<std::string, std::vector<std::shared_ptr<const ArrowStreamFactory>>> versions_;
};

}  // namespace merganser
