#pragma once

#include <array>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <memory_resource>
#include <string_view>
#include <vector>

namespace assay {

/// Numbers the names of runs. There may be millions, so each takes only some 30 bytes beside its text.
class RunNames {
 public:
  RunNames() = default;
  RunNames(const RunNames&) = delete;
  RunNames& operator=(const RunNames&) = delete;

  std::uint32_t intern(std::string_view name) {
    if (last_ < names_.size() && names_[last_] == name) return last_;
    const Sought sought{static_cast<std::uint32_t>(boost::hash<std::string_view>()(name)), name};
    Entry& recent = recent_[sought.hash % recent_.size()];
    if (recent.number < names_.size() && entries_.key_eq()(sought, recent)) return last_ = recent.number;
    if (const auto found = entries_.find(sought); found != entries_.end())
      return last_ = (recent = *found).number;
    auto* const copy = static_cast<char*>(bytes_.allocate(name.size() + 1, 1));
    last_ = static_cast<std::uint32_t>(names_.size());
    names_.emplace_back(copy, name.copy(copy, name.size()));
    entries_.insert(recent = {sought.hash, last_});
    return last_;
  }

  std::string_view operator[](std::size_t number) const { return names_[number]; }
  std::size_t size() const { return names_.size(); }

 private:
  struct Entry {
    std::uint32_t hash;
    std::uint32_t number;
  };
  struct Sought {
    std::uint32_t hash;
    std::string_view name;
  };
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(const auto& key) const { return key.hash; }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(Entry first, Entry second) const { return first.number == second.number; }
    bool operator()(const Sought& sought, Entry entry) const {
      return sought.hash == entry.hash && sought.name == (*names)[entry.number];
    }
    const std::vector<std::string_view>* names;
  };

  std::pmr::monotonic_buffer_resource bytes_;
  std::vector<std::string_view> names_;
  boost::unordered_flat_set<Entry, Hash, Equal> entries_{0, Hash(), Equal{&names_}};
  /// Few runs are open at once, and this fits the processor's cache.
  std::array<Entry, 8192> recent_{};
  std::uint32_t last_ = 0;
};

}  // namespace assay
