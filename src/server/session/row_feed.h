// One statement's rows, which a client may take a few at a time.
#pragma once

#include "client/results/result_state.h"
#include "duckdb/common/types/column/column_data_collection.hpp"
#include "server/session/activity.h"

namespace merganser::server {

class RowFeed {
 public:
  using Start = std::function<std::shared_ptr<Result::State>()>;
  // Takes the rows of the chunk from `first` up to `end`.
  using Consumer = std::function<void(duckdb::DataChunk& chunk, duckdb::idx_t first, duckdb::idx_t end)>;
  static constexpr std::uint64_t kAllRows = UINT64_MAX;

  // Waits for the statement's turn, and runs it up to its first rows.
  RowFeed(Activity& activity, QueryRecord record, bool skips_queue, Session& session, const Start& start);

  [[nodiscard]] ResultKind kind() const { return result_->kind; }
  [[nodiscard]] bool returns_rows() const { return kind() == ResultKind::kRows || kind() == ResultKind::kPlan; }
  [[nodiscard]] duckdb::child_list_t<duckdb::LogicalType> columns() const;
  // Of a statement that writes rows and returns none.
  [[nodiscard]] std::optional<std::uint64_t> rows_written() const;

  // Returns how many rows `consume` got.
  std::uint64_t take(std::uint64_t most_rows, const Consumer& consume);
  // Runs the statement to its end and keeps the rest of its rows, so that the session is free for another. Rows that do
  // not fit in memory go to the session's spill folder.
  void park();

 private:
  [[nodiscard]] duckdb::unique_ptr<duckdb::DataChunk> fetch();
  // Ends the statement's record if `step` throws.
  void recorded(const std::function<void()>& step);

  Session& session_;
  Activity::Ticket ticket_;
  std::shared_ptr<Result::State> result_;
  bool is_streaming_ = true;
  std::unique_ptr<duckdb::ColumnDataCollection> parked_;
  duckdb::ColumnDataScanState parked_scan_;
  duckdb::unique_ptr<duckdb::DataChunk> chunk_;  // null after the last
  duckdb::idx_t next_row_ = 0;
};

}  // namespace merganser::server
