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
    if (dice.percent(chance)) {
      settings = settings | more;
    }
  };
  sometimes(60, testing::adapt_by_cost());
  sometimes(35, testing::adapt_by_threshold(dice.text({"1B", "1B", "1B", "500B", "64MiB"})));
  sometimes(35, set("debug_join_order", std::to_string(1 + dice.below(1000))));
  sometimes(20, set("join_order", "planned"));
  sometimes(15, set("early_aggregation", "off"));
  sometimes(40, set("reorder_factor", "1"));
  sometimes(20, set("estimate_scale", dice.text({"0.001", "1000"})));
  sometimes(20, set("link_bandwidth", dice.text({"1000000", "100000000000"})));
  sometimes(20, testing::no_filters());
  sometimes(5, set("skew_join", "off"));
  sometimes(10, set("target_partition_bytes", "200B"));
  sometimes(20, set("full_outer_rewrite_threshold", dice.text({"-1", "1000B"})));
  sometimes(12, set("debug_force_spill", "on"));
  SettingValues fault = testing::fault(dice.text({"drop_summary", "delay_summary", "corrupt_summary"}));
  if (dice.percent(60)) {
    fault = fault | set("debug_fault_stage", dice.text({"1", "2", "3", "4"}));
  }
  sometimes(10, fault);
  return settings;
}

}  // namespace

Round::Round(Dice dice, std::optional<int> segments)
    : schema_(random_schema(dice)),
      segments_(segments.value_or(dice.number({1, 2, 2, 3, 3, 3, 4, 5, 8}))),
      threads_(dice.number({1, 1, 2, 3})),
      sides_as_written_(dice.percent(30)) {}

void Round::start() {
  reference_.define("PRAGMA disable_optimizer");
  for (const Table& table : schema_.tables) {
    reference_.define(load_statement(table));
    if (table.layout != Layout::kSingleFile && table.layout != Layout::kStored) {
      std::filesystem::create_directory(data_.path() / table.name);
    }
    for (const std::string& sql : copy_statements(table, data_.path())) {
      reference_.execute(sql);
    }
  }
  session_.emplace(segments_, threads_, data_.path());
  for (const Table& table : schema_.tables) {
    for (const std::string& sql : store_statements(table)) {
      session_->execute(sql);
    }
  }
}

Trial Round::random_trial(Dice& dice) const {
  Trial trial{.query = random_query(dice, schema_), .settings = random_settings(dice)};
  if (sides_as_written_) {
    trial.settings = trial.settings | testing::sides_as_written();
  }
  return trial;
}

Finding Round::run(const Trial& trial) {
  if (!session_) {
    start();
  }
  const auto& [sql, reference_sql, order] = trial.query;
  const testing::Answer expected = reference_.run(reference_sql);
  if (expected.error) {
    return {.kind = Finding::Kind::kRefusedByDuckDB, .detail = *expected.error};
  }
  const testing::Answer actual = session_->run(sql, trial.settings);
  const auto fault = difference(expected, actual, order);
  if (!fault) {
    return {.rows = actual.rows.size(), .profile = session_->profile()};
  }
  return {.kind = Finding::Kind::kDifferent,
          .detail = *fault + "\n" + (sql == reference_sql ? "" : "The reference ran:\n" + reference_sql + ";\n") +
                    session_->profile_text()};
}

std::string Round::description() const {
  std::string text = fill("-- $0 segments of $1 threads; the type of k is $2\n",
                          {std::to_string(segments_), std::to_string(threads_), schema_.key->name});
  for (const Table& table : schema_.tables) {
    for (const std::string& sql : copy_statements(table, "")) {
      text += sql + ";\n";
    }
    for (const std::string& sql : store_statements(table)) {
      text += sql + ";\n";
    }
  }
  return text;
}

}  // namespace merganser::fuzz
