#include "fuzz/key_types.h"

namespace merganser::fuzz {

const std::vector<KeyType>& key_types() {
  static const std::vector<KeyType> types{
      {"integer", {"($0 % 100 - 3)::TINYINT", "($0 - 3)::SMALLINT", "($0 - 3)::INTEGER", "($0 - 3)::BIGINT"}},
      {"unsigned", {"($0 % 200)::UTINYINT", "$0::UINTEGER", "$0::UBIGINT", "($0 - 1)::INTEGER"}},
      {"sparse integer",
       {"CASE $0 WHEN 1 THEN 9223372036854775807 WHEN 2 THEN -9223372036854775807 - 1 ELSE (hash($0) >> 1)::BIGINT "
        "END"}},
      {"hugeint", {"$0"}, "(($0 % 3)::HUGEINT * 18446744073709551616 + $0 // 3)"},
      {"decimal", {"($0 / 2)::DECIMAL(9, 1)", "($0 / 2)::DECIMAL(18, 3)", "($0 / 4)::DECIMAL(30, 2)", "$0::INTEGER"}},
      {"floating point",
       {"(CASE $0 WHEN 0 THEN 0e0 * ($1 % 2 * 2 - 1) WHEN 1 THEN 'nan' WHEN 2 THEN '-inf' ELSE $0 / 2 END)::DOUBLE",
        "(CASE $0 WHEN 0 THEN -0e0 WHEN 1 THEN '-nan' WHEN 3 THEN 'inf' ELSE $0 / 2 END)::FLOAT"}},
      {"integer or floating point", {"$0::INTEGER", "($0 / 4)::DOUBLE"}},
      {"boolean", {"$0 % 2 = 0"}},
      {"short string", {"CASE $0 WHEN 0 THEN '' ELSE 'é' || $0 END"}},
      {"long string", {"'a prefix that every key shares ' || repeat('x', $0 % 40) || $0"}},
      {"collated string",
       {"CASE WHEN $1 % 2 = 0 THEN 'key-' ELSE 'KEY-' END || $0"},
       "$0",
       "($0 COLLATE NOCASE)",
       "($0 COLLATE NOCASE)"},
      {.name = "collated column",
       .stored = {"CASE WHEN $1 % 2 = 0 THEN 'key-' ELSE 'KEY-' END || $0"},
       .shown = "lower($0)",
       .collation = "NOCASE"},
      {"blob", {"'\\x00\\xFF'::BLOB || $0::VARCHAR::BLOB"}},
      {"date", {"DATE '1969-12-28' + $0::INTEGER", "TIMESTAMP '1969-12-28' + to_hours($0 * 12)"}},
      {"timestamp with time zone", {"TIMESTAMPTZ '2024-03-30 00:00:00+00' + to_hours($0)"}},
      {"time", {"TIME '00:00:00' + to_seconds($0)"}},
      {"interval", {"to_days($0::INTEGER)"}},
      {.name = "interval in two forms",
       .stored = {"CASE WHEN $1 % 2 = 0 THEN to_months($0::INTEGER) ELSE to_days($0::INTEGER * 30) END"},
       .shown = "normalized_interval($0)"},
      {"uuid", {"md5($0::VARCHAR)::UUID"}},
      {"enum",
       {"(['red', 'green', 'blue'][1 + $0 % 3])::ENUM('green', 'red', 'blue')"},
       "$0::ENUM('green', 'red', 'blue')"},
      {"text from an enum",
       {"(['red', 'green', 'blue'][1 + $0 % 3])::ENUM('teal', 'green', 'red', 'blue', 'amber')"},
       "$0::VARCHAR"},
      {"list", {"range($0 % 3) || [$0 // 3]"}},
      {"struct", {"{'x': $0 // 2, 'y': 'a string that is not inlined ' || $0 % 2}"}},
      {"struct with a NULL field", {"{'x': $0 // 2, 'y': nullif($0 % 2, 0)}"}},
  };
  return types;
}

}  // namespace merganser::fuzz
