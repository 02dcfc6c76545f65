// What a statement did: the facts behind EXPLAIN, EXPLAIN ANALYZE and --profile.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace merganser {

struct HotKeyProfile {
  std::string key;  // as text
  double probe_share = 0;
  double build_share = 0;
  std::string copied_side;  // "build" or "probe"
};

struct FilterProfile {
  std::string target;  // the scan and its column
  std::string kinds;   // of "bounds", "in list" and "bloom", joined by commas
  std::uint64_t rows_tested = 0;
  std::uint64_t rows_removed = 0;
  std::uint64_t row_groups = 0;
  std::uint64_t row_groups_removed = 0;
  bool switched_off = false;
};

struct JoinProfile {
  std::string type;  // "inner", "left", "right", "full", "semi", "anti", "mark", "single", "asof"…
  std::string condition;
  std::string kernel;   // "hash", "nested_loop", "range", "asof"…
  std::string planned;  // "broadcast" or "redistribute"; "local" when nothing can move
  std::string actual;   // also "round_robin"
  std::vector<std::string> rules;
  std::string reason;
  std::string would_change;  // what the rules would have done, while adaptive_join is off
  bool safe_case = false;
  bool summary_lost = false;
  std::uint64_t estimated_build_rows = 0;
  std::uint64_t estimated_probe_rows = 0;
  std::uint64_t build_rows = 0;
  std::uint64_t build_bytes = 0;
  std::uint64_t probe_rows = 0;
  std::uint64_t build_bytes_moved = 0;
  std::uint64_t probe_bytes_moved = 0;
  double broadcast_ms = 0;  // the cost model's figures for the verdict
  double redistribute_ms = 0;
  double switch_factor = 0;
  std::uint64_t table_bytes = 0;   // on the fullest segment
  double build_seconds = 0;        // on the slowest segment
  std::uint64_t passes = 1;        // the most tables that one segment built for this join
  bool groups_in_table = false;    // on some segment, the grouping above the join shared its table
  std::uint64_t pairs_tested = 0;  // by the part of the condition that is not the keys
  std::vector<HotKeyProfile> hot_keys;
  std::vector<FilterProfile> filters;
  std::vector<std::uint64_t> input_rows_per_segment;
  std::vector<std::uint64_t> output_rows_per_segment;
};

struct RegionInputProfile {
  std::string name;
  std::uint64_t estimated_rows = 0;  // by the planner
  std::uint64_t rows = 0;            // after every filter
};

struct EarlyAggregationProfile {
  std::string input;  // an input's name, or the order of several
  std::uint64_t rows_in = 0;
  std::uint64_t rows_out = 0;
};

// Joins whose order was weighed together.
struct RegionProfile {
  std::string planned_order;  // such as "((tickets orders) recalls)"
  std::string actual_order;
  std::string reason;
  std::vector<std::string> rules;
  std::vector<RegionInputProfile> inputs;
  std::string aggregation_reason;  // empty unless a grouping reads the joins
  std::vector<EarlyAggregationProfile> early_aggregations;
  std::string key_grouping_reason{};  // empty unless some of the grouping's columns may follow from a key
};

struct StageProfile {
  std::uint32_t number = 0;  // from 1, in the order run; what debug_fault_stage names
  std::string purpose;       // such as "build side of join 2"; joins are numbered from 1
  std::string plan;          // an indented tree, an operator a line
  double start_seconds = 0;
  double seconds = 0;
  std::vector<std::uint64_t> rows_per_segment;  // empty under plain EXPLAIN
  std::uint64_t bytes = 0;
  std::vector<double> cpu_seconds{};  // by segment
  // Work that more threads would not shorten: the coordinator's, and that of the segment that had the most.
  double serial_seconds = 0;
};

// A line of a text file that was not read as a row, such as a title above the header.
struct SkippedLineProfile {
  std::string file;
  std::uint64_t line = 0;  // from 1
  std::string text;
};

struct SlowSegmentProfile {
  int segment = 0;
  double speed = 0;  // as a share of the fastest segment's
  double share = 0;  // of the buckets, and of each scan before any rows are taken
};

struct Profile {
  std::string sql;  // without its secrets
  std::vector<SkippedLineProfile> skipped_lines;
  double seconds = 0;
  int segments = 1;
  std::uint64_t files_read = 0;
  std::uint64_t files_skipped = 0;
  std::vector<std::uint64_t> scanned_rows_per_segment{};
  std::vector<SlowSegmentProfile> slow_segments{};
  // After a lost segment: the stages that had to run again, and those that were read from exchange_directory.
  std::uint64_t stages_repeated = 0;
  std::uint64_t stages_resumed = 0;
  std::uint64_t bytes_moved = 0;
  std::uint64_t feedback_bytes = 0;
  std::uint64_t spilled_bytes = 0;
  double link_bandwidth = 0;  // as the cost model took it; 0 if it was not asked
  std::vector<double> cpu_seconds;
  std::vector<std::uint64_t> peak_memory_bytes;
  std::vector<std::string> single_segment_operators;
  std::vector<JoinProfile> joins;  // in the order decided: from the bottom of the plan up
  std::vector<StageProfile> stages;
  std::vector<RegionProfile> regions;
};

}  // namespace merganser
