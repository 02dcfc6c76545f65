// Everything about a join that is fixed before the join sees a row.
#pragma once

#include <vector>

#include "duckdb/planner/expression.hpp"
#include "exec/join/index_terms.h"
#include "protocol/join_spec.h"

namespace merganser {

struct JoinShape {
  // `condition` is the residual: the part of the join's condition that is not its keys. The residual may be null. It
  // reads the probe columns followed by the build columns.
  JoinShape(JoinSpec join, Types probe, Types build, duckdb::unique_ptr<duckdb::Expression> condition);

  [[nodiscard]] const adapt::JoinTraits& traits() const { return adapt::traits(spec.type); }
  [[nodiscard]] bool keyed() const { return !spec.keys.empty(); }
  [[nodiscard]] bool only_flags_build_rows() const { return traits().settles_build && !traits().emits_pairs; }
  [[nodiscard]] Types residual_build_types() const;

  JoinSpec spec;
  Types probe_types;
  Types build_types;
  duckdb::unique_ptr<duckdb::Expression> residual;

  std::vector<KeySpec> probe_keys;
  std::vector<KeySpec> build_keys;
  std::vector<std::uint32_t> residual_probe_columns;
  std::vector<std::uint32_t> residual_build_columns;
  std::vector<std::uint32_t> stored_columns;  // the build columns that a table must keep
  std::vector<IndexBranch> index_branches;
};

}  // namespace merganser
