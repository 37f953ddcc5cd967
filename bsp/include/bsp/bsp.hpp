#pragma once

// All that an SPMD program needs. The headers in cost/, gpu/, interop/, probe/ and report/ are
// included on their own, since they would slow every compile.

// For the usual operations of a reduction, such as std::ranges::max and std::plus.
#include <algorithm>
#include <functional>

#include <bsp/collectives/broadcast.hpp>
#include <bsp/collectives/exchange.hpp>
#include <bsp/collectives/reduce.hpp>
#include <bsp/core/error.hpp>
#include <bsp/core/time.hpp>
#include <bsp/core/version.hpp>
#include <bsp/distribution/distributed_array.hpp>
#include <bsp/distribution/halo.hpp>
#include <bsp/runtime/array.hpp>
#include <bsp/runtime/environment.hpp>
#include <bsp/runtime/queue.hpp>
#include <bsp/runtime/var.hpp>
