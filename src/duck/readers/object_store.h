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
  // httpfs repeats a read that fails, but not a listing.
  duckdb::unique_ptr<duckdb::MultiFileList> GlobFilesExtended(const std::string& pattern, const duckdb::FileGlobInput& input,
                                                              duckdb::optional_ptr<duckdb::FileOpener> opener) override;
};

// The same file, for a reader that asks for exact ranges. httpfs would give each of its handles a buffer of 1 MB.
[[nodiscard]] duckdb::OpenFileInfo unbuffered(const duckdb::OpenFileInfo& file);

// A scan makes thousands of requests, so each gets more tries than httpfs would give it.
void add_retries(duckdb::DBConfig& config);

}  // namespace merganser
