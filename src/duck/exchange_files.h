// Files in exchange_directory, which is a folder or a prefix in an object store. Each file appears whole or not at all,
// and is a series of checksummed frames.
#pragma once

#include <duckdb/common/file_system.hpp>
#include <duckdb/main/connection.hpp>
#include <functional>

#include "base/wire.h"

namespace merganser {

// One thread at a time may use it. That may be any thread, as it has a connection of its own.
class ExchangeFiles {
 public:
  using PutFrame = std::function<void(ByteSpan)>;
  using NextFrame = std::function<Bytes()>;
  struct Listed {
    std::string path;
    double age_seconds = 0;
  };

  // It has the secrets and the settings of `like`.
  explicit ExchangeFiles(duckdb::ClientContext& like);

  // A folder that it makes is open to all, within the umask, and the last one only to its owner.
  void make_folder(const std::string& folder);
  void write(const std::string& path, const std::function<void(const PutFrame&)>& fill);
  // Throws DecodeError for a file that is damaged, or is of another version.
  void read(const std::string& path, const std::function<void(const NextFrame&)>& use);
  // `pattern` follows `folder`, whose own characters have no special meaning.
  [[nodiscard]] std::vector<Listed> list(const std::string& folder, const std::string& pattern);
  // Also removes the folder's files.
  void remove_folder(const std::string& folder);

 private:
  void run(const std::function<void(duckdb::FileSystem&)>& work);

  duckdb::Connection connection_;
};

}  // namespace merganser
