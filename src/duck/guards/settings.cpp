// Guards against the values of settings that DuckDB misreads.
#include <algorithm>
#include <array>
#include <format>
#include <regex>

#include "duck/guards/guard_list.h"
#include "duckdb/main/config.hpp"
#include "duckdb/planner/operator/logical_set.hpp"

namespace merganser {
namespace {

// DuckDB drops every zero from an offset, and so takes UTC+10 for UTC+1.
std::string unambiguous_zone(const std::string& zone) {
  static const std::regex offset_pattern(R"(UTC([+-])(\d{1,2}?):?(\d\d)?)");
  std::smatch offset;
  if (!std::regex_match(zone, offset, offset_pattern)) {
    return zone;
  }
  const int hours = std::stoi(offset[2]);
  if (offset[3].matched && offset[3] != "00") {
    return std::format("GMT{}{:02}:{}", offset.str(1), hours, offset.str(3));
  }
  // The sign is reversed, because the names of the Etc/GMT zones count westwards.
  return std::format("Etc/GMT{}{}", offset[1] == "+" && hours != 0 ? '-' : '+', hours);
}

// Whether DuckDB would raise an internal error, which ends the database, if this setting were set to NULL.
bool needs_value(const std::string& name) {
  constexpr auto kTextSettings = std::to_array<std::string_view>(
      {"allow_parser_override_extension", "arrow_output_version", "calendar", "deprecated_using_key_syntax",
       "explain_output", "force_bitpacking_mode", "lambda_syntax", "max_temp_directory_size", "pin_threads",
       "storage_block_prefetch", "timezone", "validate_external_file_cache"});
  const auto built_in = duckdb::DBConfig::GetOptionByName(name);
  return std::ranges::count(kTextSettings, name) != 0 ||
         (built_in && (name.starts_with("debug_") || std::string_view(built_in->parameter_type) != "VARCHAR"));
}

}  // namespace

void guard_settings(duckdb::Binder& /*binder*/, OperatorPtr& plan) {
  if (plan->type != OperatorType::LOGICAL_SET) {
    return;
  }
  auto& set = plan->Cast<duckdb::LogicalSet>();
  if (set.scope == duckdb::SetScope::VARIABLE) {
    return;
  }
  const std::string name = duckdb::StringUtil::Lower(set.name);
  if (set.value.IsNull() && needs_value(name)) {
    throw duckdb::InvalidInputException("%s cannot be NULL. RESET gives it its default.", set.name);
  }
  if (name == "timezone") {
    set.value = unambiguous_zone(set.value.ToString());
  }
}

}  // namespace merganser
