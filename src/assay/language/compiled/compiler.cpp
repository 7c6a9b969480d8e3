#include <fmt/format.h>

#include <bit>
#include <utility>

#include "assay/language/compiled/machine.hpp"

namespace assay::language {

void require_room_for_terms(std::size_t count, const Location& where) {
  constexpr std::size_t max_terms = 2 * std::size_t{max_expression_size};
  if (count <= max_terms) return;
  throw InputError(where,
                   fmt::format("with its formulas written out, the model has more than {} terms", max_terms));
}

Machine::Machine(const std::vector<Variable>& variables) {
  for (const Variable& variable : variables) variables_[variable.name] = fresh(variable.low);
}

Code Machine::compile(const Expr& expression) {
  if (expression->depends_on_parameters) {
    const Expr parameter = named_nodes(expression, Op::parameter).front();
    throw InputError(
        expression->where,
        fmt::format("this depends on the parameter '{0}', but parameters may appear only in the "
                    "arithmetic of probabilities and rewards; give it a value with [[--const {0}=VALUE]]",
                    parameter->name));
  }
  const std::uint32_t first = next_instruction();
  const Register result = emit(expression, 0);
  if (first != next_instruction()) roots_.push_back(expression);
  return {first, next_instruction(), result};
}

Register Machine::fresh(double value) {
  registers_.push_back(value);
  return static_cast<Register>(registers_.size() - 1);
}

Register Machine::constant(double value) {
  const auto [entry, is_new] = constants_.try_emplace(std::bit_cast<std::uint64_t>(value));
  if (is_new) entry->second = fresh(value);
  return entry->second;
}

Register Machine::temporary(std::size_t depth) {
  while (temporaries_.size() <= depth) temporaries_.push_back(fresh(0));
  return temporaries_[depth];
}

Register Machine::input(const Expr& node) {
  if (node->op == Op::variable) {
    if (const auto found = variables_.find(node->name); found != variables_.end()) return found->second;
  }
  const auto [entry, is_new] = input_places_.try_emplace(static_cast<char>(node->type) + to_text(node));
  if (is_new) inputs_.push_back({node, entry->second = fresh(0)});
  return entry->second;
}

std::uint32_t Machine::append(const Instruction& instruction, const Expression& origin) {
  require_room_for_terms(instructions_.size() + 1, origin.where);
  instructions_.push_back(instruction);
  origins_.push_back(&origin);
  return next_instruction() - 1;
}

Register Machine::emit(const Expr& node, std::size_t depth) {
  if (node->op == Op::literal) return constant(node->value);
  if (node->op == Op::variable || node->op == Op::label || needs_checker(node->op)) return input(node);
  if (node->op >= Op::next || node->op == Op::constant) {
    throw InputError(node->where, "this has no value in a single state");
  }
  Code code{.first = next_instruction()};
  if (node->op == Op::conjunction || node->op == Op::disjunction || node->op == Op::implies) {
    code.result = emit_short_circuit(*node, depth);
  } else {
    code.result = node->op == Op::conditional ? emit_conditional(*node, depth) : emit_operation(*node, depth);
  }
  code.last = next_instruction();
  return node->is_constant() ? folded(code) : code.result;
}

Register Machine::folded(const Code& code) {
  try {
    const double value = run(code);
    instructions_.resize(code.first);
    origins_.resize(code.first);
    return constant(value);
  } catch (const EvaluationError&) {
    // It is an error only if it is ever reached.
    return code.result;
  }
}

void Machine::emit_into_temporary(const Expr& node, std::size_t depth) {
  const Register value = emit(node, depth);
  if (value != temporary(depth))
    append({.opcode = Opcode::copy, .to = temporary(depth), .left = value}, *node);
}

Register Machine::emit_operation(const Expression& node, std::size_t depth) {
  const auto opcode_of = [](Op op) {
    if (op == Op::sum) return Opcode::add;
    if (op == Op::product) return Opcode::multiply;
    if (op == Op::equal || op == Op::iff || op == Op::negation) return Opcode::equal;
    if (op == Op::not_equal) return Opcode::not_equal;
    if (op == Op::less || op == Op::greater) return Opcode::less;
    return op == Op::less_equal || op == Op::greater_equal ? Opcode::less_equal : Opcode::rare;
  };
  const Instruction pattern{opcode_of(node.op), node.op, node.type == Type::integer, temporary(depth)};
  Register left = emit(node.operands[0], depth);
  if (node.operands.size() == 1 && node.op != Op::minimum && node.op != Op::maximum) {
    append({pattern.opcode, node.op, pattern.is_integer, pattern.to, left, constant(0)}, node);
    return pattern.to;
  }
  for (std::size_t at = 1; at < node.operands.size(); ++at) {
    const Expr& operand = node.operands[at];
    const bool subtracts = node.op == Op::sum && operand->op == Op::negate;
    Instruction instruction = pattern;
    if (subtracts) instruction.opcode = Opcode::subtract;
    instruction.left = std::exchange(left, pattern.to);
    instruction.right = emit(subtracts ? operand->operands[0] : operand, depth + 1);
    if (node.op == Op::greater || node.op == Op::greater_equal)
      std::swap(instruction.left, instruction.right);
    append(instruction, node);
  }
  return left;
}

Register Machine::emit_short_circuit(const Expression& node, std::size_t depth) {
  const Register result = temporary(depth);
  const Opcode leave = node.op == Op::conjunction ? Opcode::jump_unless : Opcode::jump_if;
  std::vector<std::uint32_t> exits;
  for (const Expr& operand : node.operands) {
    emit_into_temporary(operand, depth);
    if (&operand == &node.operands.back()) break;
    if (node.op == Op::implies) {
      append({.opcode = Opcode::equal, .to = result, .left = result, .right = constant(0)}, node);
    }
    exits.push_back(append({.opcode = leave, .left = result}, node));
  }
  for (const std::uint32_t exit : exits) instructions_[exit].right = next_instruction();
  return result;
}

Register Machine::emit_conditional(const Expression& node, std::size_t depth) {
  std::vector<std::uint32_t> exits;
  for (std::size_t at = 0; at + 1 < node.operands.size(); at += 2) {
    const std::uint32_t skip =
        append({.opcode = Opcode::jump_unless, .left = emit(node.operands[at], depth)}, node);
    emit_into_temporary(node.operands[at + 1], depth);
    exits.push_back(append({.opcode = Opcode::jump}, node));
    instructions_[skip].right = next_instruction();
  }
  emit_into_temporary(node.operands.back(), depth);
  for (const std::uint32_t exit : exits) instructions_[exit].right = next_instruction();
  return temporary(depth);
}

}  // namespace assay::language
