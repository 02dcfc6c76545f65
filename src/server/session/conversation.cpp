#include "server/session/conversation.h"

#include "server/session/executor.h"
#include "server/session/sqlstate.h"

namespace merganser::server {
namespace {

class Conversation {
 public:
  Conversation(Service& service, const Login& login, Client& client, Channel& channel)
      : service_(service), login_(login), client_(client), channel_(channel) {}

  void run() {
    executor_ = std::make_unique<Executor>(service_, login_, client_.id(), channel_);
    channel_.send('K', [&](std::string& out) {
      put(out, client_.id());
      put(out, client_.secret());
    });
    client_.set_at_rest(false);
    send_ready();
    while (true) {
      ClientMessage message = channel_.read_message();
      client_.set_at_rest(false);
      if (std::holds_alternative<Terminate>(message)) {
        return;
      }
      if (!skips_to_sync_ || std::holds_alternative<Sync>(message)) {
        std::visit([&](auto& each) { answer(each); }, message);
      }
    }
  }

 private:
  // Runs one step that can be cancelled. Returns false after it has told the client of an error.
  bool attempt(const std::function<void()>& step) {
    Session& session = executor_->backend().session();
    std::optional<PgError> failure;
    client_.begin_work(session, std::chrono::milliseconds(session.settings().statement_timeout_ms));
    try {
      step();
      client_.end_work();
      return true;
    } catch (...) {
      const std::optional<PgError> cancelled_for = client_.end_work();
      failure = current_error();
      if (cancelled_for && std::string_view(failure->code()) == kCancelled) {
        failure = cancelled_for;
      }
    }
    if (std::string_view(failure->code()) == kShuttingDown) {
      throw shutdown_error();
    }
    channel_.send_error("ERROR", *failure);
    channel_.flush();
    executor_->note_error();
    return false;
  }

  void attempt_extended(const std::function<void()>& step) { skips_to_sync_ = !attempt(step); }

  void replace_discarded_executor() {
    if (executor_->is_discarded()) {
      executor_ = std::make_unique<Executor>(service_, login_, client_.id(), channel_);
    }
  }

  void send_ready() {
    executor_->settings().report(reported_, channel_);
    const Transaction& transaction = executor_->transaction();
    const char open_status = transaction.has_failed() ? 'E' : 'T';
    channel_.send('Z', [&](std::string& out) { out += transaction.is_explicit() ? open_status : 'I'; });
    channel_.flush();
    client_.set_at_rest(true);
  }

  void end_batch() {
    attempt([&] { executor_->end_batch(); });
    send_ready();
  }

  void answer(const SimpleQuery& query) {
    executor_->statements().remove("");
    executor_->portals().remove("");
    const std::vector<StatementText> statements = statements_of(query.sql);
    if (statements.empty()) {
      channel_.send('I');
    }
    for (const StatementText& statement : statements) {
      const bool has_run = attempt([&] {
        Portal portal{.statement = executor_->prepare(statement.text, {})};
        if (portal.statement->parameter_count() != 0) {
          throw PgError("42P02", "A simple query has no parameters");
        }
        executor_->execute(portal, {.is_alone = statements.size() == 1, .describes_rows = true});
      });
      if (!has_run) {
        break;
      }
      replace_discarded_executor();
    }
    end_batch();
  }

  // The unnamed statement is bound only when it is needed, as most often it just runs once.
  void answer(const Parse& parse) {
    attempt_extended([&] {
      executor_->statements().remove("");
      std::shared_ptr<Prepared> statement = executor_->prepare(parse.sql, parse.types);
      if (!parse.statement.empty() && statement->command().is<PlainStatement>()) {
        statement->resolve(executor_->backend());
      }
      executor_->statements().add(parse.statement, std::move(statement));
      channel_.send('1');
    });
  }

  void answer(Bind& bind) {
    attempt_extended([&] {
      std::shared_ptr<Prepared> statement = executor_->statements().at(bind.statement);
      if (bind.values.size() != statement->parameter_count() || !bind.value_formats.fits(bind.values.size())) {
        throw PgError(kProtocolViolation, std::format("The statement takes {} parameter(s), but {} were given",
                                                      statement->parameter_count(), bind.values.size()));
      }
      executor_->portals().add(bind.portal,
                               std::make_shared<Portal>(std::move(statement), std::move(bind.values),
                                                        std::move(bind.value_formats), std::move(bind.result_formats)));
      channel_.send('2');
    });
  }

  void answer(const Describe& describe) {
    attempt_extended([&] {
      if (describe.is_portal) {
        const std::shared_ptr<Portal> portal = executor_->portals().at(describe.name);
        return send_description(executor_->describe(*portal), portal->result_formats, channel_);
      }
      const std::shared_ptr<Prepared> statement = executor_->statements().at(describe.name);
      const std::vector<Field> fields = executor_->describe(*statement);
      channel_.send('t', [&](std::string& out) {
        put(out, static_cast<std::uint16_t>(statement->parameter_count()));
        for (const Oid oid : statement->parameter_oids()) {
          put(out, oid);
        }
      });
      send_description(fields, {}, channel_);
    });
  }

  void answer(const Execute& execute) {
    attempt_extended([&] {
      const std::shared_ptr<Portal> portal = executor_->portals().at(execute.portal);
      executor_->execute(*portal, {.most_rows = execute.most_rows == 0 ? RowFeed::kAllRows : execute.most_rows,
                                   .is_alone = channel_.has_next('S')});
    });
    replace_discarded_executor();
  }

  void answer(const Close& close) {
    close.is_portal ? executor_->portals().remove(close.name) : executor_->statements().remove(close.name);
    channel_.send('3');
  }

  void answer(const Sync& /*sync*/) {
    skips_to_sync_ = false;
    end_batch();
  }

  void answer(const Flush& /*flush*/) { channel_.flush(); }

  void answer(const FunctionCall& /*call*/) {
    attempt([] { throw PgError(kNotSupported, "Functions can only be called through SQL"); });
    send_ready();
  }

  // A client may go on sending after its COPY has failed.
  void answer(const CopyData& /*data*/) {}
  void answer(const CopyDone& /*done*/) {}
  void answer(const CopyFail& /*fail*/) {}
  void answer(const Terminate& /*terminate*/) {}

  Service& service_;
  const Login& login_;
  Client& client_;
  Channel& channel_;
  std::unique_ptr<Executor> executor_;
  std::map<std::string, std::string> reported_;
  bool skips_to_sync_ = false;
};

}  // namespace

void converse(Service& service, const Login& login, Client& client, Channel& channel) {
  Conversation(service, login, client, channel).run();
}

}  // namespace merganser::server
