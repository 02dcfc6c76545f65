#include "fuzz/tally.h"

#include <ostream>
#include <utility>

namespace merganser::fuzz {

void Tally::add(const Finding& finding) {
  ++findings_[finding.kind];
  if (finding.kind != Finding::Kind::kSame) {
    return;
  }
  ++counts_["answers"][finding.rows == 0 ? "empty" : "with rows"];
  for (const JoinProfile& join : finding.profile.joins) {
    add(join);
  }
  for (const RegionProfile& region : finding.profile.regions) {
    ++counts_["inputs of regions"][std::to_string(region.inputs.size())];
    for (const std::string& rule : region.rules) {
      ++counts_["rules"][rule];
    }
  }
  for (const StageProfile& stage : finding.profile.stages) {
    counts_["paths"]["spread window"] += stage.purpose == "each stretch's window" ? 1 : 0;
    counts_["paths"]["spread quantile"] += stage.purpose == "quantile" ? 1 : 0;
  }
  for (const std::string& name : finding.profile.single_segment_operators) {
    ++counts_["on one segment"][name];
  }
}

void Tally::add(const JoinProfile& join) {
  ++counts_["join types"][join.type];
  ++counts_["kernels"][join.kernel];
  ++counts_["motions"][join.planned == join.actual ? join.actual : join.planned + " to " + join.actual];
  for (const std::string& rule : join.rules) {
    ++counts_["rules"][rule];
  }
  auto& paths = counts_["paths"];
  paths["grouped in the table"] += join.groups_in_table ? 1 : 0;
  paths["safe case"] += join.safe_case ? 1 : 0;
  paths["summary lost"] += join.summary_lost ? 1 : 0;
  paths["several passes"] += join.passes > 1 ? 1 : 0;
  paths["filtered"] += join.filters.empty() ? 0 : 1;
  for (const HotKeyProfile& key : join.hot_keys) {
    ++paths["hot key copying the " + key.copied_side + " side"];
  }
}

std::uint64_t Tally::count(Finding::Kind kind) const { return findings_.contains(kind) ? findings_.at(kind) : 0; }

void Tally::print(std::ostream& out) const {
  out << count(Finding::Kind::kSame) << " the same as DuckDB, " << count(Finding::Kind::kDifferent) << " different, "
      << count(Finding::Kind::kRefusedByDuckDB) << " refused by DuckDB\n";
  for (const auto& [heading, counts] : counts_) {
    const char* separator = ": ";
    out << heading;
    for (const auto& [name, times] : counts) {
      out << std::exchange(separator, ", ") << name << ' ' << times;
    }
    out << '\n';
  }
}

}  // namespace merganser::fuzz
