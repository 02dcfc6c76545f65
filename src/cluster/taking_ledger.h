// The coordinator's part in taking rows: it finds, for a segment that wants rows, the segment that is furthest behind.
//
// Segments send no reports of progress. The ledger knows only the most rows that each can have left, and every request
// and every answer tightens that. So a segment that never asks soon stands out.
#pragma once

#include <deque>
#include <functional>
#include <span>

#include "protocol/messages.h"

namespace merganser {

struct TakingLimits {
  std::uint64_t fewest_rows = 1;
  double least_seconds = 0;
};

// For one command.
class TakingLedger {
 public:
  using Send = std::function<void(int to, const Message& message)>;

  TakingLedger(const Command& command, std::span<const StageShare> shares, TakingLimits limits, Send send);

  void on_want(int taker, const WantRows& want);
  void on_yielded(int owner, YieldedRows yielded);

  // By segment: the rows that it took, less those that it yielded.
  [[nodiscard]] const std::vector<std::int64_t>& rows_taken() const { return rows_taken_; }

 private:
  struct Request {
    int taker = 0;
    std::vector<int> refused_by{};
  };
  struct Scan {
    std::vector<std::uint64_t> most_left{};
    std::vector<std::optional<Request>> being_asked{};  // by owner
    std::deque<Request> waiting{};
  };

  // Returns false if the request has to wait for an owner that is being asked already.
  bool pass_on(const ScanName& name, const Request& request);
  void pass_on_waiting(const ScanName& name);

  QueryId query_;
  std::uint64_t command_;
  adapt::Weights weights_;
  TakingLimits limits_;
  Send send_;
  std::vector<Scan> scans_;
  std::vector<std::int64_t> rows_taken_;
};

}  // namespace merganser
