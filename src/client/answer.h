// What a statement gives back.
#pragma once

#include "client/session.h"
#include "merganser/result.h"

namespace merganser {

struct Answer {
  ResultKind kind;
  Rows rows;  // a stream, if the session's statement must stay open to read them
};

[[nodiscard]] Answer answer_of(Rows rows);
[[nodiscard]] Answer answer_of(ResultKind kind, const std::string& column, const duckdb::LogicalType& type,
                               const std::vector<duckdb::Value>& values, Session& session);
[[nodiscard]] Answer no_answer(Session& session);
[[nodiscard]] Answer count_answer(std::uint64_t rows, Session& session);

}  // namespace merganser
