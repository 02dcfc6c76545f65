// Each constant is the difference in CPU time between two joins of generated rows that differ in that cost alone.
#include "shell/calibration.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <nlohmann/json.hpp>

#include "merganser/error.h"
#include "shell/statement_watcher.h"

namespace merganser::shell {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kRounds = 5;
constexpr int kNarrow = 16;  // bytes in a row
constexpr int kWide = 64;
constexpr double kFewRows = 10'000;
constexpr double kLeastRowsPerSegment = 100'000;
constexpr double kMostRowsPerSegment = 4'000'000;
constexpr double kSecondsPerJoin = 0.3;
// The bytes of memory limit needed for each row. The wide rows must fit in the holds' share of the limit, and their
// table must fit in the tables' share.
constexpr double kLimitBytesPerRow = 8.0 * kWide;
// The least cost that is reported. A measured difference can drown in noise, but no cost is really zero.
constexpr double kLeastNs = 0.01;

double cpu_ns(const Json& part) {
  double seconds = 0;
  for (const double segment : part.at("cpu_seconds")) {
    seconds += segment;
  }
  return seconds * 1e9;
}

// The CPU time of the stage with this purpose.
double stage_ns(const Json& profile, std::string_view purpose) {
  for (const Json& stage : profile.at("stages")) {
    if (stage.at("purpose").get<std::string>().starts_with(purpose)) {
      return cpu_ns(stage);
    }
  }
  throw Error(std::format("A join for calibration ran no stage for its {}", purpose));
}

double joining_ns(const Json& profile) { return stage_ns(profile, "partial aggregate"); }

struct Side {
  double rows = 0;
  int width = kNarrow;

  [[nodiscard]] std::string sql(double keys) const {
    std::string columns;
    for (int c = 1; c < width / 8; ++c) {
      columns += std::format(", xor(range, {0}) AS c{0}", c);
    }
    return std::format("(SELECT hash(range % {:.0f}) AS key{} FROM range({:.0f}))", keys, columns, rows);
  }

  [[nodiscard]] std::string sums(char alias) const {
    std::string sums;
    for (int c = 1; c < width / 8; ++c) {
      sums += std::format(", sum({}.c{})", alias, c);
    }
    return sums;
  }
};

// Derives a cost for each row and a cost for each byte from the costs measured at the two row widths.
struct Line {
  Line(double narrow, double wide)
      : per_byte(std::max((wide - narrow) / (kWide - kNarrow), kLeastNs)), per_row(narrow - (per_byte * kNarrow)) {}

  double per_byte;
  double per_row;
};

class Calibration {
 public:
  explicit Calibration(Connection& connection) : connection_(connection) {
    set("adaptive_join = off; SET runtime_filters = off; SET debug_force_spill = off");
    set("disabled_optimizers = 'join_order,build_side_probe_side'");
    rows_ = choose_rows();
  }

  // The two joins of a difference run in the same round, so a change in the machine's speed spoils only that round.
  std::string settings() {
    for (std::size_t round = 0; round < kRounds; ++round) {
      measure_round();
    }
    std::string text;
    for (auto& [name, values] : costs_) {
      std::ranges::sort(values);
      text += std::format("SET cost_{} = {:.3g};\n", name, std::max(values[kRounds / 2], kLeastNs));
    }
    return text + std::format("SET link_bandwidth = '{:.0f}KB';\n", std::ceil(link_bandwidth_ / 1e3));
  }

