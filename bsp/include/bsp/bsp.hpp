#pragma once

// The whole interface but for <bsp/interop/mpi.hpp>, <bsp/probe/probe.hpp> and <bsp/report/...>.

#include <algorithm>
#include <functional>

#include <bsp/collectives/broadcast.hpp>
#include <bsp/collectives/exchange.hpp>
#include <bsp/collectives/reduce.hpp>
#include <bsp/core/error.hpp>
#include <bsp/core/time.hpp>
#include <bsp/core/version.hpp>
#include <bsp/cost/prediction.hpp>
#include <bsp/distribution/distributed_array.hpp>
#include <bsp/distribution/halo.hpp>
#include <bsp/runtime/array.hpp>
#include <bsp/runtime/environment.hpp>
#include <bsp/runtime/queue.hpp>
#include <bsp/runtime/var.hpp>
