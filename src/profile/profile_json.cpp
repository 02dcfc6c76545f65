#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "profile/profile_format.h"

namespace merganser {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

template <class T>
Json list_of(const std::vector<T>& items, Json (*convert)(const T&)) {
  Json list = Json::array();
  for (const T& item : items) {
    list.push_back(convert(item));
  }
  return list;
}

Json hot_key_json(const HotKeyProfile& key) {
  return {{"key", key.key},
          {"probe_share", key.probe_share},
          {"build_share", key.build_share},
          {"copied_side", key.copied_side}};
}

Json filter_json(const FilterProfile& filter) {
  return {{"target", filter.target},
          {"kinds", filter.kinds},
          {"rows_tested", filter.rows_tested},
          {"rows_removed", filter.rows_removed},
          {"row_groups", filter.row_groups},
          {"row_groups_removed", filter.row_groups_removed},
          {"switched_off", filter.switched_off}};
}

Json join_json(const JoinProfile& join) {
  return {{"type", join.type},
          {"condition", join.condition},
          {"kernel", join.kernel},
          {"planned", join.planned},
          {"actual", join.actual},
          {"rules", join.rules},
          {"reason", join.reason},
          {"would_change", join.would_change},
          {"safe_case", join.safe_case},
          {"summary_lost", join.summary_lost},
          {"estimated_build_rows", join.estimated_build_rows},
          {"estimated_probe_rows", join.estimated_probe_rows},
          {"build_rows", join.build_rows},
          {"build_bytes", join.build_bytes},
          {"probe_rows", join.probe_rows},
          {"build_bytes_moved", join.build_bytes_moved},
          {"probe_bytes_moved", join.probe_bytes_moved},
          {"broadcast_ms", join.broadcast_ms},
          {"redistribute_ms", join.redistribute_ms},
          {"switch_factor", join.switch_factor},
          {"table_bytes", join.table_bytes},
          {"build_seconds", join.build_seconds},
          {"passes", join.passes},
          {"groups_in_table", join.groups_in_table},
          {"pairs_tested", join.pairs_tested},
          {"hot_keys", join.hot_keys.size()},
          {"hot_key_list", list_of(join.hot_keys, hot_key_json)},
          {"filters", list_of(join.filters, filter_json)},
          {"input_rows_per_segment", join.input_rows_per_segment},
          {"output_rows_per_segment", join.output_rows_per_segment}};
}

Json region_input_json(const RegionInputProfile& input) {
  return {{"name", input.name}, {"estimated_rows", input.estimated_rows}, {"rows", input.rows}};
}

Json early_aggregation_json(const EarlyAggregationProfile& aggregation) {
  return {{"input", aggregation.input}, {"rows_in", aggregation.rows_in}, {"rows_out", aggregation.rows_out}};
}

Json region_json(const RegionProfile& region) {
  return {{"planned_order", region.planned_order},
          {"actual_order", region.actual_order},
          {"reason", region.reason},
          {"rules", region.rules},
          {"inputs", list_of(region.inputs, region_input_json)},
          {"aggregation_reason", region.aggregation_reason},
          {"early_aggregations", list_of(region.early_aggregations, early_aggregation_json)},
          {"key_grouping_reason", region.key_grouping_reason}};
}

Json skipped_line_json(const SkippedLineProfile& skipped) {
  return {{"file", skipped.file}, {"line", skipped.line}, {"text", skipped.text}};
}

Json slow_segment_json(const SlowSegmentProfile& slow) {
  return {{"segment", slow.segment}, {"speed", slow.speed}, {"share", slow.share}};
}

Json stage_json(const StageProfile& stage) {
  return {{"number", stage.number},
          {"purpose", stage.purpose},
          {"plan", stage.plan},
          {"start_seconds", stage.start_seconds},
          {"seconds", stage.seconds},
          {"rows_per_segment", stage.rows_per_segment},
          {"bytes", stage.bytes},
          {"cpu_seconds", stage.cpu_seconds},
          {"serial_seconds", stage.serial_seconds}};
}

}  // namespace

std::string to_json(const Profile& profile) {
  const Json json = {{"version", kFormatVersion},
                     {"seconds", profile.seconds},
                     {"segments", profile.segments},
                     {"bytes_moved", profile.bytes_moved},
                     {"feedback_bytes", profile.feedback_bytes},
                     {"spilled_bytes", profile.spilled_bytes},
                     {"files_read", profile.files_read},
                     {"files_skipped", profile.files_skipped},
                     {"scanned_rows_per_segment", profile.scanned_rows_per_segment},
                     {"slow_segments", list_of(profile.slow_segments, slow_segment_json)},
                     {"stages_repeated", profile.stages_repeated},
                     {"stages_resumed", profile.stages_resumed},
                     {"link_bandwidth", profile.link_bandwidth},
                     {"cpu_seconds", profile.cpu_seconds},
                     {"peak_memory_bytes", profile.peak_memory_bytes},
                     {"single_segment_operators", profile.single_segment_operators},
                     {"sql", profile.sql},
                     {"skipped_lines", list_of(profile.skipped_lines, skipped_line_json)},
                     {"regions", list_of(profile.regions, region_json)},
                     {"joins", list_of(profile.joins, join_json)},
                     {"stages", list_of(profile.stages, stage_json)}};
  return json.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace merganser
