#include "gpu/ghosts/device_exchange.hpp"

#include "collectives/transfer.hpp"
#include "core/system.hpp"

namespace bsp::detail {

using Way = CopyStream::Way;

DeviceExchange::DeviceExchange(gpu::Device device, const GhostExchange& host)
    : device_(std::move(device)),
      host_(host),
      lent_(device_, host.own_place()),
      ghosts_(device_, host.own_place()),
      sorted_rows_(RowArray::local(device_, 0)),
      sorted_slots_(RowArray::local(device_, 0)) {
  if (queue().driver().stays_current()) host.links().offer_device_memory();
  queue().command([&](Driver& driver) {
    copies_ = queue().is_emulated()
                  ? make_emulated_copy_stream(driver)
                  : make_cuda_copy_stream(driver.stream(), queue().is_recording());
  });
}

DeviceExchange::~DeviceExchange() {
  queue().withdraw(*this);
  queue().wait_quietly([&] { queue().command([&](Driver&) { copies_->precede_kernels(); }); });
}

void DeviceExchange::for_each_link(FunctionRef<void(std::size_t, std::size_t)> visit) const {
  for (std::size_t place = 0, link = 0; place < host_.partners().size(); ++place) {
    if (place != host_.own_place()) visit(place, link++);
  }
}

DeviceExchange::Messages DeviceExchange::messages_of(ExchangeSide& side) const {
  const std::size_t count = &side == &lent_ ? side.count() : side.remote_count();
  Messages messages{&side,
                    queue().reserve(side.on_device, count * row_bytes_, "the buffer for ghosts")};
  if (std::ranges::count(is_staged_, true) > 0)
    messages.on_host = queue().reserve_pinned(side.on_host, remote_bytes(messages));
  return messages;
}

MutableBytes DeviceExchange::message_in(const Allocation& block, const Messages& messages,
                                        std::size_t place) const {
  const MessagePart& part = messages.side->parts()[place];
  if (part.count == 0) return {};
  return {block.get() + (part.slot * row_bytes_), part.count * row_bytes_};
}

void DeviceExchange::start(const Call& call, Round round) {
  signature_ = round.signature;
  row_bytes_ = row_bytes_of(round.columns);
  is_building_ = static_cast<bool>(round.make_room);
  is_staged_.clear();
  for_each_link([&](std::size_t, std::size_t link) {
    // A message of unknown length arrives in the links' own memory.
    is_staged_.push_back(is_building_ || !host_.links().takes_device_memory(link));
  });
  outgoing_ = messages_of(lent_);
  own_message_ = outgoing_.on_device.get() + remote_bytes(outgoing_);
  incoming_ = is_building_ ? Messages{&ghosts_} : messages_of(ghosts_);
  if (round.combiner) std::swap(outgoing_, incoming_);

  copy_rows(device_, round.columns,
            {.kernel = "(pack)",
             .packs = true,
             .list = outgoing_.side->list(),
             .messages = outgoing_.on_device.get(),
             .own_message = own_message_,
             .images = round.images,
             .shifts = round.shifts},
            round.shifted);
  queue().command([&](Driver&) {
    // This also holds the next receives back until the last exchange has been unpacked.
    copies_->follow_kernels();
    copy_staged(Way::to_host, outgoing_, is_staged_);
  });
  if (queue().is_emulated() && !round.combiner && !is_building_) poison_ghosts(round.columns);
  call_.assign(call, 0, "");
  round_ = std::move(round);
  is_posted_ = false;
  host_.links().reserve();
  queue().defer(*this);
}

void DeviceExchange::poison_ghosts(const DeviceColumns& columns) {
  const RowList list = ghosts_.list();
  for (const DeviceElements& column : columns) {
    const std::size_t width = column.memory().element_bytes();
    std::byte* values = column.memory().on_device(AccessMode::update, "(unpack)");
    queue().command([&](Driver& driver) {
      driver.launch_on_host("(unpack)", [list, width, values] {
        for (std::size_t i = 0; i < list.count; ++i)
          std::fill_n(values + (list.row(i) * width), width, poison_byte);
      });
    });
  }
}

void DeviceExchange::copy_staged(Way way, Messages& messages, const std::vector<bool>& is_staged) {
  const auto copy = [&](std::size_t first_row, std::size_t row_count) {
    if (row_count == 0) return;
    std::byte* to = messages.on_host.get() + (first_row * row_bytes_);
    std::byte* from = messages.on_device.get() + (first_row * row_bytes_);
    if (way == Way::to_device) std::swap(from, to);
    copies_->copy(way, to, {from, row_count * row_bytes_});
  };
  if (std::ranges::count(is_staged, false) == 0) return copy(0, messages.side->remote_count());
  for_each_link([&](std::size_t place, std::size_t link) {
    const MessagePart& part = messages.side->parts()[place];
    if (is_staged[link]) copy(part.slot, part.count);
  });
}

bool DeviceExchange::is_ready() {
  bool is_copied = is_posted_;
  if (!is_copied) queue().command([&](Driver&) { is_copied = copies_->is_done(); });
  return is_copied;
}

void DeviceExchange::post() {
  if (std::exchange(is_posted_, true)) return;
  queue().withdraw(*this);
  if (!is_staged_.empty()) queue().block_on([&] { copies_->wait(); });
  host_.links().start(call_.call(), [&](Links& links) {
    send_all(links);
    expect_all(links);
  });
}

void DeviceExchange::send_all(Links& links) const {
  for_each_link([&](std::size_t place, std::size_t link) {
    const Allocation& block = block_for(link, outgoing_);
    const Bytes message = message_in(block, outgoing_, place);
    if (!is_building_)
      return links.send_lent(link, signature_, {message, !is_staged_[link], block});
    copy_bytes(links.send_buffer(link, message.size()), message);
    links.send(link, signature_);
  });
}

void DeviceExchange::expect_all(Links& links) const {
  for_each_link([&](std::size_t place, std::size_t link) {
    if (is_building_) return links.expect(link, signature_, Links::any_size, nullptr);
    const MutableBytes room = message_in(block_for(link, incoming_), incoming_, place);
    links.expect(link, signature_, room.size(), room.data());
  });
}

bool DeviceExchange::test() {
  if (!is_ready()) return false;
  post();
  return host_.links().test();
}

void DeviceExchange::wait() {
  const Round round = std::exchange(round_, std::nullopt).value_or(Round{});
  post();
  // Or the emulation of the interior would be recorded as communication.
  if (queue().is_emulated()) queue().wait();
  host_.links().wait([&](const Links& links, TrafficCounter* counter) {
    if (is_building_) count_ghosts(links, round);
    copy_to_device(links);
    unpack(round);
    if (counter == nullptr) return;
    count_traffic(links, *counter);
    // A ledger lists work once it has ended, and this must stand in the line of the exchange.
    queue().wait_in_sync();
    record_copies();
  });
}

void DeviceExchange::drop(bool is_unwinding) noexcept {
  round_.reset();
  try {
    post();
  } catch (const std::exception& error) {
    if (!queue().binding().try_to_fail(std::current_exception()) && !is_unwinding)
      warn(error.what());
    return;
  }
  host_.links().drop(is_unwinding);
}

void DeviceExchange::count_ghosts(const Links& links, const Round& round) {
  std::vector<std::size_t> counts(host_.partners().size());
  if (const auto own = host_.own_place()) counts[*own] = lent_.parts()[*own].count;
  for_each_link([&](std::size_t place, std::size_t link) {
    counts[place] = links.received(link).size() / row_bytes_;
  });
  ghosts_.set_counts(counts);
  round.make_room(ghosts_.count());
  incoming_ = messages_of(ghosts_);
}

void DeviceExchange::copy_to_device(const Links& links) {
  if (remote_bytes(incoming_) == 0) return;
  // A partner writes to shared memory until it knows of this rank's device, whatever was expected.
  std::vector<bool> is_on_host = is_staged_;
  for_each_link([&](std::size_t place, std::size_t link) {
    const Bytes message = links.received(link);
    if (message.empty() ||
        message.data() == message_in(incoming_.on_device, incoming_, place).data())
      return;
    is_on_host[link] = true;
    incoming_.on_host = queue().reserve_pinned(incoming_.side->on_host, remote_bytes(incoming_));
    copy_unless_in_place(message_in(incoming_.on_host, incoming_, place).data(), message);
  });
  queue().command([&](Driver&) {
    copy_staged(Way::to_device, incoming_, is_on_host);
    copies_->precede_kernels();
  });
}

void DeviceExchange::unpack(const Round& round) {
  if (!round.combiner) {
    copy_rows(device_, round.columns,
              {.kernel = "(unpack)",
               .packs = false,
               .list = ghosts_.list(),
               .messages = incoming_.on_device.get(),
               .own_message = own_message_});
    return;
  }
  const DeviceElements& column = round.columns[0];
  if (!std::exchange(has_sorted_rows_, true)) {
    sort_rows(device_, lent_.list(), lent_.remote_count(), column.size(), sorted_rows_,
              sorted_slots_);
  }
  round.combiner(device_, {gpu::read(sorted_rows_), gpu::read(sorted_slots_),
                           incoming_.on_device.get(), column.access(AccessMode::update)});
}

void DeviceExchange::count_traffic(const Links& links, TrafficCounter& counter) const {
  const auto sent_bytes = [&](std::size_t place) {
    return outgoing_.side->parts()[place].count * row_bytes_;
  };
  if (const auto own = host_.own_place()) counter.kept(sent_bytes(*own));
  for_each_link([&](std::size_t place, std::size_t link) {
    counter.sent(host_.partners()[place], sent_bytes(place));
    counter.received(host_.partners()[place], links.received(link).size());
  });
}

void DeviceExchange::record_copies() {
  for (const Way way : {Way::to_host, Way::to_device}) {
    const bool leaves = way == Way::to_host;
    const std::size_t size_bytes = remote_bytes(leaves ? outgoing_ : incoming_);
    if (size_bytes == 0) continue;
    GpuOperation copy{.kind = leaves ? GpuOperation::Kind::d2h : GpuOperation::Kind::h2d,
                      .kernel = leaves ? "(pack)" : "(unpack)",
                      .launch = {.bytes = static_cast<double>(size_bytes)},
                      .is_message = !is_building_};
    if (stages_all()) queue().block_on([&] { copy.seconds = copies_->seconds(way); });
    queue().binding().record_operation(copy);
  }
}

}  // namespace bsp::detail
