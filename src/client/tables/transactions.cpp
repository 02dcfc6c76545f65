#include "client/tables/transactions.h"

#include <format>

#include "client/tables/merging.h"
#include "client/writes/writing.h"
#include "duckdb/parser/statement/transaction_statement.hpp"
#include "duckdb/transaction/meta_transaction.hpp"

namespace merganser {
namespace {

// Returns the tables that may have gained small files. A table that was just created has the files that were asked for.
std::vector<TableKey> commit_folder(std::string_view what_to_repeat, Session& session) {
  FolderTransaction& transaction = session.folder()->transaction();
  std::vector<TableKey> changed = transaction.changed_tables();
  std::erase_if(changed, [&](const TableKey& key) {
    const TableEntry* before = transaction.snapshot().state().find(key);
    return before == nullptr || !before->stored ||
           before->manifest().table_id != transaction.state().tables.at(key).manifest().table_id;
  });
  try {
    session.folder()->commit();
  } catch (const Conflict& conflict) {
    throw duckdb::TransactionException(
        std::format("Conflict: another connection {}. Nothing was changed, so it is safe to retry. Run the {} again.",
                    conflict.what(), what_to_repeat));
  }
  return changed;
}

void merge_all_after_commit(const std::vector<TableKey>& tables, Session& session) {
  for (const TableKey& key : tables) {
    merge_after_commit(key, session);
  }
}

void abort_transaction(const std::string& cause, Session& session) {
  if (session.is_in_transaction()) {
    duckdb::ValidChecker::Invalidate(session.context().ActiveTransaction(), cause);
  }
}

}  // namespace

Answer run_as_write(const std::function<Answer()>& change, Session& session) {
  require_external_access(session);
  if (session.role() == Role::kReader) {
    throw duckdb::PermissionException(
        "A reader may not change the data folder. A TEMP table or view is the session's own.");
  }
  duckdb::ClientContext& context = session.context();
  if (!session.is_in_transaction()) {
    Answer answer = change();
    merge_all_after_commit(commit_folder("statement", session), session);
    return answer;
  }
  // DuckDB refuses this in a transaction that is read-only, has failed, or has written to another database.
  context.RunFunctionInTransaction([&] {
    context.ActiveTransaction().ModifyDatabase(duckdb::Catalog::GetCatalog(context, kFolderCatalogName).GetAttached(),
                                               duckdb::DatabaseModificationType::INSERT_DATA);
  });
  session.folder()->keep_snapshot();
  session.folder()->transaction().snapshot().keep_all_tables();
  try {
    return change();
  } catch (const duckdb::Exception& exception) {
    if (const duckdb::ErrorData error(exception); duckdb::Exception::InvalidatesTransaction(error.Type())) {
      abort_transaction(error.RawMessage(), session);
    }
    throw;
  } catch (const IoError& error) {
    abort_transaction(error.what(), session);
    throw;
  }
}

Answer run_transaction_statement(const duckdb::SQLStatement& statement, Session& session) {
  const duckdb::TransactionType type = statement.Cast<duckdb::TransactionStatement>().info->type;
  FolderCatalog& folder = *session.folder();
  if (type == duckdb::TransactionType::BEGIN_TRANSACTION &&
      session.settings().transaction_isolation == Isolation::kSnapshot && can_write_to_folder(session)) {
    folder.transaction().snapshot().keep_all_tables();
  }
  // DuckDB turns the COMMIT of a transaction that has failed into a ROLLBACK.
  if (type != duckdb::TransactionType::COMMIT || !session.is_in_transaction() ||
      duckdb::ValidChecker::IsInvalidated(session.context().ActiveTransaction())) {
    return answer_of(session.run_locally(copy_of(statement)));
  }
  // These calls are not statements, so no interrupt can come between the two commits.
  std::vector<TableKey> changed;
  try {
    changed = commit_folder("transaction", session);
  } catch (...) {
    session.context().transaction.Rollback(nullptr);
    throw;
  }
  session.context().transaction.Commit();
  merge_all_after_commit(changed, session);
  return no_answer(session);
}

}  // namespace merganser
