#include "segment/stage_operators.h"

#include <thread>

#include "exec/join/build_outcomes.h"

namespace merganser {
namespace {

struct TransformState : duckdb::OperatorState {
  ChunkOperator::Transform transform;
};

HoldScanSpec own_copies(HoldRead build) {
  std::erase_if(build.routes, [](const Route& route) { return route.motion != Motion::kBroadcast; });
  return {.read = std::move(build), .own_rows_only = true};
}

}  // namespace

ChunkOperator::ChunkOperator(duckdb::PhysicalPlan& plan, Types output_types, PhysicalOperator& input,
                             std::function<Transform()> make_transform)
    : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, std::move(output_types),
                       input.estimated_cardinality),
      make_transform_(std::move(make_transform)) {
  children.push_back(input);
}

duckdb::unique_ptr<duckdb::OperatorState> ChunkOperator::GetOperatorState(duckdb::ExecutionContext& /*context*/) const {
  auto state = duckdb::make_uniq<TransformState>();
  state->transform = make_transform_();
  return state;
}

duckdb::OperatorResultType ChunkOperator::Execute(duckdb::ExecutionContext& /*context*/, DataChunk& in, DataChunk& out,
                                                  duckdb::GlobalOperatorState& /*shared*/,
                                                  duckdb::OperatorState& own) const {
  own.Cast<TransformState>().transform(in, out);
  return duckdb::OperatorResultType::NEED_MORE_INPUT;
}

ChunkOperator::Transform filtering(KeyFilter& filter, std::uint32_t column, const LogicalType& type) {
  return [cursor = std::make_shared<KeyFilterCursor>(filter, type), kept = SelectionVector(kBatchRows), column](
             DataChunk& in, DataChunk& out) mutable {
    const idx_t count =
        cursor->wants(in.size()) ? cursor->select(in.data[column], nullptr, in.size(), kept.data()) : in.size();
    if (count == in.size()) {
      return out.Reference(in);
    }
    if (count > 0) {
      out.Slice(in, kept, count);
    }
  };
}

ChunkOperator::Transform counting(std::atomic<std::uint64_t>& rows) {
  return [&rows](DataChunk& in, DataChunk& out) {
    rows.fetch_add(in.size(), std::memory_order_relaxed);
    out.Reference(in);
  };
}

ChunkOperator::Transform slowing() {
  using Clock = std::chrono::steady_clock;
  return [awake_since = Clock::now()](DataChunk& in, DataChunk& out) mutable {
    constexpr std::chrono::milliseconds kShortestWork(1);
    constexpr std::chrono::milliseconds kLongestWork(10);  // A longer gap was spent waiting for rows.
    if (const Clock::duration worked = Clock::now() - awake_since; worked >= kShortestWork) {
      std::this_thread::sleep_for(3 * std::min<Clock::duration>(worked, kLongestWork));
      awake_since = Clock::now();
    }
    out.Reference(in);
  };
}

ChunkOperator::Transform appending(const duckdb::Value& value) {
  return [value](DataChunk& in, DataChunk& out) {
    for (std::size_t c = 0; c + 1 < out.ColumnCount(); ++c) {
      out.data[c].Reference(in.data[c]);
    }
    out.data.back().Reference(value);
    out.SetCardinality(in);
  };
}

ChunkOperator::Transform recording_matches(const JoinSpec& spec, std::uint32_t probe_columns, JoinRecord& record) {
  return [outputs = spec.outputs, probe_columns, &record](DataChunk& in, DataChunk& out) {
    UnifiedVectorFormat ids;
    in.data.back().ToUnifiedFormat(in.size(), ids);
    std::vector<RowId> matched;
    for_each_value<RowId>(ids, nullptr, in.size(), [&](idx_t i, RowId id) {
      if (ids.validity.RowIsValid(ids.sel->get_index(i)) && (matched.empty() || matched.back() != id)) {
        matched.push_back(id);
      }
    });
    record.add_matches(matched);
    record.output_rows += in.size();
    for (std::size_t c = 0; c < outputs.size(); ++c) {
      out.data[c].Reference(
          in.data[outputs[c].column + (outputs[c].from == JoinOutput::From::kBuild ? probe_columns : 0)]);
    }
    out.SetCardinality(in);
  };
}

CopiedRowsSource::CopiedRowsSource(duckdb::PhysicalPlan& plan, Types output_types, Exchange& exchange,
                                   const HoldRead& build, JoinSpec spec, std::span<const MatchWord> matched_anywhere,
                                   JoinRecord& record)
    : HoldSource(plan, std::move(output_types), exchange.hold(build.hold)->sizes().rows, exchange, own_copies(build),
                 nullptr),
      spec_(std::move(spec)),
      record_(record) {
  matched_.fold(matched_anywhere);
}

Polled CopiedRowsSource::read(HoldScan& scan, HoldScan::Cursor& cursor, DataChunk& out, const Waker& waker) const {
  if (const Polled polled = scan.advance(cursor, waker); polled != Polled::kRows) {
    return polled;
  }
  settle_copied_rows(spec_, matched_, cursor.batch(), out);
  record_.output_rows += out.size();
  return Polled::kRows;
}

}  // namespace merganser
