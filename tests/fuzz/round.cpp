#include "fuzz/round.h"

#include "fuzz/fill.h"

namespace merganser::fuzz {
namespace {

using testing::set;
using testing::SettingValues;

SettingValues random_settings(Dice& dice) {
  SettingValues settings =
      testing::planned(dice.text({"linear", "threshold", "broadcast", "broadcast", "redistribute", "redistribute"}));
  const auto sometimes = [&](int chance, const SettingValues& more) {
    if (dice.percent(chance)) settings = settings | more;
  };
  sometimes(60, testing::adapt_by_cost());
  sometimes(35, testing::adapt_by_threshold(dice.text({"1B", "1B", "1B", "500B", "64MiB"})));
  sometimes(20, set("estimate_scale", dice.text({"0.001", "1000"})));
  sometimes(20, set("link_bandwidth", dice.text({"1000000", "100000000000"})));
  sometimes(20, testing::no_filters());
  sometimes(5, set("skew_join", "off"));
  sometimes(10, set("target_partition_bytes", "200B"));
  sometimes(20, set("full_outer_rewrite_threshold", dice.text({"-1", "1000B"})));
  sometimes(12, set("debug_force_spill", "on"));
  SettingValues fault = testing::fault(dice.text({"drop_summary", "delay_summary", "corrupt_summary"}));
  if (dice.percent(60)) fault = fault | set("debug_fault_stage", dice.text({"1", "2", "3", "4"}));
  sometimes(10, fault);
  return settings;
}

std::string distribution_of(const Table& table) {
  return fill("CREATE TABLE $0 DISTRIBUTED BY ($1) AS FROM $2", {table.name(), table.distributed_by, table.spec.name});
}

}  // namespace

Round::Round(Dice dice)
    : schema_(random_schema(dice)),
      segments_(dice.number({1, 2, 2, 3, 3, 3, 4, 5, 8})),
      threads_(dice.number({1, 1, 2, 3})),
      sides_as_written_(dice.percent(30)) {}

void Round::start() {
  for (const Table& table : schema_.tables) reference_.write(table.spec, data_.path());
  session_.emplace(segments_, threads_, data_.path());
  for (const Table& table : schema_.tables) {
    if (table.distributed_by.empty()) continue;
    reference_.define(fill("CREATE VIEW $0 AS FROM $1", {table.name(), table.spec.name}));
    session_->execute(distribution_of(table));
  }
}

Trial Round::random_trial(Dice& dice) const {
  Trial trial{.query = random_query(dice, schema_), .settings = random_settings(dice)};
  if (sides_as_written_) trial.settings = trial.settings | testing::sides_as_written();
  return trial;
}

Finding Round::run(const Trial& trial) {
  if (!session_) start();
  const auto& [sql, order] = trial.query;
  const testing::Answer expected = reference_.run(sql);
  if (expected.error) return {.kind = Finding::Kind::kRefusedByDuckDB, .detail = *expected.error};
  const testing::Answer actual = session_->run(sql, trial.settings);
  const auto fault = difference(expected, actual, order);
  if (!fault) return {.rows = actual.rows.size(), .profile = session_->profile()};
  if (!difference(reference_.run_unoptimised(sql), actual, order)) {
    return {.kind = Finding::Kind::kDuckDBDisagreesWithItself, .detail = *fault};
  }
  return {.kind = Finding::Kind::kDifferent, .detail = *fault + "\n" + session_->profile_text()};
}

std::string Round::description() const {
  std::string text = fill("-- $0 segments of $1 threads; the type of k is $2\n",
                          {std::to_string(segments_), std::to_string(threads_), schema_.key->name});
  for (const Table& table : schema_.tables) {
    text += fill("CREATE VIEW $0 AS $1;  -- in $2 files\n",
                 {table.spec.name, table.spec.select, std::to_string(table.spec.files)});
    if (!table.distributed_by.empty()) text += distribution_of(table) + ";\n";
  }
  return text;
}

}  // namespace merganser::fuzz
