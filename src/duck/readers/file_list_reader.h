// Makes DuckDB's readers of Parquet, CSV and JSON treat a list of files that differ as one table.
//
// DuckDB casts each file's values to the table's types, and a filter's constants to each file's, whatever that does to
// them. Here each file is read in its own types. Its values are then cast exactly, and filtered after that.

#pragma once

#include <memory>
#include <set>

#include "duck/readers/file_extras.h"
#include "duck/readers/partitions.h"
#include "duckdb/common/multi_file/multi_file_reader.hpp"

namespace merganser {

// Options that these readers gain, for the tables of a data folder.
// A struct of each partition column's type. No other folder in the paths becomes a column.
inline constexpr const char* kPartitionsOption = "merganser_partitions";
// A list of each column's notation, as in text_values.h. For JSON the list holds each column's key instead.
inline constexpr const char* kNotationsOption = "merganser_notations";

class FileListReader : public duckdb::MultiFileReader {
 public:
  using Columns = duckdb::vector<duckdb::MultiFileColumnDefinition>;
  using ColumnIds = duckdb::vector<duckdb::ColumnIndex>;
  using Types = duckdb::vector<duckdb::LogicalType>;
  using Names = duckdb::vector<std::string>;

  using MultiFileReader::CreateFileList;
  using MultiFileReader::CreateReader;
  duckdb::shared_ptr<duckdb::MultiFileList> CreateFileList(duckdb::ClientContext& client, const Names& patterns,
                                                           const duckdb::FileGlobInput& glob) override;
  bool ParseOption(const std::string& key, const duckdb::Value& value, duckdb::MultiFileOptions& options,
                   duckdb::ClientContext& client) override;
  bool Bind(duckdb::MultiFileOptions& options, duckdb::MultiFileList& files, Types& types, Names& names,
            duckdb::MultiFileReaderBindData& bound) override;
  duckdb::shared_ptr<duckdb::BaseFileReader> CreateReader(duckdb::ClientContext& client,
                                                          const duckdb::OpenFileInfo& file,
                                                          duckdb::BaseFileReaderOptions& format_options,
                                                          const duckdb::MultiFileOptions& options,
                                                          duckdb::MultiFileReaderInterface& format) override;
  void BindOptions(duckdb::MultiFileOptions& options, duckdb::MultiFileList& files, Types& types, Names& names,
                   duckdb::MultiFileReaderBindData& bound) override;
  duckdb::unique_ptr<duckdb::MultiFileList> ComplexFilterPushdown(
      duckdb::ClientContext& client, duckdb::MultiFileList& files, const duckdb::MultiFileOptions& options,
      duckdb::MultiFilePushdownInfo& info, duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters) override;
  duckdb::unique_ptr<duckdb::MultiFileList> DynamicFilterPushdown(duckdb::ClientContext& client,
                                                                  const duckdb::MultiFileList& files,
                                                                  const duckdb::MultiFileOptions& options,
                                                                  const Names& names, const Types& types,
                                                                  const duckdb::vector<duckdb::column_t>& column_ids,
                                                                  duckdb::TableFilterSet& filters) override;
  duckdb::ReaderInitializeType InitializeReader(duckdb::MultiFileReaderData& file,
                                                const duckdb::MultiFileBindData& scan, const Columns& columns,
                                                const ColumnIds& column_ids,
                                                duckdb::optional_ptr<duckdb::TableFilterSet> filters,
                                                duckdb::ClientContext& client,
                                                duckdb::MultiFileGlobalState& state) override;
  void FinalizeChunk(duckdb::ClientContext& client, const duckdb::MultiFileBindData& scan,
                     duckdb::BaseFileReader& reader, const duckdb::MultiFileReaderData& file, duckdb::DataChunk& in,
                     duckdb::DataChunk& out, duckdb::ExpressionExecutor& executor,
                     duckdb::optional_ptr<duckdb::MultiFileReaderGlobalState> state) override;
  [[nodiscard]] duckdb::unique_ptr<MultiFileReader> Copy() const override;

  [[nodiscard]] const FileExtras* extras_of(const std::string& path) const;
  [[nodiscard]] static FileListReader& of(const duckdb::MultiFileBindData& scan);

  // The columns of text files whose types DuckDB has guessed.
  std::set<duckdb::idx_t> guessed_columns;
  // Whether DuckDB has moved a cast into the scan, which binding the same call again would not bring back.
  bool has_taken_casts = false;
  // A file that is opened, but yields no rows.
  std::string skipped_file;
  std::vector<std::string> notations;
  // By path. It is null unless the call has the option of file_extras.h.
  std::shared_ptr<const std::map<std::string, FileExtras>> extras;

 private:
  struct FileTypes;

  void widen_types(const duckdb::MultiFileList& files, Types& types, const Names& names);
  void choose_partitions(duckdb::MultiFileOptions& options, const duckdb::MultiFileList& files,
                         const Names& names) const;

  std::vector<FileExtras> given_extras_;
  bool has_options_ = false;
  bool partitions_are_settled_ = false;
  duckdb::MultiFileOptions given_options_;
  std::shared_ptr<FileTypes> file_types_;
};

// From now on, the readers take `name` for these files, and need not list them again.
void remember_listing(const std::string& name, duckdb::vector<duckdb::OpenFileInfo> files,
                      duckdb::ClientContext& client);

void install_file_list_reader(duckdb::DatabaseInstance& database);

}  // namespace merganser
