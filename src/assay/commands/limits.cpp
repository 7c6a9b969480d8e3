#include "assay/commands/limits.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>

#include "assay/base/error.hpp"
#include "assay/base/names.hpp"
#include "assay/base/text.hpp"

namespace assay {
namespace {

constexpr double greatest_cost = 1e9;
constexpr double most_days = 3650;

}  // namespace

Costs parse_costs(const std::string& text) {
  Costs costs;
  std::set<std::string> given;
  for (const std::string& part : comma_separated(text)) {
    std::string_view rest = part;
    const std::string name = lower_case(trimmed(take_until(rest, '=')));
    const double amount = to_number(trimmed(rest)).value_or(-1);
    if ((name != "reset" && name != "refused") || amount < 0 || amount > greatest_cost ||
        !given.insert(name).second) {
      throw InputError(
          fmt::format("[[--cost]] takes `reset` and `refused` once each, with numbers from 0 to {:g}, as in "
                      "reset=50,refused=0; "
                      "not `{}`",
                      greatest_cost, abridged(part)));
    }
    (name == "reset" ? costs.reset : costs.refused) = amount;
  }
  return costs;
}

std::optional<std::chrono::duration<double>> parse_time(const std::string& text) {
  if (text.empty()) return std::nullopt;
  static const std::map<std::string_view, double> seconds_in{
      {"ms", 0.001}, {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  const std::string lower = lower_case(replaced(text, " ", ""));
  double seconds = to_number(lower).value_or(0);
  for (std::string_view rest = to_number(lower) ? "" : std::string_view(lower); !rest.empty();) {
    const std::string_view number = rest.substr(0, rest.find_first_not_of("0123456789."));
    rest.remove_prefix(number.size());
    const std::string_view unit = rest.substr(0, rest.find_first_of("0123456789."));
    rest.remove_prefix(unit.size());
    if (!to_number(number) || !seconds_in.contains(unit)) {
      seconds = 0;
      break;
    }
    seconds += *to_number(number) * seconds_in.at(unit);
  }
  if (seconds > 0 && seconds <= most_days * seconds_in.at("d")) return std::chrono::duration<double>(seconds);
  throw InputError(
      fmt::format("[[--time]] takes a time above 0 and up to {}d, such as 90s, 10m or 1h30m; not `{}`",
                  most_days, abridged(text)));
}

std::jthread stop_after(std::optional<std::chrono::duration<double>> time, std::stop_source stop) {
  if (!time) return {};
  return std::jthread([time, stop = std::move(stop)](const std::stop_token& cancelled) mutable {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, cancelled, *time, [] { return false; });
    if (!cancelled.stop_requested()) stop.request_stop();
  });
}

}  // namespace assay
