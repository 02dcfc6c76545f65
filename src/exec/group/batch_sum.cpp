#include "exec/group/batch_sum.h"

#include <numeric>

#include "exec/keys/vectors.h"

namespace merganser {
namespace {

// These structs mirror DuckDB's states for a 128-bit sum and average.
struct SumState {
  bool is_set;
  duckdb::hugeint_t value;

  void add_count(idx_t values) { is_set |= values > 0; }
};
struct AverageState {
  std::uint64_t count;
  duckdb::hugeint_t value;

  void add_count(idx_t values) { count += values; }
};

idx_t count_values(const std::uint8_t* nulls, idx_t rows) {
  return rows - std::accumulate(nulls, nulls + rows, std::uint16_t{0});
}

void count_batch(Vector* inputs, duckdb::AggregateInputData& /*bound*/, idx_t /*input_count*/, duckdb::data_ptr_t state,
                 idx_t count) {
  UnifiedVectorFormat format;
  inputs[0].ToUnifiedFormat(count, format);
  Batch<std::uint8_t> nulls;
  *reinterpret_cast<std::uint64_t*>(state) +=
      find_nulls(format, nullptr, count, nulls.data()) ? count_values(nulls.data(), count) : count;
}

template <class State, class T>
void add_batch(Vector* inputs, duckdb::AggregateInputData& /*bound*/, idx_t /*input_count*/,
               duckdb::data_ptr_t raw_state, idx_t count) {
  UnifiedVectorFormat format;
  inputs[0].ToUnifiedFormat(count, format);
  Batch<std::uint8_t> nulls;
  // The high and low halves of 64-bit values are summed separately, because over one batch neither sum can overflow.
  std::int64_t high = 0;
  std::int64_t low = 0;
  const auto add = [&](T value) {
    if constexpr (sizeof(T) < sizeof(std::int64_t)) {
      low += value;
    } else {
      high += value >> 32;
      low += value & 0xFFFFFFFF;
    }
  };
  idx_t values = count;
  if (find_nulls(format, nullptr, count, nulls.data())) {
    for_each_value<T>(format, nullptr, count, [&](idx_t i, T value) { add(value & (static_cast<T>(nulls[i]) - 1)); });
    values = count_values(nulls.data(), count);
  } else {
    for_each_value<T>(format, nullptr, count, [&](idx_t, T value) { add(value); });
  }
  auto& state = *reinterpret_cast<State*>(raw_state);
  state.add_count(values);
  state.value += duckdb::hugeint_t(high >> 32, static_cast<std::uint64_t>(high) << 32) + low;
}

template <class State>
void add_by_batches(duckdb::BoundAggregateExpression& call) {
  const LogicalType& input = call.children[0]->return_type;
  if (!input.IsNumeric() || call.function.state_size(call.function) != sizeof(State)) {
    return;
  }
  if (input.InternalType() == PhysicalType::INT32) {
    call.function.simple_update = add_batch<State, std::int32_t>;
  }
  if (input.InternalType() == PhysicalType::INT64) {
    call.function.simple_update = add_batch<State, std::int64_t>;
  }
}

}  // namespace

void use_batch_sum(duckdb::BoundAggregateExpression& call) {
  if (call.children.size() != 1) {
    return;
  }
  if (call.function.name == "sum" && call.return_type.InternalType() == PhysicalType::INT128) {
    add_by_batches<SumState>(call);
  } else if (call.function.name == "avg") {
    add_by_batches<AverageState>(call);
  } else if (call.function.name == "count" && call.function.state_size(call.function) == sizeof(std::uint64_t)) {
    call.function.simple_update = count_batch;
  }
}

}  // namespace merganser
