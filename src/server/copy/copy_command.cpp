#include "server/copy/copy_command.h"

#include <format>
#include <map>

#include "duck/sql_text.h"
#include "server/wire/channel.h"

namespace merganser::server {
namespace {

using CopyOptions = std::map<std::string, std::vector<std::string>>;

std::vector<std::string> read_option_values(TokenReader& in) {
  std::vector<std::string> values;
  do {
    if (in.take("*")) {
      values.emplace_back("*");
    } else if (std::optional<std::string> value = in.take_literal()) {
      values.push_back(*std::move(value));
    } else {
      in.fail();
    }
  } while (in.take(","));
  return values;
}

CopyOptions read_listed_options(TokenReader in) {
  CopyOptions options;
  do {
    std::vector<std::string>& values = options[in.name()];
    if (in.sees("(")) {
      TokenReader list(in.parenthesized());
      values = read_option_values(list);
    } else {
      values = {in.take("*") ? "*" : in.take_literal().value_or("true")};
    }
  } while (in.take(","));
  in.expect_end();
  return options;
}

// The older form, as in CSV HEADER DELIMITER AS ';'.
CopyOptions read_loose_options(TokenReader& in) {
  CopyOptions options;
  while (!in.at_end()) {
    if (in.sees("csv") || in.sees("binary")) {
      options["format"] = {in.name()};
    } else if (in.take("header")) {
      options["header"] = {"true"};
    } else if (in.take("force not null")) {
      options["force_not_null"] = read_option_values(in);
    } else {
      const std::string name = in.take("force") ? "force_" + in.name() : in.name();
      in.take("as");
      options[name] = read_option_values(in);
    }
  }
  return options;
}

[[noreturn]] void refuse_option(const std::string& name, const std::string& value) {
  throw PgError(kNotSupported, std::format("With STDIN or STDOUT, COPY does not take {} \"{}\"", name, value));
}

void apply_format(const std::string& format, CopyCommand& copy) {
  if (format == "csv") {
    copy.format = CopyFormat::kCsv;
    copy.delimiter = ',';
    copy.null = "";
  } else if (format == "binary") {
    copy.format = CopyFormat::kBinary;
  } else if (format != "text") {
    refuse_option("the format", format);
  }
}

void apply_option(const std::string& name, const std::vector<std::string>& values, CopyCommand& copy) {
  const std::string& value = values.at(0);
  const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, lower_case(value)) != 0;
  };
  const std::map<std::string, char*> characters{
      {"delimiter", &copy.delimiter}, {"quote", &copy.quote}, {"escape", &copy.escape}};
  const std::map<std::string, std::set<std::string>*> lists{
      {"force_quote", &copy.force_quote}, {"force_null", &copy.force_null}, {"force_not_null", &copy.force_not_null}};
  if (characters.contains(name) && value.size() == 1 && value != "\n" && value != "\r") {
    *characters.at(name) = value[0];
  } else if (lists.contains(name)) {
    std::ranges::transform(values, std::inserter(*lists.at(name), lists.at(name)->end()), lower_case);
  } else if (name == "null") {
    copy.null = value;
  } else if (name == "header" && is_one_of({"true", "on", "1", "false", "off", "0"})) {
    copy.has_header = is_one_of({"true", "on", "1"});
  } else if (name != "format" && name != "freeze" && !(name == "encoding" && is_one_of({"utf8", "utf-8"}))) {
    refuse_option(name, value);
  }
}

}  // namespace

std::optional<CopyCommand> parse_copy(std::span<const Token> tokens) {
  TokenReader in(tokens);
  if (!in.take("copy")) {
    return std::nullopt;
  }
  CopyCommand copy;
  if (in.sees("(")) {
    copy.sql = text_of(in.parenthesized());
  } else {
    const std::span<const Token> start = in.rest();
    do {
      in.next();
    } while (in.take("."));
    const std::string_view table = text_of(start.first(start.size() - in.rest().size()));
    copy.sql = std::format("SELECT {} FROM {}", in.sees("(") ? text_of(in.parenthesized()) : "*", table);
    copy.target = text_of(start.first(start.size() - in.rest().size()));
  }
  copy.is_from_client = !copy.target.empty() && in.take("from stdin");
  if (!copy.is_from_client && !in.take("to stdout")) {
    return std::nullopt;
  }
  in.take("with");
  const CopyOptions options =
      in.sees("(") ? read_listed_options(TokenReader(in.parenthesized())) : read_loose_options(in);
  in.expect_end();
  apply_format(options.contains("format") ? lower_case(options.at("format")[0]) : "text", copy);
  for (const auto& [name, values] : options) {
    apply_option(name, values, copy);
  }
  copy.escape = options.contains("escape") ? copy.escape : copy.quote;
  return copy;
}

bool names_column(const std::set<std::string>& names, const std::string& column) {
  return names.contains("*") || names.contains(lower_case(column));
}

void announce_copy(char type, const CopyCommand& copy, std::size_t column_count, Channel& channel) {
  check_formats({}, column_count);
  const std::int16_t format = copy.format == CopyFormat::kBinary ? 1 : 0;
  channel.send(type, [&](std::string& out) {
    out += static_cast<char>(format);
    put(out, static_cast<std::int16_t>(column_count));
    for (std::size_t i = 0; i < column_count; ++i) {
      put(out, format);
    }
  });
}

}  // namespace merganser::server
