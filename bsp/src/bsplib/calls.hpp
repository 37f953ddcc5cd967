#pragma once

#include <bsp/core/error.hpp>

#include "bsplib/process.hpp"

// Error handling for the BSPlib primitives. No exception may propagate into a C program, so each
// primitive runs inside `guarded`.
namespace bsp::bsplib {

[[noreturn, gnu::cold]] void throw_outside_spmd();
[[noreturn, gnu::cold]] void throw_no_such_process(const Spmd& spmd, std::int64_t pid);
[[noreturn, gnu::cold]] void throw_negative(const char* name, std::int64_t value);
[[noreturn, gnu::cold]] void throw_null();
[[noreturn, gnu::cold]] void throw_null_pointer(const char* name);
[[noreturn, gnu::cold]] void throw_too_large(std::size_t value);

/// Runs `call`. If it throws, ends the job with an error that names `primitive`.
template <class Call>
[[gnu::always_inline]] inline auto guarded(const char* primitive, Call call) {
  try {
    return call();
  } catch (...) {
    Process::get().stop_for_exception(primitive);
  }
}

/// Like `guarded`, for a primitive that is valid only between bsp_begin and bsp_end.
template <class Call>
[[gnu::always_inline]] inline auto in_spmd(const char* primitive, Call call) {
  return guarded(primitive, [&] {
    if (Process::running == nullptr) [[unlikely]]
      throw_outside_spmd();
    return call(*Process::running);
  });
}

}  // namespace bsp::bsplib
