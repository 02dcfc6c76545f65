#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <format>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profile/profile_format.h"
#include "profile/profile_wording.h"

namespace merganser {
namespace {

using wording::printable;

constexpr std::size_t kColumns = 100;
constexpr std::size_t kDeepestIndent = 60;
constexpr std::size_t kBarColumns = 24;
constexpr std::size_t kHotKeysShown = 10;

// How much of `text` goes on a line: up to a space if there is one, and never part of a character.
std::size_t line_length(std::string_view text, std::size_t room) {
  if (text.size() <= room) {
    return text.size();
  }
  const std::size_t space = text.rfind(' ', room);
  if (space != std::string_view::npos && space > 0) {
    return space;
  }
  while ((static_cast<unsigned char>(text[room]) & 0xC0U) == 0x80U) {
    --room;
  }
  return room;
}

class Report {
 public:
  // `value` wraps, with later lines indented by `hang` more than the first.
  void line(std::string lead, std::string_view value, std::size_t hang = 0) {
    const std::string text = printable(value);
    const std::string indent(lead.size() + hang, ' ');
    for (std::string_view rest = text; !rest.empty(); lead = indent) {
      const std::size_t length = line_length(rest, kColumns - lead.size());
      text_.append(lead).append(rest.substr(0, length)).push_back('\n');
      rest.remove_prefix(length);
      if (rest.starts_with(' ')) {
        rest.remove_prefix(1);
      }
    }
  }
  void fact(std::string_view label, std::string_view value) { line(std::format("  {:<16}", label), value); }
  void heading(std::string_view title) {
    if (!text_.empty()) {
      text_ += '\n';
    }
    line("", title, 4);
  }
  [[nodiscard]] std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

template <class T>
T at_or_zero(const std::vector<T>& values, std::size_t index) {
  return index < values.size() ? values[index] : T{};
}

void add_stage(Report& report, const StageProfile& stage, bool analyzed) {
  report.heading(std::format("Stage {}: {}{}", stage.number, stage.purpose,
                             analyzed ? " (" + wording::stage_outcome(stage) + ")" : ""));
  for (const std::string_view line : wording::lines(stage.plan)) {
    const std::size_t depth = std::min(line.find_first_not_of(' '), line.size());
    report.line(std::string(2 + std::min(depth, kDeepestIndent), ' '), line.substr(depth), 4);
  }
}

void add_hot_keys(Report& report, const std::vector<HotKeyProfile>& keys) {
  for (std::size_t i = 0; i < std::min(keys.size(), kHotKeysShown); ++i) {
    report.fact(i == 0 ? "Hot keys" : "", std::format("{}: {} of probe, {} of build; {} rows copied", keys[i].key,
                                                      wording::percent(keys[i].probe_share),
                                                      wording::percent(keys[i].build_share), keys[i].copied_side));
  }
  if (keys.size() > kHotKeysShown) {
    report.fact("", std::format("and {} more", keys.size() - kHotKeysShown));
  }
}

void add_load(Report& report, const JoinProfile& join) {
  const std::vector<std::uint64_t>& input = join.input_rows_per_segment;
  if (input.size() < 2) {
    return;
  }
  const std::uint64_t most = std::max<std::uint64_t>(std::ranges::max(input), 1);
  report.fact("Load", std::format("{:>7} {:>15} {:>15}", "segment", "input rows", "output rows"));
  for (std::size_t segment = 0; segment < input.size(); ++segment) {
    const std::string bar(((input[segment] * kBarColumns) + (most / 2)) / most, '#');
    report.fact("", std::format("{:>7} {:>15} {:>15}{}", segment, wording::count(input[segment]),
                                wording::count(at_or_zero(join.output_rows_per_segment, segment)),
                                bar.empty() ? "" : "  " + bar));
  }
}

void add_join(Report& report, std::size_t number, const JoinProfile& join, bool analyzed) {
  report.heading(std::format("Join {}: {}", number, join.type));
  for (const auto& [label, value] : wording::join_facts(join, analyzed)) {
    report.fact(label, value);
  }
  if (!analyzed) {
    return;
  }
  add_hot_keys(report, join.hot_keys);
  add_load(report, join);
}

void add_region(Report& report, std::size_t number, const RegionProfile& region, bool analyzed) {
  report.heading(std::format("Region {}: {}", number, wording::counted(region.inputs.size(), "input")));
  for (const auto& [label, value] : wording::region_facts(region)) {
    report.fact(label, value);
  }
  if (!analyzed) {
    return;
  }
  report.fact("Inputs", std::format("{:>15} {:>15}", "estimated rows", "rows"));
  for (const auto& [name, estimated_rows, rows] : region.inputs) {
    report.fact("", std::format("{:>15} {:>15}  {}", wording::count(estimated_rows), wording::count(rows), name));
  }
}

void add_resources(Report& report, const Profile& profile) {
  if (profile.cpu_seconds.empty()) {
    return;
  }
  report.fact("Resources", std::format("{:>7} {:>15} {:>15}", "segment", "CPU", "peak memory"));
  for (std::size_t segment = 0; segment < profile.cpu_seconds.size(); ++segment) {
    report.fact("", std::format("{:>7} {:>15} {:>15}", segment, wording::duration(profile.cpu_seconds[segment]),
                                wording::size(at_or_zero(profile.peak_memory_bytes, segment))));
  }
}

}  // namespace

std::string to_text(const Profile& profile, bool analyzed) {
  Report report;
  for (const StageProfile& stage : profile.stages) {
    add_stage(report, stage, analyzed);
  }
  for (std::size_t i = 0; i < profile.regions.size(); ++i) {
    add_region(report, i + 1, profile.regions[i], analyzed);
  }
  for (std::size_t i = 0; i < profile.joins.size(); ++i) {
    add_join(report, i + 1, profile.joins[i], analyzed);
  }
  report.heading("Statement");
  if (profile.stages.empty()) {
    report.fact("Stages", "none; it runs on the coordinator");
  }
  for (const auto& [label, value] : wording::statement_facts(profile, analyzed)) {
    report.fact(label, value);
  }
  if (analyzed) {
    add_resources(report, profile);
  }
  return report.take();
}

}  // namespace merganser
