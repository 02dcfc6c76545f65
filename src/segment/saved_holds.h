// Writes one query's sealed holds to exchange_directory in the background, and reads those of an earlier attempt.
#pragma once

#include "base/work_queue.h"
#include "duck/cancellation.h"
#include "duck/exchange_files.h"
#include "exec/hold/hold.h"

namespace merganser {

class HoldSaver {
 public:
  HoldSaver(duckdb::ClientContext& client, const std::string& thread_name) : files_(client), thread_(thread_name) {}
  HoldSaver(const HoldSaver&) = delete;
  HoldSaver& operator=(const HoldSaver&) = delete;
  HoldSaver(HoldSaver&&) = delete;
  HoldSaver& operator=(HoldSaver&&) = delete;
  // Gives up what is not yet written.
  ~HoldSaver() { stopped_.set(); }

  // A hold that cannot be written leaves no file, and its stage would only have to run again.
  void save(std::shared_ptr<const Hold> hold, std::string path);

 private:
  ExchangeFiles files_;
  Cancellation stopped_;
  WorkQueue thread_;
};

// If the file is missing or damaged, this throws as for a lost segment, so that the statement is tried again.
[[nodiscard]] std::shared_ptr<Hold> load_hold(duckdb::ClientContext& client, const std::string& path, int segment,
                                              MemoryBudget& memory, const Cancellation& cancellation);

}  // namespace merganser
