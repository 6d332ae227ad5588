#pragma once

// The lightest header that declares fmt::format, which moved in fmt 11.
#include <fmt/core.h>
#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif
