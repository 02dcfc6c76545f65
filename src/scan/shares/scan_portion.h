// The rows of one scan that one segment is to read, while other segments may take some and give it more.
//
// The portion is a list of stretches: first the segment's own share, and then each grant. Readers claim a stretch's
// rows from the front, and takers get rows from the back. Both go through one lock, so no row is had twice.
#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <mutex>

#include "exec/hold/slice.h"
#include "protocol/taking_messages.h"

namespace merganser {

// Any thread may call any member.
class ScanPortion {
 public:
  // `ask` sends a WantRows. It is called with no lock held.
  ScanPortion(std::vector<FileShare> files, std::function<void(std::uint64_t rows_left)> ask);

  // Claims all rows of the stretch before `end_row` of its file number `file`. Returns the row of that file up to which
  // they were still here.
  [[nodiscard]] std::uint64_t claim(std::size_t stretch, std::size_t file, std::uint64_t end_row);
  [[nodiscard]] bool has_file(std::size_t stretch, std::size_t file);

  // Says that the earlier stretches have no more rows to claim, and whether there is a stretch of this number.
  [[nodiscard]] Polled poll(std::size_t stretch, const Waker& waker);
  [[nodiscard]] std::vector<FileShare> files_of(std::size_t stretch);
  // From 0 to 1.
  [[nodiscard]] double part_begun();

  [[nodiscard]] YieldedRows yield(const YieldRows& request);
  void receive(std::vector<FileShare> granted);
  // Wakes the readers, and asks for no more. For a query that is cancelled.
  void stop();

 private:
  // Rows are counted from the start of the stretch.
  struct Stretch {
    explicit Stretch(std::vector<FileShare> shares);
    std::vector<FileShare> files;
    std::vector<std::uint64_t> starts;  // of each file
    std::uint64_t begun = 0;
    std::uint64_t end = 0;
  };

  [[nodiscard]] std::uint64_t rows_left() const;
  [[nodiscard]] std::uint64_t rows_begun() const;
  void ask(std::unique_lock<std::mutex>& lock);
  void wake(std::unique_lock<std::mutex>& lock);

  std::function<void(std::uint64_t)> ask_;
  std::mutex mutex_;  // guards the rest
  std::deque<Stretch> stretches_;
  std::uint64_t ask_below_;                // It asks before it has run out, so that the answer is there in time.
  std::optional<std::uint64_t> asked_at_;  // the rows that were left, while an answer is awaited
  bool has_ended_ = false;
  std::optional<std::chrono::steady_clock::time_point> start_;
  std::vector<Waker> wakers_;
};

// A reader's way to one stretch. By default, all rows are its own.
struct RowClaims {
  std::shared_ptr<ScanPortion> portion{};
  std::size_t stretch = 0;

  [[nodiscard]] std::uint64_t claim(std::size_t file, std::uint64_t end_row) const {
    return portion ? portion->claim(stretch, file, end_row) : end_row;
  }
  [[nodiscard]] bool has_file(std::size_t file) const { return !portion || portion->has_file(stretch, file); }
};

}  // namespace merganser
