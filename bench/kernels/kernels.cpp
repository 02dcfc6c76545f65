// One thread's time for each kernel, per row. The cost model's constants come from these.

#include <benchmark/benchmark.h>

#include "duckdb.hpp"
#include "exec/group/group_table.h"
#include "exec/hold/hold_writer.h"
#include "exec/join/prober.h"
#include "exec/keys/key_filter.h"

namespace merganser {
namespace {

enum class Keys : std::uint8_t { kScattered, kDense, kString };

constexpr std::int64_t kStreamedRows = 1 << 22;

// Batches of a key and a 4-byte value. Row i has key number `i`, or a random one of `key_count`.
std::vector<std::unique_ptr<DataChunk>> make_rows(Keys kind, std::uint64_t count, std::uint64_t key_count = 0) {
  std::vector<std::unique_ptr<DataChunk>> batches;
  for (std::uint64_t first = 0; first < count; first += kBatchRows) {
    DataChunk& rows = *batches.emplace_back(std::make_unique<DataChunk>());
    rows.Initialize(duckdb::Allocator::DefaultAllocator(),
                    {kind == Keys::kString ? LogicalType::VARCHAR : LogicalType::BIGINT, LogicalType::INTEGER});
    rows.SetCardinality(std::min(kBatchRows, count - first));
    for (idx_t i = 0; i < rows.size(); ++i) {
      const std::uint64_t number = key_count == 0 ? first + i : mix(first + i) % key_count;
      if (kind == Keys::kString) {
        FlatVector::GetData<string_t>(rows.data[0])[i] =
            duckdb::StringVector::AddString(rows.data[0], std::to_string(mix(number)));
      } else {
        FlatVector::GetData<std::int64_t>(rows.data[0])[i] = kind == Keys::kDense ? number : mix(~number);
      }
      FlatVector::GetData<std::int32_t>(rows.data[1])[i] = static_cast<std::int32_t>(i);
    }
  }
  return batches;
}

void report_rows(benchmark::State& state, std::int64_t rows) {
  state.counters["per_row"] = benchmark::Counter(
      static_cast<double>(rows), benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert);
}

struct Bench {
  std::shared_ptr<Hold> hold(const std::vector<std::unique_ptr<DataChunk>>& batches, Bucketing bucketing) {
    auto held = std::make_shared<Hold>(batches[0]->GetTypes(), 0, memory);
    HoldWriter writer(*held, {.keys = {{}}, .bucketing = bucketing});
    for (const auto& rows : batches) {
      writer.append(*rows);
    }
    writer.finish();
    held->seal();
    return held;
  }

  std::unique_ptr<JoinTable> table(const std::shared_ptr<Hold>& rows, const JoinShape& shape) const {
    LocalSlices slices(rows, {Take{}});
    return build_table(context, shape, collect_build_rows(context, shape, slices, UINT64_MAX, 1), 1);
  }

