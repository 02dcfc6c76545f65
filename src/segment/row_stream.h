// The rows of a hold that go to one file after another.
#pragma once

#include "exec/exchange/hold_scan.h"
#include "protocol/messages.h"

namespace merganser {

struct StreamPlan {
  std::uint32_t number = 0;
  std::vector<HoldRead> reads{};  // one, or for a packed file one for each bucket
  bool has_small_pieces = false;
};

// The streams that this segment writes.
[[nodiscard]] std::vector<StreamPlan> streams_of(const Exchange& exchange, const WriteFiles& command);

class RowStream {
 public:
  struct Cursor {
    HoldScan::Cursor place;
    DataChunk piece;  // read, and not yet passed on
  };

  RowStream(Exchange& exchange, const StreamPlan& plan);

  [[nodiscard]] bool is_parallel() const { return plan_.reads.size() == 1; }
  // Returns false if no rows are left. The file ends with the blocks that are being read when it reaches `rows`.
  [[nodiscard]] bool start_file(std::uint64_t rows);
  // Leaves the chunk empty at the file's end.
  void read(Cursor& cursor, DataChunk& out);
  // The rows of each bucket, once a packed file has been read.
  [[nodiscard]] std::vector<std::uint32_t> packed_rows() const;

 private:
  bool open_next_read();
  bool read_piece(HoldScan::Cursor& cursor, DataChunk& out);

  Exchange& exchange_;
  const StreamPlan& plan_;
  std::size_t opened_reads_ = 0;
  std::unique_ptr<HoldScan> scan_;
  std::vector<std::uint32_t> rows_by_read_;
  std::atomic<std::uint64_t> rows_in_file_{0};
  std::uint64_t file_limit_ = 0;
};

}  // namespace merganser
