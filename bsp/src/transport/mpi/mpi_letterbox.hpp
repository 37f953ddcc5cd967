#pragma once

#include <list>
#include <memory>

#include "transport/letterbox.hpp"
#include "transport/mpi/requests.hpp"

namespace bsp::detail {

/// A letter is two messages: its length, which rank 0 probes for, and its bytes.
class MpiLetterbox final : public Letterbox {
 public:
  MpiLetterbox(const Communicator& communicator, std::size_t message_limit_bytes)
      : communicator_(communicator), message_limit_bytes_(message_limit_bytes) {}
  MpiLetterbox(const MpiLetterbox&) = delete;
  MpiLetterbox& operator=(const MpiLetterbox&) = delete;
  ~MpiLetterbox();

  void send(Buffer letter) override;
  void see_off(Wait wait) override;
  void receive(Read read) override;

 private:
  struct Letter {
    int sender;
    std::uint64_t size_bytes;
    Buffer bytes;
    Requests requests;
  };

  Letter& add_letter(int sender, Buffer bytes);
  void start_receiving();

  Communicator communicator_;
  std::size_t message_limit_bytes_;
  /// Oldest first: on rank 0 those that are arriving, elsewhere those that are leaving.
  std::list<std::unique_ptr<Letter>> under_way_;
};

}  // namespace bsp::detail
