// The encoding lives in base/wire.h. Programs that were written against this path still find it here.
#pragma once

#include "base/wire.h"  // IWYU pragma: export
