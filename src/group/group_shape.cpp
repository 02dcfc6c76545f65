#include "group/group_shape.h"

namespace merganser {

GroupShape::GroupShape(Types group_types, std::vector<duckdb::unique_ptr<duckdb::BoundAggregateExpression>> aggregates)
    : key_types(std::move(group_types)), stride(sizeof(std::uint64_t)), partial_types(key_types) {
  std::size_t argument = key_types.size();
  for (auto& aggregate : aggregates) {
    const duckdb::AggregateFunction& function = aggregate->function;
    const std::size_t bytes = duckdb::AlignValue(function.state_size(function));
    fresh_states.resize(fresh_states.size() + bytes);
    function.initialize(function, fresh_states.data() + fresh_states.size() - bytes);
    const std::size_t first_argument = std::exchange(argument, argument + aggregate->children.size());
    calls.push_back({.aggregate = std::move(aggregate), .first_argument = first_argument, .offset = stride});
    stride += bytes;
  }
  partial_types.resize(key_types.size() + (fresh_states.size() / sizeof(std::uint64_t)), LogicalType::UBIGINT);
  for (std::uint32_t k = 0; k < key_types.size(); ++k) {
    const auto width = static_cast<std::uint32_t>(duckdb::GetTypeIdSize(key_types[k].InternalType()));
    key_specs.push_back({.column = k, .null_safe = true});
    keys.push_back({.offset = std::exchange(stride, stride + width), .width = width});
  }
  for (Key& key : keys) key.null_offset = stride++;
  stride = duckdb::AlignValue(stride);
}

bool GroupShape::accepts_key(const LogicalType& type) {
  const PhysicalType stored = type.InternalType();
  return duckdb::TypeIsInteger(stored) || stored == PhysicalType::BOOL || stored == PhysicalType::VARCHAR;
}

}  // namespace merganser
