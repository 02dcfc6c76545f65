// Gives the coordinator's database the default memory limit of one segment.

#pragma once

#include "duckdb/main/client_context.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/planner/extension_callback.hpp"
#include "duckdb/storage/buffer_manager.hpp"

namespace merganser {

// DuckDB's default limit is for the whole machine, and the coordinator's is that of a segment.
class DefaultMemoryShare : public duckdb::ExtensionCallback {
 public:
  // The database uses only one part in `parts` of whatever the limit is.
  DefaultMemoryShare(duckdb::idx_t share, duckdb::idx_t parts) : share_(share), parts_(parts) {}

  void OnConnectionOpened(duckdb::ClientContext& client) override {
    if (database_ != nullptr) {
      return;
    }
    database_ = client.db.get();
    machine_memory_ = database_->config.options.maximum_memory;
  }

  // RESET brings back DuckDB's default, and does not tell the buffer manager.
  void apply() {
    if (database_ == nullptr) {
      return;
    }
    duckdb::idx_t& limit = database_->config.options.maximum_memory;
    if (limit == machine_memory_) {
      limit = share_;
    }
    duckdb::BufferManager& buffers = database_->GetBufferManager();
    const duckdb::idx_t usable = std::max(limit / parts_, std::min(limit, kLeastUsefulBytes));
    if (buffers.GetMaxMemory() != usable) {
      buffers.SetMemoryLimit(usable);
    }
  }

 private:
  static constexpr duckdb::idx_t kLeastUsefulBytes = 128 << 20;

  duckdb::idx_t share_;
  duckdb::idx_t parts_;
  duckdb::DatabaseInstance* database_ = nullptr;
  duckdb::idx_t machine_memory_ = 0;
};

}  // namespace merganser
