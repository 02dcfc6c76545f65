// What Merganser changes in how DuckDB's httpfs uses an object store.
#pragma once

#include "duckdb/common/virtual_file_system.hpp"
#include "duckdb/main/config.hpp"

namespace merganser {

class PatientFiles : public duckdb::VirtualFileSystem {
 public:
  using VirtualFileSystem::VirtualFileSystem;

 protected:
  duckdb::unique_ptr<duckdb::FileHandle> OpenFileExtended(const duckdb::OpenFileInfo& file, duckdb::FileOpenFlags flags,
                                                          duckdb::optional_ptr<duckdb::FileOpener> opener) override;
  // Repeats a listing that fails.
  duckdb::unique_ptr<duckdb::MultiFileList> GlobFilesExtended(const std::string& pattern,
                                                              const duckdb::FileGlobInput& input,
                                                              duckdb::optional_ptr<duckdb::FileOpener> opener) override;
};

// The same file, for a reader that asks for exact ranges. httpfs would give each of its handles a buffer of 1 MB.
[[nodiscard]] duckdb::OpenFileInfo unbuffered(const duckdb::OpenFileInfo& file);

// Waits longer each time, and returns false once there have been enough tries.
[[nodiscard]] bool wait_to_retry(int earlier_retries);
// Delta's library makes its own requests, and does not repeat one whose answer was cut short.
[[nodiscard]] bool is_lost_delta_request(const duckdb::ErrorData& error);

// A scan makes thousands of requests, so each gets more tries than httpfs would give it. Opening a Delta table
// gets as many.
void add_retries(duckdb::DBConfig& config);

}  // namespace merganser
