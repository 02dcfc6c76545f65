#include "scan/text/text_scan.h"

#include <filesystem>

#include "duck/readers/file_list_reader.h"
#include "duck/readers/shipped_scans.h"
#include "scan/shares/file_stamp.h"
#include "scan/shares/row_shares.h"
#include "scan/shares/scan_names.h"
#include "scan/text/csv_pieces.h"

namespace merganser {
namespace {

using duckdb::MultiFileBindData;
using duckdb::OpenFileInfo;

struct ShippedTextScan {
  Bytes scan{};
  int pieces = 1;  // of its only file, for the first so many segments
  void fields(auto& io) { io(scan, pieces); }
};

FileStamp stamp_path(duckdb::ClientContext& client, const OpenFileInfo& file) {
  return stamp_of(*duckdb::FileSystem::GetFileSystem(client).OpenFile(file, duckdb::FileFlags::FILE_FLAGS_READ));
}

void check_stamps(duckdb::ClientContext& client, const std::vector<FileShare>& share) {
  for (const FileShare& file : share) {
    check_stamp(file, stamp_path(client, OpenFileInfo(file.path)));
  }
}

bool can_share_text(const duckdb::LogicalGet& get) {
  if (!reads_files_with(get, {"read_csv", "read_csv_auto", "read_json", "read_json_auto", "read_ndjson",
                              "read_ndjson_auto", "read_json_objects", "read_ndjson_objects"})) {
    return false;
  }
  if (get.parameters.empty() || FileListReader::of(get.bind_data->Cast<MultiFileBindData>()).has_taken_casts) {
    return false;
  }
  for (const char* option : {"store_rejects", "rejects_table", "rejects_scan"}) {
    if (get.named_parameters.contains(option)) {
      return false;
    }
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

SharedScan share_text(const ScanSharing& sharing, duckdb::LogicalGet& get) {
  const auto& bound = get.bind_data->Cast<MultiFileBindData>();
  std::vector<FileShare> files;
  for (const OpenFileInfo& file : bound.file_list->GetAllFiles()) {
    files.push_back({.path = file.path, .stamp = stamp_path(sharing.client, file)});
  }
  const int pieces = files.size() == 1 ? count_csv_pieces(sharing.client, get, sharing.segments) : 1;
  const bool stays_whole = pieces == 1 && (files.size() <= 1 || bound.file_options.union_by_name);
  ScanStep step{
      .scan = wire::encode(ShippedTextScan{.scan = serialize_text_scan(get), .pieces = pieces}),
      .rows = get.estimated_cardinality,
      .shares = pieces > 1 ? std::vector(pieces, files) : share_files(files, stays_whole ? 1 : sharing.segments),
      .table = files_label(get, files, sharing.table_of)};
  step.shares.resize(sharing.segments);
  return {.step = std::move(step), .placement = stays_whole ? on_first_segment() : Placement{}};
}

OpenScan open_text(const ScanStep& step, ScanOpening opening) {
  const std::vector<FileShare>& share = opening.files;
  if (share.empty()) {
    return {};
  }
  check_stamps(opening.client, share);
  std::vector<std::string> paths(share.size());
  std::ranges::transform(share, paths.begin(), &FileShare::path);
  const auto [scan, pieces] = wire::decode<ShippedTextScan>(step.scan);
  OperatorPtr get = deserialize_text_scan(opening.client, scan, paths);
  get->SetEstimatedCardinality(step.rows / opening.segments);
  const std::optional<std::uint64_t> first_byte =
      pieces > 1 ? keep_csv_piece(opening.client, get->Cast<duckdb::LogicalGet>(), opening.segment, pieces) : 0;
  if (!first_byte) {
    return {};
  }
  return {.plan = std::move(get),
          .check_afterwards = [&client = opening.client, share, first = *first_byte](const duckdb::ErrorData& error) {
            // Opening a remote file looks up its secret, which takes a transaction.
            client.RunFunctionInTransaction([&] {
              check_stamps(client, share);
              if (first > 0 && error.HasError()) {
                throw_with_line_of_file(client, error, share[0].path, first);
              }
            });
          }};
}

}  // namespace

ScanKind text_scan_kind() { return {.can_share = can_share_text, .share = share_text, .open = open_text}; }

}  // namespace merganser
