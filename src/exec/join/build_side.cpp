#include "exec/join/build_side.h"

#include "duck/parallel_for.h"

namespace merganser {
namespace {

// Other joins of the stage may have to go in passes, and need room for their units.
std::uint64_t budget_for_one_table(const MemoryBudget& memory) {
  const std::uint64_t available = memory.available(MemoryUse::kTable);
  const std::uint64_t spared = memory.share(MemoryUse::kTable) / 4;
  return available > 2 * spared ? available - spared : available / 4;
}

}  // namespace

std::unique_ptr<BuildSide> BuildSide::prepare(const JoinContext& context, JoinShape shape, SliceSource& rows) {
  auto side = std::make_unique<BuildSide>(context, std::move(shape));
  const std::size_t threads = thread_count(context.client);
  BuildRows collected;
  if (side->shape.spec.passes == 1 && !context.memory.spill_is_forced()) {
    collected = collect_build_rows(context, side->shape, rows, budget_for_one_table(context.memory), threads);
  }
  if (collected.complete) {
    context.record.build_rows += collected.rows;
    side->table = build_table(side->context, side->shape, std::move(collected), threads);
  } else {
    side->spilled = std::make_unique<SpilledJoin>(side->context, side->shape, std::move(collected), rows);
  }
  return side;
}

}  // namespace merganser
