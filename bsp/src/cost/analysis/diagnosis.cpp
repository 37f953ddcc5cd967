#include <algorithm>
#include <array>

#include <bsp/cost/diagnosis.hpp>

namespace bsp {

std::string_view name_of(Bound bound) {
  constexpr std::array names{"work", "imbalance", "communication", "latency", "host"};
  return names[static_cast<std::size_t>(bound)];
}

void Breakdown::add(const Breakdown& other, double weight) {
  work_seconds += weight * other.work_seconds;
  imbalance_seconds += weight * other.imbalance_seconds;
  communication_seconds += weight * other.communication_seconds;
  latency_seconds += weight * other.latency_seconds;
  host_seconds += weight * other.host_seconds;
  hidden_seconds += weight * other.hidden_seconds;
}

Bound Breakdown::bound() const {
  if (host_seconds > std::max({compute_seconds(), communication_seconds, latency_seconds}))
    return Bound::host;
  if (compute_seconds() < std::max(communication_seconds, latency_seconds))
    return communication_seconds > latency_seconds ? Bound::communication : Bound::latency;
  // The threshold is below a half because on two ranks imbalance never exceeds work, even if one
  // rank does everything.
  const bool is_uneven = imbalance_seconds > 0 && imbalance_seconds >= compute_seconds() / 4;
  return is_uneven ? Bound::imbalance : Bound::work;
}

double Breakdown::seconds_of(Bound cause) const {
  const std::array parts{compute_seconds(), imbalance_seconds, communication_seconds,
                         latency_seconds, host_seconds};
  return parts[static_cast<std::size_t>(cause)];
}

std::optional<std::size_t> Diagnosis::culprit() const {
  if (whole.seconds() <= 0 || rows.empty()) return std::nullopt;
  const Bound bound = whole.bound();
  return std::ranges::max_element(rows, {},
                                  [&](const Breakdown& row) { return row.seconds_of(bound); }) -
         rows.begin();
}

double Diagnosis::gain_seconds() const {
  const std::optional<std::size_t> place = culprit();
  if (!place) return 0;
  const Breakdown& row = rows[*place];
  if (whole.bound() != Bound::work) return row.seconds_of(whole.bound());
  return std::max(0.0, std::min(row.compute_seconds() - row.hidden_seconds,
                                whole.compute_seconds() - whole.hidden_seconds));
}

}  // namespace bsp
