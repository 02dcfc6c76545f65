// Random operators over given inputs.
#pragma once

#include <functional>

#include "fuzz/clauses.h"
#include "fuzz/relation.h"

namespace merganser::fuzz {

// A filter, projection, aggregate, window or limit.
[[nodiscard]] Relation unary(const Clauses& clauses, const Relation& input);
// A set operation, a join or a subquery.
[[nodiscard]] Relation binary(const Clauses& clauses, Relation l, Relation r);
[[nodiscard]] Relation asof_join(const Clauses& clauses, const Relation& l, const Relation& r);
// Up to 12 inputs in one FROM clause, often under an aggregate. `table` gives an input whose id is unique.
[[nodiscard]] Relation region(const Clauses& clauses, const std::function<Relation()>& table,
                              const std::function<Relation()>& any);

}  // namespace merganser::fuzz
