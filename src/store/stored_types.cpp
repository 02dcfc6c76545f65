#include "store/stored_types.h"

#include <format>
#include <functional>

#include "duck/sql_text.h"
#include "duckdb/common/types/vector.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

using duckdb::LogicalType;
using Id = duckdb::LogicalTypeId;
using TypeMap = std::function<LogicalType(const LogicalType&)>;

// Returns `type` with `map` applied to its children, and without any name that CREATE TYPE gave it. Returns nothing if
// `type` has no children.
std::optional<LogicalType> map_children(const LogicalType& type, const TypeMap& map) {
  switch (type.id()) {
    case Id::LIST:
      return LogicalType::LIST(map(duckdb::ListType::GetChildType(type)));
    case Id::ARRAY:
      return LogicalType::ARRAY(map(duckdb::ArrayType::GetChildType(type)), duckdb::ArrayType::GetSize(type));
    case Id::MAP:
      return LogicalType::MAP(map(duckdb::MapType::KeyType(type)), map(duckdb::MapType::ValueType(type)));
    case Id::STRUCT: {
      auto children = duckdb::StructType::GetChildTypes(type);
      for (auto& child : children) {
        child.second = map(child.second);
      }
      return LogicalType::STRUCT(std::move(children));
    }
    default:
      return std::nullopt;
  }
}

// Returns a form of the type whose SQL means the same to a later connection, which lacks the types that this connection
// made with CREATE TYPE.
LogicalType self_contained(const LogicalType& type, bool nested) {
  if (type.id() == Id::STRUCT && duckdb::StructType::IsUnnamed(type)) {
    throw SqlError("a STRUCT without field names");
  }
  if (auto mapped = map_children(type, [](const LogicalType& child) { return self_contained(child, true); })) {
    return *std::move(mapped);
  }
  switch (type.id()) {
    case Id::SQLNULL:
      return LogicalType::INTEGER;
    case Id::DECIMAL:
      return LogicalType::DECIMAL(duckdb::DecimalType::GetWidth(type), duckdb::DecimalType::GetScale(type));
    case Id::ENUM: {
      duckdb::Vector values(duckdb::EnumType::GetValuesInsertOrder(type).GetType());
      values.Reference(duckdb::EnumType::GetValuesInsertOrder(type));
      return LogicalType::ENUM(values, duckdb::EnumType::GetSize(type));
    }
    case Id::VARCHAR:
      if (nested && !duckdb::StringType::GetCollation(type).empty()) {
        throw SqlError("a collation inside a nested type");
      }
      return type.IsJSONType() ? type : LogicalType(Id::VARCHAR);
    default:
      static_cast<void>(file_type(type));  // Throws for a type that cannot be stored.
      return {type.id()};
  }
}

}  // namespace

LogicalType file_type(const LogicalType& declared) {
  if (declared.id() == Id::ARRAY) {
    return LogicalType::LIST(file_type(duckdb::ArrayType::GetChildType(declared)));
  }
  if (auto mapped = map_children(declared, file_type)) {
    return *std::move(mapped);
  }
  switch (declared.id()) {
    case Id::BOOLEAN:
    case Id::TINYINT:
    case Id::SMALLINT:
    case Id::INTEGER:
    case Id::BIGINT:
    case Id::UTINYINT:
    case Id::USMALLINT:
    case Id::UINTEGER:
    case Id::UBIGINT:
    case Id::FLOAT:
    case Id::DOUBLE:
    case Id::DECIMAL:
    case Id::VARCHAR:
    case Id::BLOB:
    case Id::UUID:
    case Id::DATE:
    case Id::TIME:
    case Id::TIMESTAMP:
    case Id::TIMESTAMP_NS:
    case Id::TIMESTAMP_TZ:
      return declared;
    case Id::TIMESTAMP_SEC:
    case Id::TIMESTAMP_MS:
      return LogicalType::TIMESTAMP;
    // DuckDB would write these as DOUBLE. A value of 39 digits fails the cast, and so the write.
    case Id::HUGEINT:
    case Id::UHUGEINT:
      return LogicalType::DECIMAL(38, 0);
    // These are stored as text. Parquet's intervals lack signs and microseconds, and its times lack offsets.
    case Id::INTERVAL:
    case Id::TIME_TZ:
    case Id::TIME_NS:
    case Id::ENUM:
    case Id::BIT:
    case Id::BIGNUM:
      return LogicalType::VARCHAR;
    default:
      throw SqlError("the type " + declared.ToString());
  }
}

StoredColumn to_stored_column(const std::string& name, const LogicalType& type) {
  try {
    return {.name = name,
            .type = self_contained(type, false).ToString(),
            .collation = type.id() == Id::VARCHAR ? duckdb::StringType::GetCollation(type) : ""};
  } catch (const SqlError& unsupported) {
    throw SqlError(std::format("Cannot store the column {}: Parquet files do not keep {}. Cast it to another type.",
                               quote_name(name), unsupported.what()));
  }
}

LogicalType declared_type(const StoredColumn& column, duckdb::ClientContext& context) {
  return duckdb::TransformStringToLogicalType(column.type, context);
}

}  // namespace merganser
