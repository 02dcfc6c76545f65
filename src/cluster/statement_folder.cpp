#include "cluster/statement_folder.h"

#include <format>
#include <map>

#include "base/scratch_folder.h"
#include "duck/urls.h"

namespace merganser {
namespace {

constexpr std::string_view kStatementPrefix = "merganser-";
constexpr const char* kLeaseName = "lease";
constexpr std::chrono::seconds kLeaseRenewal(60);
// This allows for clocks that differ, and for the time that a cluster takes to start again.
constexpr double kAbandonedAfterSeconds = 900;

std::string without_last_slashes(const std::string& path) { return path.substr(0, path.find_last_not_of('/') + 1); }

void write_frame(ExchangeFiles& files, const std::string& path, ByteSpan content) {
  files.write(path, [&](const ExchangeFiles::PutFrame& put) { put(content); });
}

}  // namespace

StatementFolder::StatementFolder(duckdb::ClientContext& client, const std::string& directory, const Attempt& attempt)
    : folder_(std::format("{}/{}{}", without_last_slashes(directory), kStatementPrefix, attempt.key)),
      files_(client),
      background_files_(client) {
  try {
    files_.make_folder(folder_);
    write_frame(files_, path_of(kLeaseName), wire::encode(attempt.key));
    remove_abandoned(without_last_slashes(directory));
  } catch (const std::exception& error) {
    throw duckdb::IOException("Cannot use \"%s\" as exchange_directory: %s", without_url_keys(directory),
                              duckdb::ErrorData(error).RawMessage());
  }
  writer_ = std::thread([this] { keep_writing(); });
}

void StatementFolder::remove_abandoned(const std::string& directory) {
  std::map<std::string, double> least_ages;
  for (const auto& [path, age] : files_.list(directory, std::format("/{}*/*", kStatementPrefix))) {
    const std::string folder = Path(path).parent_path().filename();
    if (folder_.ends_with(folder)) {
      earlier_files_.insert(Path(path).filename());
    } else if (is_attempt_key(std::string_view(folder).substr(kStatementPrefix.size()))) {
      double& least = least_ages.try_emplace(folder, age).first->second;
      least = std::min(least, age);
    }
  }
  for (const auto& [folder, age] : least_ages) {
    if (age > kAbandonedAfterSeconds || client_has_ended(std::string_view(folder).substr(kStatementPrefix.size()))) {
      remove_folder(std::format("{}/{}", directory, folder));
    }
  }
}

void StatementFolder::remove_folder(const std::string& folder) {
  try {
    for (const ExchangeFiles::Listed& note : files_.list(folder, "/*.scratch")) {
      if (const std::optional<Bytes> parent = read_path(note.path)) {
        ScratchFolder::remove_abandoned(wire::decode<std::string>(*parent));
      }
    }
    files_.remove_folder(folder);
  } catch (const std::exception&) {
    // Another statement may be removing it too. If not, a later one tries again.
  }
}

void StatementFolder::remove() noexcept {
  stop_writing();
  remove_folder(folder_);
}

std::optional<Bytes> StatementFolder::read_path(const std::string& path) {
  try {
    Bytes content;
    files_.read(path, [&](const ExchangeFiles::NextFrame& next) { content = next(); });
    return content;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void StatementFolder::note_scratch_parent(const Path& parent) {
  write_frame(files_, path_of(make_unique_id() + ".scratch"), wire::encode(parent.native()));
}

void StatementFolder::write(const std::string& name, Bytes content) {
  const std::scoped_lock lock(mutex_);
  unwritten_.emplace_back(name, std::move(content));
  has_news_.notify_one();
}

void StatementFolder::keep_writing() {
  std::unique_lock lock(mutex_);
  while (true) {
    if (!has_news_.wait_for(lock, kLeaseRenewal, [this] { return is_stopping_ || !unwritten_.empty(); })) {
      unwritten_.emplace_back(kLeaseName, wire::encode(folder_));
    }
    if (unwritten_.empty()) {
      return;
    }
    const auto [name, content] = std::move(unwritten_.front());
    unwritten_.pop_front();
    lock.unlock();
    try {
      write_frame(background_files_, path_of(name), content);
    } catch (const std::exception&) {
      // The statement does not need the file unless a segment is lost.
    }
    lock.lock();
  }
}

void StatementFolder::stop_writing() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  has_news_.notify_one();
  if (writer_.joinable()) {
    writer_.join();
  }
}

}  // namespace merganser
