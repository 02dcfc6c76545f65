// DuckDB's own encoding, for the plans and expressions that we ship. Both ends run the same binary.
#pragma once

#include <functional>

#include "stage/step.h"

namespace merganser {

[[nodiscard]] Bytes serialize(const std::function<void(duckdb::Serializer&)>& write);
// Needs a transaction, as functions are looked up and bound again.
void deserialize(duckdb::ClientContext& client, ByteSpan bytes, const std::function<void(duckdb::Deserializer&)>& read);

[[nodiscard]] Bytes serialize_plan(const Operator& plan);
[[nodiscard]] OperatorPtr deserialize_plan(duckdb::ClientContext& client, ByteSpan bytes);

}  // namespace merganser
