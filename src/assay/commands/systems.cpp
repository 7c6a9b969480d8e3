#include "assay/commands/systems.hpp"

#include <fmt/format.h>

#include <thread>

#include "assay/base/files.hpp"
#include "assay/base/text.hpp"
#include "assay/commands/reading.hpp"
#include "assay/system/protocol.hpp"
#include "assay/system/simulator.hpp"

namespace assay {
namespace {

/// Each instance takes a thread and a handful of file descriptors.
constexpr std::size_t most_jobs = 1024;

/// Writes out `{index}` and `{index+9000}`.
std::string with_index(std::string_view text, std::size_t index) {
  constexpr std::string_view opening = "{index";
  std::string result;
  for (std::size_t at = text.find(opening); at != std::string_view::npos; at = text.find(opening)) {
    result += text.substr(0, at);
    text.remove_prefix(at + opening.size());
    const std::string_view rest = text.substr(0, text.find('}'));
    std::optional<std::size_t> offset;
    if (rest.empty()) offset = 0;
    if (rest.starts_with('+')) offset = to_count(rest.substr(1));
    // `${index}` belongs to the shell.
    if (offset && rest.size() < text.size() && !result.ends_with('$')) {
      result += std::to_string(index + *offset);
      text.remove_prefix(rest.size() + 1);
    } else {
      result += opening;
    }
  }
  return result.append(text);
}

/// A server that died takes a while to listen again.
std::unique_ptr<Connection> reconnect(const std::string& address, const Patience& patience) {
  for (Deadline deadline(patience);; std::this_thread::sleep_for(Deadline::longest_slice)) {
    try {
      return tcp_connection(address, patience);
    } catch (const SystemError&) {
      if (deadline.slice().count() == 0) throw;
    }
  }
}

std::unique_ptr<System> open_instance(const SystemOptions& options, std::size_t index,
                                      const Patience& patience) {
  const auto connect = [command = with_index(options.run, index),
                        address = with_index(options.connect, index), index, patience](bool is_restart) {
    if (!command.empty()) return child_connection(command, index, patience);
    return is_restart ? reconnect(address, patience) : tcp_connection(address, patience);
  };
  const std::string name = options.jobs == 1 ? "the system" : fmt::format("instance {} of the system", index);
  return protocol_system(connect, name, patience);
}

void check_system_options(const SystemOptions& options) {
  const int named = int{!options.run.empty()} + int{!options.connect.empty()} + int{options.is_simulated()} +
                    int{options.runner != nullptr};
  if (named > 1) throw InputError("give only one of [[--run]], [[--connect]] and [[--simulate]]");
  if (!options.truth.empty() && options.simulate.empty())
    throw InputError("[[--truth]] goes with [[--simulate]], and a model file with parameters");
  if (!(options.timeout > 0)) throw InputError("[[--timeout]] must be more than 0 seconds");
  if (options.jobs == 0 || options.jobs > most_jobs) {
    throw InputError(fmt::format("[[--jobs]] must be from 1 to {}", most_jobs));
  }
}

}  // namespace

void read_files(ExperimentOptions& options) {
  PropertyOptions& properties = options.properties;
  if (!properties.file.empty() && !properties.source) properties.source = read_text(properties.file);
  SystemOptions& system = options.system;
  check_system_options(system);
  if (!system.simulate.empty()) {
    Constants constants = parse_constants(options.constants);
    // This takes out the constants that belong to the property file.
    read_property_options(options.properties, constants);
    system.simulated =
        std::make_shared<const Model>(read_played_model(system.simulate, constants, system.truth));
  }
  if (plays_in_time(system) && !find_measure(parse_measures(options.measures), time_measure))
    options.measures.emplace_back(time_measure);
}

bool plays_in_time(const SystemOptions& options) {
  return options.simulated && options.simulated->is_timed();
}

std::shared_ptr<Runner> open_runner(const CampaignOptions& options, const std::stop_token& stop) {
  if (options.system.runner) return options.system.runner;
  if (options.system.simulated)
    return direct_runner(simulator(options.system.simulated, Random(options.seed)));
  const Patience patience{std::chrono::duration<double>(options.system.timeout), stop};
  std::vector<std::unique_ptr<System>> systems;
  systems.reserve(options.system.jobs);
  for (std::size_t index = 0; index < options.system.jobs; ++index) {
    systems.push_back(open_instance(options.system, index, patience));
  }
  return threaded_runner(std::move(systems));
}

}  // namespace assay
