#include "profile/profile_wording.h"

#include <algorithm>
#include <cstddef>
#include <format>
#include <numeric>
#include <utility>

#include "utf8proc.hpp"

namespace merganser::wording {
namespace {

double ratio(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1));
}

std::string against_estimate(std::uint64_t actual, std::uint64_t estimate) {
  std::string text = std::format("{}, estimated {}", counted(actual, "row"), count(estimate));
  const double error = ratio(std::max(actual, estimate), std::min(actual, estimate));
  if (error >= 2 && actual != 0) {
    text += std::format(" ({:.0f}x too {})", error, estimate < actual ? "low" : "high");
  }
  return text;
}

std::string motion(const JoinProfile& join) {
  std::string text = join.planned == join.actual ? std::format("{}, as planned", join.actual)
                                                 : std::format("planned {}, used {}", join.planned, join.actual);
  if (join.safe_case) {
    text += "; the probe side was already hashed on the key";
  }
  return text;
}

std::string costs(const JoinProfile& join) {
  if (join.broadcast_ms <= 0 || join.redistribute_ms <= 0) {
    return {};
  }
  return std::format("broadcast {}, redistribute {}; a switch needs {:g}x", duration(join.broadcast_ms / 1000),
                     duration(join.redistribute_ms / 1000), join.switch_factor);
}

std::string filter_outcome(const FilterProfile& filter) {
  std::string text = std::format("{} on {}", filter.kinds, filter.target);
  if (filter.rows_tested > 0) {
    text += std::format("; removed {} of {} ({})", count(filter.rows_removed), counted(filter.rows_tested, "row"),
                        percent(ratio(filter.rows_removed, filter.rows_tested)));
  }
  if (filter.row_groups > 0) {
    text +=
        std::format("; skipped {} of {}", count(filter.row_groups_removed), counted(filter.row_groups, "row group"));
  }
  if (filter.switched_off) {
    text += "; switched off, as it removed too little";
  }
  return text;
}

std::string balance(std::span<const std::uint64_t> rows) {
  if (rows.size() < 2 || total(rows) == 0) {
    return {};
  }
  const auto busiest = std::ranges::max_element(rows);
  return std::format("segment {} is the busiest, with {:.2f}x the mean input", busiest - rows.begin(),
                     ratio(*busiest, total(rows)) * static_cast<double>(rows.size()));
}

std::vector<Fact> without_blanks(std::vector<Fact> facts) {
  std::erase_if(facts, [](const Fact& fact) { return fact.value.empty(); });
  return facts;
}

std::string on_one_line(std::string sql) {
  std::ranges::replace_if(sql, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return sql;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    std::int32_t code = 0;
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    const auto length = duckdb::utf8proc_iterate(bytes, std::ssize(text), &code);
    const bool plain = length > 0 && duckdb::utf8proc_category(code) != duckdb::UTF8PROC_CATEGORY_CC;
    const std::string_view taken = text.substr(0, plain ? static_cast<std::size_t>(length) : 1);
    out += plain ? std::string(taken) : std::format("\\x{:02X}", static_cast<unsigned char>(taken.front()));
    text.remove_prefix(taken.size());
  }
  return out;
}

std::string count(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) {
    digits.insert(digits.begin() + at, ',');
  }
  return digits;
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return std::format("{} {}{}", count(number), noun, number == 1 ? "" : "s");
}

std::string size(std::uint64_t bytes) {
  if (bytes < 1024) {
    return std::format("{} B", bytes);
  }
  auto amount = static_cast<double>(bytes);
  for (const std::string_view unit : {"KiB", "MiB", "GiB"}) {
    amount /= 1024;
    if (amount < 1024) {
      return std::format("{:.1f} {}", amount, unit);
    }
  }
  return std::format("{:.1f} TiB", amount / 1024);
}

std::string duration(double seconds) {
  if (seconds >= 1) {
    return std::format("{:.2f} s", seconds);
  }
  const double milliseconds = seconds * 1000;
  return milliseconds >= 10 ? std::format("{:.0f} ms", milliseconds) : std::format("{:.2g} ms", milliseconds);
}

std::string percent(double share) { return std::format("{:.1f}%", share * 100); }

std::string joined(std::span<const std::string> parts) {
  std::string text;
  for (const std::string& part : parts) {
    text += (text.empty() ? "" : ", ") + part;
  }
  return text;
}

std::uint64_t total(std::span<const std::uint64_t> per_segment) {
  return std::reduce(per_segment.begin(), per_segment.end());
}

