#include "duck/exchange_files.h"

#include <xxhash.h>

#include <duckdb/main/client_context.hpp>
#include <filesystem>

#include "duck/sql_text.h"
#include "duck/urls.h"

namespace merganser {
namespace {

using duckdb::FileFlags;
using duckdb::FileSystem;

constexpr std::uint64_t kExchangeFileVersion = 1;

struct FrameHeader {
  std::uint64_t version = kExchangeFileVersion;
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;
};

}  // namespace

ExchangeFiles::ExchangeFiles(duckdb::ClientContext& like) : connection_(*like.db) {
  connection_.context->config.user_settings = like.config.user_settings;
}

// Looking up a secret takes a transaction.
void ExchangeFiles::run(const std::function<void(FileSystem&)>& work) {
  connection_.context->RunFunctionInTransaction([&] { work(FileSystem::GetFileSystem(*connection_.context)); });
}

void ExchangeFiles::make_folder(const std::string& folder) {
  if (!FileSystem::IsRemoteFile(folder)) {
    run([&](FileSystem& files) { files.CreateDirectoriesRecursive(folder); });
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
  }
}

void ExchangeFiles::write(const std::string& path, const std::function<void(const PutFrame&)>& fill) {
  // An object appears only when its upload ends.
  const std::string partial = FileSystem::IsRemoteFile(path) ? path : path + ".partial";
  run([&](FileSystem& files) {
    try {
      const auto file = files.OpenFile(partial, FileFlags::FILE_FLAGS_WRITE | FileFlags::FILE_FLAGS_FILE_CREATE_NEW);
      fill([&](ByteSpan frame) {
        FrameHeader header{.bytes = frame.size(), .checksum = XXH3_64bits(frame.data(), frame.size())};
        file->Write(&header, sizeof header);
        file->Write(const_cast<std::uint8_t*>(frame.data()), frame.size());  // NOLINT(*-const-cast): it only reads
      });
      file->Close();
    } catch (const std::exception&) {
      files.TryRemoveFile(partial);
      throw;
    }
    if (partial != path) {
      files.MoveFile(partial, path);
    }
  });
}

void ExchangeFiles::read(const std::string& path, const std::function<void(const NextFrame&)>& use) {
  run([&](FileSystem& files) {
    const auto file = files.OpenFile(path, FileFlags::FILE_FLAGS_READ);
    const std::uint64_t size = file->GetFileSize();
    std::uint64_t offset = 0;
    const auto take = [&](std::uint64_t bytes) {
      if (bytes > size - offset) {
        throw DecodeError("The file is cut short");
      }
      return std::exchange(offset, offset + bytes);
    };
    use([&] {
      FrameHeader header;
      file->Read(&header, sizeof header, take(sizeof header));
      const std::uint64_t start = take(header.bytes);
      Bytes frame(header.bytes);
      file->Read(frame.data(), frame.size(), start);
      if (header.version != kExchangeFileVersion || header.checksum != XXH3_64bits(frame.data(), frame.size())) {
        throw DecodeError("The file is damaged, or is of another version");
      }
      return frame;
    });
  });
}

std::vector<ExchangeFiles::Listed> ExchangeFiles::list(const std::string& folder, const std::string& pattern) {
  std::vector<Listed> listed;
  run([&](FileSystem& files) {
    const std::int64_t now = duckdb::Timestamp::GetCurrentTimestamp().value;
    for (const auto& file : files.GlobFiles(pattern_of_path(folder) + pattern, duckdb::FileGlobOptions::ALLOW_EMPTY)) {
      // An object store's listing has the times, so this makes no request.
      if (const auto opened =
              files.OpenFile(file, FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS)) {
        const std::int64_t micros = now - files.GetLastModifiedTime(*opened).value;
        listed.push_back({.path = file.path, .age_seconds = static_cast<double>(micros) / 1e6});
      }
    }
  });
  return listed;
}

void ExchangeFiles::remove_folder(const std::string& folder) {
  if (!FileSystem::IsRemoteFile(folder)) {
    return run([&](FileSystem& files) { files.RemoveDirectory(folder); });
  }
  duckdb::vector<std::string> paths;
  std::ranges::transform(list(folder, "/*"), std::back_inserter(paths), &Listed::path);
  run([&](FileSystem& files) { files.RemoveFiles(paths); });
}

}  // namespace merganser
