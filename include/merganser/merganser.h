// The whole public interface.
#pragma once

// IWYU pragma: begin_exports
#include "merganser/cluster.h"
#include "merganser/connection.h"
#include "merganser/error.h"
#include "merganser/launcher.h"
#include "merganser/parameter.h"
#include "merganser/resources.h"
#include "merganser/result.h"
#include "merganser/script.h"
#include "merganser/server.h"
#include "merganser/statement_profile.h"
#include "merganser/value.h"
#include "merganser/version.h"
// IWYU pragma: end_exports
