#pragma once

// nvcc 12.1 cannot evaluate the consteval std::source_location::current(). Declared
// constexpr, it is left to the host compiler. For that version the bsp::gpu target includes this
// file before any other.
#define consteval constexpr
#include <source_location>
#undef consteval
