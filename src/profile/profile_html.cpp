// Every string that comes from a profile passes through escaped(), and none is put in an attribute.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <format>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "merganser/statement_profile.h"
#include "profile/profile_chart.h"
#include "profile/profile_format.h"
#include "profile/profile_wording.h"

namespace merganser {
namespace {

// Each rule is scoped, so that the page can also be put inside a notebook's.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Merganser profile</title><style>
.merganser {font: 14px/1.45 system-ui, sans-serif; color: #1c2530; background: #fff; max-width: 1080px;
  margin: auto; padding: 8px 16px}
.merganser h1 {font-size: 22px; border-bottom: 2px solid #1c2530; margin-top: 28px}
.merganser h2 {font-size: 17px; border-bottom: 1px solid #d5dbe1; margin: 24px 0 8px}
.merganser h3 {font-size: 14px; margin: 14px 0 4px}
.merganser table {border-collapse: collapse}
.merganser th, .merganser td {padding: 2px 14px 2px 0; text-align: left; vertical-align: top; overflow-wrap: anywhere}
.merganser th {color: #566270; font-weight: normal; white-space: nowrap}
.merganser .number {text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums}
.merganser .beside {display: flex; flex-wrap: wrap; gap: 16px; align-items: flex-start}
.merganser .beside > div {flex: 1 1 420px}
.merganser figure {margin: 0; width: 342px}
.merganser figcaption {color: #566270; font-size: 12px; margin-left: 76px}
.merganser pre {background: #f3f5f7; padding: 8px; margin: 0; overflow-x: auto}
.merganser mark {background: #ffe3b3; border-radius: 4px; padding: 0 6px; font-weight: normal}
.merganser svg text {font-size: 11px; fill: #1c2530}
.merganser svg circle {fill: #c2340a; stroke: #fff; stroke-width: 2}
.merganser .track {fill: #eef1f4} .merganser .bar {fill: #2f6fab} .merganser .dead {fill: #e2e2e2}
.merganser .redistribute {fill: #cfe3f7} .merganser .broadcast {fill: #d5efd8}
.merganser .even {stroke: #888; stroke-dasharray: 3 3}
</style></head><body><main class="merganser">
)";

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : wording::printable(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      out += c;
    } else {
      out += std::format("&#{};", static_cast<int>(c));
    }
  }
  return out;
}

std::string cell(std::string_view text) { return "<td>" + escaped(text) + "</td>"; }

std::string number_cell(std::string_view text) { return R"(<td class="number">)" + escaped(text) + "</td>"; }

// The stretch from `start` to `start + length` of a track that stands for `whole`.
std::string bar_cell(double start, double length, double whole, double width = 160) {
  const auto scaled = [&](double value) { return value > 0 && whole > 0 ? std::min(value / whole, 1.0) * width : 0; };
  return std::format(R"(<td><svg width="{0}" height="12"><rect class="track" width="{0}" height="12"/>)"
                     R"(<rect class="bar" x="{1:.1f}" width="{2:.1f}" height="12"/></svg></td>)",
                     width, std::min(scaled(start), width - 1), length > 0 ? std::max(scaled(length), 1.0) : 0);
}

// One segment's figure, and its bar against the largest.
template <class T>
std::string load_cells(const std::vector<T>& values, std::size_t segment, std::string (*word)(T)) {
  if (segment >= values.size()) {
    return "<td></td><td></td>";
  }
  return number_cell(word(values[segment])) +
         bar_cell(0, static_cast<double>(values[segment]), static_cast<double>(std::ranges::max(values)));
}

std::string facts_table(const std::vector<wording::Fact>& facts) {
  std::string rows;
  for (const auto& [label, value] : facts) {
    rows += "<tr><th>" + escaped(label) + "</th>" + cell(value) + "</tr>\n";
  }
  return "<table>" + rows + "</table>\n";
}

// `headings` and `rows` are HTML. No rows, no table.
std::string titled_table(std::string_view title, std::string_view headings, const std::string& rows) {
  return rows.empty() ? "" : std::format("<h3>{}</h3><table><tr>{}</tr>\n{}</table>\n", title, headings, rows);
}

std::string timeline(const Profile& profile) {
  double end = profile.seconds;
  for (const StageProfile& stage : profile.stages) {
    end = std::max(end, stage.start_seconds + stage.seconds);
  }
  std::string rows;
  for (const StageProfile& stage : profile.stages) {
    rows += "<tr>" + cell(std::format("{}: {}", stage.number, stage.purpose)) +
            bar_cell(stage.start_seconds, stage.seconds, end, 480) + cell(wording::stage_outcome(stage)) + "</tr>\n";
  }
  return titled_table("Timeline", std::format("<th>Stage</th><th>0 to {}</th><th></th>", wording::duration(end)), rows);
}

std::string resources(const Profile& profile) {
  std::string rows;
  for (std::size_t segment = 0; segment < profile.cpu_seconds.size(); ++segment) {
    rows += "<tr>" + cell(std::to_string(segment)) + load_cells(profile.cpu_seconds, segment, wording::duration) +
            load_cells(profile.peak_memory_bytes, segment, wording::size) + "</tr>\n";
  }
  return titled_table("Resources", R"(<th>Segment</th><th colspan="2">CPU</th><th colspan="2">Peak memory</th>)", rows);
}

std::string estimate_row(std::string_view name, std::uint64_t estimate, std::uint64_t actual) {
  const std::vector pair{estimate, actual};
  return "<tr>" + cell(name) + load_cells(pair, 0, wording::count) + load_cells(pair, 1, wording::count) + "</tr>\n";
}

std::string estimates_table(std::string_view what, const std::string& rows) {
  return titled_table(
      "Rows", std::format(R"(<th>{}</th><th colspan="2">Estimated</th><th colspan="2">Actual</th>)", what), rows);
}

std::string estimates(const JoinProfile& join) {
  return estimates_table("Side", estimate_row("build", join.estimated_build_rows, join.build_rows) +
                                     estimate_row("probe", join.estimated_probe_rows, join.probe_rows));
}

std::string rules_mark(const std::vector<std::string>& rules) {
  return rules.empty() ? "" : " <mark>" + escaped(wording::joined(rules)) + "</mark>";
}

std::string region_section(std::size_t number, const RegionProfile& region) {
  std::string inputs;
  for (const auto& [name, estimated_rows, rows] : region.inputs) {
    inputs += estimate_row(name, estimated_rows, rows);
  }
  return std::format("<h2>Region {}{}</h2>\n{}{}", number, rules_mark(region.rules),
                     facts_table(wording::region_facts(region)), estimates_table("Input", inputs));
}

std::string load(const JoinProfile& join) {
  std::string rows;
  for (std::size_t segment = 0; segment < join.input_rows_per_segment.size(); ++segment) {
    rows += "<tr>" + cell(std::to_string(segment)) + load_cells(join.input_rows_per_segment, segment, wording::count) +
            load_cells(join.output_rows_per_segment, segment, wording::count) + "</tr>\n";
  }
  return titled_table("Load", R"(<th>Segment</th><th colspan="2">Input rows</th><th colspan="2">Output rows</th>)",
                      rows);
}

std::string hot_keys(const JoinProfile& join) {
  const auto share = [](double value) { return number_cell(wording::percent(value)) + bar_cell(0, value, 1); };
  std::string rows;
  for (const HotKeyProfile& key : join.hot_keys) {
    rows +=
        "<tr>" + cell(key.key) + share(key.probe_share) + share(key.build_share) + cell(key.copied_side) + "</tr>\n";
  }
  return titled_table("Hot keys",
                      R"(<th>Key</th><th colspan="2">Of probe</th><th colspan="2">Of build</th><th>Side copied</th>)",
                      rows);
}

std::string join_section(std::size_t number, const JoinProfile& join) {
  std::string chart = crossover_chart(join);
  if (!chart.empty()) {
    chart = "<figure>" + chart + "<figcaption>In the grey dead zone, the planned motion stands.</figcaption></figure>";
  }
  return std::format("<h2>Join {}: {}{}</h2>\n<div class=\"beside\"><div>{}</div>{}</div>\n{}{}{}", number,
                     escaped(join.type), rules_mark(join.rules),
                     facts_table(wording::join_facts(join, /*analyzed=*/true)), chart, estimates(join), load(join),
                     hot_keys(join));
}

std::string plan_section(const Profile& profile) {
  std::string html = profile.stages.empty() ? "" : "<h2>Plan</h2>\n";
  for (const StageProfile& stage : profile.stages) {
    html += std::format("<h3>Stage {}: {}</h3><pre>", stage.number, escaped(stage.purpose));
    for (const std::string_view line : wording::lines(stage.plan)) {
      html += escaped(line) + '\n';
    }
    html += "</pre>\n";
  }
  return html;
}

std::string statement_section(std::size_t number, const Profile& profile) {
  std::string html = std::format("<section><h1>Statement {}</h1>\n", number);
  html += facts_table(wording::statement_facts(profile, /*analyzed=*/true));
  html += timeline(profile) + resources(profile);
  for (std::size_t i = 0; i < profile.regions.size(); ++i) {
    html += region_section(i + 1, profile.regions[i]);
  }
  for (std::size_t i = 0; i < profile.joins.size(); ++i) {
    html += join_section(i + 1, profile.joins[i]);
  }
  return html + plan_section(profile) + "</section>\n";
}

}  // namespace

std::string to_html(std::span<const Profile> profiles) {
  std::string html(kHead);
  for (std::size_t i = 0; i < profiles.size(); ++i) {
    html += statement_section(i + 1, profiles[i]);
  }
  if (profiles.empty()) {
    html += "<p>No statement ran.</p>\n";
  }
  return html + "</main></body></html>\n";
}

std::string StatementProfile::html(const std::vector<StatementProfile>& statements) {
  std::vector<Profile> profiles;
  profiles.reserve(statements.size());
  for (const StatementProfile& statement : statements) {
    profiles.push_back(*statement.profile_);
  }
  return to_html(profiles);
}

}  // namespace merganser
