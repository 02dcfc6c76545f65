#include "exec/group/batch_sum.h"

#include "exec/keys/vectors.h"

namespace merganser {
namespace {

// This struct mirrors DuckDB's state for a 128-bit sum.
struct SumState {
  bool is_set;
  duckdb::hugeint_t value;
};

template <class T>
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
  bool has_value = count > 0;
  if (find_nulls(format, nullptr, count, nulls.data())) {
    for_each_value<T>(format, nullptr, count, [&](idx_t i, T value) { add(value & (static_cast<T>(nulls[i]) - 1)); });
    has_value = std::memchr(nulls.data(), 0, count) != nullptr;
  } else {
    for_each_value<T>(format, nullptr, count, [&](idx_t, T value) { add(value); });
  }
  auto& state = *reinterpret_cast<SumState*>(raw_state);
  state.is_set |= has_value;
  state.value += duckdb::hugeint_t(high >> 32, static_cast<std::uint64_t>(high) << 32) + low;
}

}  // namespace

void use_batch_sum(duckdb::BoundAggregateExpression& call) {
  if (call.function.name != "sum" || call.children.size() != 1 || !call.children[0]->return_type.IsNumeric() ||
      call.return_type.InternalType() != PhysicalType::INT128 ||
      call.function.state_size(call.function) != sizeof(SumState)) {
    return;
  }
  const PhysicalType input = call.children[0]->return_type.InternalType();
  if (input == PhysicalType::INT32) {
    call.function.simple_update = add_batch<std::int32_t>;
  }
  if (input == PhysicalType::INT64) {
    call.function.simple_update = add_batch<std::int64_t>;
  }
}

}  // namespace merganser
