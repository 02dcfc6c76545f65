#include "duck/readers/object_store.h"

#include <thread>

#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/common/error_data.hpp"
#include "duckdb/common/file_opener.hpp"
#include "duckdb/common/multi_file/multi_file_list.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/extension_callback.hpp"

namespace merganser {
namespace {

constexpr const char* kUnbufferedOption = "merganser_unbuffered";
constexpr const char* kWholeFileOption = "force_full_download";
// Marks an error whose request has had all its tries, so that the whole statement is not tried as often again.
constexpr const char* kGivenUpMark = "merganser_given_up";
constexpr int kRetries = 6;
constexpr std::chrono::milliseconds kFirstWait{50};

// A status below 500 is a refusal, but for a timeout and for too many requests.
bool may_pass(const duckdb::ErrorData& error) {
  const auto status = error.ExtraInfo().find("status_code");
  if (status == error.ExtraInfo().end()) {
    return error.Type() == duckdb::ExceptionType::IO;
  }
  return !status->second.starts_with('4') || status->second == "408" || status->second == "429";
}

// When httpfs repeats a listing that was cut short, it reads both answers as one. Files then come twice, or not at all.
class OpenerWithoutRetries : public duckdb::FileOpener {
 public:
  explicit OpenerWithoutRetries(duckdb::FileOpener& opener) : opener_(opener) {}

  duckdb::SettingLookupResult TryGetCurrentSetting(const std::string& key, duckdb::Value& value) override {
    const duckdb::SettingLookupResult found = opener_.TryGetCurrentSetting(key, value);
    value = key == "http_retries" ? duckdb::Value::UBIGINT(0) : value;
    return found;
  }
  duckdb::SettingLookupResult TryGetCurrentSetting(const std::string& key, duckdb::Value& value,
                                                   duckdb::FileOpenerInfo& info) override {
    return key == "http_retries" ? TryGetCurrentSetting(key, value) : opener_.TryGetCurrentSetting(key, value, info);
  }
  duckdb::optional_ptr<duckdb::ClientContext> TryGetClientContext() override { return opener_.TryGetClientContext(); }
  duckdb::optional_ptr<duckdb::DatabaseInstance> TryGetDatabase() override { return opener_.TryGetDatabase(); }
  duckdb::HTTPUtil& GetHTTPUtil() override { return opener_.GetHTTPUtil(); }
  [[nodiscard]] duckdb::Logger& GetLogger() const override { return opener_.GetLogger(); }

 private:
  duckdb::FileOpener& opener_;
};

// Every database loads the same library, so one copy of the original serves them all.
std::atomic<duckdb::table_function_bind_t> bind_delta_once{nullptr};

duckdb::unique_ptr<duckdb::FunctionData> bind_delta_patiently(duckdb::ClientContext& client,
                                                              duckdb::TableFunctionBindInput& input,
                                                              duckdb::vector<duckdb::LogicalType>& types,
                                                              duckdb::vector<std::string>& names) {
  for (int retries = 0;; ++retries) {
    try {
      return bind_delta_once.load()(client, input, types, names);
    } catch (const std::exception& exception) {
      const duckdb::ErrorData error(exception);
      if (!is_lost_delta_request(error)) {
        throw;
      }
      if (!wait_to_retry(retries)) {
        throw duckdb::Exception({{kGivenUpMark, "true"}}, error.Type(), error.RawMessage());
      }
      types.clear();
      names.clear();
    }
  }
}

class RetriesOnLoad : public duckdb::ExtensionCallback {
 public:
  void OnExtensionLoaded(duckdb::DatabaseInstance& database, const std::string& name) override {
    if (name == "httpfs") {
      database.config.SetOption("http_retries", duckdb::Value::UBIGINT(kRetries));
      database.config.SetOption("http_retry_wait_ms", duckdb::Value::UBIGINT(kFirstWait.count()));
      database.config.SetOption("http_retry_backoff", duckdb::Value::FLOAT(2));
    } else if (name == "delta") {
      duckdb::ExtensionLoader catalog(database, "merganser");
      for (duckdb::TableFunction& function : catalog.GetTableFunction("delta_scan").functions.functions) {
        bind_delta_once = std::exchange(function.bind, bind_delta_patiently);
      }
    }
  }
};

}  // namespace

duckdb::unique_ptr<duckdb::FileHandle> PatientFiles::OpenFileExtended(const duckdb::OpenFileInfo& file,
                                                                      duckdb::FileOpenFlags flags,
                                                                      duckdb::optional_ptr<duckdb::FileOpener> opener) {
  if (file.extended_info && file.extended_info->options.contains(kUnbufferedOption)) {
    flags |= duckdb::FileFlags::FILE_FLAGS_DIRECT_IO;
  }
  // httpfs also joins the answers when it repeats the download of a whole file. A range is repeated from its start.
  if (file.extended_info && file.extended_info->options.contains(kWholeFileOption)) {
    duckdb::OpenFileInfo by_ranges(file.path);
    by_ranges.extended_info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>(*file.extended_info);
    by_ranges.extended_info->options.erase(kWholeFileOption);
    return VirtualFileSystem::OpenFileExtended(by_ranges, flags, opener);
  }
  return VirtualFileSystem::OpenFileExtended(file, flags, opener);
}

duckdb::unique_ptr<duckdb::MultiFileList> PatientFiles::GlobFilesExtended(
    const std::string& pattern, const duckdb::FileGlobInput& input, duckdb::optional_ptr<duckdb::FileOpener> opener) {
  if (!IsRemoteFile(pattern) || !opener) {
    return VirtualFileSystem::GlobFilesExtended(pattern, input, opener);
  }
  OpenerWithoutRetries once(*opener);
  for (int retries = 0;; ++retries) {
    try {
      return duckdb::make_uniq<duckdb::SimpleMultiFileList>(
          VirtualFileSystem::GlobFilesExtended(pattern, input, &once)->GetAllFiles());
    } catch (const std::exception& exception) {
      if (!may_pass(duckdb::ErrorData(exception)) || !wait_to_retry(retries)) {
        throw;
      }
    }
  }
}

duckdb::OpenFileInfo unbuffered(const duckdb::OpenFileInfo& file) {
  duckdb::OpenFileInfo marked = file;
  if (duckdb::FileSystem::IsRemoteFile(file.path)) {
    marked.extended_info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>(
        file.extended_info ? *file.extended_info : duckdb::ExtendedOpenFileInfo());
    marked.extended_info->options[kUnbufferedOption] = duckdb::Value::BOOLEAN(true);
  }
  return marked;
}

bool wait_to_retry(int earlier_retries) {
  if (earlier_retries < kRetries) {
    std::this_thread::sleep_for(kFirstWait * (1 << earlier_retries));
  }
  return earlier_retries < kRetries;
}

bool is_lost_delta_request(const duckdb::ErrorData& error) {
  const std::string& message = error.RawMessage();
  return message.find("DeltaKernel") != std::string::npos && message.find("HTTP error") != std::string::npos &&
         !error.ExtraInfo().contains(kGivenUpMark);
}

void add_retries(duckdb::DBConfig& config) {
  duckdb::ExtensionCallback::Register(config, duckdb::make_shared_ptr<RetriesOnLoad>());
}

}  // namespace merganser
