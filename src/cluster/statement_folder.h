// One statement's folder in exchange_directory. It outlasts an attempt that loses a segment, and no other.
//
// A folder is abandoned once its client has ended, or nothing in it has been written for a while. The next statement
// that uses the directory then removes it. A running statement writes its lease anew each minute to prevent that.
#pragma once

#include <condition_variable>
#include <deque>
#include <set>
#include <thread>

#include "base/attempt.h"
#include "base/durable_files.h"
#include "duck/exchange_files.h"

namespace merganser {

class StatementFolder {
 public:
  // Throws if the directory cannot be written.
  StatementFolder(duckdb::ClientContext& client, const std::string& directory, const Attempt& attempt);
  StatementFolder(const StatementFolder&) = delete;
  StatementFolder& operator=(const StatementFolder&) = delete;
  StatementFolder(StatementFolder&&) = delete;
  StatementFolder& operator=(StatementFolder&&) = delete;
  ~StatementFolder() { stop_writing(); }

  [[nodiscard]] std::string path_of(const std::string& name) const { return folder_ + '/' + name; }
  // The names of the files that earlier attempts have left.
  [[nodiscard]] const std::set<std::string>& earlier_files() const { return earlier_files_; }
  // Returns nothing if the file is missing or damaged.
  [[nodiscard]] std::optional<Bytes> read(const std::string& name) { return read_path(path_of(name)); }
  // Writes in the background, and loses the file if that fails.
  void write(const std::string& name, Bytes content);
  // If the coordinator is killed, whoever removes this folder also removes the scratch folders that it left there.
  void note_scratch_parent(const Path& parent);

  // The segments must have stopped saving. What cannot be removed is left as abandoned.
  void remove() noexcept;

 private:
  [[nodiscard]] std::optional<Bytes> read_path(const std::string& path);
  void remove_folder(const std::string& folder);
  void remove_abandoned(const std::string& directory);
  void keep_writing();
  void stop_writing();

  std::string folder_;
  ExchangeFiles files_;
  ExchangeFiles background_files_;
  std::set<std::string> earlier_files_;

  std::mutex mutex_;  // guards the next three
  std::condition_variable has_news_;
  std::deque<std::pair<std::string, Bytes>> unwritten_;
  bool is_stopping_ = false;
  std::thread writer_;
};

}  // namespace merganser
