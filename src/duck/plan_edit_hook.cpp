#include "duck/plan_edit_hook.h"

#include "duckdb/main/client_context_state.hpp"
#include "duckdb/planner/planner_extension.hpp"

namespace merganser {
namespace {

struct PendingEdit : duckdb::ClientContextState {
  static PlanEdit& of(duckdb::ClientContext& client) {
    return client.registered_state->GetOrCreate<PendingEdit>("merganser_plan_edit")->edit;
  }

  PlanEdit edit;
};

}  // namespace

void install_plan_edit_hook(duckdb::DatabaseInstance& database) {
  duckdb::PlannerExtension hook;
  hook.post_bind_function = [](duckdb::PlannerExtensionInput& input, duckdb::BoundStatement& statement) {
    if (const PlanEdit& edit = PendingEdit::of(input.context)) {
      edit(input.binder, statement);
    }
  };
  duckdb::PlannerExtension::Register(database.config, std::move(hook));
}

ScopedPlanEdit::ScopedPlanEdit(duckdb::ClientContext& client, PlanEdit edit) : slot_(PendingEdit::of(client)) {
  slot_ = std::move(edit);
}

}  // namespace merganser
