// What the statements that write files have in common.
#pragma once

#include <unistd.h>

#include <numeric>

#include "client/session.h"
#include "duckdb/main/settings.hpp"
#include "duckdb/parser/statement/select_statement.hpp"
#include "merganser/error.h"

namespace merganser {

using Select = duckdb::unique_ptr<duckdb::SelectStatement>;

// Explaining a write checks it, and puts its stages in the profile, but touches no file.
enum class WriteMode : std::uint8_t { kRun, kExplain };

// Returns `query` as a statement of its own, with the text and the parameters of `whole`, which the query was part of.
[[nodiscard]] inline Select detach_query(const duckdb::QueryNode& query, const duckdb::SQLStatement& whole) {
  auto select = duckdb::make_uniq<duckdb::SelectStatement>();
  select->node = query.Copy();
  select->query = whole.query;
  select->named_param_map = whole.named_param_map;
  return select;
}

[[nodiscard]] inline Statement copy_of(const duckdb::SQLStatement& statement) {
  Statement copy = statement.Copy();
  copy->query = statement.query;
  copy->named_param_map = statement.named_param_map;
  return copy;
}

[[nodiscard]] inline bool has_external_access(const Session& session) {
  return duckdb::Settings::Get<duckdb::EnableExternalAccessSetting>(session.context());
}

[[nodiscard]] inline bool can_write_to_folder(const Session& session) {
  return has_external_access(session) && ::access(session.folder()->folder().c_str(), W_OK) == 0;
}

inline void require_external_access(const Session& session) {
  if (!has_external_access(session)) {
    throw SqlError("Files cannot be changed while enable_external_access is off");
  }
}

[[nodiscard]] std::uint64_t rows_in(const auto& files) {
  return std::accumulate(files.begin(), files.end(), std::uint64_t{0},
                         [](std::uint64_t sum, const auto& file) { return sum + file.rows; });
}

}  // namespace merganser
