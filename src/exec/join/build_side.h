// A join's build side on one segment, ready to be probed. The segment's threads make it before the stage's pipelines
// start, and then hand it to the JoinOperator.
#pragma once

#include "exec/join/spilled_join.h"

namespace merganser {

class BuildSide {
 public:
  // Reads all of `rows`. They become one table if that fits in memory, and otherwise a join in passes.
  [[nodiscard]] static std::unique_ptr<BuildSide> prepare(const JoinContext& context, JoinShape shape,
                                                          SliceSource& rows);

  BuildSide(const JoinContext& join_context, JoinShape join_shape)
      : context(join_context), shape(std::move(join_shape)) {}

  const JoinContext context;
  JoinShape shape;
  // Exactly one of these two is set.
  std::unique_ptr<JoinTable> table;
  std::unique_ptr<SpilledJoin> spilled;
};

}  // namespace merganser
