#include "merganser/statement_effect.h"

#include "client/sql/dialect.h"
#include "duckdb/parser/parser.hpp"
#include "duckdb/parser/statement/alter_statement.hpp"
#include "duckdb/parser/statement/create_statement.hpp"
#include "duckdb/parser/statement/drop_statement.hpp"
#include "duckdb/parser/statement/explain_statement.hpp"
#include "duckdb/parser/statement/multi_statement.hpp"
#include "duckdb/parser/statement/transaction_statement.hpp"

namespace merganser {
namespace {

StatementEffect effect_on(duckdb::CatalogType entry) {
  using enum duckdb::CatalogType;
  const bool holds_data = entry == TABLE_ENTRY || entry == INDEX_ENTRY || entry == SEQUENCE_ENTRY;
  return holds_data ? StatementEffect::kOther : StatementEffect::kDefinition;
}

StatementEffect effect_of_parsed(const duckdb::SQLStatement& statement) {
  using enum duckdb::StatementType;
  switch (statement.type) {
    case SELECT_STATEMENT:
      return StatementEffect::kNone;
    case EXPLAIN_STATEMENT: {
      const auto& explain = statement.Cast<duckdb::ExplainStatement>();
      const bool runs = explain.explain_type == duckdb::ExplainType::EXPLAIN_ANALYZE;
      return runs ? effect_of_parsed(*explain.stmt) : StatementEffect::kNone;
    }
    case MULTI_STATEMENT:  // PIVOT, whose earlier parts make types for its own use
      return effect_of_parsed(*statement.Cast<duckdb::MultiStatement>().statements.back());
    case CREATE_STATEMENT:
      return effect_on(statement.Cast<duckdb::CreateStatement>().info->type);
    case DROP_STATEMENT:
      return effect_on(statement.Cast<duckdb::DropStatement>().info->type);
    case ALTER_STATEMENT:
      return effect_on(statement.Cast<duckdb::AlterStatement>().info->GetCatalogType());
    case SET_STATEMENT:
    case LOAD_STATEMENT:
    case PREPARE_STATEMENT:
    case ATTACH_STATEMENT:
    case DETACH_STATEMENT:
      return StatementEffect::kDefinition;
    case TRANSACTION_STATEMENT:
      return StatementEffect::kTransaction;
    default:
      return StatementEffect::kOther;
  }
}

// Null if the text holds no statement. Throws if it does not parse.
duckdb::unique_ptr<duckdb::SQLStatement> parse_last(std::string_view statement) {
  duckdb::Parser parser;
  parser.ParseQuery(to_plain_sql(statement).text);
  return parser.statements.empty() ? nullptr : std::move(parser.statements.back());
}

}  // namespace

StatementEffect effect_of(std::string_view statement) {
  try {
    if (to_plain_sql(statement).is_persistent) {
      return StatementEffect::kOther;
    }
    const auto parsed = parse_last(statement);
    return parsed ? effect_of_parsed(*parsed) : StatementEffect::kNone;
  } catch (const std::exception&) {
    return StatementEffect::kOther;  // Running it reports the mistake.
  }
}

bool is_rollback(std::string_view statement) {
  const auto parsed = effect_of(statement) == StatementEffect::kTransaction ? parse_last(statement) : nullptr;
  return parsed && parsed->type == duckdb::StatementType::TRANSACTION_STATEMENT &&
         parsed->Cast<duckdb::TransactionStatement>().info->type == duckdb::TransactionType::ROLLBACK;
}

}  // namespace merganser
