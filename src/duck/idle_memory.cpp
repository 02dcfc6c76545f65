#include "duck/idle_memory.h"

#include "duckdb/main/database.hpp"
#include "duckdb/storage/buffer/buffer_pool.hpp"

namespace merganser {
namespace {

constexpr duckdb::idx_t kIdleParts = 8;

// The public ways to evict lower the limit or reserve memory, and either could fail another thread's allocation.
struct Evictor : duckdb::BufferPool {
  using BufferPool::EvictBlocks;
};

}  // namespace

void shed_idle_memory(duckdb::DatabaseInstance& database) {
  duckdb::BufferPool& pool = database.GetBufferPool();
  const duckdb::idx_t kept = pool.GetMaxMemory() / kIdleParts;
  if (pool.GetUsedMemory() <= kept) {
    return;
  }
  try {
    (pool.*&Evictor::EvictBlocks)(duckdb::MemoryTag::EXTENSION, 0, kept, nullptr);
  } catch (const duckdb::Exception&) {  // Only a query that needs to spill has to fail for want of a disk.
  }
}

}  // namespace merganser
