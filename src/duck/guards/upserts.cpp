// DuckDB runs INSERT … ON CONFLICT as a MERGE whose source is made DISTINCT ON each unique key. That takes two NULLs
// for the same key, and so loses all but one of the rows whose key is NULL. And where a conflict leaves no column to
// set, RETURNING yields whatever is in memory.
#include "duck/guards/guard_list.h"
#include "duckdb/catalog/catalog_entry/table_catalog_entry.hpp"
#include "duckdb/main/attached_database.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/main/prepared_statement_data.hpp"
#include "duckdb/parser/constraints/unique_constraint.hpp"
#include "duckdb/parser/statement/list.hpp"

namespace merganser {
namespace {

// The plan does not show whether the user wrote its DISTINCT ON.
struct UpsertNote : duckdb::ClientContextState {
  static bool& of(duckdb::ClientContext& client) {
    return client.registered_state->GetOrCreate<UpsertNote>("merganser_upsert")->is_upsert;
  }

  bool is_upsert = false;
};

bool is_upsert(duckdb::ClientContext& client, const duckdb::SQLStatement& statement) {
  switch (statement.type) {
    case duckdb::StatementType::INSERT_STATEMENT:
      return statement.Cast<duckdb::InsertStatement>().on_conflict_info != nullptr;
    case duckdb::StatementType::EXPLAIN_STATEMENT:
      return is_upsert(client, *statement.Cast<duckdb::ExplainStatement>().stmt);
    case duckdb::StatementType::PREPARE_STATEMENT:
      return is_upsert(client, *statement.Cast<duckdb::PrepareStatement>().statement);
    case duckdb::StatementType::EXECUTE_STATEMENT: {
      const auto& prepared = duckdb::ClientData::Get(client).prepared_statements;
      const auto found = prepared.find(statement.Cast<duckdb::ExecuteStatement>().name);
      return found != prepared.end() && is_upsert(client, *found->second->unbound_statement);
    }
    default:
      return false;
  }
}

bool may_have_null_key(const duckdb::TableCatalogEntry& table) {
  return std::ranges::any_of(table.GetConstraints(), [](const auto& constraint) {
    return constraint->type == duckdb::ConstraintType::UNIQUE &&
           !constraint->template Cast<duckdb::UniqueConstraint>().IsPrimaryKey();
  });
}

// With several keys, the join's condition is an OR that has a branch for each.
std::size_t keys_joined_on(const Operator& join) {
  if (join.type != OperatorType::LOGICAL_ANY_JOIN) {
    return 1;
  }
  const Expression& condition = *join.Cast<duckdb::LogicalAnyJoin>().condition;
  const bool is_or = condition.GetExpressionType() == duckdb::ExpressionType::CONJUNCTION_OR;
  return is_or ? condition.Cast<duckdb::BoundConjunctionExpression>().children.size() : 1;
}

void keep_null_keys_apart(duckdb::ClientContext& client, duckdb::LogicalDistinct& distinct) {
  auto has_null = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(duckdb::ExpressionType::CONJUNCTION_OR);
  for (const ExpressionPtr& key : distinct.distinct_targets) {
    has_null->children.push_back(is_null(key->Copy()));
  }
  distinct.distinct_targets.push_back(case_when(std::move(has_null), bind_call(client, "uuid", {}),
                                                constant(duckdb::Value(duckdb::LogicalType::UUID))));
}

// A stored table's stand-in is in a hidden database, and is never written to.
void refuse_to_return_unset_rows(duckdb::LogicalMergeInto& merge) {
  if (!merge.return_chunk || merge.table.catalog.GetAttached().GetVisibility() == duckdb::AttachVisibility::HIDDEN) {
    return;
  }
  for (auto& [condition, actions] : merge.actions) {
    for (auto& action : actions) {
      if (action->action_type == duckdb::MergeActionType::MERGE_UPDATE && action->columns.empty()) {
        action->action_type = duckdb::MergeActionType::MERGE_ERROR;
        action->expressions.push_back(
            constant(duckdb::Value("RETURNING needs a column to replace. Use INSERT OR IGNORE.")));
      }
    }
  }
}

}  // namespace

void note_upsert(duckdb::ClientContext& client, const duckdb::SQLStatement& statement) {
  UpsertNote::of(client) = is_upsert(client, statement);
}

void guard_upserts(duckdb::Binder& binder, OperatorPtr& plan) {
  if (!UpsertNote::of(binder.context)) {
    return;
  }
  for_each_operator(plan, [&](OperatorPtr& op) {
    if (op->type == OperatorType::LOGICAL_MERGE_INTO) {
      refuse_to_return_unset_rows(op->Cast<duckdb::LogicalMergeInto>());
    }
    if (op->type != OperatorType::LOGICAL_MERGE_INTO ||
        !may_have_null_key(op->Cast<duckdb::LogicalMergeInto>().table)) {
      return;
    }
    Operator* below = op.get();
    while (below->children.size() == 1) {
      below = below->children[0].get();
    }
    for (std::size_t keys = keys_joined_on(*below); keys > 0 && !below->children.empty();) {
      below = below->children[0].get();
      if (below->type == OperatorType::LOGICAL_DISTINCT) {
        keep_null_keys_apart(binder.context, below->Cast<duckdb::LogicalDistinct>());
        --keys;
      }
    }
  });
}

}  // namespace merganser
