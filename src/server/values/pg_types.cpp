#include "server/values/pg_types.h"

#include <algorithm>
#include <array>

namespace merganser::server {
namespace {

using Held = duckdb::LogicalTypeId;

constexpr auto kScalars = std::to_array<PgScalar>({
    {Pg::kBool, 1000, "bool", "boolean", "bool", 1, 'B', Held::BOOLEAN},
    {Pg::kBytea, 1001, "bytea", "bytea", "bytea", -1, 'U', Held::BLOB},
    {Pg::kChar, 1002, "char", "\"char\"", "char", 1, 'S', Held::VARCHAR},
    {Pg::kName, 1003, "name", "name", "name", 64, 'S', Held::VARCHAR},
    {Pg::kInt8, 1016, "int8", "bigint", "int8", 8, 'N', Held::BIGINT},
    {Pg::kInt2, 1005, "int2", "smallint", "int2", 2, 'N', Held::SMALLINT},
    {Pg::kInt4, 1007, "int4", "integer", "int4", 4, 'N', Held::INTEGER},
    {Pg::kText, 1009, "text", "text", "text", -1, 'S', Held::VARCHAR},
    {Pg::kOid, 1028, "oid", "oid", "oid", 4, 'N', Held::UINTEGER},
    {Pg::kJson, 199, "json", "json", "json_", -1, 'U', Held::VARCHAR},
    {Pg::kFloat4, 1021, "float4", "real", "float4", 4, 'N', Held::FLOAT},
    {Pg::kFloat8, 1022, "float8", "double precision", "float8", 8, 'N', Held::DOUBLE},
    {Pg::kBpchar, 1014, "bpchar", "character", "bpchar", -1, 'S', Held::VARCHAR},
    {Pg::kVarchar, 1015, "varchar", "character varying", "varchar", -1, 'S', Held::VARCHAR},
    {Pg::kDate, 1182, "date", "date", "date_", 4, 'D', Held::DATE},
    {Pg::kTime, 1183, "time", "time without time zone", "time_", 8, 'D', Held::TIME},
    {Pg::kTimestamp, 1115, "timestamp", "timestamp without time zone", "timestamp_", 8, 'D', Held::TIMESTAMP},
    {Pg::kTimestampTz, 1185, "timestamptz", "timestamp with time zone", "timestamptz_", 8, 'D', Held::TIMESTAMP_TZ},
    {Pg::kInterval, 1187, "interval", "interval", "interval_", 16, 'T', Held::INTERVAL},
    {Pg::kTimeTz, 1270, "timetz", "time with time zone", "timetz_", 12, 'D', Held::TIME_TZ},
    {Pg::kVarbit, 1563, "varbit", "bit varying", "varbit_", -1, 'V', Held::BIT},
    {Pg::kNumeric, 1231, "numeric", "numeric", "numeric_", -1, 'N', Held::DECIMAL},
    {Pg::kUuid, 2951, "uuid", "uuid", "uuid_", 16, 'U', Held::UUID},
    {Pg::kInt2Vector, 1006, "int2vector", "int2vector", "int2vector", -1, 'A', Held::VARCHAR},
    {Pg::kJsonb, 3807, "jsonb", "jsonb", "jsonb_", -1, 'U', Held::VARCHAR},
});

std::optional<Pg> counterpart_of(const duckdb::LogicalType& type, bool is_of_catalog) {
  switch (type.id()) {
    case Held::TINYINT:
    case Held::UTINYINT:
      return Pg::kInt2;
    case Held::USMALLINT:
    case Held::SQLNULL:
      return Pg::kInt4;
    case Held::UINTEGER:
      return is_of_catalog ? Pg::kOid : Pg::kInt8;
    case Held::UBIGINT:
    case Held::HUGEINT:
    case Held::UHUGEINT:
    case Held::BIGNUM:
      return Pg::kNumeric;
    case Held::VARCHAR:
      return type.IsJSONType() ? Pg::kJson : Pg::kText;
    case Held::ENUM:
      return is_of_catalog ? Pg::kChar : Pg::kText;
    case Held::TIMESTAMP_SEC:
    case Held::TIMESTAMP_MS:
    case Held::TIMESTAMP_NS:
      return Pg::kTimestamp;
    case Held::TIME_NS:
      return Pg::kTime;
    default: {
      const auto* same = std::ranges::find(kScalars, type.id(), &PgScalar::held_as);
      return same == kScalars.end() ? std::nullopt : std::optional(same->id);
    }
  }
}

duckdb::LogicalType element_or_self(const duckdb::LogicalType& type) {
  if (type.id() == Held::ARRAY) {
    return duckdb::ArrayType::GetChildType(type);
  }
  return type.id() == Held::LIST ? duckdb::ListType::GetChildType(type) : type;
}

}  // namespace

duckdb::LogicalType PgType::held_as() const {
  duckdb::LogicalType type = scalar->held_as;
  if (scalar->id == Pg::kNumeric) {
    type = duckdb::LogicalType::DECIMAL(18, 3);
  } else if (scalar->id == Pg::kJson || scalar->id == Pg::kJsonb) {
    type = duckdb::LogicalType::JSON();
  }
  return is_array ? duckdb::LogicalType::LIST(type) : type;
}

std::span<const PgScalar> pg_scalars() { return kScalars; }

PgType pg_type(Pg id, bool is_array) {
  return {.scalar = std::ranges::find(kScalars, id, &PgScalar::id), .is_array = is_array};
}

std::optional<PgType> pg_type_of_oid(Oid oid) {
  for (const PgScalar& scalar : kScalars) {
    if (oid == static_cast<Oid>(scalar.id) || oid == scalar.array_oid) {
      return PgType{.scalar = &scalar, .is_array = oid == scalar.array_oid};
    }
  }
  return std::nullopt;
}

PgType pg_type_for(const duckdb::LogicalType& type, bool is_of_catalog) {
  const duckdb::LogicalType element = element_or_self(type);
  if (is_of_catalog && type == duckdb::LogicalType::LIST(Held::UTINYINT)) {
    return pg_type(Pg::kInt2Vector);
  }
  const std::optional<Pg> counterpart = counterpart_of(element, is_of_catalog);
  return counterpart ? pg_type(*counterpart, element != type) : pg_type(Pg::kText);
}

std::int32_t type_modifier_of(const duckdb::LogicalType& type) {
  constexpr int kHeaderBytes = 4;
  const duckdb::LogicalType element = element_or_self(type);
  return element.id() == Held::DECIMAL
             ? (duckdb::DecimalType::GetWidth(element) << 16) + duckdb::DecimalType::GetScale(element) + kHeaderBytes
             : -1;
}

}  // namespace merganser::server
