#include "client/tables/prepared_writes.h"

#include "catalog/stand_in.h"
#include "client/tables/target.h"
#include "client/writes/writing.h"
#include "duckdb/main/client_data.hpp"
#include "duckdb/main/prepared_statement_data.hpp"

namespace merganser {

void prepare_unbound(const std::string& name, Statement statement, duckdb::ClientContext& context) {
  auto prepared = duckdb::make_shared_ptr<duckdb::PreparedStatementData>(statement->type);
  prepared->properties.parameter_count = statement->named_param_map.size();
  prepared->properties.always_require_rebind = true;
  prepared->unbound_statement = std::move(statement);
  duckdb::ClientData::Get(context).prepared_statements[name] = std::move(prepared);
}

bool prepare_write(const duckdb::PrepareStatement& prepare, Session& session) {
  const std::optional<TableKey> key = folder_table_changed_by(*prepare.statement, session);
  if (!key) {
    return false;
  }
  const TableEntry table = require_stored(*key, *prepare.statement, session);
  const auto stand_in = StandInTable::make(table.schema, table.name, table.manifest().definition, session.context());
  const Statement aimed = copy_of(*prepare.statement);
  aim_at_stand_in(*aimed);
  static_cast<void>(session.describe(*aimed));  // Throws if the statement does not bind.
  prepare_unbound(prepare.name, copy_of(*prepare.statement), session.context());
  return true;
}

Statement write_to_execute(const duckdb::ExecuteStatement& execute, Session& session) {
  const auto& prepared = duckdb::ClientData::Get(session.context()).prepared_statements;
  const auto found = prepared.find(execute.name);
  if (found == prepared.end() || !folder_table_changed_by(*found->second->unbound_statement, session)) {
    return nullptr;
  }
  Statement write = copy_of(*found->second->unbound_statement);
  duckdb::PreparedStatement::VerifyParameters(execute.named_values, write->named_param_map);
  session.set_parameters({execute, session.context()});
  return write;
}

}  // namespace merganser
