#include "support/profile_reader.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace merganser::testing {
namespace {

using Json = nlohmann::json;

// Fills members from the object's fields of the same names:  read("name", member)("other", other_member).
struct Fields {
  const Json* object;

  template <class T>
  const Fields& operator()(const char* name, T& member) const {
    object->at(name).get_to(member);
    return *this;
  }
  template <class T>
  const Fields& operator()(const char* name, std::vector<T>& members, void (*read_one)(const Fields&, T&)) const {
    for (const Json& item : object->at(name)) {
      read_one(Fields{&item}, members.emplace_back());
    }
    return *this;
  }
};

void read_slow_segment(const Fields& read, SlowSegmentProfile& slow) {
  read("segment", slow.segment)("speed", slow.speed)("share", slow.share);
}

void read_hot_key(const Fields& read, HotKeyProfile& key) {
  read("key", key.key)("copied_side", key.copied_side);
  read("probe_share", key.probe_share)("build_share", key.build_share);
}

void read_filter(const Fields& read, FilterProfile& filter) {
  read("target", filter.target)("kinds", filter.kinds)("switched_off", filter.switched_off);
  read("rows_tested", filter.rows_tested)("rows_removed", filter.rows_removed);
  read("row_groups", filter.row_groups)("row_groups_removed", filter.row_groups_removed);
}

void read_join(const Fields& read, JoinProfile& join) {
  read("groups_in_table", join.groups_in_table)("pairs_tested", join.pairs_tested);
  read("type", join.type)("kernel", join.kernel)("planned", join.planned)("actual", join.actual);
  read("condition", join.condition)("rules", join.rules)("reason", join.reason)("would_change", join.would_change);
  read("safe_case", join.safe_case)("summary_lost", join.summary_lost)("passes", join.passes);
  read("estimated_build_rows", join.estimated_build_rows)("build_rows", join.build_rows);
  read("estimated_probe_rows", join.estimated_probe_rows);
  read("build_bytes", join.build_bytes)("probe_rows", join.probe_rows);
  read("build_bytes_moved", join.build_bytes_moved)("probe_bytes_moved", join.probe_bytes_moved);
  read("input_rows_per_segment", join.input_rows_per_segment)("output_rows_per_segment", join.output_rows_per_segment);
  read("hot_key_list", join.hot_keys, read_hot_key)("filters", join.filters, read_filter);
  if (read.object->at("hot_keys") != join.hot_keys.size()) {
    throw std::runtime_error("hot_keys is not their count");
  }
}

void read_region_input(const Fields& read, RegionInputProfile& input) {
  read("name", input.name)("estimated_rows", input.estimated_rows)("rows", input.rows);
}

void read_early_aggregation(const Fields& read, EarlyAggregationProfile& aggregation) {
  read("input", aggregation.input)("rows_in", aggregation.rows_in)("rows_out", aggregation.rows_out);
}

void read_region(const Fields& read, RegionProfile& region) {
  read("planned_order", region.planned_order)("actual_order", region.actual_order)("reason", region.reason);
  read("rules", region.rules)("inputs", region.inputs, read_region_input);
  read("aggregation_reason", region.aggregation_reason)("key_grouping_reason", region.key_grouping_reason);
  read("early_aggregations", region.early_aggregations, read_early_aggregation);
}

void read_stage(const Fields& read, StageProfile& stage) {
  read("number", stage.number)("purpose", stage.purpose)("plan", stage.plan)("rows_per_segment",
                                                                             stage.rows_per_segment);
}

}  // namespace

Profile read_profile(const std::string& json) {
  const Json object = Json::parse(json);
  const Fields read{&object};
  Profile profile;
  read("segments", profile.segments)("bytes_moved", profile.bytes_moved)("spilled_bytes", profile.spilled_bytes);
  read("peak_memory_bytes", profile.peak_memory_bytes)("single_segment_operators", profile.single_segment_operators);
  read("scanned_rows_per_segment", profile.scanned_rows_per_segment);
  read("slow_segments", profile.slow_segments, read_slow_segment);
  read("joins", profile.joins, read_join)("stages", profile.stages, read_stage)("regions", profile.regions,
                                                                                read_region);
  return profile;
}

bool used_rule(const JoinProfile& join, std::string_view rule) {
  return std::ranges::find(join.rules, rule) != join.rules.end();
}

double imbalance(const JoinProfile& join) {
  double total = 0;
  double busiest = 0;
  for (std::size_t segment = 0; segment < join.input_rows_per_segment.size(); ++segment) {
    const auto load =
        static_cast<double>(join.input_rows_per_segment[segment] + join.output_rows_per_segment.at(segment));
    total += load;
    busiest = std::max(busiest, load);
  }
  return busiest * static_cast<double>(join.input_rows_per_segment.size()) / total;
}

}  // namespace merganser::testing
