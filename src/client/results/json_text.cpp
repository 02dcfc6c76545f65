#include "client/results/json_text.h"

#include <nlohmann/json.hpp>

#include "duckdb/common/types/value.hpp"

namespace merganser {
namespace {

using Id = duckdb::LogicalTypeId;

std::string text_of(const duckdb::Value& value, duckdb::ClientContext& context) {
  return value.CastAs(context, duckdb::LogicalType::VARCHAR).ToString();
}

void append_number(std::string_view text, std::string& out) {
  if (text.ends_with("nan") || text.ends_with("inf")) {
    append_json_string(text, out);
    return;
  }
  if (text.starts_with('-')) {
    out += '-';
    text.remove_prefix(1);
  }
  out += text.starts_with('.') ? "0" : "";  // DuckDB writes a DECIMAL(2, 2) as .25
  out += text;
}

// DuckDB's JSON type also admits NaN and trailing commas, which then travel as a string.
void append_document(std::string_view text, std::string& out) {
  if (!nlohmann::json::accept(text)) {
    append_json_string(text, out);
    return;
  }
  for (const char c : text) {
    out += c == '\n' || c == '\r' ? ' ' : c;  // In valid JSON these are never inside a string.
  }
}

template <typename AppendItem>
void append_items(std::string_view brackets, std::size_t count, std::string& out, const AppendItem& append_item) {
  out += brackets[0];
  for (std::size_t i = 0; i < count; ++i) {
    out += i == 0 ? "" : ",";
    append_item(i);
  }
  out += brackets[1];
}

}  // namespace

void append_json_string(std::string_view text, std::string& out) {
  out +=
      nlohmann::json(text).dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

void append_json_scalar(std::string_view text, const duckdb::LogicalType& type, std::string& out) {
  if (type.id() == Id::BOOLEAN) {
    out += text;
  } else if (type.IsNumeric() || type.id() == Id::BIGNUM) {
    append_number(text, out);
  } else if (type.IsJSONType()) {
    append_document(text, out);
  } else {
    append_json_string(text, out);
  }
}

// NOLINTBEGIN(misc-no-recursion): as deep as the type, which DuckDB's parser limits.
void append_json_value(const duckdb::Value& value, duckdb::ClientContext& context, std::string& out) {
  if (value.IsNull()) {
    out += "null";
    return;
  }
  const duckdb::LogicalType& type = value.type();
  const auto append_array = [&](const duckdb::vector<duckdb::Value>& items) {
    append_items("[]", items.size(), out, [&](std::size_t i) { append_json_value(items[i], context, out); });
  };
  const auto append_member = [&](const std::string& key, const duckdb::Value& member) {
    append_json_string(key, out);
    out += ':';
    append_json_value(member, context, out);
  };
  if (type.id() == Id::LIST || type.id() == Id::ARRAY) {
    append_array(type.id() == Id::LIST ? duckdb::ListValue::GetChildren(value)
                                       : duckdb::ArrayValue::GetChildren(value));
  } else if (type.id() == Id::STRUCT && duckdb::StructType::IsUnnamed(type)) {
    append_array(duckdb::StructValue::GetChildren(value));
  } else if (type.id() == Id::STRUCT) {
    const auto& fields = duckdb::StructValue::GetChildren(value);
    append_items("{}", fields.size(), out,
                 [&](std::size_t i) { append_member(duckdb::StructType::GetChildName(type, i), fields[i]); });
  } else if (type.id() == Id::MAP) {
    const auto& entries = duckdb::MapValue::GetChildren(value);
    append_items("{}", entries.size(), out, [&](std::size_t i) {
      const auto& entry = duckdb::StructValue::GetChildren(entries[i]);
      append_member(text_of(entry[0], context), entry[1]);
    });
  } else if (type.id() == Id::UNION) {
    append_json_value(duckdb::UnionValue::GetValue(value), context, out);
  } else {
    append_json_scalar(text_of(value, context), type, out);
  }
}
// NOLINTEND(misc-no-recursion)

}  // namespace merganser
