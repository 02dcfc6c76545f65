// Measures a region's inputs. It holds them one at a time, the smallest first, and each one's keys filter those that
// are still to come. The last input is left to stream.
#pragma once

#include "planner/planner.h"
#include "planner/region/region.h"

namespace merganser {

class RegionInputs {
 public:
  // Takes the inputs' plans. `sketched` are the columns, beside the keys, whose distinct values are wanted.
  RegionInputs(Planner& planner, Region& region, RegionDecision& decision, const std::set<Column>& sketched);

  // A filter of a join above the region, on a column of an input that is no attachment.
  void add_filter(const PushedFilter& filter);
  // Stops early, and returns false, if an input is empty that every row of the region needs.
  [[nodiscard]] bool measure(bool is_grouped);

  [[nodiscard]] bool lost_a_summary() const { return lost_a_summary_; }
  // The input's hold, or null if it streams.
  [[nodiscard]] StageOutputPtr hold_of(InputId input) const { return inputs_[input].held; }
  // Whether the column's input is held, and its sketch allows that no value occurs twice.
  [[nodiscard]] bool may_be_unique(Column column) const;
  void describe(adapt::JoinGraph& graph) const;
  // Of a sketched column. Where that is in doubt, it is the number of rows.
  [[nodiscard]] double distinct_values(Column column) const;
  // Gives the region its inputs back, planned. Returns the rows of those that are held.
  std::map<InputId, double> hand_back();
  // The profile lists an input's filters under the join that takes the input.
  void credit_filters(InputId input, JoinId join) { inputs_[input].origin->join = join; }

 private:
  struct WaitingFilter {
    PushedFilter filter;
    double pass_rate = 1;  // a guess
  };
  struct Input {
    std::shared_ptr<FilterOrigin> origin{};
    OperatorPtr plan{};  // until it is planned
    Fragment rows{};
    StageOutputPtr held{};
    std::vector<Column> sketched{};
    std::vector<adapt::KeySketch> sketches{};  // of the hold or of a sample, if there is either
    double scanned_rows = 0;                   // the most that any of its scans reads
    double unfiltered_rows = 0;
    double known_rows = 0;  // counted, sampled or planned, without the waiting filters
    bool is_scan = false;
    bool has_unmeasured_filter = false;  // one for which there is not even a guess of how much passes
    bool needs_sample = false;
    std::map<Column, WaitingFilter> waiting{};  // a newer filter on a column replaces an older one
    std::vector<PushedFilter> from_above{};

    [[nodiscard]] double estimated_rows() const;
  };

  [[nodiscard]] Input& owner(Column column) { return inputs_[region_.columns[column].input]; }
  [[nodiscard]] const adapt::KeySketch* sketch_of(Column column) const;
  [[nodiscard]] std::vector<Column> recipients(const RegionKey& key, Column source) const;
  [[nodiscard]] std::optional<WordRange> stored_bounds(Column column);
  void exchange_stored_bounds();
  void record_bounds();
  [[nodiscard]] InputId choose_next(const std::vector<InputId>& unheld);
  [[nodiscard]] InputId choose_of_last_two(InputId a, InputId b);
  void size_last(InputId id, const std::vector<InputId>& held, bool is_grouped);
  [[nodiscard]] bool multiplies_last(InputId held) const;
  void apply_filters(InputId id);
  [[nodiscard]] HoldSpec spec_for(InputId id) const;
  void keep_sketches(Input& input, const StageOutput& held);
  void sample(InputId id);
  void hold(InputId id, const std::string& purpose);
  void send_filters(InputId id, const std::function<bool(Column source, Column target)>& is_wanted);
  void filter_by_joint_keys(InputId id);
  [[nodiscard]] bool filters_large_input(InputId id) const;
  void filter_back(InputId id);
  [[nodiscard]] double distinct_values(const RegionKey& key, Column column) const;

  Planner& planner_;
  Stages& stages_;
  Region& region_;
  RegionDecision& decision_;
  std::vector<Input> inputs_;
  double cheap_rows_;  // holding so many takes about as long as finding out whether to
  bool lost_a_summary_ = false;
};

// Two inputs have only one order, and the second is the build side. Filtering it by the first is considered from this
// many rows on.
inline constexpr double kFewestRowsToFilterBuildSide = 500'000;

// The most rows expected of any operator in the tree. Held rows count as what they are.
[[nodiscard]] double largest_estimate(Operator& plan);

}  // namespace merganser
