#include "server/session/backend.h"

#include "client/sql/secrets.h"
#include "duck/sql_text.h"

namespace merganser::server {

Backend::Backend(Service& service, Login login, std::int32_t id)
    : service_(service),
      login_(std::move(login)),
      id_(id),
      session_(
          open_another_session(service.group, Serving{.role = login_.role, .hidden_files = service.hidden_files})) {
  install_query_listing(service.activity, login_.role == Role::kAdmin ? std::nullopt : std::optional(login_.user),
                        *session_);
  // Tools make a view in one connection, and look for it in the next.
  const auto is_persistence = [](const auto& setting) { return lower_case(setting.first) == "persist_definitions"; };
  if (std::ranges::none_of(service.group->options.settings, is_persistence)) {
    run("SET persist_definitions = on");
  }
}

void Backend::park() {
  if (const std::shared_ptr<RowFeed> open = std::exchange(latest_, {}).lock()) {
    open->park();
  }
}

std::shared_ptr<RowFeed> Backend::start(const UserStatement& statement) {
  park();
  QueryRecord record{
      .session = id_, .user = login_.user, .sql = shown_sql(statement.as_sent, tokenize(statement.as_sent))};
  auto feed = std::make_shared<RowFeed>(service_.activity, std::move(record), statement.skips_queue, *session_, [&] {
    return start_statement(session_, {.text = statement.sql, .tokens = tokenize(statement.sql)}, statement.parameters);
  });
  latest_ = feed;
  return feed;
}

void Backend::run(std::string_view sql) {
  park();
  start_statement(session_, {.text = sql, .tokens = tokenize(sql)});
}

void Backend::inspect(const std::function<void()>& action) {
  park();
  run_unprofiled(*session_, action);
}

bool Backend::has_schema(const std::string& name) {
  bool found = false;
  inspect([&] {
    duckdb::ClientContext& context = session_->context();
    context.RunFunctionInTransaction([&] {
      found =
          duckdb::Catalog::GetSchema(context, INVALID_CATALOG, name, duckdb::OnEntryNotFound::RETURN_NULL) != nullptr;
    });
  });
  return found;
}

std::optional<std::string> Backend::setting(const std::string& name) const {
  duckdb::Value value;
  return session_->context().TryGetCurrentSetting(name, value) ? std::optional(value.ToString()) : std::nullopt;
}

}  // namespace merganser::server
