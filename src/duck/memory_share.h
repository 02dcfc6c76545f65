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
  explicit DefaultMemoryShare(duckdb::idx_t share) : share_(share) {}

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
    if (buffers.GetMaxMemory() != limit) {
      buffers.SetMemoryLimit(limit);
    }
  }

 private:
  duckdb::idx_t share_;
  duckdb::DatabaseInstance* database_ = nullptr;
  duckdb::idx_t machine_memory_ = 0;
};

}  // namespace merganser
