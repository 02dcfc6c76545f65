#include "exec/group/group_shape.h"

namespace merganser {

GroupShape::GroupShape(Types group_types, std::vector<Call> aggregates, bool states_are_plain)
    : key_types(std::move(group_types)),
      calls(std::move(aggregates)),
      stride(sizeof(std::uint64_t)),
      has_plain_states(states_are_plain),
      partial_types(key_types) {
  std::size_t column = key_types.size();
  for (Call& call : calls) {
    const duckdb::AggregateFunction& function = call.aggregate->function;
    const std::size_t bytes = duckdb::AlignValue(function.state_size(function));
    if (has_plain_states) {
      fresh_states.resize(fresh_states.size() + bytes);
      function.initialize(function, fresh_states.data() + fresh_states.size() - bytes);
    }
    call.first_argument = std::exchange(column, column + call.aggregate->children.size());
    if (call.aggregate->filter) {
      call.filter = column++;
    }
    call.offset = std::exchange(stride, stride + bytes);
  }
  const std::size_t words = has_plain_states ? fresh_states.size() / sizeof(std::uint64_t) : 1;
  partial_types.resize(key_types.size() + words, LogicalType::UBIGINT);
  for (std::uint32_t k = 0; k < key_types.size(); ++k) {
    const auto width = static_cast<std::uint32_t>(duckdb::GetTypeIdSize(key_types[k].InternalType()));
    key_specs.push_back({.column = k, .null_safe = true});
    keys.push_back({.offset = std::exchange(stride, stride + width), .width = width});
  }
  for (Key& key : keys) {
    key.null_offset = stride++;
  }
  stride = duckdb::AlignValue(stride);
}

bool GroupShape::accepts_key(const LogicalType& type) {
  const PhysicalType stored = type.InternalType();
  return duckdb::TypeIsInteger(stored) || stored == PhysicalType::BOOL || stored == PhysicalType::VARCHAR;
}

}  // namespace merganser
