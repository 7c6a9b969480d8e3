#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "assay/system/connection.hpp"
#include "assay/system/system.hpp"

namespace assay {

/// Speaks the line protocol over what `connect` returns. After a failure, the next request connects anew, and
/// then `is_restart` is true. `name` starts its error messages, as in "the system".
using Connect = std::function<std::unique_ptr<Connection>(bool is_restart)>;
std::unique_ptr<System> protocol_system(Connect connect, std::string name, Patience patience);

/// The other side: what `system` replies to one request.
std::string answer(System& system, std::string_view request);

}  // namespace assay
