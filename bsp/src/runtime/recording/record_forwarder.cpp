#include "runtime/recording/record_forwarder.hpp"

#include "transport/root_channel.hpp"

namespace bsp::detail {
namespace {

constexpr Nanoseconds millisecond = 1'000'000;
constexpr Nanoseconds longest_interval = 1000 * millisecond;

void pass_to_writer(RecordBuffer& records, LedgerWriter& writer, Nanoseconds time) {
  records.name_steps();
  writer.take(records.rank, records.block);
  records.clear(time);
}

/// The forwarder for separate processes: each rank sends its own records to rank 0.
class MessageForwarder final : public RecordForwarder {
 public:
  MessageForwarder(Transport& transport, RecordBuffer& records, LedgerWriter* writer,
                   std::size_t most_steps)
      : transport_(transport),
        root_channel_(*transport.root_channel()),
        records_(records),
        writer_(writer),
        most_steps_(most_steps),
        // The interval is short, since rank 0 must buffer all records that follow an unsent one. It
        // grows with the number of ranks, since each message takes rank 0's time.
        interval_(std::min((50 + transport.size()) * millisecond, longest_interval)) {}

  [[nodiscard]] bool needs_polling() const override { return true; }

  std::optional<Nanoseconds> forward(Nanoseconds time) override {
    const std::size_t step_count = records_.block.steps.size();
    const bool is_due =
        step_count >= most_steps_ || (step_count > 0 && time - records_.cleared >= interval_);
    if (records_.is_being_flushed || (!is_due && time - forwarded_ < millisecond))
      return std::nullopt;
    forwarded_ = time;
    if (writer_ != nullptr) {
      if (is_due) pass_to_writer(records_, *writer_, time);
      receive();
      writer_->write_ready();
    } else {
      if (is_due) send(time);
      root_channel_.complete_sends(Wait::poll);
    }
    return now() - time;
  }

  void receive_all(std::uint64_t forwarded_count) override {
    for (receive(); received_count_ < forwarded_count; receive()) transport_.idle();
    received_count_ = 0;
  }

  void end_flush() override {
    if (writer_ == nullptr) root_channel_.complete_sends(Wait::block);
  }

 private:
  void send(Nanoseconds time) {
    records_.name_steps();
    root_channel_.send(records_.block.packed());
    const std::uint64_t forwarded_count = records_.block.forwarded_count + 1;
    records_.clear(time);
    records_.block.forwarded_count = forwarded_count;
  }

  void receive() {
    root_channel_.receive([&](int sender, Bytes message) {
      RecordBlock block;
      block.merge(message);
      writer_->take(sender, block);
      ++received_count_;
    });
  }

  Transport& transport_;
  RootChannel& root_channel_;
  RecordBuffer& records_;
  LedgerWriter* writer_;
  std::size_t most_steps_;
  Nanoseconds interval_;
  Nanoseconds forwarded_ = 0;
  std::uint64_t received_count_ = 0;
};

/// The forwarder for ranks in one process, where a waiting rank does not run and so cannot poll.
/// Whichever rank is due passes the records of all ranks to the writer.
class InProcessForwarder final : public RecordForwarder {
 public:
  InProcessForwarder(Channel& channel, const std::shared_ptr<RecordBuffer>& records,
                     const std::shared_ptr<LedgerWriter>& writer, std::size_t most_steps)
      : transport_(channel.transport()), records_(*records), most_steps_(most_steps) {
    if (writer) {
      shared_ = std::make_shared<SharedState>();
      shared_->writer = writer;
      shared_->buffers.resize(transport_.size());
    }
    const void* const own = &shared_;
    const Inbound& inbound = channel.exchange("split", {.share = writer ? bytes_of(own) : Bytes{}});
    const void* const first = load<const void*>(inbound.shares[0].bytes.data());
    if (!writer) shared_ = *static_cast<const std::shared_ptr<SharedState>*>(first);
    records->is_shared = true;
    shared_->buffers[records->rank] = records;
    channel.exchange("split");
  }

  [[nodiscard]] bool needs_polling() const override { return false; }

  /// Always returns a time, since another thread's sweep may have blocked this rank on its mutex.
  std::optional<Nanoseconds> forward(Nanoseconds time) override {
    if (!is_due(time)) return 0;
    // Yield, or a rank that never waits would keep the others on its thread from recording a
    // superstep that they share.
    transport_.yield();
    const std::scoped_lock one_sweep(shared_->sweep_mutex);
    const Nanoseconds start = now();
    if (!is_due(start)) return 0;
    for (const auto& records : shared_->buffers) {
      const auto lock = records->lock();
      if (!records->is_being_flushed) pass_to_writer(*records, *shared_->writer, start);
    }
    shared_->writer->write_ready();
    return now() - start;
  }

 private:
  struct SharedState {
    std::shared_ptr<LedgerWriter> writer;
    std::vector<std::shared_ptr<RecordBuffer>> buffers;
    std::mutex sweep_mutex;
  };

  [[nodiscard]] bool is_due(Nanoseconds time) const {
    const auto lock = records_.lock();
    return records_.block.steps.size() >= most_steps_ ||
           time - records_.cleared >= longest_interval;
  }

  Transport& transport_;
  RecordBuffer& records_;
  std::size_t most_steps_;
  std::shared_ptr<SharedState> shared_;
};

}  // namespace

std::unique_ptr<RecordForwarder> make_forwarder(Channel& channel,
                                                const std::shared_ptr<RecordBuffer>& records,
                                                const std::shared_ptr<LedgerWriter>& writer,
                                                std::size_t most_steps) {
  if (is_clock_simulated()) return nullptr;
  if (channel.transport().root_channel() == nullptr)
    return std::make_unique<InProcessForwarder>(channel, records, writer, most_steps);
  return std::make_unique<MessageForwarder>(channel.transport(), *records, writer.get(),
                                            most_steps);
}

}  // namespace bsp::detail
