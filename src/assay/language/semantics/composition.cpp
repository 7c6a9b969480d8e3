#include "assay/language/semantics/composition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace assay::language {
namespace {

using StepKind = SystemStep::Kind;

/// Synchronising interleaved parts multiplies their moves.
constexpr std::size_t max_moves = 1'000'000;

/// Alternative sets of groups that move together.
using Teams = std::vector<std::vector<std::uint32_t>>;
/// A part of the system, by action. An action with no team is blocked.
using Process = std::map<std::string, Teams>;

void append(Teams& teams, const Teams& more) {
  teams.insert(teams.end(), more.begin(), more.end());
}

Teams joined(const Teams& left, const Teams& right, const Location& where) {
  if (left.size() * right.size() > max_moves) {
    throw InputError(where, fmt::format("these modules can synchronise in more than {} ways", max_moves));
  }
  Teams teams;
  for (const auto& one : left) {
    for (const auto& other : right) {
      auto& team = teams.emplace_back(one);
      team.insert(team.end(), other.begin(), other.end());
    }
  }
  return teams;
}

void combine(Process& left, Process right, const SystemStep& step) {
  for (const Name& action : step.actions) {
    if (left.contains(action.text) || right.contains(action.text)) {
      left.try_emplace(action.text);
      right.try_emplace(action.text);
    }
  }
  for (const auto& [action, teams] : right) {
    const bool together = step.kind == StepKind::parallel
                              ? !action.empty() && left.contains(action)
                              : std::ranges::contains(step.actions, action, &Name::text);
    Teams& mine = left[action];
    if (together) {
      mine = joined(mine, teams, step.name.where);
    } else {
      append(mine, teams);
    }
  }
}

/// Hiding is renaming to no name.
Process relabelled(Process process, const SystemStep& step) {
  const bool hides = step.kind == StepKind::hide;
  Process renamed;
  for (std::size_t at = 0; at < step.actions.size(); at += hides ? 1 : 2) {
    const auto entry = process.extract(step.actions[at].text);
    if (entry) append(renamed[hides ? "" : step.actions[at + 1].text], entry.mapped());
  }
  for (const auto& [action, teams] : renamed) append(process[action], teams);
  return process;
}

std::vector<SystemStep> all_in_parallel(const std::vector<Module>& modules) {
  std::vector<SystemStep> steps;
  for (const Module& part : modules) {
    steps.push_back({StepKind::module, part.name});
    if (steps.size() > 1) steps.push_back({StepKind::parallel, part.name});
  }
  return steps;
}

Process whole_system(const std::vector<SystemStep>& steps, std::map<std::string, Process> unused) {
  std::vector<Process> stack;
  for (const SystemStep& step : steps) {
    if (step.kind == StepKind::module) {
      auto entry = unused.extract(step.name.text);
      if (!entry) {
        throw InputError(step.name.where,
                         fmt::format("'{}' is not a module, or is used twice", step.name.text));
      }
      stack.push_back(std::move(entry.mapped()));
    } else if (step.kind == StepKind::hide || step.kind == StepKind::rename) {
      stack.back() = relabelled(std::move(stack.back()), step);
    } else {
      combine(stack[stack.size() - 2], std::move(stack.back()), step);
      stack.pop_back();
    }
  }
  if (!unused.empty()) {
    throw InputError(steps.front().name.where,
                     fmt::format("the system block leaves out the module '{}'", unused.begin()->first));
  }
  return std::move(stack.back());
}

}  // namespace

Composition compose(const ModelFile& file, const std::vector<Group>& groups) {
  std::map<std::string, Process> modules;
  for (const Module& part : file.modules) modules.try_emplace(part.name.text);
  for (std::uint32_t at = 0; at < groups.size(); ++at) {
    modules[file.modules[groups[at].module_index].name.text][groups[at].action].push_back({at});
  }
  const auto steps = file.system.empty() ? all_in_parallel(file.modules) : file.system;
  Composition composition;
  for (auto& [action, teams] : whole_system(steps, std::move(modules))) {
    composition.actions.push_back(action);
    for (auto& team : teams) composition.moves.push_back({action, std::move(team)});
  }
  std::ranges::stable_sort(composition.moves, {}, [](const Move& move) { return move.groups.front(); });
  return composition;
}

}  // namespace assay::language
