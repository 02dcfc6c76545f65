#include "merganser/result.h"

#include <tuple>

#include "client/arrow/arrow_streams.h"
#include "client/errors.h"
#include "client/results/json_text.h"
#include "client/results/result_state.h"
#include "merganser/error.h"

namespace merganser {
namespace {

std::vector<std::string> json_keys_of(duckdb::vector<std::string> names) {
  duckdb::QueryResult::DeduplicateColumns(names);
  std::vector<std::string> keys(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    append_json_string(names[i], keys[i]);
  }
  return keys;
}

}  // namespace

Result::State::State(std::shared_ptr<Session> owner, Answer answer)
    : session(std::move(owner)),
      kind(answer.kind),
      rows(std::move(answer.rows)),
      json_keys(std::make_shared<const std::vector<std::string>>(json_keys_of(rows->names))) {
  for (std::size_t i = 0; i < rows->names.size(); ++i) {
    columns.push_back({rows->names[i], rows->types[i].ToString(), rows->types[i].IsNumeric()});
  }
  if (rows->type == duckdb::QueryResultType::STREAM_RESULT) {
    statement = session->open_statement();
  } else {
    session->end_statement();
  }
}

Result::State::~State() {
  if (session->is_inherited()) {
    std::ignore = rows.release();  // Freeing them could wait for a lock, or delete the parent's spill files.
  } else if (statement != 0 && statement == session->open_statement()) {
    session->end_statement();
  }
}

duckdb::unique_ptr<duckdb::DataChunk> Result::State::fetch() {
  session->throw_if_inherited();
  if (failure) {
    std::rethrow_exception(failure);
  }
  if (at_end) {
    return nullptr;
  }
  if (statement == 0) {
    return rows->Fetch();
  }
  if (statement != session->open_statement()) {
    throw UsageError("This result was closed when its connection started another statement");
  }
  try {
    try {
      auto chunk = session->fetch(*rows);
      at_end = !chunk;
      if (at_end) {
        session->end_statement();
      }
      return chunk;
    } catch (...) {
      session->end_statement();
      rethrow_as_public_error();
    }
  } catch (...) {
    failure = std::current_exception();
    throw;
  }
}

Result::Result(std::shared_ptr<State> state) : state_(std::move(state)) {}
Result::Result(Result&& other) noexcept = default;
Result& Result::operator=(Result&& other) noexcept = default;
Result::~Result() = default;

ResultKind Result::kind() const { return state_->kind; }

bool Result::returns_rows() const { return kind() == ResultKind::kRows || kind() == ResultKind::kPlan; }

const std::vector<Column>& Result::columns() const { return state_->columns; }

std::optional<Batch> Result::next() {
  auto chunk = state_->fetch();
  if (!chunk) {
    return std::nullopt;
  }
  auto batch = std::make_unique<Batch::State>(state_->session, state_->json_keys, std::move(chunk));
  batch->texts.resize(columns().size());
  return Batch(std::move(batch));
}

std::vector<std::vector<Value>> Result::fetch_all() {
  std::vector<std::vector<Value>> rows;
  while (const std::optional<Batch> batch = next()) {
    for (std::size_t row = 0; row < batch->row_count(); ++row) {
      std::vector<Value>& values = rows.emplace_back();
      for (std::size_t column = 0; column < batch->column_count(); ++column) {
        values.push_back(batch->value(row, column));
      }
    }
  }
  return rows;
}

void Result::export_arrow(ArrowArrayStream& stream, std::size_t rows_per_batch) && {
  if (rows_per_batch == 0) {
    throw UsageError("rows_per_batch must be at least 1");
  }
  export_arrow_stream(std::move(state_), rows_per_batch, stream);
}

}  // namespace merganser
