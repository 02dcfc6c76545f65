// COPY … TO STDOUT and COPY … FROM STDIN, whose formats and options are PostgreSQL's.
#pragma once

#include <cstdint>
#include <set>

#include "server/sql/token_reader.h"

namespace merganser::server {

enum class CopyFormat : std::uint8_t { kText, kCsv, kBinary };

inline constexpr std::string_view kCopySignature{"PGCOPY\n\377\r\n\0", 11};

struct CopyCommand {
  bool is_from_client = false;
  std::string sql{};     // the query for the rows, or for the columns that they go to
  std::string target{};  // the table and its columns, as INSERT takes them
  CopyFormat format = CopyFormat::kText;
  bool has_header = false;
  char delimiter = '\t';
  char quote = '"';
  char escape = '"';
  std::string null = "\\N";
  // Columns by name. "*" stands for all.
  std::set<std::string> force_quote{};
  std::set<std::string> force_null{};
  std::set<std::string> force_not_null{};
};

// Returns nothing for any other statement. Throws a PgError for a wrong option.
[[nodiscard]] std::optional<CopyCommand> parse_copy(std::span<const Token> tokens);
[[nodiscard]] bool names_column(const std::set<std::string>& names, const std::string& column);

class Channel;
// `type` is that of CopyInResponse or CopyOutResponse.
void announce_copy(char type, const CopyCommand& copy, std::size_t column_count, Channel& channel);

}  // namespace merganser::server
