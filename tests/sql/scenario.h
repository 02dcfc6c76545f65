// Tables, a reference and a cluster, for tests of which path a query takes. Every answer is checked on the way.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/profile_reader.h"
#include "support/reference.h"
#include "support/session.h"

namespace merganser::testing {

class Scenario {
 public:
  explicit Scenario(const std::vector<TableSpec>& tables);

  // Fails the test unless the rows are DuckDB's. Balancing is off unless `settings` asks for it, as it makes sizes
  // vary.
  Profile check(int segments, const std::string& sql, const SettingValues& settings = {}, Order order = Order::kAny);
  // The same, for a query with one join.
  JoinProfile check_join(int segments, const std::string& sql, const SettingValues& settings = {});

  // One thread a segment, so that sizes and samples repeat.
  Session& session(int segments);
  Reference& reference() { return reference_; }

 private:
  TempFolder data_;
  Reference reference_;
  std::map<std::string, Answer> answers_;
  std::map<int, Session> sessions_;
};

// A query whose one row changes if any output row of the join of `l` and `r`, both with an id, does.
[[nodiscard]] std::string checksum_of(const std::string& l, const std::string& type, const std::string& r,
                                      const std::string& condition);

}  // namespace merganser::testing
