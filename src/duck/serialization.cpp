#include "duck/serialization.h"

#include "duckdb/common/serializer/binary_deserializer.hpp"
#include "duckdb/common/serializer/binary_serializer.hpp"
#include "duckdb/common/serializer/memory_stream.hpp"

namespace merganser {

Bytes serialize(const std::function<void(duckdb::Serializer&)>& write) {
  duckdb::MemoryStream stream;
  duckdb::SerializationOptions options;
  options.serialization_compatibility = duckdb::SerializationCompatibility::Latest();
  duckdb::BinarySerializer serializer(stream, options);
  serializer.Begin();
  write(serializer);
  serializer.End();
  return {stream.GetData(), stream.GetData() + stream.GetPosition()};
}

void deserialize(duckdb::ClientContext& client, ByteSpan bytes,
                 const std::function<void(duckdb::Deserializer&)>& read) {
  duckdb::MemoryStream stream(const_cast<std::uint8_t*>(bytes.data()),
                              bytes.size());  // NOLINT(*-const-cast): only read
  duckdb::BinaryDeserializer deserializer(stream);
  duckdb::bound_parameter_map_t no_parameters;
  deserializer.Set<duckdb::ClientContext&>(client);
  deserializer.Set<duckdb::bound_parameter_map_t&>(no_parameters);
  deserializer.Begin();
  read(deserializer);
  deserializer.End();
}

Bytes serialize_plan(const Operator& plan) {
  return serialize([&](duckdb::Serializer& out) { plan.Serialize(out); });
}

OperatorPtr deserialize_plan(duckdb::ClientContext& client, ByteSpan bytes) {
  OperatorPtr plan;
  deserialize(client, bytes, [&](duckdb::Deserializer& in) { plan = Operator::Deserialize(in); });
  plan->ResolveOperatorTypes();
  return plan;
}

}  // namespace merganser
