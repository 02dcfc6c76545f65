#include "exec/group/group_operator.h"

#include "base/core_cache.h"
#include "duck/parallel_for.h"
#include "exec/group/full_table.h"
#include "exec/group/group_table.h"
#include "exec/hold/hold_writer.h"

namespace merganser {
namespace {

constexpr std::uint64_t kForcedTableBytes = 4096;
// A table that was not worth filling gets another try once so many times its rows have passed it.
constexpr std::uint64_t kRowsPassedPerRowTried = 16;
constexpr std::uint64_t kRowsWorthAThread = 16 * kBatchRows;

// If states cannot leave their tables, all threads' tables together may take 1 / kPartsOfLimit of the memory limit.
constexpr std::uint64_t kPartsOfLimit = 8;

// A thread's table turns dense once it has met one in this many of the keys within their bounds.
constexpr std::uint64_t kKeysPerGroupMet = 16;
constexpr std::uint64_t kLargestDenseBytes = std::uint64_t{1} << 30;

// Rows that pass the table would reach such an aggregate after later ones.
bool keeps_first_value(const GroupShape::Call& call) {
  const std::string& name = call.aggregate->function.name;
  return name == "first" || name == "any_value" || name == "arbitrary";
}

struct SharedSinkState : duckdb::GlobalSinkState {
  std::shared_ptr<Hold> partials;
  std::shared_ptr<Hold> ungrouped_rows;
  std::uint32_t units = 1;
  std::mutex mutex;  // guards the members below
  std::vector<std::unique_ptr<GroupTable>> kept_tables;
  std::uint64_t kept_bytes = 0;
};

struct OwnSinkState : duckdb::LocalSinkState {
  OwnSinkState(const GroupShape& shape, SharedSinkState& shared, std::uint64_t table_bytes)
      : table(std::make_unique<GroupTable>(shape, shared.partials->memory())),
        writer(*shared.partials, {.keys = shape.key_specs, .bucketing = Bucketing::kForSpilling}),
        limit(table_bytes),
        may_become_dense(shape.dense_key_bounds && shape.dense_key_bounds->span() < kLargestDenseBytes / shape.stride &&
                         !shared.partials->memory().spill_is_forced()) {}

  void empty_table(const Types& types) {
    if (table->is_dense()) {
      table->pack_dense_rows();
    }
    groups_emptied += table->size();
    DataChunk partial;
    partial.Initialize(duckdb::Allocator::DefaultAllocator(), types, std::clamp<idx_t>(table->size(), 1, kBatchRows));
    for (std::uint32_t group = 0; group < table->size(); group += kBatchRows) {
      partial.Reset();
      table->read_partial({.begin = group, .end = std::min<std::uint32_t>(group + kBatchRows, table->size())}, partial);
      writer.append(partial);
    }
  }

  // Returns whether a dense table has taken the rows. Statistics may be wrong, and the table then goes back to hashing.
  bool add_densely(const GroupShape& shape, DataChunk& rows) {
    if (may_become_dense && (groups_emptied + table->size()) * kKeysPerGroupMet > shape.dense_key_bounds->span()) {
      may_become_dense = false;
      empty_table(shape.partial_types);
      table->clear(/*frees_memory=*/false);
      table->become_dense();
    }
    if (!table->is_dense()) {
      return false;
    }
    if (table->add_dense_input(rows)) {
      return true;
    }
    empty_table(shape.partial_types);
    table->clear(/*frees_memory=*/true);
    return false;
  }

  void pass_rows(std::uint64_t rows, const GroupShape& shape, SharedSinkState& shared) {
    rows_to_pass = rows;
    if (!overflow) {
      overflow.emplace(*shared.ungrouped_rows, HoldSpec{.keys = shape.key_specs, .bucketing = Bucketing::kForSpilling});
    }
  }

  void finish(const GroupShape& shape, SharedSinkState& shared) {
    empty_table(shape.partial_types);
    writer.finish();
    if (overflow) {
      overflow->finish();
    }
    if (shape.has_plain_states) {
      return table->clear(true);
    }
    const std::scoped_lock lock(shared.mutex);
    shared.kept_bytes += table->bytes();
    shared.kept_tables.push_back(std::move(table));
  }

  std::unique_ptr<GroupTable> table;
  HoldWriter writer;
  // Takes the input rows that pass the table. Once it is full, all do so if the states cannot leave the table.
  std::optional<HoldWriter> overflow;
  std::uint64_t rows_to_pass = 0;
  std::uint64_t rows_met = 0;
  std::uint64_t limit;
  bool may_become_dense;
  std::uint64_t groups_emptied = 0;
  std::uint64_t rows_in_table = 0;
  Filling half_full;
};

struct SharedSourceState : duckdb::GlobalSourceState {
  explicit SharedSourceState(const duckdb::PhysicalOperator& owner) : op(owner) {}
  idx_t MaxThreads() override { return op.sink_state->Cast<SharedSinkState>().units; }

