#include "scan/text/text_scan.h"

#include <filesystem>

#include "duck/readers/file_list_reader.h"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/main/client_context.hpp"
#include "scan/shares/file_stamp.h"
#include "duck/serialization.h"

namespace merganser {
namespace {

using duckdb::MultiFileBindData;
using duckdb::OpenFileInfo;

FileStamp stamp_path(duckdb::ClientContext& client, const OpenFileInfo& file) {
  return stamp_of(*duckdb::FileSystem::GetFileSystem(client).OpenFile(file, duckdb::FileFlags::FILE_FLAGS_READ));
}

void check_stamps(duckdb::ClientContext& client, const std::vector<FileShare>& share) {
  for (const FileShare& file : share) check_stamp(file, stamp_path(client, OpenFileInfo(file.path)));
}

}  // namespace

bool can_ship_text_scan(const duckdb::LogicalGet& get) {
  if (get.parameters.empty() || FileListReader::of(get.bind_data->Cast<MultiFileBindData>()).has_taken_casts) {
    return false;
  }
  for (const char* option : {"store_rejects", "rejects_table", "rejects_scan"}) {
    if (get.named_parameters.contains(option)) return false;
  }
  // A pipe or a device can be read only once, and means something else in another process.
  return std::ranges::all_of(get.bind_data->Cast<MultiFileBindData>().file_list->GetAllFiles(), [](const auto& file) {
    // The answer must not change if the file vanishes between two calls. Opening it then names the cause.
    std::error_code missing;
    const bool is_file = std::filesystem::is_regular_file(file.path, missing) || missing;
    return duckdb::FileSystem::IsRemoteFile(file.path) ||
           (is_file && !file.path.starts_with("/dev/std") && !file.path.starts_with("/dev/fd/") &&
            !file.path.starts_with("/proc/"));
  });
}

std::vector<FileShare> stamp_text_files(duckdb::ClientContext& client, const duckdb::LogicalGet& get) {
  std::vector<FileShare> files;
  for (const OpenFileInfo& file : get.bind_data->Cast<MultiFileBindData>().file_list->GetAllFiles()) {
    files.push_back({.path = file.path, .stamp = stamp_path(client, file)});
  }
  return files;
}

Bytes serialize_text_scan(duckdb::LogicalGet& get) {
  get.function.serialize = nullptr;
  get.function.deserialize = nullptr;
  return serialize_plan(get);
}

void check_text_files(duckdb::ClientContext& client, const std::vector<FileShare>& share) {
  // Opening a remote file looks up its secret, which takes a transaction.
  if (!share.empty()) client.RunFunctionInTransaction([&] { check_stamps(client, share); });
}

OperatorPtr open_text_scan(duckdb::ClientContext& client, ByteSpan scan, const std::vector<FileShare>& share) {
  check_stamps(client, share);
  OperatorPtr op = deserialize_plan(client, scan);
  auto& bound = op->Cast<duckdb::LogicalGet>().bind_data->Cast<MultiFileBindData>();
  const duckdb::vector<OpenFileInfo> all = bound.file_list->GetAllFiles();
  if (std::ranges::equal(all, share, {}, &OpenFileInfo::path, &FileShare::path)) return op;

  // DuckDB fits the dialect to each file but the first, and only if there are several. So the first stays first.
  duckdb::vector<OpenFileInfo> files;
  if (std::ranges::count(share, all[0].path, &FileShare::path) == 0) {
    files.push_back(all[0]);
    FileListReader::of(bound).skipped_file = all[0].path;
  }
  for (const FileShare& file : share) files.emplace_back(file.path);
  bound.file_list = duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(std::move(files));
  bound.initial_reader.reset();
  bound.union_readers.clear();
  return op;
}

}  // namespace merganser
