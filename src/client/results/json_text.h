// SQL values as JSON text.
#pragma once

#include <string>
#include <string_view>

namespace duckdb {
class ClientContext;
class Value;
struct LogicalType;
}  // namespace duckdb

namespace merganser {

void append_json_string(std::string_view text, std::string& out);

// `text` is a value of a type that is not nested, cast to VARCHAR. Numbers keep all of its digits.
void append_json_scalar(std::string_view text, const duckdb::LogicalType& type, std::string& out);

void append_json_value(const duckdb::Value& value, duckdb::ClientContext& context, std::string& out);

}  // namespace merganser