  const duckdb::PhysicalOperator& op;
  std::atomic<std::uint32_t> next_unit{0};
};

struct OwnSourceState : duckdb::LocalSourceState {
  OwnSourceState(const GroupShape& shape, MemoryBudget& memory) : table(shape, memory) {}
  GroupTable table;
  std::uint32_t emitted = 0;
};

}  // namespace

GroupOperator::GroupOperator(duckdb::PhysicalPlan& plan, Types output_types, GroupShape shape,
                             std::vector<std::vector<duckdb::Value>> certain_groups, MemoryBudget& memory,
                             const Cancellation& cancellation, PhysicalOperator& input)
    : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, std::move(output_types),
                       input.estimated_cardinality),
      shape_(std::move(shape)),
      certain_groups_(std::move(certain_groups)),
      memory_(memory),
      cancellation_(cancellation) {
  children.push_back(input);
}

// A table may reserve twice the memory that it uses, so each thread's share is halved.
std::uint64_t GroupOperator::table_bytes(duckdb::ClientContext& client, std::uint64_t wanted) const {
  if (memory_.spill_is_forced()) {
    return kForcedTableBytes;
  }
  return std::min(wanted, memory_.share(MemoryUse::kBuffer) / (2 * thread_count(client)));
}

duckdb::unique_ptr<duckdb::GlobalSinkState> GroupOperator::GetGlobalSinkState(duckdb::ClientContext& /*client*/) const {
  auto state = duckdb::make_uniq<SharedSinkState>();
  state->partials = std::make_shared<Hold>(shape_.partial_types, 0, memory_);
  state->ungrouped_rows = std::make_shared<Hold>(children[0].get().GetTypes(), 0, memory_);
  for (const std::vector<duckdb::Value>& group : certain_groups_) {
    DataChunk keys;
    keys.Initialize(duckdb::Allocator::DefaultAllocator(), shape_.key_types, 1);
    for (std::size_t k = 0; k < group.size(); ++k) {
      keys.SetValue(k, 0, group[k]);
    }
    keys.SetCardinality(1);
    const auto own = std::make_unique<OwnSinkState>(shape_, *state, 0);
    own->table->add_keys(keys);
    own->finish(shape_, *state);
  }
  return state;
}

duckdb::unique_ptr<duckdb::LocalSinkState> GroupOperator::GetLocalSinkState(duckdb::ExecutionContext& context) const {
  auto& shared = sink_state->Cast<SharedSinkState>();
  if (!shape_.has_plain_states && !memory_.spill_is_forced()) {
    return duckdb::make_uniq<OwnSinkState>(shape_, shared,
                                           memory_.limit() / kPartsOfLimit / thread_count(context.client));
  }
  return duckdb::make_uniq<OwnSinkState>(shape_, shared, table_bytes(context.client, kTableBytes));
}

duckdb::SinkResultType GroupOperator::Sink(duckdb::ExecutionContext& context, DataChunk& rows,
                                           duckdb::OperatorSinkInput& input) const {
  auto& own = input.local_state.Cast<OwnSinkState>();
  auto& shared = input.global_state.Cast<SharedSinkState>();
  own.rows_met += rows.size();
  if (own.rows_to_pass > 0) {
    own.rows_to_pass -= std::min<std::uint64_t>(own.rows_to_pass, rows.size());
    own.overflow->append(rows);
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }
  if (own.add_densely(shape_, rows)) {
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }
  own.table->add_input(rows);
  own.rows_in_table += rows.size();
  const Filling now{.rows = static_cast<double>(own.rows_in_table), .groups = static_cast<double>(own.table->size())};
  if (2 * own.table->bytes() < own.limit) {
    own.half_full = now;
  }
  if (own.table->bytes() < own.limit) {
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }
  if (!shape_.has_plain_states) {
    own.pass_rows(UINT64_MAX, shape_, shared);
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }
  const TableStep step = next_step(
      {.half_full = own.half_full,
       .now = now,
       .rows_met = own.rows_met,
       .bytes = own.table->bytes(),
       .limit = own.limit,
       .largest_limit = table_bytes(context.client, kLargestTableBytes),
       .cache_bytes = core_cache_bytes(),
       .has_string_keys = std::ranges::count(shape_.key_types, PhysicalType::VARCHAR, &LogicalType::InternalType) > 0,
       .must_meet_every_row = own.may_become_dense || std::ranges::any_of(shape_.calls, keeps_first_value)});
  if (step == TableStep::kGrow) {
    own.limit *= 2;
    own.half_full = now;
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }
  own.empty_table(shape_.partial_types);
  if (step == TableStep::kPass) {
    own.pass_rows(kRowsPassedPerRowTried * own.rows_in_table, shape_, shared);
  } else if (step == TableStep::kShrink) {
    own.limit = core_cache_bytes();
  }
  own.table->clear(/*frees_memory=*/step == TableStep::kShrink);
  own.rows_in_table = 0;
  own.half_full = {};
  return duckdb::SinkResultType::NEED_MORE_INPUT;
}