std::vector<std::string_view> lines(std::string_view text) {
  std::vector<std::string_view> result;
  while (!text.empty()) {
    result.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(result.back().size() + 1, text.size()));
  }
  return result;
}

std::vector<Fact> statement_facts(const Profile& profile, bool analyzed) {
  std::vector<Fact> facts{{"SQL", on_one_line(profile.sql)}, {"Segments", std::to_string(profile.segments)}};
  if (analyzed) {
    facts.emplace_back("Time", duration(profile.seconds));
    facts.emplace_back("Moved", std::format("{} of rows, {} of summaries and filters", size(profile.bytes_moved),
                                            size(profile.feedback_bytes)));
    if (profile.files_skipped > 0) {
      facts.emplace_back("Files", std::format("{} read, {} skipped", profile.files_read, profile.files_skipped));
    }
    if (profile.spilled_bytes > 0) {
      facts.emplace_back("Spilled", size(profile.spilled_bytes));
    }
    for (const auto& [segment, speed, share] : profile.slow_segments) {
      facts.emplace_back("Slow segment",
                         std::format("segment {} works at {} of the fastest one's speed, and is given {} of the work",
                                     segment, percent(speed), percent(share)));
    }
    if (profile.stages_repeated + profile.stages_resumed > 0) {
      facts.emplace_back(
          "Lost segment",
          std::format("{} ran again, {} resumed", counted(profile.stages_repeated, "stage"), profile.stages_resumed));
    }
  }
  facts.emplace_back("On one segment", joined(profile.single_segment_operators));
  for (const auto& [file, line, text] : profile.skipped_lines) {
    facts.emplace_back("Skipped", std::format("line {} of {}: {}", line, file, text));
  }
  return without_blanks(std::move(facts));
}

std::vector<Fact> region_facts(const RegionProfile& region) {
  std::vector<Fact> facts{{"Planned order", region.planned_order},
                          {"Actual order", region.actual_order},
                          {"Rules", joined(region.rules)},
                          {"Reason", region.reason},
                          {"Group by key", region.key_grouping_reason},
                          {"Aggregation", region.aggregation_reason}};
  for (const auto& [input, rows_in, rows_out] : region.early_aggregations) {
    facts.emplace_back("Aggregated", std::format("{}: {} into {}", input, counted(rows_in, "row"), count(rows_out)));
  }
  return without_blanks(std::move(facts));
}

std::vector<Fact> join_facts(const JoinProfile& join, bool analyzed) {
  if (!analyzed) {
    return without_blanks({{"Condition", join.condition},
                           {"Motion", "planned " + join.planned},
                           {"Build side", "estimated " + counted(join.estimated_build_rows, "row")},
                           {"Probe side", "estimated " + counted(join.estimated_probe_rows, "row")}});
  }
  std::vector<Fact> facts{
      {"Condition", join.condition},
      {"Motion", motion(join)},
      {"Rules", join.rules.empty() ? "none acted" : joined(join.rules)},
      {"Reason", join.reason},
      {"Summary", join.summary_lost ? "lost, late or damaged, so the plan stood" : ""},
      {"Would change", join.would_change.empty() ? "" : join.would_change + " (SET adaptive_join = on)"},
      {"Cost model", costs(join)},
      {"Build side", std::format("{}; {} held, {} moved", against_estimate(join.build_rows, join.estimated_build_rows),
                                 size(join.build_bytes), size(join.build_bytes_moved))},
      {"Probe side", std::format("{}; {} moved", against_estimate(join.probe_rows, join.estimated_probe_rows),
                                 size(join.probe_bytes_moved))},
      {"Kernel", std::format("{}; {} built in {}{}", join.kernel, size(join.table_bytes), duration(join.build_seconds),
                             join.passes > 1 ? std::format(", in {} passes", join.passes) : "")},
      {"Tested", join.pairs_tested > 0 ? counted(join.pairs_tested, "pair") : ""},
      {"Grouping", join.groups_in_table ? "shares this join's table" : ""},
      {"Output", counted(total(join.output_rows_per_segment), "row")},
      {"Balance", balance(join.input_rows_per_segment)}};
  for (const FilterProfile& filter : join.filters) {
    facts.emplace_back("Filter", filter_outcome(filter));
  }
  return without_blanks(std::move(facts));
}

std::string stage_outcome(const StageProfile& stage) {
  return std::format("{}, {}, {}", duration(stage.seconds), counted(total(stage.rows_per_segment), "row"),
                     size(stage.bytes));
}

}  // namespace merganser::wording
