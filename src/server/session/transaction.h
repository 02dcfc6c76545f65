// A client's transaction, by PostgreSQL's rules: any error fails it, and writes that are sent together land together.
#pragma once

#include "server/session/pg_settings.h"
#include "server/sql/command.h"

namespace merganser::server {

class Transaction {
 public:
  Transaction(Backend& backend, PgSettings& settings) : backend_(backend), settings_(settings) {}

  // Whether the client has begun one.
  [[nodiscard]] bool is_explicit() const { return state_ == State::kOpen || has_failed(); }
  [[nodiscard]] bool has_failed() const { return state_ == State::kFailed; }
  void throw_if_failed() const;

  void begin(const TransactionModes& modes);
  void set_modes(const TransactionModes& modes);
  // Call this before each statement. `is_alone` says that nothing else is sent with it.
  void prepare_for(const Command& command, bool is_alone);
  // Both also end an implicit transaction, and do no harm outside one.
  void commit();
  void roll_back();
  void note_error();

 private:
  enum class State : std::uint8_t { kNone, kImplicit, kOpen, kFailed };

  void open(const TransactionModes& modes);

  Backend& backend_;
  PgSettings& settings_;
  State state_ = State::kNone;
  TransactionModes modes_;
  bool has_run_statement_ = false;
};

}  // namespace merganser::server
