#include "distribution/halo_exchange.hpp"

#include <limits>

#include <fmt/format.h>

#include <bsp/distribution/distributed_array.hpp>

#include "collectives/transfer.hpp"
#include "core/collective_thresholds.hpp"

namespace bsp::detail {

HaloExchange::HaloExchange(World& world, const Distribution& distribution, const IndexList& needed,
                           const Site& site)
    : GhostExchange(world, "Halo"), owned_count_(local_size_in(world, distribution)) {
  const std::vector<std::size_t> wanted = plan_.borrow(distribution, needed);
  require_agreement(world, distribution);
  std::vector<PartRun> parts;
  for (const Partner& owner : plan_.partners())
    add_part(parts, owner.rank, owner.borrowed.count * sizeof(std::size_t));

  const auto make_room = [&](std::span<const Arrival> sizes) {
    for (const auto& [rank, size_bytes] : sizes) plan_.lend(rank, size_bytes / sizeof(std::size_t));
  };
  const auto connect_partners = [&] {
    plan_.finish();
    std::vector<int> ranks;
    std::size_t longest = 0;
    for (const Partner& partner : plan_.partners()) {
      ranks.push_back(partner.rank);
      if (partner.rank != world.rank()) longest = std::max(longest, partner.lent.count);
    }
    connect(std::move(ranks), static_cast<std::uint32_t>(std::min<std::size_t>(
                                  longest, std::numeric_limits<std::uint32_t>::max())));
  };
  const TakeSizes take_sizes = make_room;
  const FunctionRef<void()> afterwards = connect_partners;
  transfer(
      team_of(world), {"halo plan", site, &element_type<std::size_t>()},
      {.input = std::as_bytes(std::span(wanted)), .parts = parts, .afterwards = &afterwards},
      [&](std::span<const Share> chunks, std::size_t offset) {
        for (const Share& chunk : chunks)
          copy_unless_in_place(
              std::as_writable_bytes(plan_.lent_to(chunk.first_rank)).data() + offset, chunk.bytes);
      },
      &take_sizes);
}

std::uint32_t HaloExchange::signature() const {
  return (2 * static_cast<std::uint32_t>(operands_.type->signature)) + (is_reverse() ? 1 : 0);
}

Call HaloExchange::prepare(const HaloOperands& operands, const Site& site) {
  using enum HaloOperands::Form;
  const Call call = call_for(operands.form == reverse, operands.type, site);
  const std::size_t each = operands.type->size_bytes;
  const std::size_t owned_bytes =
      operands.form == reverse ? operands.to.size() : operands.from.size();
  const std::size_t ghost_bytes =
      operands.form == reverse ? operands.from.size() : operands.to.size();
  const bool is_packed = operands.form == forward_packed;
  if (is_packed && owned_bytes != plan_.lent().size() * each) [[unlikely]] {
    team_of(world()).throw_usage(fmt::format("a Halo that lends {} elements was given {}",
                                             plan_.lent().size(), owned_bytes / each),
                                 &site);
  }
  if ((!is_packed && owned_bytes != owned_count_ * each) ||
      ghost_bytes != plan_.ghost_count() * each) [[unlikely]] {
    team_of(world()).throw_usage(
        fmt::format("a Halo for {} owned elements and {} ghosts was given {} and {}", owned_count_,
                    plan_.ghost_count(), is_packed ? owned_count_ : owned_bytes / each,
                    ghost_bytes / each),
        &site);
  }
  links().require_idle(call);
  operands_ = operands;
  if (plan_.is_in_order()) return call;
  slots_.resize(plan_.slot_count() * each);
  if (is_reverse()) plan_.collect(slots_.data(), operands.from.data(), each, operands.accumulator);
  return call;
}

const std::byte* HaloExchange::slots_to_send() const {
  return plan_.is_in_order() ? operands_.from.data() : slots_.data();
}

std::byte* HaloExchange::slots_to_fill() const {
  return plan_.is_in_order() ? operands_.to.data() : slots_.data();
}

void HaloExchange::pack(std::size_t place, std::byte* to) const {
  const Partner& partner = plan_.partners()[place];
  if (operands_.form == HaloOperands::Form::forward) {
    partner.lent_list.gather(to, operands_.from.data(), width());
  } else if (is_reverse()) {
    copy_bytes(to, {slots_to_send() + (partner.borrowed.first * width()), sent_bytes(place)});
  } else {
    copy_bytes(to, operands_.from.subspan(partner.lent.first * width(), sent_bytes(place)));
  }
}

void HaloExchange::unpack(std::size_t place, Bytes from) {
  if (!is_reverse()) return copy_unless_in_place(room(place), from);
  const HaloPlan::Run lent = plan_.partners()[place].lent;
  const auto [apply, op] = operands_.accumulator;
  apply(op, operands_.to.data(), plan_.lent().subspan(lent.first, lent.count), from.data());
}

std::byte* HaloExchange::room(std::size_t place) const {
  if (is_reverse()) return nullptr;
  return slots_to_fill() + (plan_.partners()[place].borrowed.first * width());
}

void HaloExchange::finish() {
  if (!is_reverse() && !plan_.is_in_order())
    plan_.spread(operands_.to.data(), slots_.data(), width());
  op_.reset();
}

void HaloExchange::run(const HaloOperands& operands, const Site& site) {
  const Call call = prepare(operands, site);
  if (links().largest_number() * width() <= longest_halo_in_sync_bytes) return run_in_sync(call);
  run_round_in_sync(call);
}

void HaloExchange::run_in_sync(const Call& call) {
  Team& team = team_of(world());
  std::vector<PartRun>& parts = team.scratch().parts;
  parts.clear();
  packed_.clear();
  for (std::size_t place = 0; place < partners().size(); ++place) {
    pack(place, packed_.extend(sent_bytes(place)));
    add_part(parts, partners()[place], sent_bytes(place));
  }
  if (is_reverse()) arrived_.resize(plan_.lent().size() * width());
  transfer(team, call, {.input = packed_.bytes(), .parts = parts},
           [&](std::span<const Share> chunks, std::size_t offset) {
             for (const Share& chunk : chunks) {
               const Partner& from = *std::ranges::lower_bound(plan_.partners(), chunk.first_rank,
                                                               {}, &Partner::rank);
               std::byte* to = is_reverse() ? arrived_.data() + (from.lent.first * width())
                                            : slots_to_fill() + (from.borrowed.first * width());
               copy_unless_in_place(to + offset, chunk.bytes);
             }
           });
  if (is_reverse()) {
    const auto [apply, op] = operands_.accumulator;
    apply(op, operands_.to.data(), plan_.lent(), arrived_.data());
  }
  finish();
}

void HaloExchange::start(const HaloOperands& operands, std::shared_ptr<void> op, const Site& site) {
  const Call call = prepare(operands, site);
  op_ = std::move(op);
  start_round(call);
}

void HaloExchange::mark_ghosts() {
  if (!is_reverse()) std::ranges::fill(operands_.to, unarrived_byte);
}

std::optional<std::string> HaloExchange::written_ghost() {
  if (is_reverse()) return std::nullopt;
  const auto written =
      std::ranges::find_if(operands_.to, [](std::byte byte) { return byte != unarrived_byte; });
  if (written == operands_.to.end()) return std::nullopt;
  return std::to_string((written - operands_.to.begin()) / width());
}

std::size_t HaloExchange::hash_of_sent() {
  if (operands_.form == HaloOperands::Form::forward) return hash_of_packed();
  return std::hash<std::string_view>()(as_text(operands_.from));
}

}  // namespace bsp::detail
