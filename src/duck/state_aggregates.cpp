#include "duck/state_aggregates.h"

#include "duckdb/planner/expression/bound_reference_expression.hpp"

namespace merganser {
namespace {

using duckdb::AggregateFunction;
using duckdb::AggregateInputData;
using duckdb::data_ptr_t;
using duckdb::FlatVector;
using duckdb::FunctionData;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::string_t;
using duckdb::UnifiedVectorFormat;
using duckdb::Vector;

// Stands in for the aggregate's bind data, and remembers that and the callbacks.
struct Original : FunctionData {
  Original(AggregateFunction callbacks, duckdb::unique_ptr<FunctionData> bound)
      : function(std::move(callbacks)), data(std::move(bound)), state_bytes(function.state_size(function)) {}
  [[nodiscard]] duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<Original>(function, data ? data->Copy() : nullptr);
  }
  [[nodiscard]] bool Equals(const FunctionData& other) const override { return this == &other; }

  static const Original& of(AggregateInputData& input) { return input.bind_data->Cast<Original>(); }
  [[nodiscard]] AggregateInputData unwrap(AggregateInputData& input) const {
    return {data.get(), input.allocator, input.combine_type};
  }

  AggregateFunction function;
  duckdb::unique_ptr<FunctionData> data;
  idx_t state_bytes;
};

void update(Vector* inputs, AggregateInputData& input, idx_t input_count, Vector& states, idx_t count) {
  AggregateInputData own = Original::of(input).unwrap(input);
  Original::of(input).function.update(inputs, own, input_count, states, count);
}

void update_one(Vector* inputs, AggregateInputData& input, idx_t input_count, data_ptr_t state, idx_t count) {
  AggregateInputData own = Original::of(input).unwrap(input);
  Original::of(input).function.simple_update(inputs, own, input_count, state, count);
}

void combine(Vector& from, Vector& into, AggregateInputData& input, idx_t count) {
  AggregateInputData own = Original::of(input).unwrap(input);
  Original::of(input).function.combine(from, into, own, count);
}

void finalize(Vector& states, AggregateInputData& input, Vector& result, idx_t count, idx_t offset) {
  AggregateInputData own = Original::of(input).unwrap(input);
  Original::of(input).function.finalize(states, own, result, count, offset);
}

void finalize_as_blob(Vector& states, AggregateInputData& input, Vector& result, idx_t count, idx_t offset) {
  UnifiedVectorFormat format;
  states.ToUnifiedFormat(count, format);
  auto* blobs = FlatVector::GetData<string_t>(result) + offset;
  const idx_t size = Original::of(input).state_bytes;
  for (idx_t i = 0; i < count; ++i) {
    const char* state = reinterpret_cast<const char* const*>(format.data)[format.sel->get_index(i)];
    blobs[i] = duckdb::StringVector::AddStringOrBlob(result, state, size);
  }
}

void update_from_blobs(Vector* inputs, AggregateInputData& input, idx_t /*input_count*/, Vector& states, idx_t count) {
  const idx_t size = Original::of(input).state_bytes;
  const idx_t words = (size + 7) / 8;
  std::vector<std::uint64_t> aligned(count * words);
  Vector from(LogicalType::POINTER, count);
  UnifiedVectorFormat format;
  inputs[0].ToUnifiedFormat(count, format);
  for (idx_t i = 0; i < count; ++i) {
    const string_t& blob = UnifiedVectorFormat::GetData<string_t>(format)[format.sel->get_index(i)];
    if (blob.GetSize() != size) {
      throw duckdb::IOException("An aggregate's state has the wrong size");
    }
    std::memcpy(&aligned[i * words], blob.GetData(), size);
    FlatVector::GetData<data_ptr_t>(from)[i] = reinterpret_cast<data_ptr_t>(&aligned[i * words]);
  }
  Vector into(states);
  into.Flatten(count);
  combine(from, into, input, count);
}

void update_one_from_blobs(Vector* inputs, AggregateInputData& input, idx_t input_count, data_ptr_t state,
                           idx_t count) {
  Vector states(duckdb::Value::POINTER(reinterpret_cast<std::uintptr_t>(state)));
  update_from_blobs(inputs, input, input_count, states, count);
}

void wrap(duckdb::BoundAggregateExpression& call) {
  call.bind_info = duckdb::make_uniq<Original>(call.function, std::move(call.bind_info));
  call.function.update = update;
  if (call.function.simple_update != nullptr) {
    call.function.simple_update = update_one;
  }
  call.function.combine = combine;
  call.function.finalize = finalize;
}

}  // namespace

void emit_state(duckdb::BoundAggregateExpression& call) {
  wrap(call);
  call.function.finalize = finalize_as_blob;
  call.function.SetReturnType(LogicalType::BLOB);
  call.return_type = LogicalType::BLOB;
}

bool emits_state(const duckdb::BoundAggregateExpression& call) { return call.function.finalize == finalize_as_blob; }

void take_states(duckdb::BoundAggregateExpression& call, idx_t state_column) {
  wrap(call);
  call.function.update = update_from_blobs;
  call.function.simple_update = update_one_from_blobs;
  call.function.arguments = {LogicalType::BLOB};
  call.children.clear();
  call.children.push_back(duckdb::make_uniq<duckdb::BoundReferenceExpression>(LogicalType::BLOB, state_column));
}

}  // namespace merganser
