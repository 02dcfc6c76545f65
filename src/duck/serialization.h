// DuckDB's own encoding, for the plans, expressions and values that we ship. Both ends must run the same build.
#pragma once

#include <functional>
#include <string>

#include "base/wire.h"
#include "duck/plan_edits.h"

namespace merganser {

[[nodiscard]] Bytes serialize(const std::function<void(duckdb::Serializer&)>& write);
// Reading a plan or an expression needs a transaction, because its functions are looked up and bound again.
void deserialize(duckdb::ClientContext& client, ByteSpan bytes, const std::function<void(duckdb::Deserializer&)>& read);

[[nodiscard]] Bytes serialize_plan(const Operator& plan);
[[nodiscard]] OperatorPtr deserialize_plan(duckdb::ClientContext& client, ByteSpan bytes);

// These two take any one object of DuckDB's, such as a value or the definition of a view.
template <class T>
[[nodiscard]] std::string serialized(const T& object) {
  const Bytes bytes = serialize([&](duckdb::Serializer& out) { object.Serialize(out); });
  return {bytes.begin(), bytes.end()};
}

template <class T>
[[nodiscard]] auto deserialized(const std::string& bytes, duckdb::ClientContext& client) {
  decltype(T::Deserialize(std::declval<duckdb::Deserializer&>())) object;
  deserialize(client, {duckdb::const_data_ptr_cast(bytes.data()), bytes.size()},
              [&](duckdb::Deserializer& in) { object = T::Deserialize(in); });
  return object;
}

}  // namespace merganser
