#include "scan/parquet/read_ahead.h"

#include <algorithm>
#include <cstring>

#include "base/request_threads.h"

namespace merganser::parquet {
namespace {

constexpr std::uint64_t kGapWorthARequest = 256 << 10;
constexpr std::size_t kFirstDepth = 32;
constexpr std::size_t kGreatestDepth = 256;

bool succeeds(const std::function<void()>& request) {
  try {
    request();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

std::vector<ByteRange> merged_ranges(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::begin);
  std::vector<ByteRange> merged;
  for (const ByteRange& range : ranges) {
    if (!merged.empty() && range.begin <= merged.back().end + kGapWorthARequest) {
      merged.back().end = std::max(merged.back().end, range.end);
    } else if (range.begin < range.end) {
      merged.push_back(range);
    }
  }
  return merged;
}

FetchedBytes::FetchedBytes(const std::vector<ByteRange>& ranges) {
  for (const ByteRange& range : ranges) {
    pieces_.push_back({.range = range});
  }
}

std::uint64_t FetchedBytes::bytes() const {
  std::uint64_t total = 0;
  for (const Piece& piece : pieces_) {
    total += piece.range.end - piece.range.begin;
  }
  return total;
}

void FetchedBytes::fetch(std::size_t range, duckdb::CachingFileHandle& file) {
  if (Piece& piece = pieces_[range]; !piece.pin.IsValid()) {
    piece.pin = file.Read(piece.data, piece.range.end - piece.range.begin, piece.range.begin);
  }
}

bool FetchedBytes::copy(std::uint64_t offset, std::size_t size, std::uint8_t* out) const {
  const auto piece = std::ranges::find_if(
      pieces_, [&](const Piece& each) { return each.range.begin <= offset && offset + size <= each.range.end; });
  if (piece != pieces_.end()) {
    std::memcpy(out, piece->data + (offset - piece->range.begin), size);
  }
  return piece != pieces_.end();
}

ReadAhead::ReadAhead(std::size_t files, std::uint64_t most_bytes, std::function<FileToRead(std::size_t)> open)
    : file_count_(files), most_bytes_(most_bytes), open_(std::move(open)), depth_(kFirstDepth) {
  const std::scoped_lock lock(mutex_);
  advance();
}

void ReadAhead::stop() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  has_task_.notify_all();
  threads_.clear();
}

void ReadAhead::submit(Group group, std::function<void()> task) {
  tasks_.emplace(group, std::move(task));
  if (!is_stopping_ && tasks_.size() > idle_threads_ && threads_.size() < kRequestsInFlight) {
    static_cast<void>(succeeds([&] { threads_.emplace_back([this] { work(); }); }));
  }
  has_task_.notify_one();
}

void ReadAhead::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_threads_;
    has_task_.wait(lock, [&] { return is_stopping_ || !tasks_.empty(); });
    --idle_threads_;
    if (is_stopping_) {
      return;
    }
    const auto task = tasks_.extract(tasks_.begin());
    lock.unlock();
    task.mapped()();
    lock.lock();
  }
}

void ReadAhead::advance() {
  while (!waiting_.empty() && started_.size() < depth_ && !threads_.empty() &&
         started_bytes_ + waiting_.begin()->second.bytes->bytes() <= most_bytes_) {
    auto& [group, fetch] = *started_.insert(waiting_.extract(waiting_.begin())).position;
    started_bytes_ += fetch.bytes->bytes();
    fetch.open_tasks = 1;
    submit(group, [this, group, &fetch] { judge(group, fetch); });
  }
  for (; next_file_ < file_count_ && files_opening_.size() + waiting_.size() < depth_; ++next_file_) {
    files_opening_.insert(next_file_);
    submit({next_file_, 0}, [this, index = next_file_] { open_file(index); });
  }
}

void ReadAhead::open_file(std::size_t index) {
  const auto file = std::make_shared<FileToRead>();
  static_cast<void>(succeeds([&] { *file = open_(index); }));
  const std::scoped_lock lock(mutex_);
  for (const auto& [group, ranges] : file->groups) {
    if (!taken_.contains({index, group})) {
      waiting_[{index, group}] = {.file = file, .bytes = std::make_shared<FetchedBytes>(ranges)};
    }
  }
  files_opening_.erase(index);
  has_fetched_.notify_all();
  advance();
}

void ReadAhead::judge(Group group, Fetch& fetch) {
  bool is_needed = false;
  static_cast<void>(succeeds([&] { is_needed = fetch.file->needs(group.second); }));
  const std::scoped_lock lock(mutex_);
  if (!is_needed) {
    started_bytes_ -= fetch.bytes->bytes();
    started_.erase(group);
    has_fetched_.notify_all();
    return advance();
  }
  for (std::size_t range = 0; range < fetch.bytes->range_count(); ++range, ++fetch.open_tasks) {
    submit(group, [this, &fetch, range] {
      static_cast<void>(succeeds([&] { fetch.bytes->fetch(range, *fetch.file->handle); }));
      const std::scoped_lock ending(mutex_);
      end_task(fetch);
    });
  }
  end_task(fetch);
}

void ReadAhead::end_task(Fetch& fetch) {
  if (--fetch.open_tasks == 0) {
    has_fetched_.notify_all();
  }
}

void ReadAhead::await_footer(std::size_t file) {
  std::unique_lock lock(mutex_);
  has_fetched_.wait(lock, [&] { return !files_opening_.contains(file) || threads_.empty(); });
}

std::shared_ptr<FetchedBytes> ReadAhead::take(Group group) {
  std::unique_lock lock(mutex_);
  taken_.insert(group);
  waiting_.erase(group);
  has_fetched_.wait(lock, [&] { return !started_.contains(group) || started_.at(group).open_tasks == 0; });
  const auto fetched = started_.extract(group);
  started_bytes_ -= fetched ? fetched.mapped().bytes->bytes() : 0;
  depth_ = std::min(depth_ + 2, kGreatestDepth);
  advance();
  return fetched ? fetched.mapped().bytes : nullptr;
}

}  // namespace merganser::parquet
