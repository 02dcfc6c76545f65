// The held input of an operator that would gather all rows on one segment, and the questions that spreading it asks.
#pragma once

#include "planner/planner.h"

namespace merganser {

class HeldInput {
 public:
  // The rows keep their order.
  HeldInput(Planner& planner, Fragment rows, const std::string& purpose);

  [[nodiscard]] Planner& planner() const { return planner_; }
  [[nodiscard]] const StageOutputPtr& held() const { return held_; }

  // Whether sharing out work of so many nanoseconds a row saves more than the further stages take.
  [[nodiscard]] bool is_worth_spreading(double row_ns) const;
  // Returns each expression's values, without NULLs and in ascending order, for about `rows` random rows.
  [[nodiscard]] ValueRows sorted_sample(const Expressions& values, double rows) const;
  // Holds the one row of these calls, each of which must have two phases.
  [[nodiscard]] StageOutputPtr aggregate(Expressions calls) const;

 private:
  Planner& planner_;
  StageOutputPtr held_;
};

}  // namespace merganser
