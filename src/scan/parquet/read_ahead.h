// Fetches a remote scan's row groups before its threads need them.
//
// The bytes go to DuckDB's cache of files, which counts them against memory_limit and knows each file's version. They
// are pinned there until their row group has been read. Whatever fails here is dropped: the scan's thread then makes
// the same request itself, and reports the error.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <set>
#include <thread>

#include "duckdb/storage/caching_file_system.hpp"

namespace merganser::parquet {

struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

// Sorts the ranges, and joins those whose gap costs less than a request.
[[nodiscard]] std::vector<ByteRange> merged_ranges(std::vector<ByteRange> ranges);

class FetchedBytes {
 public:
  explicit FetchedBytes(const std::vector<ByteRange>& ranges);

  [[nodiscard]] std::size_t range_count() const { return pieces_.size(); }
  [[nodiscard]] ByteRange range(std::size_t place) const { return pieces_[place].range; }
  [[nodiscard]] std::uint64_t bytes() const;
  // Does nothing if that range is here. Several threads may each fetch another.
  void fetch(std::size_t range, duckdb::CachingFileHandle& file);
  // Returns false unless the bytes lie in one range.
  bool copy(std::uint64_t offset, std::size_t size, std::uint8_t* out) const;

 private:
  struct Piece {
    ByteRange range;
    duckdb::BufferHandle pin{};
    std::uint8_t* data = nullptr;
  };
  std::vector<Piece> pieces_;
};

// What a file's scan will read.
struct FileToRead {
  std::shared_ptr<duckdb::CachingFileHandle> handle{};  // for many threads at once
  std::map<std::size_t, std::vector<ByteRange>> groups{};
  // Whether no filter rules the row group out. It may read the group's Bloom filters.
  std::function<bool(std::size_t group)> needs{};
};

class ReadAhead {
 public:
  using Group = std::pair<std::size_t, std::size_t>;  // a file's place in the scan, and a row group's in the file

  ReadAhead(std::size_t files, std::uint64_t most_bytes, std::function<FileToRead(std::size_t)> open);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ReadAhead(ReadAhead&&) = delete;
  ReadAhead& operator=(ReadAhead&&) = delete;
  ~ReadAhead() { stop(); }

  // Waits for the requests that are under way, and makes no more.
  void stop();

  // Waits while the file's footer is being fetched here. The scan then finds it in the cache, and need not ask again.
  void await_footer(std::size_t file);
  // Waits for the requests that are under way for the group, and returns null if none was made. Call it once for each
  // group that the scan comes to, also if the scan skips it.
  [[nodiscard]] std::shared_ptr<FetchedBytes> take(Group group);

 private:
  struct Fetch {
    std::shared_ptr<const FileToRead> file;
    std::shared_ptr<FetchedBytes> bytes;
    std::size_t open_tasks = 0;
  };

  // The caller of these two holds the lock.
  void advance();
  void submit(Group group, std::function<void()> task);

  void work();
  void open_file(std::size_t index);
  void judge(Group group, Fetch& fetch);
  void end_task(Fetch& fetch);

  std::size_t file_count_;
  std::uint64_t most_bytes_;
  std::function<FileToRead(std::size_t)> open_;

  std::mutex mutex_;
  std::condition_variable has_task_;
  std::condition_variable has_fetched_;
  std::multimap<Group, std::function<void()>> tasks_;  // The earliest group goes first.
  std::map<Group, Fetch> waiting_;
  std::map<Group, Fetch> started_;
  std::set<Group> taken_;
  std::size_t next_file_ = 0;
  std::set<std::size_t> files_opening_;
  std::uint64_t started_bytes_ = 0;
  std::size_t depth_;  // It grows as groups are taken, so a scan that stops early has fetched little.
  std::size_t idle_threads_ = 0;
  bool is_stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace merganser::parquet
