#include "scan/text/file_window.h"

namespace merganser {
namespace {

using duckdb::FileHandle;

struct Window : FileHandle {
  Window(duckdb::FileSystem& files, duckdb::unique_ptr<FileHandle> whole, std::uint64_t from, std::uint64_t end)
      : FileHandle(files, whole->path, whole->flags), file(std::move(whole)), first(from), size(end - from) {}
  void Close() override { file->Close(); }

  duckdb::unique_ptr<FileHandle> file;
  std::uint64_t first;
  std::uint64_t size;
  std::uint64_t position = 0;
};

class WindowFiles : public duckdb::FileSystem {
 public:
  void Read(FileHandle& handle, void* out, std::int64_t bytes, duckdb::idx_t place) override {
    handle.Cast<Window>().file->Read(out, bytes, handle.Cast<Window>().first + place);
  }
  std::int64_t Read(FileHandle& handle, void* out, std::int64_t wanted) override {
    auto& window = handle.Cast<Window>();
    const auto bytes = static_cast<std::int64_t>(std::min<std::uint64_t>(wanted, window.size - window.position));
    Read(handle, out, bytes, std::exchange(window.position, window.position + bytes));
    return bytes;
  }
  std::int64_t GetFileSize(FileHandle& handle) override {
    return static_cast<std::int64_t>(handle.Cast<Window>().size);
  }
  void Seek(FileHandle& handle, duckdb::idx_t place) override {
    handle.Cast<Window>().position = std::min(place, handle.Cast<Window>().size);
  }
  duckdb::idx_t SeekPosition(FileHandle& handle) override { return handle.Cast<Window>().position; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(FileHandle& handle) override { return handle.Cast<Window>().file->OnDiskFile(); }
  [[nodiscard]] std::string GetName() const override { return "a window on a file"; }
};

}  // namespace

duckdb::unique_ptr<FileHandle> open_window(duckdb::unique_ptr<FileHandle> file, std::uint64_t first,
                                           std::uint64_t end) {
  static WindowFiles files;
  return duckdb::make_uniq<Window>(files, std::move(file), first, end);
}

}  // namespace merganser
