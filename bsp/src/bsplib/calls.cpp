#include "bsplib/calls.hpp"

#include <cstdarg>
#include <cstdio>

#include <bsp.h>
#include <fmt/format.h>

// The primitives whose signatures are the same in both dialects.
namespace bsp::bsplib {

void throw_outside_spmd() {
  throw UsageError("it was called outside bsp_begin and bsp_end");
}

void throw_no_such_process(const Spmd& spmd, std::int64_t pid) {
  throw UsageError(fmt::format("the pid is {}, but the processes are 0..{}", pid, spmd.size() - 1));
}

void throw_negative(const char* name, std::int64_t value) {
  throw UsageError(fmt::format("the {} is negative: {}", name, value));
}

void throw_null() {
  throw UsageError("the local address is NULL, but the size is not 0");
}

void throw_null_pointer(const char* name) {
  throw UsageError(fmt::format("the pointer to the {} is NULL", name));
}

void throw_too_large(std::size_t value) {
  throw UsageError(
      fmt::format("the result, {}, does not fit its type; bspcc --mcbsp has wider ones", value));
}

}  // namespace bsp::bsplib

using namespace bsp::bsplib;

void bsp_init(void (*spmd)(), int argc, char** argv) {
  guarded("bsp_init", [&] { Process::get().init(spmd, argc, argv); });
}

void bsp_end() {
  in_spmd("bsp_end", [](Spmd&) { Process::get().end(); });
}

void bsp_abort(const char* format, ...) {
  if (format == nullptr) format = "the format is NULL";
  std::va_list arguments;
  va_start(arguments, format);
  char* text = nullptr;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
  std::string message = vasprintf(&text, format, arguments) >= 0 ? text : "";
#pragma GCC diagnostic pop
  va_end(arguments);
  if (message.ends_with('\n')) message.pop_back();
  const Spmd* spmd = Process::running;
  Process::get().stop(spmd == nullptr
                          ? "bsp_abort: " + message
                          : fmt::format("bsp_abort: process {}: {}", spmd->rank(), message));
}

double bsp_time() {
  return in_spmd("bsp_time", [](Spmd& spmd) { return spmd.seconds(); });
}

void bsplib_sync_at(const char* line) {
  in_spmd("bsp_sync", [&](Spmd& spmd) { spmd.sync(line); });
}

#undef bsp_sync
void bsp_sync() {
  bsplib_sync_at("bsp_sync");
}

void bsp_pop_reg(const void* address) {
  in_spmd("bsp_pop_reg", [&](Spmd& spmd) { spmd.memory().registrations().pop(address); });
}
