#include "runtime/relay.hpp"

#include "transport/letterbox.hpp"

namespace bsp::detail {
namespace {

constexpr Nanoseconds millisecond = 1'000'000;
constexpr Nanoseconds longest_interval = 1000 * millisecond;

void hand_in(Notebook& notebook, Scribe& scribe, Nanoseconds time) {
  notebook.name_steps();
  scribe.take(notebook.rank, notebook.block);
  notebook.clear(time);
}

/// Between processes: each rank sends its own records.
class LetterRelay final : public Relay {
 public:
  LetterRelay(Transport& transport, Notebook& notebook, Scribe* scribe, std::size_t most_steps)
      : transport_(transport),
        letterbox_(*transport.letterbox()),
        notebook_(notebook),
        scribe_(scribe),
        most_steps_(most_steps),
        // Short, since one unsent record keeps all that other ranks did after it in rank 0's
        // memory; but longer among many ranks, whose letters all take rank 0's time.
        interval_(std::min((50 + transport.size()) * millisecond, longest_interval)) {}

  [[nodiscard]] bool needs_polling() const override { return true; }

  std::optional<Nanoseconds> tend(Nanoseconds time) override {
    const std::size_t step_count = notebook_.block.steps.size();
    const bool is_due =
        step_count >= most_steps_ || (step_count > 0 && time - notebook_.cleared >= interval_);
    if (notebook_.is_being_flushed || (!is_due && time - tended_ < millisecond))
      return std::nullopt;
    tended_ = time;
    if (scribe_ != nullptr) {
      if (is_due) hand_in(notebook_, *scribe_, time);
      receive();
      scribe_->write_ready();
    } else {
      if (is_due) send(time);
      letterbox_.see_off(Wait::poll);
    }
    return now() - time;
  }

  void receive_all(std::uint64_t letter_count) override {
    for (receive(); received_count_ < letter_count; receive()) transport_.idle();
    received_count_ = 0;
  }

  void end_flush() override {
    if (scribe_ == nullptr) letterbox_.see_off(Wait::block);
  }

 private:
  void send(Nanoseconds time) {
    notebook_.name_steps();
    letterbox_.send(notebook_.block.packed());
    const std::uint64_t letter_count = notebook_.block.letter_count + 1;
    notebook_.clear(time);
    notebook_.block.letter_count = letter_count;
  }

  void receive() {
    letterbox_.receive([&](int sender, Bytes letter) {
      RecordBlock block;
      block.merge(letter);
      scribe_->take(sender, block);
      ++received_count_;
    });
  }

  Transport& transport_;
  Letterbox& letterbox_;
  Notebook& notebook_;
  Scribe* scribe_;
  std::size_t most_steps_;
  Nanoseconds interval_;
  Nanoseconds tended_ = 0;
  std::uint64_t received_count_ = 0;
};

/// In one process, where a rank that waits does not run: whichever is due hands in the records of
/// all.
class SweepingRelay final : public Relay {
 public:
  SweepingRelay(Channel& channel, std::uint64_t superstep,
                const std::shared_ptr<Notebook>& notebook, const std::shared_ptr<Scribe>& scribe,
                std::size_t most_steps)
      : transport_(channel.transport()), notebook_(*notebook), most_steps_(most_steps) {
    if (scribe) {
      desk_ = std::make_shared<Desk>();
      desk_->scribe = scribe;
      desk_->notebooks.resize(transport_.size());
    }
    const void* const own = &desk_;
    const Inbound& inbound =
        channel.exchange("split", superstep, {.share = scribe ? bytes_of(own) : Bytes{}});
    const void* const first = load<const void*>(inbound.shares[0].bytes.data());
    if (!scribe) desk_ = *static_cast<const std::shared_ptr<Desk>*>(first);
    notebook->is_shared = true;
    desk_->notebooks[notebook->rank] = notebook;
    channel.exchange("split", superstep, {});
  }

  [[nodiscard]] bool needs_polling() const override { return false; }

  /// Another thread's sweep may have held up the rank even when it has nothing to do.
  std::optional<Nanoseconds> tend(Nanoseconds time) override {
    if (!is_due(time)) return 0;
    // A rank that never waits would keep its neighbours from recording a superstep that they share.
    transport_.give_way();
    const std::scoped_lock one_sweep(desk_->sweep_mutex);
    const Nanoseconds start = now();
    if (!is_due(start)) return 0;
    for (const auto& notebook : desk_->notebooks) {
      const auto lock = notebook->hold();
      if (!notebook->is_being_flushed) hand_in(*notebook, *desk_->scribe, start);
    }
    desk_->scribe->write_ready();
    return now() - start;
  }

 private:
  struct Desk {
    std::shared_ptr<Scribe> scribe;
    std::vector<std::shared_ptr<Notebook>> notebooks;
    std::mutex sweep_mutex;
  };

  [[nodiscard]] bool is_due(Nanoseconds time) const {
    const auto lock = notebook_.hold();
    return notebook_.block.steps.size() >= most_steps_ ||
           time - notebook_.cleared >= longest_interval;
  }

  Transport& transport_;
  Notebook& notebook_;
  std::size_t most_steps_;
  std::shared_ptr<Desk> desk_;
};

}  // namespace

std::unique_ptr<Relay> make_relay(Channel& channel, std::uint64_t superstep,
                                  const std::shared_ptr<Notebook>& notebook,
                                  const std::shared_ptr<Scribe>& scribe, std::size_t most_steps) {
  if (is_clock_simulated()) return nullptr;
  if (channel.transport().letterbox() == nullptr)
    return std::make_unique<SweepingRelay>(channel, superstep, notebook, scribe, most_steps);
  return std::make_unique<LetterRelay>(channel.transport(), *notebook, scribe.get(), most_steps);
}

}  // namespace bsp::detail
