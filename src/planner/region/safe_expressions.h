// Which expressions may be evaluated on other rows than the plan gave them.
#pragma once

#include "stage/expressions.h"

namespace merganser {

// False only for expressions that are known to give a value for any row. DuckDB's own flag misses many that throw.
[[nodiscard]] bool can_fail(const Expression& expression);

// Whether it is a column, perhaps under casts that cannot fail. It is then NULL wherever the column is.
[[nodiscard]] bool is_converted_column(const Expression& expression);

// Whether values of the type that a GROUP BY finds equal are the same in every way. 0.0 and -0.0 are not.
[[nodiscard]] bool groups_exactly(const LogicalType& type);

}  // namespace merganser
