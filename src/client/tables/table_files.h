// Has the segments write a stored table's data files.
#pragma once

#include "client/tables/target.h"
#include "client/writes/writing.h"

namespace merganser {

enum class WritePurpose : std::uint8_t {
  kWholeTable,  // every segment or bucket that has rows gets a file
  kChange,      // few rows make one file
  kMerge,       // as few files as can be
};

[[nodiscard]] WriteRequest request_for_table(const TableDefinition& table, WritePurpose purpose);

// Writes the rows of `query`, in the form that the table's files hold, to the transaction's scratch folder.
[[nodiscard]] std::vector<StoredFile> write_table_files(Statement query, const TableDefinition& table,
                                                        WritePurpose purpose, Session& session,
                                                        const PlanEdit& edit = {});

// Writes the rows of an INSERT or a COPY FROM, whatever table it names, as `table` would take them.
[[nodiscard]] std::vector<StoredFile> write_inserted_rows(const duckdb::SQLStatement& insert, const TableName& name,
                                                          const TableDefinition& table, WritePurpose purpose,
                                                          WriteMode mode, Session& session);
// Writes a table anew, from a query that has its columns.
[[nodiscard]] std::vector<StoredFile> write_whole_table(Select rows, const TableName& name,
                                                        const TableDefinition& table, WriteMode mode, Session& session);

// Returns the table with `files` in the place of the first of `removed`, or else at the end.
[[nodiscard]] TableEntry with_files(const TableEntry& table, const FileChoice& removed, std::vector<StoredFile> files);

[[nodiscard]] Select scan_files_of(const TableEntry& table, ScanForm form, Session& session,
                                   const FileChoice* chosen = nullptr);
// Parses `sql`, in which the given names stand for the given queries.
[[nodiscard]] Select query_over(const std::string& sql, const char* name, Select source,
                                const char* other_name = nullptr, Select other_source = nullptr);

}  // namespace merganser