duckdb::SinkCombineResultType GroupOperator::Combine(duckdb::ExecutionContext& /*context*/,
                                                     duckdb::OperatorSinkCombineInput& input) const {
  input.local_state.Cast<OwnSinkState>().finish(shape_, input.global_state.Cast<SharedSinkState>());
  return duckdb::SinkCombineResultType::FINISHED;
}

duckdb::SinkFinalizeType GroupOperator::Finalize(duckdb::Pipeline& /*pipeline*/, duckdb::Event& /*event*/,
                                                 duckdb::ClientContext& client,
                                                 duckdb::OperatorSinkFinalizeInput& input) const {
  auto& shared = input.global_state.Cast<SharedSinkState>();
  shared.partials->seal();
  shared.ungrouped_rows->seal();
  adapt::Sizes sizes = shared.partials->sizes();
  sizes.fold(shared.ungrouped_rows->sizes());
  // Each ungrouped row may come to have states of its own.
  const std::uint64_t bytes = sizes.wire_bytes + shared.kept_bytes + (sizes.rows * 3 * sizeof(std::uint64_t)) +
                              (shared.ungrouped_rows->sizes().rows * shape_.fresh_states.size());
  const std::uint64_t for_threads = std::min<std::uint64_t>(sizes.rows / kRowsWorthAThread, 2 * thread_count(client));
  shared.units =
      std::min<std::uint64_t>(std::max(for_threads, (bytes / table_bytes(client, kTableBytes)) + 1), adapt::kBuckets);
  return duckdb::SinkFinalizeType::READY;
}

duckdb::unique_ptr<duckdb::GlobalSourceState> GroupOperator::GetGlobalSourceState(
    duckdb::ClientContext& /*client*/) const {
  return duckdb::make_uniq<SharedSourceState>(*this);
}

duckdb::unique_ptr<duckdb::LocalSourceState> GroupOperator::GetLocalSourceState(
    duckdb::ExecutionContext& /*context*/, duckdb::GlobalSourceState& /*shared*/) const {
  return duckdb::make_uniq<OwnSourceState>(shape_, memory_);
}

duckdb::SourceResultType GroupOperator::GetDataInternal(duckdb::ExecutionContext& context, DataChunk& out,
                                                        duckdb::OperatorSourceInput& input) const {
  const auto& sunk = sink_state->Cast<SharedSinkState>();
  auto& own = input.local_state.Cast<OwnSourceState>();
  while (own.emitted == own.table.size()) {
    const std::uint32_t unit = input.global_state.Cast<SharedSourceState>().next_unit++;
    own.table.clear(unit >= sunk.units);
    own.emitted = 0;
    if (unit >= sunk.units) {
      return duckdb::SourceResultType::FINISHED;
    }
    const BucketRange buckets{.begin = adapt::kBuckets * unit / sunk.units,
                              .end = adapt::kBuckets * (unit + 1) / sunk.units};
    for (const auto& [hold, add] :
         {std::pair{sunk.partials, &GroupTable::add_partial}, std::pair{sunk.ungrouped_rows, &GroupTable::add_input}}) {
      if (hold->block_count() == 0) {
        continue;
      }
      LocalSlices slices(hold, {{.buckets = buckets}});
      BatchCursor batches(slices);
      DataChunk rows;
      rows.Initialize(context.client, hold->types(), std::min<idx_t>(hold->sizes().rows, kBatchRows));
      while (const Slice* batch = batches.next()) {
        cancellation_.check();
        rows.Reset();
        read_batch(*batch, rows.ColumnCount(), rows);
        (own.table.*add)(rows);
      }
    }
  }
  const RowRange groups{.begin = own.emitted,
                        .end = std::min<std::uint32_t>(own.emitted + kBatchRows, own.table.size())};
  own.table.read_final(groups, out);
  own.emitted = groups.end;
  return duckdb::SourceResultType::HAVE_MORE_OUTPUT;
}

}  // namespace merganser
