#pragma once

// nvcc 12.0 and 12.1 cannot evaluate std::source_location::current(), which as a consteval function
// they must. As a constexpr one they leave it to the host compiler. bsp::gpu has those versions read
// this file before any other.
#define consteval constexpr
#include <source_location>
#undef consteval
