// The table function merganser_queries().
#include "duckdb/main/extension/extension_loader.hpp"
#include "profile/profile_format.h"
#include "server/session/activity.h"

namespace merganser::server {
namespace {

struct ListedActivity : duckdb::TableFunctionInfo {
  ListedActivity(const Activity& all, std::optional<std::string> only_of) : activity(&all), user(std::move(only_of)) {}
  const Activity* activity;
  std::optional<std::string> user;
};

struct QueryListingBinding : duckdb::TableFunctionData {
  const ListedActivity* source = nullptr;
};

struct QueryListingScan : duckdb::GlobalTableFunctionState {
  std::vector<QueryRecord> records;
  duckdb::vector<duckdb::column_t> columns;
  std::size_t next = 0;
};

struct QueryColumn {
  const char* name;
  duckdb::LogicalTypeId type;
  duckdb::Value (*value)(const QueryRecord&);
};

duckdb::Value seconds_between(std::chrono::system_clock::time_point from,
                              std::optional<std::chrono::system_clock::time_point> to) {
  return duckdb::Value::DOUBLE(
      std::chrono::duration<double>(to.value_or(std::chrono::system_clock::now()) - from).count());
}

std::span<const QueryColumn> query_columns() {
  using duckdb::Value;
  using enum duckdb::LogicalTypeId;
  using Query = const QueryRecord&;
  static constexpr auto kColumns = std::to_array<QueryColumn>({
      {"id", BIGINT, [](Query q) { return Value::BIGINT(static_cast<std::int64_t>(q.id)); }},
      {"session", INTEGER, [](Query q) { return Value::INTEGER(q.session); }},
      {"user", VARCHAR, [](Query q) { return Value(q.user); }},
      {"state", VARCHAR, [](Query q) { return Value(std::string(q.state)); }},
      {"sql", VARCHAR, [](Query q) { return Value(q.sql); }},
      {"arrived_at", TIMESTAMP_TZ,
       [](Query q) {
         return Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(q.arrival.time_since_epoch() / std::chrono::microseconds(1)));
       }},
      {"queued_seconds", DOUBLE, [](Query q) { return seconds_between(q.arrival, q.start ? q.start : q.end); }},
      {"seconds", DOUBLE, [](Query q) { return q.start ? seconds_between(*q.start, q.end) : Value(); }},
      {"error", VARCHAR, [](Query q) { return q.error ? Value(*q.error) : Value(); }},
      {"profile", VARCHAR, [](Query q) { return q.profile ? Value(to_json(*q.profile)) : Value(); }},
  });
  return kColumns;
}

duckdb::unique_ptr<duckdb::FunctionData> bind_query_listing(duckdb::ClientContext& /*context*/,
                                                            duckdb::TableFunctionBindInput& input,
                                                            duckdb::vector<duckdb::LogicalType>& types,
                                                            duckdb::vector<std::string>& names) {
  for (const QueryColumn& column : query_columns()) {
    names.emplace_back(column.name);
    types.emplace_back(column.type);
  }
  auto binding = duckdb::make_uniq<QueryListingBinding>();
  binding->source = &input.info->Cast<ListedActivity>();
  return binding;
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> start_query_listing(duckdb::ClientContext& /*context*/,
                                                                         duckdb::TableFunctionInitInput& input) {
  const ListedActivity& source = *input.bind_data->Cast<QueryListingBinding>().source;
  auto scan = duckdb::make_uniq<QueryListingScan>();
  scan->records = source.activity->list(source.user);
  scan->columns = input.column_ids;
  return scan;
}

void list_queries(duckdb::ClientContext& /*context*/, duckdb::TableFunctionInput& input, duckdb::DataChunk& rows) {
  auto& scan = input.global_state->Cast<QueryListingScan>();
  for (; scan.next < scan.records.size() && rows.size() < STANDARD_VECTOR_SIZE; ++scan.next) {
    for (std::size_t i = 0; i < scan.columns.size(); ++i) {
      const bool is_listed = scan.columns[i] < query_columns().size();
      rows.SetValue(i, rows.size(),
                    is_listed ? query_columns()[scan.columns[i]].value(scan.records[scan.next]) : duckdb::Value());
    }
    rows.SetCardinality(rows.size() + 1);
  }
}

}  // namespace

void install_query_listing(const Activity& activity, std::optional<std::string> user, Session& session) {
  duckdb::TableFunction function("merganser_queries", {}, list_queries, bind_query_listing, start_query_listing);
  function.projection_pushdown = true;  // A profile takes long to print.
  function.function_info = duckdb::make_shared_ptr<ListedActivity>(activity, std::move(user));
  duckdb::ExtensionLoader(*session.context().db, "merganser").RegisterFunction(function);
}

}  // namespace merganser::server
