// A GROUP BY above a region, of whose columns some follow from one key of a held input. Those columns can skip the
// joins and the grouping, and be fetched from the hold afterwards. docs/correctness.md says why the result is the same.
#pragma once

#include "planner/region/region_inputs.h"

namespace merganser {

class KeyGrouping {
 public:
  // Finds the input with the widest such columns. `first_rows` may be null. The key is not yet known to be unique.
  static std::optional<KeyGrouping> of(const Region& region, const RegionInputs& inputs, const Operator& top,
                                       const std::shared_ptr<const FirstRows>& first_rows);

  [[nodiscard]] InputId input() const { return input_; }
  [[nodiscard]] double input_rows() const { return static_cast<double>(held_->rows); }
  [[nodiscard]] double fetched_bytes() const { return fetched_bytes_; }
  [[nodiscard]] std::optional<double> first_rows() const;

  // Runs a stage that counts the key's values.
  [[nodiscard]] bool key_is_unique(Planner& planner, const std::string& input_name) const;
  void remove_fetched_groups(duckdb::LogicalAggregate& aggregate) const;
  // `groups` yields the columns of the aggregate that is left. The result yields those of the original.
  [[nodiscard]] OperatorPtr fetch(Planner& planner, OperatorPtr groups) const;

 private:
  // Where a column of the original aggregate is, once the fetched groups are removed.
  [[nodiscard]] Column narrow_position(Column original) const;
  [[nodiscard]] OperatorPtr first_groups(OperatorPtr groups) const;

  InputId input_ = 0;
  StageOutputPtr held_;
  Column key_in_hold_ = 0;
  Column key_group_ = 0;
  bool key_may_be_null_ = true;
  std::string key_name_;
  std::map<Column, Column> fetched_;  // from a group to its column in the hold
  double fetched_bytes_ = 0;
  std::shared_ptr<const FirstRows> first_rows_;
};

}  // namespace merganser
