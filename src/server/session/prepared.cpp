#include "server/session/prepared.h"

#include "server/catalog/pg_dialect.h"
#include "server/sql/parameter_types.h"
#include "server/values/value_reader.h"

namespace merganser::server {
namespace {

// Text of no known type is a literal, which takes the type of what it meets.
duckdb::Value parameter_value(const std::optional<std::string>& bytes, std::optional<PgType> known, bool is_binary,
                              duckdb::ClientContext& context) {
  const PgType type = known.value_or(pg_type(Pg::kText));
  if (!bytes) {
    return type.held_as() == duckdb::LogicalType::VARCHAR ? duckdb::Value() : duckdb::Value(type.held_as());
  }
  return read_value(*bytes, type, is_binary, context);
}

bool have_same_types(const std::vector<Field>& left, const std::vector<Field>& right) {
  return std::ranges::equal(left, right, {}, &Field::type, &Field::type);
}

}  // namespace

Prepared::Prepared(std::string_view text, const std::vector<Oid>& declared, Backend& backend)
    : text_(text), declared_oids_(declared) {
  const std::vector<StatementText> statements = statements_of(text_);
  if (statements.size() > 1) {
    throw PgError(kSyntaxError, "cannot insert multiple commands into a prepared statement");
  }
  command_ = parse_command(statements.empty() ? std::span<const Token>() : statements[0].tokens);
  const auto* copy = std::get_if<CopyCommand>(&command_.action);
  const std::string sql = copy != nullptr ? copy->sql : std::string(command_.sql);
  const std::vector<Token> tokens = tokenize(sql);
  is_of_catalog_ = reads_pg_catalog(tokens);
  skips_queue_ = is_of_catalog_ || command_.tag == "SHOW" || command_.tag == "SET" ||
                 std::ranges::any_of(tokens, [](const Token& token) { return token.is("merganser_queries"); });
  sql_ = to_duckdb_dialect(tokens, backend);
  used_ = command_.tag == "PREPARE" ? std::set<std::size_t>() : parameters_in(tokens);
  std::ranges::transform(declared, std::back_inserter(declared_), pg_type_of_oid);
  declared_.resize(std::max(declared_.size(), used_.empty() ? 0 : *used_.rbegin() + 1));
  types_ = declared_;
}

std::vector<Field> Prepared::fields_of(const duckdb::child_list_t<duckdb::LogicalType>& columns) const {
  std::vector<Field> fields;
  for (const auto& [name, type] : columns) {
    fields.push_back({.name = name, .type = pg_type_for(type, is_of_catalog_), .modifier = type_modifier_of(type)});
  }
  return fields;
}

void Prepared::resolve(Backend& backend) {
  if (fields_) {
    return;
  }
  Inferred inferred{.parameters = declared_};
  if (!sql_.empty()) {
    backend.inspect([&] { inferred = infer_types(sql_, declared_, is_of_catalog_, backend.session()); });
  }
  types_ = std::move(inferred.parameters);
  fields_ = command_.is<PlainStatement>() ? fields_of(inferred.columns) : std::vector<Field>();
}

std::vector<Oid> Prepared::parameter_oids() const {
  std::vector<Oid> oids;
  oids.reserve(types_.size());
  for (const std::optional<PgType>& type : types_) {
    oids.push_back(type.value_or(pg_type(Pg::kText)).oid());
  }
  return oids;
}

const std::vector<Field>& Prepared::promise_fields() {
  is_promised_ = true;
  return fields_ ? *fields_ : fields_.emplace();
}

// A parameter's value may change a column's type, as when a literal is an INTEGER. Such rows are cast.
std::vector<Field> Prepared::fields_for(const RowFeed& feed, Backend& backend) const {
  std::vector<Field> actual = fields_of(feed.columns());
  if (!is_promised_ || !fields_ || have_same_types(actual, *fields_)) {
    return actual;
  }
  Inferred inferred;
  backend.inspect([&] { inferred = infer_types(sql_, declared_, is_of_catalog_, backend.session()); });
  if (actual.size() != fields_->size() || !have_same_types(fields_of(inferred.columns), *fields_)) {
    throw PgError(kNotSupported, kStalePlan);
  }
  return *fields_;
}

std::shared_ptr<RowFeed> Prepared::start(const ParameterBytes& values, const Formats& formats, Backend& backend) {
  for (const std::size_t i : used_) {
    const std::string_view bytes =
        values.at(i) ? std::string_view(*values[i]) : "";  // NOLINT(bugprone-unchecked-optional-access)
    if (!types_[i] && (formats.is_binary(i) || bytes.starts_with('{') || bytes.starts_with("\\x"))) {
      resolve(backend);
    }
  }
  const auto evaluate = [&] {
    StatementParameters::Values evaluated;
    for (const std::size_t i : used_) {
      evaluated[std::to_string(i + 1)] =
          parameter_value(values[i], types_[i], formats.is_binary(i), backend.session().context());
    }
    return evaluated;
  };
  const auto parameters = [&](duckdb::ClientContext& context) { return StatementParameters(evaluate, context); };
  return backend.start({.sql = sql_,
                        .as_sent = text_,
                        .skips_queue = skips_queue_,
                        .parameters = used_.empty() ? ParameterSource() : parameters});
}

}  // namespace merganser::server
