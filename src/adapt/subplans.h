// Estimates the rows and the cost of joining some of a region's inputs. docs/rules.md explains the formulas.
#pragma once

#include <map>
#include <memory>
#include <utility>

#include "adapt/cluster.h"
#include "adapt/join_graph.h"

namespace merganser::adapt {

struct Subplan;
using SubplanPtr = std::shared_ptr<const Subplan>;

// A key that has members both inside and outside a subplan.
struct OpenKey {
  std::uint32_t key = 0;
  double distinct = 1;
  InputId owner = 0;                       // the input that has the fewest values of it
  const KeySpread* most_uneven = nullptr;  // null once no value of it can repeat
};

struct Subplan {
  InputSet inputs{};
  JoinOrder::Node node{};  // `probe` and `build` in it are not yet numbered
  SubplanPtr probe{};
  SubplanPtr build{};
  double rows = 0;
  double row_bytes = 0;
  double cost_ns = 0;  // of one segment's threads together
  bool is_held = false;
  bool is_read_above = false;
  std::vector<OpenKey> keys{};  // sorted by key
};

// One way to join two subplans.
struct JoinChoice {
  JoinType type = JoinType::kInner;
  bool builds_on_left = false;
  bool has_key = false;
  double rows = 0;
  double cost_ns = 0;  // with that of both sides
};

class Subplans {
 public:
  // With `may_aggregate`, the graph has a grouping, and the subplans may do part of its work.
  Subplans(const JoinGraph& graph, const Cluster& cluster, bool may_aggregate);

  [[nodiscard]] const JoinGraph& graph() const { return graph_; }
  // What a row of a subplan is likely to cost afterwards.
  [[nodiscard]] double later_ns_per_row() const { return later_ns_per_row_; }
  [[nodiscard]] SubplanPtr leaf(InputId input) const;
  // Nothing if an attachment forbids it. `keeps_sides` makes `right` the build side, whatever that costs.
  [[nodiscard]] std::optional<JoinChoice> choose(const Subplan& left, const Subplan& right, bool keeps_sides = false);
  [[nodiscard]] SubplanPtr join(const SubplanPtr& left, const SubplanPtr& right, const JoinChoice& choice) const;
  // The same rows, aggregated by the columns that are still needed. Null if that is not allowed or would reduce little.
  [[nodiscard]] SubplanPtr grouped(const Subplan& plan) const;
  // Follows an order that is valid and groups nothing.
  [[nodiscard]] SubplanPtr follow(const JoinOrder& order);
  // For a subplan of all inputs. It includes the grouping above the region, if there is one.
  [[nodiscard]] double total_ms(const Subplan& plan) const;

 private:
  struct Meeting {
    bool has_key = false;
    double selectivity = 1;
    double left_matched = 1;  // the share of that side's rows that find a match
    double right_matched = 1;
  };

  [[nodiscard]] const GraphInput* attachment_in(const Subplan& plan) const;
  [[nodiscard]] Meeting meet(const Subplan& left, const Subplan& right);
  [[nodiscard]] double overlap(const OpenKey& left, const OpenKey& right);
  [[nodiscard]] bool awaits_condition(const Subplan& plan) const;
  [[nodiscard]] bool only_proves_match(const Subplan& side, const Subplan& other) const;
  [[nodiscard]] double join_ns(const Subplan& probe, const Subplan& build, double rows, bool has_key) const;
  [[nodiscard]] double group_count(const Subplan& plan) const;
  [[nodiscard]] double grouped_row_ns(double groups, double key_bytes) const;
  [[nodiscard]] double grouping_ns(double rows, double groups, double key_bytes) const;
  [[nodiscard]] double dense_grouping_ns(double rows, double groups) const;

  const JoinGraph& graph_;
  const Cluster& cluster_;
  bool may_aggregate_;
  double later_ns_per_row_;
  std::vector<InputSet> key_inputs_;
  std::map<std::pair<const KeySpread*, const KeySpread*>, double> overlaps_;
};

[[nodiscard]] JoinOrder order_of(const Subplan& plan);

}  // namespace merganser::adapt
