#pragma once

#include <string>

namespace bsp::detail::trace {

/// The process that turns the traces into a ledger. Rank 0 starts it at the outset, and it sleeps
/// until that rank has finished or died. So a crash leaves a ledger too, with no signal handler in
/// the program.
class AssemblerProcess {
 public:
  /// Throws std::system_error if it cannot be started.
  explicit AssemblerProcess(const std::string& ledger_path);
  AssemblerProcess(const AssemblerProcess&) = delete;
  AssemblerProcess& operator=(const AssemblerProcess&) = delete;
  /// Lets it assemble the ledger, and waits for that.
  ~AssemblerProcess();

 private:
  int socket_ = -1;
};

}  // namespace bsp::detail::trace
