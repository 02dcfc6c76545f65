// A small marketplace on which the order of joins matters.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "sql/scenario.h"

namespace merganser::testing {

inline std::vector<TableSpec> market_tables() {
  return {{.name = "customers",
           .select = "SELECT (hash(i) >> 1)::BIGINT AS id, floor(pow(50, hash(i, 1) % 1009 / 1009))::INTEGER AS city,"
                     " 'name ' || i AS name, i AS number FROM range(4000) t(i)"},
          {.name = "stores",
           .select = "SELECT i::INTEGER AS id, floor(pow(50, hash(i, 2) % 1009 / 1009))::INTEGER AS city"
                     " FROM range(400) t(i)",
           .files = 1},
          {.name = "orders",
           .select = "SELECT i AS id, (hash((hash(i, 3) % 4000)::BIGINT) >> 1)::BIGINT AS customer,"
                     " (hash(i, 4) % 400)::INTEGER AS store, (hash(i, 5) % 1000)::INTEGER AS product,"
                     " CASE WHEN i % 50 > 0 THEN (hash(i, 6) % 900)::INTEGER END AS amount,"
                     " printf('%06d-order', i) AS code FROM range(80000) t(i)",
           .row_group_rows = 2048},
          {.name = "visits",
           .select = "SELECT i AS id, (hash((hash(i, 7) % 3000)::BIGINT) >> 1)::BIGINT AS customer,"
                     " (hash(i, 8) % 600)::SMALLINT AS seconds FROM range(60000) t(i)"},
          // Nearly all are of products that were never sold.
          {.name = "recalls",
           .select = "SELECT i AS id, CASE WHEN i % 30000 = 7 THEN i % 997 ELSE 1000 + i END::INTEGER AS product"
                     " FROM range(90000) t(i)",
           .row_group_rows = 2048}};
}

inline std::uint64_t rows_of_input(const RegionProfile& region, const std::string& name) {
  const auto input = std::ranges::find(region.inputs, name, &RegionInputProfile::name);
  if (input == region.inputs.end()) {
    throw std::runtime_error("The region has no input named " + name);
  }
  return input->rows;
}

inline std::uint64_t most_joined_rows(const Profile& profile) {
  std::uint64_t most = 0;
  for (const JoinProfile& join : profile.joins) {
    std::uint64_t rows = 0;
    for (const std::uint64_t on_segment : join.output_rows_per_segment) {
      rows += on_segment;
    }
    most = std::max(most, rows);
  }
  return most;
}

// A market on one segment, and on three.
class MarketTest : public ::testing::TestWithParam<int> {
 protected:
  // Checks the rows against DuckDB's, with the settings and with no adaptation.
  Profile check(const std::string& sql, const SettingValues& settings) {
    market.check(GetParam(), sql, settings | set("adaptive_join", "off"));
    return market.check(GetParam(), sql, adapt_by_cost() | settings);
  }

  Scenario market{market_tables()};
};

}  // namespace merganser::testing
