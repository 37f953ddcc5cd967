// The functions that a program calls in place of MPI's, made from the table of calls. Each has
// three names: C's, one for mpif.h and `use mpi`, and one for `use mpi_f08`. Open MPI's Fortran
// bindings call the PMPI functions directly, so wrappers of the C names alone would not see them.

#include <atomic>

#include "trace/recorder/interception.hpp"
#include "trace/recorder/mpi_library.hpp"

namespace bsp::detail::trace {
namespace {

struct Wrapper {
  CallId id;
  Language language;
  const char* symbol;
  /// MPI's function of the same name, found on first use.
  std::atomic<AnyFunction> next = nullptr;
};

[[gnu::noinline]] Word forward(Wrapper& wrapper, const void* caller, const Words& words) {
  AnyFunction next = wrapper.next.load(std::memory_order_relaxed);
  if (next == nullptr) [[unlikely]]
    wrapper.next = next = find_wrapped_function(wrapper.symbol, caller);
  Arguments arguments(wrapper.id, wrapper.language, caller, words);
  return intercept(arguments, next);
}

}  // namespace

// The assembler name lets a wrapper have another type than mpi.h gives its symbol.
#define BSP_WRAPPER(symbol, name, language)                                                   \
  [[gnu::visibility("default")]] Word wrap_##symbol(Word, Word, Word, Word, Word, Word, Word, \
                                                    Word, Word, Word, Word, Word, Word,       \
                                                    Word) asm(#symbol);                       \
  Word wrap_##symbol(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i,  \
                     Word j, Word k, Word l, Word m, Word n) {                                \
    static constinit Wrapper wrapper{call_named("MPI_" #name), Language::language, #symbol};  \
    return forward(wrapper, __builtin_return_address(0),                                      \
                   {a, b, c, d, e, f, g, h, i, j, k, l, m, n});                               \
  }

#define BSP_MPI_CALL(name, fortran_name, role, letters) \
  BSP_WRAPPER(MPI_##name, name, c)                      \
  BSP_WRAPPER(mpi_##fortran_name##_, name, fortran)     \
  BSP_WRAPPER(mpi_##fortran_name##_f08_, name, fortran)
#include "trace/calls.def"

}  // namespace bsp::detail::trace