 private:
  void measure_round() {
    const Side few{.rows = kFewRows};
    const Side narrow{.rows = rows_};
    const Side wide{.rows = rows_, .width = kWide};

    const double making_narrow = cpu_ns(scan(narrow));
    const Json streamed_narrow = join("broadcast", narrow, few);
    const Json moved_narrow = join("redistribute", narrow, few);
    const Json moved_wide = join("redistribute", wide, few);
    const double receive =
        (joining_ns(moved_wide) - joining_ns(moved_narrow)) / (moved(moved_wide) - moved(moved_narrow));
    // The cost of holding is everything that a hold adds to a streaming join, including reading the hold back.
    const auto holding_ns = [&](const Json& held, const Json& streamed) {
      return (cpu_ns(held) - (receive * moved(held)) - cpu_ns(streamed)) / rows_;
    };
    const Line hold(holding_ns(moved_narrow, streamed_narrow), holding_ns(moved_wide, join("broadcast", wide, few)));
    const auto local_ns = [&](const Json& profile) {
      return (joining_ns(profile) - (receive * moved(profile))) / rows_;
    };

    const double building_narrow = local_ns(join("redistribute", few, narrow));
    const Line build(building_narrow, local_ns(join("redistribute", few, wide)));
    const double cached = (joining_ns(streamed_narrow) - making_narrow) / rows_;
    const Json large = join("redistribute", narrow, narrow);

    note("hold_ns_per_row", hold.per_row);
    note("hold_ns_per_byte", hold.per_byte);
    note("receive_ns_per_byte", receive);
    note("build_ns_per_row", build.per_row);
    note("build_ns_per_byte", build.per_byte);
    note("cached_probe_ns", cached);
    note("uncached_probe_ns", std::max(local_ns(large) - building_narrow, cached));
    note("spill_ns_per_byte", spill_ns(narrow, large));
    note("pair_ns", pair_ns());
    link_bandwidth_ = large.at("link_bandwidth");
  }

  static double moved(const Json& profile) { return profile.at("bytes_moved"); }

  void set(const std::string& assignment) { connection_.query("SET " + assignment); }

  void note(std::string_view name, double ns) { costs_[name].push_back(ns); }

  // Runs the query twice, and returns the profile of the second run, which finds its memory already mapped.
  Json run(const std::string& sql) {
    for (int turn = 0; turn < 2; ++turn) {
      static_cast<void>(connection_.query(sql).fetch_all());
    }
    return Json::parse(connection_.last_profile().value().json());
  }

  Json scan(Side side) { return run(std::format("SELECT max(key){} FROM {} p", side.sums('p'), side.sql(kFewRows))); }

  Json join(std::string_view motion, Side probe, Side build) {
    set(std::format("planned_motion = '{}'", motion));
    return run(std::format("SELECT count(*){}{} FROM {} p JOIN {} b USING (key)", probe.sums('p'), build.sums('b'),
                           probe.sql(build.rows), build.sql(build.rows)));
  }

  // Returns as many rows as the memory limit allows, but no more than a join moves in about kSecondsPerJoin over the
  // slowest link.
  double choose_rows() {
    const double segments = connection_.segment_count();
    const Json pilot =
        join("redistribute", {.rows = kLeastRowsPerSegment * segments, .width = kWide}, {.rows = kFewRows});
    Result limit = connection_.query("SELECT parse_formatted_bytes(current_setting('memory_limit'))");
    const double fitting = std::stod(std::string(limit.next().value().text(0, 0).value())) / kLimitBytesPerRow;
    const double quick = kLeastRowsPerSegment * kSecondsPerJoin / pilot.at("seconds").get<double>();
    return segments * std::floor(std::clamp(std::min(fitting, quick), 2 * kFewRows, kMostRowsPerSegment));
  }

  double spill_ns(Side side, const Json& in_memory) {
    set("debug_force_spill = on");
    const Json spilled = join("redistribute", side, side);
    set("debug_force_spill = off");
    // Each byte was written twice: by its hold, and by the join.
    return (joining_ns(spilled) - joining_ns(in_memory)) / (spilled.at("spilled_bytes").get<double>() / 2);
  }

  double pair_ns() {
    const double probe_rows = std::ceil(rows_ * 8 / kFewRows);
    const Json profile =
        run(std::format("SELECT count(*) FROM range({:.0f}) p JOIN range({:.0f}) b ON abs(p.range - b.range) < 2",
                        probe_rows, kFewRows));
    return cpu_ns(profile) / (probe_rows * kFewRows);
  }

  Connection& connection_;
  double rows_ = 0;
  double link_bandwidth_ = 0;
  std::map<std::string_view, std::vector<double>> costs_;
};

}  // namespace

std::string calibrate(Connection& connection) {
  if (connection.segment_count() < 2) {
    throw UsageError("--calibrate needs two segments or more. Give --segments, or run it under mpiexec.");
  }
  const StatementWatcher watcher(connection);
  return Calibration(connection).settings();
}

}  // namespace merganser::shell
