// What a Result and a Batch hold.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "client/dispatch.h"
#include "client/session.h"
#include "merganser/result.h"

namespace merganser {

struct Result::State {
  // Ends the session's statement, now or after the last row.
  State(std::shared_ptr<Session> owner, Answer answer);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  State(State&&) = delete;
  State& operator=(State&&) = delete;
  ~State();

  // Null after the last chunk. Throws the public errors.
  [[nodiscard]] duckdb::unique_ptr<duckdb::DataChunk> fetch();

  std::shared_ptr<Session> session;
  ResultKind kind;
  Rows rows;
  std::vector<Column> columns;
  std::shared_ptr<const std::vector<std::string>> json_keys;
  std::uint64_t statement = 0;  // the session's, while rows stream from it
  bool at_end = false;
  std::exception_ptr failure;
};

struct Batch::State {
  std::shared_ptr<Session> session;  // Its database owns the chunk's memory.
  std::shared_ptr<const std::vector<std::string>> json_keys;
  duckdb::unique_ptr<duckdb::DataChunk> chunk;
  std::vector<std::unique_ptr<duckdb::Vector>> texts;  // by column; null until needed
};

}  // namespace merganser
