#include "assay/cli/run.hpp"

#include <exception>
#include <new>

#include "assay/base/error.hpp"
#include "assay/base/messages.hpp"
#include "assay/cli/command_table.hpp"

namespace assay::cli {

int run(const std::vector<std::string>& words) {
  Terminal terminal;
  try {
    const std::vector<Command> commands = command_table(terminal, words);
    const auto parsed = parse(commands, words);
    if (const auto* command = std::get_if<const Command*>(&parsed)) return (*command)->run();
    terminal.print(std::get<std::string>(parsed));
    return done;
  } catch (const SystemError& error) {
    terminal.tell(error.what());
    return system_failed;
  } catch (const InputError& error) {
    terminal.tell(error.what());
    return bad_input;
  } catch (const std::bad_alloc&) {
    terminal.tell("out of memory");
    return bad_input;
  } catch (const std::exception& error) {
    terminal.tell(internal_error_message(error));
    return internal_error;
  }
}

}  // namespace assay::cli
