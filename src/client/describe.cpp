#include "client/describe.h"

#include "catalog/listings.h"
#include "catalog/stand_in.h"
#include "client/dispatch.h"
#include "client/tables/prepared_writes.h"
#include "client/tables/target.h"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/parser/statement/list.hpp"
#include "duckdb/planner/bound_parameter_map.hpp"
#include "duckdb/planner/expression/bound_parameter_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"

namespace merganser {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): as deep as the plan.
void note_parameter_types(duckdb::LogicalOperator& plan, StatementShape& shape) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(plan, [&](duckdb::unique_ptr<duckdb::Expression>* root) {
    duckdb::ExpressionIterator::VisitExpression<duckdb::BoundParameterExpression>(
        **root, [&](const duckdb::BoundParameterExpression& use) {
          shape.parameters.emplace(use.identifier, use.return_type);
        });
  });
  for (const auto& child : plan.children) {
    note_parameter_types(*child, shape);
  }
}

StatementShape bind_for_shape(duckdb::SQLStatement& statement, duckdb::ClientContext& context) {
  StatementShape shape;
  Parameters no_values;
  duckdb::BoundParameterMap parameters(no_values);
  context.RunFunctionInTransaction([&] {
    const auto binder = duckdb::Binder::CreateBinder(context);
    binder->SetParameters(parameters);
    try {
      const duckdb::BoundStatement bound = binder->Bind(statement);
      if (bound.plan) {
        note_parameter_types(*bound.plan, shape);
      }
      if (binder->GetStatementProperties().return_type == duckdb::StatementReturnType::QUERY_RESULT) {
        for (std::size_t i = 0; i < bound.names.size(); ++i) {
          shape.columns.emplace_back(bound.names[i], bound.types[i]);
        }
      }
    } catch (const std::exception& exception) {
      duckdb::ErrorData error(exception);
      if (error.Type() != duckdb::ExceptionType::PARAMETER_NOT_RESOLVED) {
        error.AddErrorLocation(statement.query);
        error.Throw();
      }
      shape.is_bound = false;
    }
  });
  for (const auto& [name, parameter] : parameters.GetParameters()) {
    shape.parameters.emplace(name, parameter->return_type);
  }
  return shape;
}

StatementShape describe_parsed(Statement statement, Session& session) {
  using enum duckdb::StatementType;
  switch (statement->type) {
    case EXPLAIN_STATEMENT: {
      StatementShape shape = describe_parsed(std::move(statement->Cast<duckdb::ExplainStatement>().stmt), session);
      shape.columns = {{"plan", duckdb::LogicalType::VARCHAR}};
      return shape;
    }
    case CREATE_STATEMENT: {
      auto* table = dynamic_cast<duckdb::CreateTableInfo*>(statement->Cast<duckdb::CreateStatement>().info.get());
      StatementShape shape =
          table != nullptr && table->query ? bind_for_shape(*table->query, session.context()) : StatementShape();
      shape.columns.clear();
      return shape;
    }
    case EXECUTE_STATEMENT:
      if (Statement write = write_to_execute(statement->Cast<duckdb::ExecuteStatement>(), session)) {
        return {.columns = describe_parsed(std::move(write), session).columns};
      }
      return bind_for_shape(*statement, session.context());
    case SELECT_STATEMENT:
    case CALL_STATEMENT:
      if (session.folder() != nullptr) {
        complete_descriptions(*statement);
      }
      return bind_for_shape(*statement, session.context());
    case INSERT_STATEMENT:
    case UPDATE_STATEMENT:
    case DELETE_STATEMENT:
    case MERGE_INTO_STATEMENT: {
      std::unique_ptr<StandInTable> stand_in;
      if (const std::optional<TableKey> key = folder_table_changed_by(*statement, session)) {
        const TableEntry table = require_stored(*key, *statement, session);
        stand_in = StandInTable::make(table.schema, table.name, table.manifest().definition, session.context());
        aim_at_stand_in(*statement);
      }
      return bind_for_shape(*statement, session.context());
    }
    default:
      return {};
  }
}

}  // namespace

StatementShape describe_statement(const StatementText& statement, Session& session) {
  duckdb::vector<Statement> parts = parse_statement(to_plain_sql(statement.text, statement.tokens), session);
  if (parts.empty()) {
    return {};
  }
  // The columns of a PIVOT come from temporary types, which its earlier parts make.
  for (Statement& part : std::span(parts).first(parts.size() - 1)) {
    const auto* create = dynamic_cast<const duckdb::CreateStatement*>(part.get());
    if (create != nullptr && create->info->temporary && create->info->type == duckdb::CatalogType::TYPE_ENTRY) {
      static_cast<void>(session.collect(std::move(part)));
    }
  }
  return describe_parsed(std::move(parts.back()), session);
}

}  // namespace merganser
