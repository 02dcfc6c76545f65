// Random operators over given inputs.
#pragma once

#include "fuzz/clauses.h"
#include "fuzz/relation.h"

namespace merganser::fuzz {

// A filter, projection, aggregate, window or limit.
[[nodiscard]] Relation unary(const Clauses& clauses, const Relation& input);
// A set operation, a join or a subquery.
[[nodiscard]] Relation binary(const Clauses& clauses, Relation l, Relation r);
[[nodiscard]] Relation asof_join(const Clauses& clauses, const Relation& l, const Relation& r);

}  // namespace merganser::fuzz
