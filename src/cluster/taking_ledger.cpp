#include "cluster/taking_ledger.h"

#include <algorithm>

namespace merganser {
namespace {

// This keeps the messages of a stage in proportion to its segments.
constexpr std::size_t kMostRefusals = 3;

}  // namespace

TakingLedger::TakingLedger(const Command& command, std::span<const StageShare> shares, TakingLimits limits, Send send)
    : query_(command.query),
      command_(command.number),
      weights_(command.weights),
      limits_(limits),
      send_(std::move(send)),
      scans_(shares.empty() ? 0 : shares[0].size()),
      rows_taken_(shares.size()) {
  for (std::size_t scan = 0; scan < scans_.size(); ++scan) {
    scans_[scan].being_asked.resize(shares.size());
    for (const StageShare& share : shares) {
      scans_[scan].most_left.push_back(rows_to_read(share[scan].files));
    }
  }
}

void TakingLedger::on_want(int taker, const WantRows& want) {
  if (want.name.command != command_) {
    return;
  }
  Scan& scan = scans_.at(want.name.scan);
  scan.most_left.at(taker) = want.rows_left;
  scan.waiting.push_back({.taker = taker});
  pass_on_waiting(want.name);
}

void TakingLedger::on_yielded(int owner, YieldedRows yielded) {
  if (yielded.name.command != command_) {
    return;
  }
  Scan& scan = scans_.at(yielded.name.scan);
  std::optional<Request> request = std::exchange(scan.being_asked.at(owner), std::nullopt);
  if (!request) {
    throw DecodeError("A segment yielded rows that nobody had asked for");
  }
  scan.most_left[owner] = yielded.rows_left;
  const std::uint64_t rows = rows_to_read(yielded.files);
  if (rows == 0) {
    request->refused_by.push_back(owner);
    scan.waiting.push_front(*std::move(request));
  } else {
    scan.most_left[request->taker] += rows;
    rows_taken_[request->taker] += static_cast<std::int64_t>(rows);
    rows_taken_[owner] -= static_cast<std::int64_t>(rows);
    send_(request->taker, GrantedRows{.query = query_, .name = yielded.name, .files = std::move(yielded.files)});
  }
  pass_on_waiting(yielded.name);
}

void TakingLedger::pass_on_waiting(const ScanName& name) {
  // Those behind a request that waits would mostly wait for the same owner.
  for (std::deque<Request>& waiting = scans_[name.scan].waiting; !waiting.empty() && pass_on(name, waiting.front());) {
    waiting.pop_front();
  }
}

bool TakingLedger::pass_on(const ScanName& name, const Request& request) {
  Scan& scan = scans_[name.scan];
  const std::uint64_t takers_rows = scan.most_left[request.taker];
  const auto takers_part = [&](int owner) {
    return static_cast<double>(weights_.of(request.taker)) / (weights_.of(request.taker) + weights_.of(owner));
  };
  // The most rows that any owner might yield, and the best owner that is free to be asked.
  double most = 0;
  std::pair<double, int> best_free{0, 0};
  for (int owner = 0; owner < weights_.segments() && request.refused_by.size() < kMostRefusals; ++owner) {
    if (owner == request.taker || std::ranges::count(request.refused_by, owner) != 0) {
      continue;
    }
    const double rows = (takers_part(owner) * static_cast<double>(scan.most_left[owner] + takers_rows)) -
                        static_cast<double>(takers_rows);
    most = std::max(most, rows);
    best_free = scan.being_asked[owner] ? best_free : std::max(best_free, {rows, owner});
  }
  if (most < static_cast<double>(limits_.fewest_rows)) {
    send_(request.taker, GrantedRows{.query = query_, .name = name});
    return true;
  }
  const auto [rows, owner] = best_free;
  if (rows < most / 2) {
    return false;
  }
  scan.being_asked[owner] = request;
  send_(owner, YieldRows{.query = query_,
                         .name = name,
                         .takers_rows = takers_rows,
                         .takers_part = takers_part(owner),
                         .fewest_rows = limits_.fewest_rows,
                         .least_seconds = limits_.least_seconds});
  return true;
}

}  // namespace merganser
