// PostgreSQL's types, and which of them stands for each of DuckDB's.
#pragma once

#include <span>
#include <string>

#include "duckdb/common/types.hpp"
#include "server/wire/client_messages.h"

namespace merganser::server {

// Each value is the type's OID.
enum class Pg : std::uint16_t {
  kBool = 16,
  kBytea = 17,
  kChar = 18,
  kName = 19,
  kInt8 = 20,
  kInt2 = 21,
  kInt2Vector = 22,
  kInt4 = 23,
  kText = 25,
  kOid = 26,
  kJson = 114,
  kFloat4 = 700,
  kFloat8 = 701,
  kBpchar = 1042,
  kVarchar = 1043,
  kDate = 1082,
  kTime = 1083,
  kTimestamp = 1114,
  kTimestampTz = 1184,
  kInterval = 1186,
  kTimeTz = 1266,
  kVarbit = 1562,
  kNumeric = 1700,
  kUuid = 2950,
  kJsonb = 3802,
};

struct PgScalar {
  Pg id;
  Oid array_oid;
  const char* name;
  const char* sql_name;
  const char* function_prefix;  // of "in" and "recv", by which some clients tell a type
  std::int16_t bytes;           // -1 if that varies
  char category;
  duckdb::LogicalTypeId held_as;
};

// A scalar type, or an array of one dimension of it.
struct PgType {
  const PgScalar* scalar = nullptr;
  bool is_array = false;

  [[nodiscard]] Oid oid() const { return is_array ? scalar->array_oid : static_cast<Oid>(scalar->id); }
  // DuckDB's type for such values. For NUMERIC it is a DECIMAL, though a value may need another width or scale.
  [[nodiscard]] duckdb::LogicalType held_as() const;
  bool operator==(const PgType&) const = default;
};

[[nodiscard]] std::span<const PgScalar> pg_scalars();
[[nodiscard]] PgType pg_type(Pg id, bool is_array = false);
[[nodiscard]] std::optional<PgType> pg_type_of_oid(Oid oid);

// A type with no counterpart becomes text. In pg_catalog, UINTEGER stands for an OID, an ENUM for "char", and a
// UTINYINT[] for int2vector.
[[nodiscard]] PgType pg_type_for(const duckdb::LogicalType& type, bool is_of_catalog = false);
// A DECIMAL's width and scale as PostgreSQL packs them, or -1.
[[nodiscard]] std::int32_t type_modifier_of(const duckdb::LogicalType& type);

// PostgreSQL counts from 2000, and DuckDB from 1970.
inline constexpr std::int32_t kEpochDays = 10'957;
inline constexpr std::int64_t kEpochMicroseconds = kEpochDays * 86'400'000'000;

}  // namespace merganser::server
