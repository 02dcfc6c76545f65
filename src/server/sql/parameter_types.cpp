#include "server/sql/parameter_types.h"

#include <charconv>
#include <format>

#include "duckdb/common/type_visitor.hpp"
#include "server/wire/pg_error.h"

namespace merganser::server {
namespace {

std::optional<std::size_t> parameter_at(std::span<const Token> tokens, std::size_t i) {
  if (i + 1 >= tokens.size() || !tokens[i].is("$")) {
    return std::nullopt;
  }
  const std::string_view digits = tokens[i + 1].text;
  std::size_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end()) {
    return std::nullopt;
  }
  if (number == 0 || number > UINT16_MAX) {
    throw PgError("42P02", std::format("there is no parameter ${}", digits));
  }
  return number - 1;
}

bool is_known(const duckdb::LogicalType& type) {
  return !duckdb::TypeVisitor::Contains(type, [](const duckdb::LogicalType& part) {
    using enum duckdb::LogicalTypeId;
    return part.id() == INVALID || part.id() == UNKNOWN || part.id() == ANY || part.id() == TEMPLATE ||
           part.id() == SQLNULL;
  });
}

class TypeSearch {
 public:
  TypeSearch(std::string_view sql, const std::vector<std::optional<PgType>>& declared, bool is_of_catalog,
             Session& session)
      : sql_(sql),
        tokens_(tokenize(sql)),
        is_of_catalog_(is_of_catalog),
        session_(session),
        found_{.parameters = declared} {}

  Inferred run() {
    // Drivers declare text for dates and the like too, so text is first left to take the type of what it meets.
    for (const std::size_t i : parameters_in(tokens_)) {
      if (const std::optional<PgType>& type = found_.parameters[i];
          type && type->held_as() != duckdb::LogicalType::VARCHAR) {
        casts_[i] = type->held_as();
      }
    }
    StatementShape shape = bind_with_narrower_integers();
    while (true) {
      const std::size_t settled = casts_.size();
      const std::vector<std::size_t> open = settle(shape);
      const bool is_whole =
          shape.is_bound && std::ranges::all_of(shape.columns, [](const auto& c) { return is_known(c.second); });
      if (open.empty() && (is_whole || casts_.size() == settled)) {
        break;
      }
      shape = casts_.size() > settled ? bind() : guess(open);
    }
    // A table function must have its arguments to bind.
    found_.columns = shape.is_bound ? std::move(shape.columns) : bind(/*with_nulls=*/true).columns;
    return std::move(found_);
  }

 private:
  // `x = ANY($1)` is bound as `x = ($1)`, which gives the type of the array's elements.
  [[nodiscard]] bool starts_open_array(std::size_t i) const {
    const bool fits = i + 4 < tokens_.size() && (tokens_[i].is("any") || tokens_[i].is("all")) &&
                      tokens_[i + 1].is("(") && tokens_[i + 4].is(")");
    const std::optional<std::size_t> parameter = fits ? parameter_at(tokens_, i + 2) : std::nullopt;
    return parameter && !casts_.contains(*parameter);
  }

  StatementShape bind(bool with_nulls = false) {
    std::string text;
    const char* copied = sql_.data();
    const auto replace = [&](std::size_t first, std::size_t last, std::string_view replacement) {
      text.append(copied, tokens_[first].text.begin()).append(replacement);
      copied = tokens_[last].text.end();
    };
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      if (starts_open_array(i)) {
        arrays_.insert(parameter_at(tokens_, i + 2).value_or(0));
        replace(i, i, "");
      } else if (const std::optional<std::size_t> parameter = parameter_at(tokens_, i);
                 parameter && casts_.contains(*parameter)) {
        replace(i, i + 1,
                std::format("CAST({} AS {})", with_nulls ? "NULL" : std::format("${}", *parameter + 1),
                            casts_[*parameter].ToString()));
      }
    }
    text.append(copied, sql_.end());
    return describe_statement({.text = text, .tokens = tokenize(text)}, session_);
  }

  // A BIGINT's value is bound as a literal where a function takes only an INTEGER.
  StatementShape bind_with_narrower_integers() {
    try {
      return bind();
    } catch (const duckdb::Exception&) {
      const auto is_wide = [](const auto& cast) { return cast.second == duckdb::LogicalType::BIGINT; };
      if (std::erase_if(casts_, is_wide) == 0) {
        throw;
      }
      return bind();
    }
  }

  void choose(std::size_t i, const duckdb::LogicalType& type) {
    casts_[i] = arrays_.contains(i) ? duckdb::LogicalType::LIST(type) : type;
    if (!found_.parameters[i]) {
      found_.parameters[i] = pg_type_for(casts_[i], is_of_catalog_);
    }
  }

  // Takes over the types that binding has found. Returns the parameters that are still open, those that it reached
  // first.
  std::vector<std::size_t> settle(const StatementShape& shape) {
    std::vector<std::size_t> open;
    for (const std::size_t i : parameters_in(tokens_)) {
      const auto bound = shape.parameters.find(std::to_string(i + 1));
      if (casts_.contains(i)) {
        continue;
      }
      if (bound != shape.parameters.end() && is_known(bound->second)) {
        choose(i, bound->second);
      } else {
        open.insert(bound == shape.parameters.end() ? open.end() : open.begin(), i);
      }
    }
    return open;
  }

  // As in PostgreSQL, text is the first guess. The second is the narrowest number, which then takes the type that it is
  // widened to, so that in `price * $1` it is of the kind of the price.
  StatementShape guess(const std::vector<std::size_t>& open) {
    const Inferred before = found_;
    const auto casts_before = casts_;
    std::exception_ptr first_failure;
    for (const duckdb::LogicalType type : {duckdb::LogicalType::VARCHAR, duckdb::LogicalType::TINYINT,
                                           duckdb::LogicalType::INTERVAL, duckdb::LogicalType::TIMESTAMP}) {
      choose(open[0], type);
      try {
        if (type == duckdb::LogicalType::TINYINT) {
          const duckdb::LogicalType wider = bind().parameters[std::to_string(open[0] + 1)];
          found_ = before;
          choose(open[0], wider.IsNumeric() && wider != type ? wider : duckdb::LogicalType::BIGINT);
        }
        return bind();
      } catch (const duckdb::Exception&) {
        first_failure = first_failure ? first_failure : std::current_exception();
        found_ = before;
        casts_ = casts_before;
      }
    }
    std::rethrow_exception(first_failure);
  }

  std::string_view sql_;
  std::vector<Token> tokens_;
  bool is_of_catalog_;
  Session& session_;
  Inferred found_;
  std::map<std::size_t, duckdb::LogicalType> casts_;
  std::set<std::size_t> arrays_;
};

}  // namespace

std::set<std::size_t> parameters_in(std::span<const Token> tokens) {
  std::set<std::size_t> numbers;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (const std::optional<std::size_t> number = parameter_at(tokens, i)) {
      numbers.insert(*number);
    }
  }
  return numbers;
}

Inferred infer_types(std::string_view sql, const std::vector<std::optional<PgType>>& declared, bool is_of_catalog,
                     Session& session) {
  return TypeSearch(sql, declared, is_of_catalog, session).run();
}

}  // namespace merganser::server
