#include "server/session/transaction.h"

#include "duckdb/transaction/meta_transaction.hpp"

namespace merganser::server {
namespace {

[[noreturn]] void refuse_in_failed_transaction() {
  throw PgError("25P02", "current transaction is aborted, commands ignored until end of transaction block");
}

}  // namespace

void Transaction::throw_if_failed() const {
  if (has_failed()) {
    refuse_in_failed_transaction();
  }
}

void Transaction::open(const TransactionModes& modes) {
  if (modes.isolation) {
    settings_.set_local("transaction_isolation", modes.isolation);
  }
  const bool is_read_only = modes.is_read_only.value_or(backend_.setting("default_transaction_read_only") == "on");
  settings_.set_local("transaction_read_only", is_read_only ? "on" : "off");
  backend_.run(is_read_only ? "BEGIN TRANSACTION READ ONLY" : "BEGIN");
  modes_ = modes;
  has_run_statement_ = false;
}

void Transaction::begin(const TransactionModes& modes) {
  if (state_ == State::kNone) {
    open(modes);
    state_ = State::kOpen;
  } else {
    state_ = State::kOpen;
    set_modes(modes);
  }
}

void Transaction::set_modes(const TransactionModes& modes) {
  if (state_ == State::kNone || (!modes.isolation && !modes.is_read_only.has_value())) {
    return;
  }
  if (has_run_statement_) {
    throw PgError("25001", "A transaction's modes must be set before its first statement");
  }
  backend_.run("ROLLBACK");
  open({.isolation = modes.isolation ? modes.isolation : modes_.isolation,
        .is_read_only = modes.is_read_only.has_value() ? modes.is_read_only : modes_.is_read_only});
}

void Transaction::prepare_for(const Command& command, bool is_alone) {
  if (state_ == State::kNone && command.writes &&
      (!is_alone || backend_.setting("default_transaction_read_only") == "on")) {
    open({});
    state_ = State::kImplicit;
  }
  has_run_statement_ = true;
}

void Transaction::commit() {
  state_ = State::kNone;
  if (backend_.session().is_in_transaction()) {
    // DuckDB would roll it back without a word.
    if (duckdb::ValidChecker::IsInvalidated(backend_.session().context().ActiveTransaction())) {
      refuse_in_failed_transaction();
    }
    backend_.run("COMMIT");
  }
  settings_.end_transaction();
}

void Transaction::roll_back() {
  if (backend_.session().is_in_transaction()) {
    backend_.run("ROLLBACK");
  }
  state_ = State::kNone;
  settings_.end_transaction();
}

// A failed transaction lets go of its snapshot at once, though the client has yet to end it.
void Transaction::note_error() {
  const bool was_explicit = is_explicit();
  roll_back();
  state_ = was_explicit ? State::kFailed : State::kNone;
}

}  // namespace merganser::server