  duckdb::DuckDB database{nullptr};
  duckdb::Connection connection{database};
  SegmentMemory segment_memory{*database.instance};
  MemoryBudget memory{segment_memory};
  Cancellation cancellation;
  JoinRecord record;
  JoinContext context{.client = *connection.context, .memory = memory, .cancellation = cancellation, .record = record};
};

JoinShape inner_join(const Types& types) {
  return {{.keys = {{}}, .outputs = {{.from = JoinOutput::From::kBuild, .column = 1}}}, types, types, nullptr};
}

void hash_keys(benchmark::State& state, Keys kind) {
  const auto batches = make_rows(kind, kBatchRows);
  KeyBatch keys(batches[0]->GetTypes(), std::array{KeySpec{}});
  while (state.KeepRunning()) {
    keys.read(*batches[0]);
    benchmark::DoNotOptimize(keys.hash());
  }
  report_rows(state, kBatchRows);
}

void test_bloom(benchmark::State& state) {
  const std::vector<std::uint64_t> bloom(state.range(0) / 4, 0x1111111111111111);
  std::vector<std::uint64_t> hashes(kStreamedRows);
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    hashes[i] = mix(i);
  }
  Positions passed;
  while (state.KeepRunning()) {
    for (std::size_t i = 0; i < hashes.size(); i += kBatchRows) {
      benchmark::DoNotOptimize(select_in_bloom(&hashes[i], kBatchRows, bloom.data(), bloom.size(), passed.data()));
    }
  }
  report_rows(state, kStreamedRows);
}

void hold_rows(benchmark::State& state, Keys kind) {
  Bench bench;
  const auto batches = make_rows(kind, kStreamedRows);
  while (state.KeepRunning()) {
    bench.hold(batches, Bucketing::kForRouting);
  }
  report_rows(state, kStreamedRows);
}

void build(benchmark::State& state, Keys kind) {
  Bench bench;
  const auto rows = bench.hold(make_rows(kind, state.range(0)), Bucketing::kNone);
  const JoinShape shape = inner_join(rows->types());
  while (state.KeepRunning()) {
    bench.table(rows, shape);
  }
  report_rows(state, state.range(0));
}

void probe(benchmark::State& state, Keys kind) {
  Bench bench;
  const auto rows = bench.hold(make_rows(kind, state.range(0)), Bucketing::kNone);
  const JoinShape shape = inner_join(rows->types());
  const auto table = bench.table(rows, shape);
  const auto batches = make_rows(kind, kStreamedRows, state.range(0));
  Prober prober(bench.context, shape);
  DataChunk out;
  out.Initialize(duckdb::Allocator::DefaultAllocator(), {LogicalType::INTEGER});
  while (state.KeepRunning()) {
    for (const auto& batch : batches) {
      prober.start(*table, *batch);
      for (bool more = true; more; out.Reset()) {
        more = prober.next(out);
      }
    }
  }
  report_rows(state, kStreamedRows);
}

void group(benchmark::State& state, Keys kind) {
  Bench bench;
  const auto batches = make_rows(kind, kStreamedRows, state.range(0));
  const GroupShape shape({batches[0]->data[0].GetType()}, {}, /*states_are_plain=*/true);
  while (state.KeepRunning()) {
    GroupTable table(shape, bench.memory);
    for (const auto& batch : batches) {
      table.add_input(*batch);
    }
  }
  report_rows(state, kStreamedRows);
}

BENCHMARK_CAPTURE(hash_keys, integers, Keys::kScattered);
BENCHMARK_CAPTURE(hash_keys, strings, Keys::kString);
BENCHMARK(test_bloom)->Arg(1 << 14)->Arg(1 << 22);
BENCHMARK_CAPTURE(hold_rows, integers, Keys::kScattered);
BENCHMARK_CAPTURE(hold_rows, strings, Keys::kString);
BENCHMARK_CAPTURE(build, scattered, Keys::kScattered)->Arg(1 << 14)->Arg(1 << 22);
BENCHMARK_CAPTURE(build, dense, Keys::kDense)->Arg(1 << 22);
BENCHMARK_CAPTURE(build, strings, Keys::kString)->Arg(1 << 22);
BENCHMARK_CAPTURE(probe, scattered, Keys::kScattered)->Arg(1 << 14)->Arg(1 << 18)->Arg(1 << 22);
BENCHMARK_CAPTURE(probe, dense, Keys::kDense)->Arg(1 << 14)->Arg(1 << 22);
BENCHMARK_CAPTURE(probe, strings, Keys::kString)->Arg(1 << 14)->Arg(1 << 22);
BENCHMARK_CAPTURE(group, scattered, Keys::kScattered)->Arg(1 << 10)->Arg(1 << 18);
BENCHMARK_CAPTURE(group, strings, Keys::kString)->Arg(1 << 10);

}  // namespace
}  // namespace merganser
