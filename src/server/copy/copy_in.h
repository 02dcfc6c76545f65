// COPY … FROM STDIN. The rows are collected first, and spill if they are many. Then one INSERT writes them, so a slow
// client does not hold a running statement's turn.
#pragma once

#include "server/session/prepared.h"

namespace merganser::server {

class CopyIn {
 public:
  explicit CopyIn(Backend& backend);

  // Returns the number of rows.
  std::uint64_t run(const CopyCommand& copy, const Prepared& statement, Channel& channel);

  struct Received : duckdb::TableFunctionInfo {
    const duckdb::ColumnDataCollection* rows = nullptr;
  };

 private:
  Backend& backend_;
  duckdb::shared_ptr<Received> received_ = duckdb::make_shared_ptr<Received>();
};

}  // namespace merganser::server
