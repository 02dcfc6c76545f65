// Lets the client change one statement's plan, after it is bound and guarded, and before it is optimised.
#pragma once

#include <functional>

#include "duckdb/planner/binder.hpp"

namespace merganser {

using PlanEdit = std::function<void(duckdb::Binder& binder, duckdb::BoundStatement& statement)>;

void install_plan_edit_hook(duckdb::DatabaseInstance& database);

// While this lives, the edit is made to every plan that `client` binds. An empty edit does nothing.
class ScopedPlanEdit {
 public:
  ScopedPlanEdit(duckdb::ClientContext& client, PlanEdit edit);
  ScopedPlanEdit(const ScopedPlanEdit&) = delete;
  ScopedPlanEdit& operator=(const ScopedPlanEdit&) = delete;
  ScopedPlanEdit(ScopedPlanEdit&&) = delete;
  ScopedPlanEdit& operator=(ScopedPlanEdit&&) = delete;
  ~ScopedPlanEdit() { slot_ = nullptr; }

 private:
  PlanEdit& slot_;
};

}  // namespace merganser
