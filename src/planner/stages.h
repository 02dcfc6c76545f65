// Runs one statement's stages, one at a time, and records its profile. Under plain EXPLAIN it only records.
#pragma once

#include <deque>

#include "adapt/cluster.h"
#include "cluster/dispatcher.h"
#include "coordinator/engine.h"
#include "stage/fragment.h"
#include "planner/sampling.h"

namespace merganser {

enum class Summarise : bool { kNo, kYes };

// One thread at a time, but for interrupt() and progress().
class StageRunner {
 public:
  StageRunner(Dispatcher& dispatcher, QueryId query, StatementSetup setup);

  [[nodiscard]] const StatementSetup& setup() const { return setup_; }
  [[nodiscard]] const Settings& settings() const { return setup_.settings; }
  [[nodiscard]] int segments() const { return dispatcher_.segment_count(); }
  [[nodiscard]] Segment& first_segment() { return dispatcher_.first_segment(); }
  // Once a stage has run.
  [[nodiscard]] adapt::Cluster cluster();

  // Cuts a stage here and runs it, unless the rows are held already in a way that serves.
  StageOutputPtr hold(Fragment fragment, HoldSpec spec, const std::string& purpose, Summarise summarise = Summarise::kNo);
  struct Sample {
    double estimated_rows;  // of the whole fragment
    StageOutputPtr held;
  };
  // Runs `fragment` on a small part of its scans, and sketches some columns of that. The fragment stays as it was.
  Sample sample(Fragment& fragment, SamplePlan plan, std::vector<Column> sketched, const std::string& purpose);
  // For rows that the coordinator makes: an empty hold on segment 0, to fill and then to adopt.
  std::shared_ptr<Hold> make_input(const Types& types);
  StageOutputPtr adopt_input(std::shared_ptr<Hold> rows, const Types& types, double estimated_rows);
  // The folded words of each filter, unless a summary was lost.
  std::optional<std::vector<std::vector<std::uint64_t>>> fill_filters(const StageOutput& held,
                                                                      std::vector<FilterRequest> requests);
  void write_files(const StageOutput& held, const WriteRequest& request);

  JoinId add_join();
  [[nodiscard]] JoinProfile& join(JoinId id) { return joins_.at(id - 1).profile; }
  // The probe rows are then no longer summed from the segments, where copies would count twice.
  void set_probe_rows(JoinId id, std::uint64_t rows);
  // Returns the number of this use of the filter.
  std::uint32_t add_filter_use(const PushedFilter& filter, std::string target);
  [[nodiscard]] RegionProfile& add_region() { return regions_.emplace_back(); }
  // A step that adds the rows that pass it to a figure of a region's profile.
  [[nodiscard]] CountStep count_into(std::uint64_t& total);
  void note_single_segment(const std::string& operator_name);

  void interrupt();
  [[nodiscard]] StageProgress progress() const;
  StatementOutcome finish();

 private:
  struct JoinEntry {
    JoinProfile profile;
    bool probe_rows_are_known = false;
  };
  struct Released {
    std::mutex mutex;
    std::vector<HoldId> holds;
  };

  std::shared_ptr<StageOutput> new_held(Types types, const std::string& purpose, std::string plan);
  Replies run(std::uint32_t stage, Summarise summarise, decltype(Command::work) work);
  RunStage stage_for(Fragment& fragment, const StageOutput& output);
  void record(const std::vector<Done>& facts, StageOutput& held);
  void record_joins(const std::vector<Done>& facts);
  [[nodiscard]] double seconds() const;

  Dispatcher& dispatcher_;
  QueryId query_;
  StatementSetup setup_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<bool> has_begun_{false};
  std::atomic<bool> interrupted_{false};
  adapt::Cluster cluster_;
  std::shared_ptr<Released> released_ = std::make_shared<Released>();

  StatementOutcome outcome_;
  std::deque<JoinEntry> joins_;
  std::deque<RegionProfile> regions_;
  std::vector<std::uint64_t*> counters_;
  std::vector<std::pair<std::shared_ptr<const FilterOrigin>, FilterProfile>> filter_uses_;

  mutable std::mutex progress_mutex_;
  StageProgress progress_;
};

}  // namespace merganser
