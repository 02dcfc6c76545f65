#include "server/session/executor.h"

#include "duck/sql_text.h"
#include "server/catalog/pg_catalog.h"
#include "server/copy/copy_out.h"

namespace merganser::server {
namespace {

std::string tag_with_count(const std::string& tag, std::uint64_t rows) {
  if (tag == "INSERT") {
    return std::format("INSERT 0 {}", rows);
  }
  constexpr auto kCounted =
      std::to_array<std::string_view>({"SELECT", "UPDATE", "DELETE", "MERGE", "COPY", "FETCH", "MOVE"});
  if (tag == "CREATE TABLE" || tag == "EXECUTE") {
    return std::format("SELECT {}", rows);
  }
  return std::ranges::count(kCounted, tag) == 0 ? tag : std::format("{} {}", tag, rows);
}

}  // namespace

Executor::Executor(Service& service, const Login& login, std::int32_t id, Channel& channel)
    : channel_(channel),
      backend_(service, login, id),
      settings_(backend_),
      transaction_(backend_, settings_),
      copy_in_(backend_) {
  install_pg_catalog(backend_);
}

std::shared_ptr<Prepared> Executor::prepare(std::string_view sql, const std::vector<Oid>& types) {
  auto statement = std::make_shared<Prepared>(sql, types, backend_);
  if (!statement->command().is<EndTransaction>() && !statement->command().is<EmptyStatement>()) {
    transaction_.throw_if_failed();
  }
  return statement;
}

std::vector<Field> Executor::describe(Prepared& statement) {
  if (const auto* fetch = std::get_if<FetchRows>(&statement.command().action); fetch != nullptr && !fetch->only_moves) {
    return portals_.at(fetch->cursor)->fields;
  }
  if (statement.command().may_return_rows) {
    transaction_.throw_if_failed();
  }
  statement.resolve(backend_);
  return statement.promise_fields();
}

// A query that is about to run anyway is started now, which spares binding it twice.
std::vector<Field> Executor::describe(Portal& portal) {
  const Command& command = portal.statement->command();
  if (!portal.feed && command.is<PlainStatement>() && command.tag == "SELECT") {
    transaction_.throw_if_failed();
    start(portal, /*is_alone=*/true);
  }
  if (portal.feed) {
    return portal.fields;
  }
  return command.may_return_rows ? describe(*portal.statement) : std::vector<Field>();
}

void Executor::start(Portal& portal, bool is_alone) {
  transaction_.prepare_for(portal.statement->command(), is_alone);
  portal.start(backend_);
}

void Executor::execute(Portal& portal, const Request& request) {
  const Command& command = portal.statement->command();
  if (command.is<EmptyStatement>()) {
    return channel_.send('I');
  }
  if (!command.is<EndTransaction>()) {
    transaction_.throw_if_failed();
  }
  if (portal.has_completed && !command.may_return_rows) {
    throw PgError("55000", "The portal has already run");
  }
  Run run{.portal = portal, .request = request, .tag = command.tag};
  std::visit([&](const auto& action) { perform(action, run); }, command.action);
  if (!run.tag) {
    return channel_.send('s');
  }
  portal.has_completed = true;
  settings_.apply_requests();
  channel_.send('C', [&](std::string& out) { put_string(out, *run.tag); });
}

void Executor::send_result(Portal& source, const Formats& formats, std::uint64_t most_rows, Run& run) {
  if (run.request.describes_rows) {
    send_description(source.fields, formats, channel_);
  }
  const std::uint64_t sent = source.send_rows(std::min(most_rows, run.request.most_rows), formats, backend_, channel_);
  run.tag = sent == run.request.most_rows ? std::nullopt
                                          : std::optional(tag_with_count(run.portal.statement->command().tag, sent));
}

void Executor::perform(const PlainStatement& /*action*/, Run& run) {
  Portal& portal = run.portal;
  start(portal, run.request.is_alone);
  const Command& command = portal.statement->command();
  if (portal.feed->returns_rows() && (command.may_return_rows || run.request.describes_rows)) {
    send_result(portal, portal.result_formats, RowFeed::kAllRows, run);
  } else if (const std::optional<std::uint64_t> rows = portal.feed->rows_written()) {
    run.tag = tag_with_count(command.tag, *rows);
  }
}

void Executor::perform(const Begin& action, Run& /*run*/) {
  if (transaction_.is_explicit()) {
    channel_.send_error("WARNING", {"25001", "there is already a transaction in progress"});
  }
  transaction_.begin(action);
}

void Executor::perform(const SetTransaction& action, Run& /*run*/) {
  if (!action.is_for_session) {
    return transaction_.set_modes(action);
  }
  if (action.isolation) {
    settings_.set("transaction_isolation", action.isolation);
  }
  if (action.is_read_only.has_value()) {
    settings_.set("default_transaction_read_only", *action.is_read_only ? "on" : "off");
  }
}

void Executor::perform(const EndTransaction& action, Run& run) {
  if (!transaction_.is_explicit()) {
    channel_.send_error("WARNING", {"25P01", "there is no transaction in progress"});
  }
  close_portals_of_transaction();
  if (action.commits && !transaction_.has_failed()) {
    transaction_.commit();
  } else {
    transaction_.roll_back();
    run.tag = "ROLLBACK";
  }
}

// Drivers set savepoints that they seldom go back to. Going back is refused.
void Executor::perform(const Savepoint& /*action*/, Run& /*run*/) {
  if (!transaction_.is_explicit()) {
    throw PgError("25P01", "A savepoint can only be used in a transaction");
  }
}

void Executor::perform(const SetSetting& action, Run& /*run*/) {
  if (action.name == "transaction_read_only") {
    const std::string word = lower_case(action.value.value_or("off"));
    transaction_.set_modes({.is_read_only = word == "on" || word == "true"});
  } else if (action.is_local) {
    settings_.set_local(action.name, action.value);
  } else {
    settings_.set(action.name, action.value);
  }
}

void Executor::perform(const ResetAll& /*action*/, Run& /*run*/) { settings_.reset_all(); }

void Executor::perform(const DiscardAll& /*action*/, Run& /*run*/) {
  if (backend_.session().is_in_transaction()) {
    throw PgError("25001", "DISCARD ALL cannot run inside a transaction block");
  }
  is_discarded_ = true;
}

void Executor::perform(const Deallocate& action, Run& /*run*/) {
  if (!action.name) {
    statements_.remove_if([](const std::string& name, const Prepared&) { return !name.empty(); });
  } else if (!statements_.remove(*action.name)) {
    backend_.run("DEALLOCATE " + quote_name(*action.name));
  }
}

void Executor::perform(const CloseCursor& action, Run& /*run*/) {
  if (action.name) {
    static_cast<void>(portals_.at(*action.name));
  }
  portals_.remove_if([&](const std::string& name, const Portal&) { return name == action.name.value_or(name); });
}

void Executor::perform(const DeclareCursor& action, Run& run) {
  if (!action.outlives_transaction && !transaction_.is_explicit()) {
    throw PgError("25P01", "DECLARE CURSOR can only be used in transaction blocks");
  }
  auto cursor = std::make_shared<Portal>(
      Portal{.statement = prepare(run.portal.statement->command().sql, run.portal.statement->declared_oids()),
             .values = run.portal.values,
             .value_formats = run.portal.value_formats,
             .result_formats = {.binary = {action.is_binary}},
             .outlives_transaction = action.outlives_transaction});
  if (cursor->statement->command().tag != "SELECT") {
    throw PgError(kSyntaxError, "A cursor needs a query");
  }
  start(*cursor, /*is_alone=*/true);
  if (action.outlives_transaction) {
    cursor->feed->park();
  }
  portals_.add(action.name, std::move(cursor));
}

void Executor::perform(const FetchRows& action, Run& run) {
  const std::shared_ptr<Portal> cursor = portals_.at(action.cursor);
  if (!cursor->statement->command().is<PlainStatement>()) {
    throw PgError("55000", "That portal has no rows to fetch");
  }
  start(*cursor, /*is_alone=*/false);
  if (action.only_moves) {
    run.tag = tag_with_count("MOVE", cursor->feed->take(action.most_rows, [](const auto&...) {}));
  } else {
    send_result(*cursor, run.request.describes_rows ? cursor->result_formats : run.portal.result_formats,
                action.most_rows, run);
  }
}

void Executor::perform(const CopyCommand& action, Run& run) {
  if (!action.is_from_client) {
    start(run.portal, /*is_alone=*/true);
    run.tag = tag_with_count("COPY", copy_out(action, *run.portal.feed, run.portal.fields, backend_, channel_));
    return;
  }
  transaction_.prepare_for(run.portal.statement->command(), run.request.is_alone);
  run.tag = tag_with_count("COPY", copy_in_.run(action, *run.portal.statement, channel_));
}

void Executor::close_portals_of_transaction() {
  portals_.remove_if([](const std::string&, const Portal& portal) { return !portal.outlives_transaction; });
}

void Executor::end_batch() {
  if (!transaction_.is_explicit()) {
    close_portals_of_transaction();
    transaction_.commit();
  }
}

void Executor::note_error() {
  close_portals_of_transaction();
  transaction_.note_error();
}

}  // namespace merganser::server
