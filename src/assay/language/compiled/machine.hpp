#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "assay/language/expression.hpp"
#include "assay/model/valuations.hpp"

namespace assay::language {

/// An error that depends on the values of variables. Whoever knows the state can add it to the message.
class EvaluationError : public InputError {
 public:
  EvaluationError(const Location& where, const std::string& message)
      : InputError(where, message), where_(where), message_(message) {}

  InputError in_state(const std::string& state) const { return {where_, message_ + " in state " + state}; }

 private:
  Location where_;
  std::string message_;
};

/// For messages.
std::string number_text(double value);

/// Throws if a model may not have this many.
void require_room_for_terms(std::size_t count, const Location& where);

using Register = std::uint32_t;

/// A compiled expression: some of a machine's instructions, and where they leave the value.
struct Code {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  Register result = 0;
};

/// Compiles expressions to three-address code and runs it. Variables, constants and intermediate values are
/// all registers, so nothing is ever loaded. Registers are doubles, which hold every 32-bit integer exactly.
class Machine {
 public:
  /// A register that the caller must fill: a label, a nested operator or a variable that was not declared.
  struct Input {
    Expr node;
    Register place;
  };

  /// The first registers are these variables.
  explicit Machine(const std::vector<Variable>& variables = {});

  Code compile(const Expr& expression);
  const std::vector<Input>& inputs() const { return inputs_; }
  Register variable(const std::string& name) const { return variables_.at(name); }
  double& operator[](Register place) { return registers_[place]; }

  /// Throws `EvaluationError`.
  double run(const Code& code) {
    if (code.first != code.last) execute(code);
    return registers_[code.result];
  }

 private:
  enum class Opcode : std::uint8_t {
    copy,
    jump,  ///< Jumps test `left` and go to `right`.
    jump_if,
    jump_unless,
    add,
    subtract,
    multiply,
    equal,
    not_equal,
    less,
    less_equal,
    rare,  ///< Whatever `op` says.
  };

  struct Instruction {
    Opcode opcode;
    Op op = Op::literal;
    bool is_integer = false;
    Register to = 0;
    Register left = 0;
    Register right = 0;
  };

  void execute(const Code& code);
  double rare(const Instruction& instruction, double left, double right) const;
  [[noreturn]] void fail(const Instruction& instruction, const std::string& message) const;

  // These are in compiler.cpp. Code at `depth` leaves the temporaries of lesser depths alone.
  Register fresh(double value);
  Register constant(double value);
  Register temporary(std::size_t depth);
  Register input(const Expr& node);
  std::uint32_t next_instruction() const { return static_cast<std::uint32_t>(instructions_.size()); }
  std::uint32_t append(const Instruction& instruction, const Expression& origin);
  Register emit(const Expr& node, std::size_t depth);
  void emit_into_temporary(const Expr& node, std::size_t depth);
  Register emit_operation(const Expression& node, std::size_t depth);
  Register emit_short_circuit(const Expression& node, std::size_t depth);
  Register emit_conditional(const Expression& node, std::size_t depth);
  Register folded(const Code& code);

  std::vector<double> registers_;
  std::vector<Instruction> instructions_;
  std::vector<const Expression*> origins_;  ///< By instruction.
  std::vector<Expr> roots_;                 ///< They keep the origins alive.
  std::unordered_map<std::string, Register> variables_;
  std::unordered_map<std::uint64_t, Register> constants_;
  std::vector<Register> temporaries_;
  std::map<std::string, Register> input_places_;
  std::vector<Input> inputs_;
};

}  // namespace assay::language
