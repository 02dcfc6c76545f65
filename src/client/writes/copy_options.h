// The target and the options of a COPY … TO statement, evaluated.

#pragma once

#include <initializer_list>
#include <map>
#include <string>

#include "client/session.h"
#include "client/writes/writing.h"
#include "duckdb/parser/statement/copy_statement.hpp"
#include "store/output_folder.h"

namespace merganser {

// Option names are in lower case. The statement must outlive this object.
class CopyOptions {
 public:
  CopyOptions(const duckdb::CopyStatement& statement, Session& session);

  [[nodiscard]] std::string target() const;
  // Returns the target's path with "~" expanded, or an empty string if the target is remote.
  [[nodiscard]] std::string local_target() const;
  [[nodiscard]] IfNotEmpty if_not_empty() const;

  [[nodiscard]] bool has_any(std::initializer_list<const char*> names) const;
  [[nodiscard]] std::string text(const std::string& name, const std::string& otherwise) const;
  [[nodiscard]] bool is_set(const std::string& name) const;
  // Returns nothing unless the option is a list of plain names.
  [[nodiscard]] std::vector<std::string> names(const std::string& option) const;
  // Returns the options that concern one file's contents, as SQL.
  [[nodiscard]] std::string for_segments(const std::string& format) const;

 private:
  [[nodiscard]] duckdb::Value evaluate(const duckdb::ParsedExpression* expression) const;

  const duckdb::CopyStatement& statement_;
  Session& session_;
  std::map<std::string, const duckdb::ParsedExpression*> options_;
};

// The query whose rows the statement copies.
[[nodiscard]] Select source_of(const duckdb::CopyStatement& copy);

// Returns the absolute path, with symbolic links followed and no slash at the end.
[[nodiscard]] Path resolved_path(const std::string& path);

// DuckDB does not sync what it writes. Call this before the files that those replace are removed.
void sync_files_under(const Path& folder);

}  // namespace merganser
