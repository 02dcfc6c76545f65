// DuckDB's values and definitions as bytes, for another process of the same build.
#pragma once

#include <string>

#include "duckdb/common/serializer/binary_deserializer.hpp"
#include "duckdb/common/serializer/binary_serializer.hpp"
#include "duckdb/common/serializer/memory_stream.hpp"

namespace merganser {

template <class T>
[[nodiscard]] std::string serialized(const T& object) {
  duckdb::MemoryStream stream;
  duckdb::SerializationOptions options;
  options.serialization_compatibility = duckdb::SerializationCompatibility::Latest();
  duckdb::BinarySerializer::Serialize(object, stream, options);
  return {duckdb::const_char_ptr_cast(stream.GetData()), stream.GetPosition()};
}

template <class T>
[[nodiscard]] auto deserialized(std::string bytes, duckdb::ClientContext& context) {
  duckdb::MemoryStream stream(duckdb::data_ptr_cast(bytes.data()), bytes.size());
  duckdb::BinaryDeserializer deserializer(stream);
  deserializer.Set<duckdb::ClientContext&>(context);
  deserializer.Begin();
  auto object = T::Deserialize(deserializer);
  deserializer.End();
  return object;
}

}  // namespace merganser
