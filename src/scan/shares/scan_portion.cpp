#include "scan/shares/scan_portion.h"

#include <algorithm>

namespace merganser {
namespace {

// A segment asks for more when it has this part of its latest stretch left.
constexpr std::uint64_t kPartsOfStretch = 4;

}  // namespace

ScanPortion::Stretch::Stretch(std::vector<FileShare> shares) : files(std::move(shares)) {
  for (const FileShare& file : files) {
    starts.push_back(std::exchange(end, end + file.end_row - file.first_row));
  }
}

ScanPortion::ScanPortion(std::vector<FileShare> files, std::function<void(std::uint64_t)> ask)
    : ask_(std::move(ask)), ask_below_(rows_to_read(files) / kPartsOfStretch) {
  stretches_.emplace_back(std::move(files));
}

std::uint64_t ScanPortion::rows_left() const {
  std::uint64_t rows = 0;
  for (const Stretch& stretch : stretches_) {
    rows += stretch.end - stretch.begun;
  }
  return rows;
}

std::uint64_t ScanPortion::rows_begun() const {
  std::uint64_t rows = 0;
  for (const Stretch& stretch : stretches_) {
    rows += stretch.begun;
  }
  return rows;
}

void ScanPortion::ask(std::unique_lock<std::mutex>& lock) {
  const std::uint64_t left = asked_at_.emplace(rows_left());
  ask_below_ = 0;
  lock.unlock();
  ask_(left);
}

void ScanPortion::wake(std::unique_lock<std::mutex>& lock) {
  const std::vector<Waker> wakers = std::exchange(wakers_, {});
  lock.unlock();
  for (const Waker& waker : wakers) {
    waker();
  }
}

std::uint64_t ScanPortion::claim(std::size_t stretch, std::size_t file, std::uint64_t end_row) {
  std::unique_lock lock(mutex_);
  start_ = start_.value_or(std::chrono::steady_clock::now());
  Stretch& own = stretches_.at(stretch);
  const std::uint64_t first_row = own.files.at(file).first_row;
  const std::uint64_t start = own.starts[file];
  const std::uint64_t end = std::min(start + end_row - first_row, own.end);
  own.begun = std::max(own.begun, end);
  if (rows_left() < ask_below_ && !has_ended_) {
    ask(lock);
  }
  return first_row + std::max(end, start) - start;
}

bool ScanPortion::has_file(std::size_t stretch, std::size_t file) {
  const std::scoped_lock lock(mutex_);
  return stretches_.at(stretch).starts.at(file) < stretches_[stretch].end;
}

Polled ScanPortion::poll(std::size_t stretch, const Waker& waker) {
  std::unique_lock lock(mutex_);
  // Its last files may have been skipped without a claim.
  stretches_.at(stretch - 1).begun = stretches_[stretch - 1].end;
  if (stretch < stretches_.size()) {
    return Polled::kRows;
  }
  if (has_ended_) {
    return Polled::kEnd;
  }
  wakers_.push_back(waker);
  if (!asked_at_) {
    ask(lock);
  }
  return Polled::kBlocked;
}

std::vector<FileShare> ScanPortion::files_of(std::size_t stretch) {
  const std::scoped_lock lock(mutex_);
  return stretches_.at(stretch).files;
}

double ScanPortion::part_begun() {
  const std::scoped_lock lock(mutex_);
  return static_cast<double>(rows_begun()) / static_cast<double>(rows_begun() + rows_left() + 1);
}

YieldedRows ScanPortion::yield(const YieldRows& request) {
  const std::scoped_lock lock(mutex_);
  YieldedRows yielded{.query = request.query, .name = request.name, .rows_left = rows_left()};
  const auto takers_due =
      static_cast<std::uint64_t>(request.takers_part * static_cast<double>(yielded.rows_left + request.takers_rows));
  Stretch& from = *std::ranges::max_element(stretches_, {}, [](const Stretch& one) { return one.end - one.begun; });
  const std::uint64_t rows = std::min(takers_due - std::min(takers_due, request.takers_rows), from.end - from.begun);
  const auto now = std::chrono::steady_clock::now();
  const double seconds_so_far = std::chrono::duration<double>(now - start_.value_or(now)).count();
  if (rows < request.fewest_rows ||
      seconds_so_far * static_cast<double>(rows) < request.least_seconds * static_cast<double>(rows_begun())) {
    return yielded;
  }
  const std::uint64_t end = std::exchange(from.end, from.end - rows);
  for (std::size_t i = 0; i < from.files.size(); ++i) {
    const FileShare& file = from.files[i];
    const auto row_at = [&](std::uint64_t place) {
      return std::min(file.first_row + std::max(place, from.starts[i]) - from.starts[i], file.end_row);
    };
    if (row_at(from.end) < row_at(end)) {
      yielded.files.push_back(file.between(row_at(from.end), row_at(end)));
    }
  }
  yielded.rows_left -= rows;
  return yielded;
}

void ScanPortion::receive(std::vector<FileShare> granted) {
  std::unique_lock lock(mutex_);
  // A refusal is final only if the segment had run out when it asked.
  has_ended_ |= granted.empty() && asked_at_ == 0;
  asked_at_.reset();
  if (!granted.empty()) {
    ask_below_ = stretches_.emplace_back(std::move(granted)).end / kPartsOfStretch;
  }
  wake(lock);
}

void ScanPortion::stop() {
  std::unique_lock lock(mutex_);
  has_ended_ = true;
  wake(lock);
}

}  // namespace merganser
