#include "support/session.h"

#include "merganser/error.h"
#include "support/profile_reader.h"

namespace merganser::testing {
namespace {

Answer read_whole(Result result) {
  Answer answer;
  for (const Column& column : result.columns()) {
    answer.types.push_back(column.type);
  }
  while (const auto batch = result.next()) {
    for (std::size_t row = 0; row < batch->row_count(); ++row) {
      Row& cells = answer.rows.emplace_back(batch->column_count());
      for (std::size_t column = 0; column < cells.size(); ++column) {
        cells[column] = batch->text(row, column);
      }
    }
  }
  return answer;
}

}  // namespace

Session::Session(int segments, int threads, const std::filesystem::path& data)
    : connection_({.segments = segments, .threads = threads, .data = data}) {}

void Session::execute(const std::string& sql) { static_cast<void>(connection_.query(sql)); }

Answer Session::run(const std::string& sql, const SettingValues& settings) {
  const SettingValues wanted = steady() | settings;
  for (const std::string& statement : statements_between(current_, wanted)) {
    execute(statement);
  }
  current_ = wanted;
  try {
    return read_whole(connection_.query(sql));
  } catch (const Error& error) {
    return {.error = error.what()};
  }
}

Profile Session::profile() const { return read_profile(connection_.last_profile().value().json()); }

std::string Session::profile_text() const { return connection_.last_profile().value().text(); }

}  // namespace merganser::testing
