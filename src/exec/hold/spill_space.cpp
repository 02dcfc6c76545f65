#include "exec/hold/spill_space.h"

#include <filesystem>

#include "duckdb/common/string_util.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/storage/buffer_manager.hpp"

namespace merganser {
namespace {

// If no limit is set, spilling leaves free 1 / kPartsOfFreeSpace of the space that was free when spilling began.
constexpr std::uint64_t kPartsOfFreeSpace = 10;

[[noreturn]] void refuse(std::uint64_t limit, const std::string& what_it_is) {
  throw duckdb::OutOfMemoryException(
      "The query needs to spill more than %s, which is %s. Raise max_temp_directory_size or memory_limit.",
      duckdb::StringUtil::BytesToHumanReadableString(limit), what_it_is);
}

}  // namespace

void SpillSpace::take(std::uint64_t bytes, const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  duckdb::BufferManager& buffers = database_.GetBufferManager();
  const duckdb::idx_t limit = database_.config.options.maximum_swap_space;
  if (limit != duckdb::DConstants::INVALID_INDEX) {
    if (taken_ + bytes + buffers.GetUsedSwap() > limit) {
      refuse(limit, "max_temp_directory_size");
    }
    // DuckDB's own spill files may use the rest of the limit.
    buffers.SetSwapLimit(limit - taken_ - bytes);
  } else {
    // Other segments may spill to the same disk, so the test goes by the free space, and not by what we wrote.
    std::error_code unknown;
    const std::uint64_t free_now = std::filesystem::space(folder, unknown).available;
    if (taken_ == 0) {
      free_at_first_spill_ = free_now;
    }
    const std::uint64_t kept_free = free_at_first_spill_ / kPartsOfFreeSpace;
    if (!unknown && free_now < kept_free + bytes) {
      refuse(free_at_first_spill_ - kept_free, "90% of the available disk space in \"" + folder + '"');
    }
  }
  taken_ += bytes;
}

void SpillSpace::give_back(std::uint64_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  taken_ -= bytes;
  const duckdb::idx_t limit = database_.config.options.maximum_swap_space;
  if (limit == duckdb::DConstants::INVALID_INDEX || limit < taken_) {
    return;
  }
  try {
    database_.GetBufferManager().SetSwapLimit(limit - taken_);
  } catch (const std::exception&) {  // DuckDB refuses only a limit below its use, and this limit is higher.
  }
}

}  // namespace merganser
