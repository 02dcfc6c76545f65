// Carries out a client's commands, and keeps what they leave behind: statements, portals, settings, a transaction.
#pragma once

#include <format>

#include "server/copy/copy_in.h"
#include "server/limits.h"
#include "server/session/portal.h"
#include "server/session/transaction.h"

namespace merganser::server {

// Things by name, where the empty name is for one that the next replaces.
template <class Thing>
class Names {
 public:
  Names(const char* what, const char* missing_code, const char* taken_code)
      : what_(what), missing_code_(missing_code), taken_code_(taken_code) {}

  [[nodiscard]] std::shared_ptr<Thing> at(const std::string& name) const {
    const auto found = things_.find(name);
    if (found == things_.end()) {
      throw PgError(missing_code_, std::format("{} \"{}\" does not exist", what_, name));
    }
    return found->second;
  }
  void add(const std::string& name, std::shared_ptr<Thing> thing) {
    if (!name.empty() && things_.size() >= kMaxNamedObjects) {
      throw PgError(kLimitExceeded, std::format("A session may keep {} {}s", kMaxNamedObjects, what_));
    }
    if (!name.empty() && things_.contains(name)) {
      throw PgError(taken_code_, std::format("{} \"{}\" already exists", what_, name));
    }
    things_[name] = std::move(thing);
  }
  bool remove(const std::string& name) { return things_.erase(name) != 0; }
  void remove_if(const auto& condition) {
    std::erase_if(things_, [&](const auto& entry) { return condition(entry.first, *entry.second); });
  }

 private:
  const char* what_;
  const char* missing_code_;
  const char* taken_code_;
  std::map<std::string, std::shared_ptr<Thing>> things_;
};

class Executor {
 public:
  Executor(Service& service, const Login& login, std::int32_t id, Channel& channel);

  [[nodiscard]] Backend& backend() { return backend_; }
  [[nodiscard]] const PgSettings& settings() const { return settings_; }
  [[nodiscard]] const Transaction& transaction() const { return transaction_; }
  [[nodiscard]] Names<Prepared>& statements() { return statements_; }
  [[nodiscard]] Names<Portal>& portals() { return portals_; }
  // After DISCARD ALL, the conversation goes on with a new executor.
  [[nodiscard]] bool is_discarded() const { return is_discarded_; }

  [[nodiscard]] std::shared_ptr<Prepared> prepare(std::string_view sql, const std::vector<Oid>& types);
  [[nodiscard]] std::vector<Field> describe(Prepared& statement);
  [[nodiscard]] std::vector<Field> describe(Portal& portal);

  struct Request {
    std::uint64_t most_rows = RowFeed::kAllRows;
    bool is_alone = false;        // nothing else is sent with it
    bool describes_rows = false;  // as in a simple query
  };
  // Sends the portal's rows, and says whether it has completed.
  void execute(Portal& portal, const Request& request);
  // The client has sent all that belongs together. An implicit transaction commits.
  void end_batch();
  void note_error();

 private:
  struct Run {
    Portal& portal;
    const Request& request;
    std::optional<std::string> tag;  // none if the portal has rows left
  };

  void perform(const PlainStatement& action, Run& run);
  void perform(const EmptyStatement& /*action*/, Run& /*run*/) {}
  void perform(const Ignored& /*action*/, Run& /*run*/) {}
  void perform(const Begin& action, Run& run);
  void perform(const SetTransaction& action, Run& run);
  void perform(const EndTransaction& action, Run& run);
  void perform(const Savepoint& action, Run& run);
  void perform(const SetSetting& action, Run& run);
  void perform(const ResetAll& action, Run& run);
  void perform(const DiscardAll& action, Run& run);
  void perform(const Deallocate& action, Run& run);
  void perform(const CloseCursor& action, Run& run);
  void perform(const DeclareCursor& action, Run& run);
  void perform(const FetchRows& action, Run& run);
  void perform(const CopyCommand& action, Run& run);

  void start(Portal& portal, bool is_alone);
  void send_result(Portal& source, const Formats& formats, std::uint64_t most_rows, Run& run);
  void close_portals_of_transaction();

  Channel& channel_;
  Backend backend_;
  PgSettings settings_;
  Transaction transaction_;
  CopyIn copy_in_;
  Names<Prepared> statements_{"prepared statement", "26000", "42P05"};
  Names<Portal> portals_{"cursor", "34000", "42P03"};
  bool is_discarded_ = false;
};

}  // namespace merganser::server
