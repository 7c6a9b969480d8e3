#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "assay/base/text.hpp"

namespace assay {

/// In any letter case, and before any `.gz`.
inline bool has_extension(const std::string& path, std::initializer_list<std::string_view> extensions) {
  const std::string name = lower_case(path);
  return std::ranges::any_of(extensions, [&](std::string_view extension) {
    return name.ends_with(extension) || name.ends_with(std::string(extension) + ".gz");
  });
}

}  // namespace assay
