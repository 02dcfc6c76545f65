#include "client/settings/setting_table.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <optional>
#include <utility>
#include <vector>

#include "duck/sql_text.h"
#include "merganser/error.h"

namespace merganser {
namespace {

// How values of one kind are read and written.
template <typename T>
struct Form {
  std::string accepts;
  std::function<std::optional<T>(std::string_view)> parse;
  std::function<std::string(const T&)> print;
  const char* sql_type = "VARCHAR";
};

// Largest first, as sizes are printed in the first unit that divides them.
constexpr auto kUnits = std::to_array<std::pair<std::string_view, std::uint64_t>>({
    {"TiB", std::uint64_t{1} << 40},
    {"TB", 1'000'000'000'000},
    {"GiB", std::uint64_t{1} << 30},
    {"GB", 1'000'000'000},
    {"MiB", std::uint64_t{1} << 20},
    {"MB", 1'000'000},
    {"KiB", std::uint64_t{1} << 10},
    {"KB", 1'000},
    {"B", 1},
});
constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 62;
constexpr std::int64_t kMaxWholeNumber = 1'000'000'000;

std::optional<double> parse_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  const std::size_t unit_start = text.find_last_of("0123456789.") + 1;
  const std::string_view unit = trim(text.substr(unit_start));
  const std::optional<double> number = parse_number(text.substr(0, unit_start));
  for (const auto& [name, size] : kUnits) {
    const bool matches = unit == lower_case(name) || (size == 1 && (unit.empty() || unit == "bytes"));
    if (matches && number && *number >= 0) {
      const double bytes = std::round(*number * static_cast<double>(size));
      return static_cast<std::uint64_t>(std::min(bytes, static_cast<double>(kMaxBytes)));
    }
  }
  return std::nullopt;
}

std::string print_bytes(std::uint64_t bytes) {
  const auto* unit =
      std::ranges::find_if(kUnits, [&](const auto& u) { return bytes >= u.second && bytes % u.second == 0; });
  return unit == kUnits.end() ? "0B" : std::format("{}{}", bytes / unit->second, unit->first);
}

Form<bool> on_or_off() {
  return {"on or off",
          [](std::string_view text) -> std::optional<bool> {
            if (text == "on" || text == "true" || text == "1") {
              return true;
            }
            return text == "off" || text == "false" || text == "0" ? std::optional(false) : std::nullopt;
          },
          [](bool on) { return on ? "on" : "off"; }};
}

template <typename T>
Form<T> one_of(const std::vector<std::pair<std::string, T>>& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) {
    names.push_back(choice.first);
  }
  return {"one of " + join(names),
          [choices](std::string_view text) {
            const auto found = std::ranges::find(choices, text, &std::pair<std::string, T>::first);
            return found == choices.end() ? std::nullopt : std::optional(found->second);
          },
          [choices](T value) { return std::ranges::find(choices, value, &std::pair<std::string, T>::second)->first; }};
}

Form<double> number(std::string accepts, bool (*is_valid)(double)) {
  return {std::move(accepts),
          [is_valid](std::string_view text) {
            const auto value = parse_number(text);
            return value && is_valid(*value) ? value : std::nullopt;
          },
          [](double value) { return std::format("{}", value); }, "DOUBLE"};
}

template <typename T>
Form<T> whole_number(int minimum) {
  return {std::format("a whole number from {} to {}", minimum, kMaxWholeNumber),
          [minimum](std::string_view text) {
            const auto value = parse_number(text);
            const bool valid = value && *value >= minimum && *value <= kMaxWholeNumber && *value == std::floor(*value);
            return valid ? std::optional(static_cast<T>(*value)) : std::nullopt;
          },
          [](T value) { return std::to_string(value); }, "BIGINT"};
}

template <typename T>
Form<T> byte_size(std::uint64_t minimum) {
  return {std::format("a size of at least {}, such as '64MiB' or '10MB'", print_bytes(minimum)),
          [minimum](std::string_view text) {
            const auto bytes = parse_bytes(text);
            return bytes && *bytes >= minimum ? std::optional(static_cast<T>(*bytes)) : std::nullopt;
          },
          [](T bytes) { return print_bytes(static_cast<std::uint64_t>(bytes)); }};
}

// A number with no unit is milliseconds, as in PostgreSQL.
Form<std::int64_t> milliseconds() {
  static constexpr auto kTimeUnits = std::to_array<std::pair<std::string_view, std::int64_t>>(
      {{"d", 86'400'000}, {"h", 3'600'000}, {"min", 60'000}, {"s", 1'000}, {"ms", 1}});
  return {"a time, such as '500ms', '30s' or '5min'",
          [](std::string_view text) -> std::optional<std::int64_t> {
            const std::size_t unit_start = text.find_last_of("0123456789.") + 1;
            const std::string_view name = unit_start == text.size() ? "ms" : trim(text.substr(unit_start));
            const auto* unit = std::ranges::find(kTimeUnits, name, &decltype(kTimeUnits)::value_type::first);
            const std::optional<double> count = parse_number(text.substr(0, unit_start));
            if (unit == kTimeUnits.end() || !count || *count < 0) {
              return std::nullopt;
            }
            return std::llround(std::min<double>(*count * static_cast<double>(unit->second), INT32_MAX));
          },
          [](std::int64_t time) {
            const auto* unit = std::ranges::find_if(kTimeUnits, [&](const auto& u) { return time % u.second == 0; });
            return time == 0 ? "0" : std::format("{}{}", time / unit->second, unit->first);
          }};
}

Form<std::string> folder_or_none() {
  return {"a folder or an s3:// prefix that every segment sees, or none",
          [](std::string_view text) -> std::optional<std::string> {
            const bool is_other_url = text.find("://") != std::string_view::npos && !text.starts_with("s3://");
            if (is_other_url || (text.starts_with("s3://") && text.find('?') != std::string_view::npos)) {
              return std::nullopt;
            }
            return std::string(lower_case(text) == "none" ? "" : text);
          },
          [](const std::string& folder) { return folder.empty() ? "none" : folder; }};
}

SettingDefinition keeping_case(SettingDefinition setting) {
  setting.keeps_case = true;
  return setting;
}

// Adds a word that stands for a special value.
template <typename T, typename Plain>
Form<T> or_word(const Form<Plain>& plain, const std::string& word, T special) {
  return {std::format("{}, or {}", plain.accepts, word),
          [=](std::string_view text) -> std::optional<T> {
            if (text == word) {
              return std::optional<T>(std::in_place, special);
            }
            const std::optional<Plain> value = plain.parse(text);
            return value ? std::optional<T>(std::in_place, *value) : std::nullopt;
          },
          [=](const T& value) { return value == special ? word : plain.print(*std::optional<Plain>(value)); }};
}

template <typename T>
auto& field(auto& settings, T Settings::* member) {
  return settings.*member;
}

template <typename T>
auto& field(auto& settings, T adapt::Policy::* member) {
  return settings.policy.*member;
}

auto& field(auto& settings, double adapt::CostConstants::* member) { return settings.costs.*member; }

template <typename T, typename Owner>
SettingDefinition define(const char* name, T Owner::* member, const Form<T>& form, const char* description) {
  return {.name = name,
          .description = description,
          .accepts = form.accepts,
          .sql_type = form.sql_type,
          .parse =
              [member, parse = form.parse](std::string_view text, Settings& settings) {
                const std::optional<T> value = parse(text);
                if (value) {
                  field(settings, member) = *value;
                }
                return value.has_value();
              },
          .print = [member, print = form.print](const Settings& settings) { return print(field(settings, member)); }};
}

std::vector<SettingDefinition> define_planning_settings() {
  using adapt::CostConstants;
  using adapt::JoinOrdering;
  using adapt::Policy;
  using adapt::StaticPlanner;
  using adapt::SwitchPolicy;
  const Form<double> positive = number("a number above 0", [](double x) { return x > 0; });
  const Form<double> at_least_one = number("a number of at least 1", [](double x) { return x >= 1; });
  return {
      define("adaptive_join", &Policy::adaptive_join, on_or_off(),
             "Whether a rule may change a join's planned strategy, its sides or a key's routing."),
      define("adaptive_policy", &Policy::adaptive_policy,
             one_of<SwitchPolicy>({{"cost", SwitchPolicy::kCost}, {"threshold", SwitchPolicy::kThreshold}}),
             "Which rule switches motions: the cost model, or the limit max_broadcast_bytes."),
      define("planned_motion", &Policy::planned_motion,
             one_of<StaticPlanner>({{"linear", StaticPlanner::kLinear},
                                    {"threshold", StaticPlanner::kThreshold},
                                    {"broadcast", StaticPlanner::kBroadcast},
                                    {"redistribute", StaticPlanner::kRedistribute}}),
             "How a join's motion is planned from estimates."),
      define("join_order", &Policy::join_order,
             one_of<JoinOrdering>({{"measured", JoinOrdering::kMeasured}, {"planned", JoinOrdering::kPlanned}}),
             "Whether joins are ordered, and filter each other, from what was counted, while adaptive_join is on."),
      define("reorder_factor", &Policy::reorder_factor, at_least_one,
             "How many times costlier than the best the planned order of joins must be for it to be changed."),
      define("early_aggregation", &Policy::early_aggregation, on_or_off(),
             "Whether rows may be aggregated, or made distinct, before a join whose order is measured."),
      define("estimate_scale", &Settings::estimate_scale, positive,
             "Multiplies each build side's estimate, to inject a planner's mistake."),
      define("switch_factor", &Policy::switch_factor, at_least_one,
             "How many times costlier than the other a planned strategy must be for it to be switched."),
      define("switch_min_saving_ms", &Policy::switch_min_saving_ms,
             number("a number of at least 0", [](double x) { return x >= 0; }),
             "The least saving of time for which a rule acts. At 0 the rules act on tables of any size."),
      define("switch_min_saving_bytes", &Policy::switch_min_saving_bytes, byte_size<std::uint64_t>(0),
             "The least saving of bytes moved for which a rule acts. Either saving is enough."),
      define("skew_join", &Policy::skew_join, on_or_off(), "Whether hot keys are split, while adaptive_join is on."),
      define("runtime_filters", &Settings::runtime_filters, on_or_off(),
             "Whether a join's build side filters the scans of its probe side."),
      define("feedback_timeout_ms", &Settings::feedback_timeout_ms, whole_number<std::int64_t>(0),
             "How long after a stage's end its summaries are awaited."),
      define("max_broadcast_bytes", &Policy::max_broadcast_bytes, byte_size<std::uint64_t>(0),
             "The largest side that the threshold policy broadcasts."),
      define("target_partition_bytes", &Policy::target_partition_bytes, byte_size<std::uint64_t>(1),
             "The largest unit of work that buckets are grouped into."),
      define("full_outer_rewrite_threshold", &Policy::full_outer_rewrite_threshold,
             or_word<std::int64_t>(byte_size<std::int64_t>(0), "-1", -1),
             "The largest side of a keyless FULL OUTER join that is rewritten as a union. -1 turns that off."),
      define("link_bandwidth", &Settings::link_bandwidth,
             or_word<std::optional<double>>(byte_size<double>(1), "auto", std::nullopt),
             "Bytes a second between segments, for the cost model. auto measures it."),
      define("cost_hold_ns_per_row", &CostConstants::hold_ns_per_row, positive,
             "Nanoseconds to hash a row and sort it into a block."),
      define("cost_hold_ns_per_byte", &CostConstants::hold_ns_per_byte, positive,
             "Nanoseconds for each byte of a held row."),
      define("cost_receive_ns_per_byte", &CostConstants::receive_ns_per_byte, positive,
             "Nanoseconds to pass a byte to another segment, beside its time on the wire."),
      define("cost_build_ns_per_row", &CostConstants::build_ns_per_row, positive,
             "Nanoseconds to put a row in a join's table."),
      define("cost_build_ns_per_byte", &CostConstants::build_ns_per_byte, positive,
             "Nanoseconds for each byte of a row in a join's table."),
      define("cost_cached_probe_ns", &CostConstants::cached_probe_ns, positive,
             "Nanoseconds to look a row up in a table that fits the cache."),
      define("cost_uncached_probe_ns", &CostConstants::uncached_probe_ns, positive,
             "Nanoseconds to look a row up in a table that does not."),
      define("cost_spill_ns_per_byte", &CostConstants::spill_ns_per_byte, positive,
             "Nanoseconds to write a byte to a spill file and read it back."),
      define("cost_pair_ns", &CostConstants::pair_ns, positive,
             "Nanoseconds to test one pair of a join that has no key."),
  };
}

std::vector<SettingDefinition> define_other_settings() {
  return {
      define("balance_scans", &Settings::balance_scans, on_or_off(),
             "Whether a segment that ends its share of a scan takes rows from one that is behind."),
      define("balance_buckets", &Settings::balance_buckets, on_or_off(),
             "With adaptive_join, whether a slow segment gets fewer buckets and a smaller share of each scan."),
      keeping_case(
          define("exchange_directory", &Settings::exchange_directory, folder_or_none(),
                 "On Ray, finished stages are kept here, so that a lost segment costs only the running stage.")),
      define("persist_definitions", &Settings::persist_definitions, on_or_off(),
             "Whether a plain CREATE VIEW or CREATE MACRO lasts in the data folder."),
      define("transaction_isolation", &Settings::transaction_isolation,
             one_of<Isolation>({{"read committed", Isolation::kReadCommitted}, {"snapshot", Isolation::kSnapshot}}),
             "Whether a transaction reads one snapshot of the data folder from its first write on, or from BEGIN."),
      define("max_running_queries", &Settings::max_running_queries,
             or_word<std::optional<std::uint32_t>>(whole_number<std::uint32_t>(1), "auto", std::nullopt),
             "On a server, further statements wait their turn. auto goes by the cores and the memory."),
      define("statement_timeout", &Settings::statement_timeout_ms, milliseconds(),
             "On a server, a statement is cancelled after this long. 0 sets no limit."),
      define("debug_join_order", &Settings::debug_join_order, whole_number<std::uint64_t>(0),
             "Any value but 0 seeds a random order of joins, which stands in for the planner's."),
      define("debug_force_spill", &Settings::debug_force_spill, on_or_off(),
             "Spills every hold, and joins in several passes, at any size."),
      define("debug_fault", &Settings::debug_fault,
             one_of<DebugFault>({{"none", DebugFault::kNone},
                                 {"drop_summary", DebugFault::kDropSummary},
                                 {"delay_summary", DebugFault::kDelaySummary},
                                 {"corrupt_summary", DebugFault::kCorruptSummary},
                                 {"slow_segment", DebugFault::kSlowSegment}}),
             "What the last segment does wrong: it spoils its summaries, or works at a quarter of its speed."),
      define("debug_fault_stage", &Settings::debug_fault_stage,
             or_word<std::optional<std::uint32_t>>(whole_number<std::uint32_t>(1), "all", std::nullopt),
             "The one stage that debug_fault affects."),
  };
}

std::vector<SettingDefinition> define_settings() {
  std::vector<SettingDefinition> all = define_planning_settings();
  std::ranges::move(define_other_settings(), std::back_inserter(all));
  return all;
}

}  // namespace

void SettingDefinition::assign(std::string_view text, Settings& settings) const {
  if (!parse(keeps_case ? std::string(text) : lower_case(trim(text)), settings)) {
    throw UsageError(std::format("{} cannot be {}: it takes {}", name, quote_string(text), accepts));
  }
}

std::span<const SettingDefinition> setting_definitions() {
  static const std::vector<SettingDefinition> kDefinitions = define_settings();
  return kDefinitions;
}

const SettingDefinition* find_setting(std::string_view name) {
  const auto definitions = setting_definitions();
  const auto found = std::ranges::find(definitions, lower_case(name), &SettingDefinition::name);
  return found == definitions.end() ? nullptr : &*found;
}

}  // namespace merganser
