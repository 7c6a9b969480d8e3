#include "assay/report/page/drawing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "assay/model/counts.hpp"
#include "assay/model/output.hpp"
#include "assay/report/page/layout.hpp"
#include "assay/report/page/markup.hpp"

namespace assay {
namespace {

// Pixels, for the monospaced type that page.css sets.
constexpr double node_character_width = 7.3;
constexpr double label_character_width = 6.1;
constexpr double line_height = 15;
constexpr double margin = 36;

constexpr std::size_t longest_line = 26;
constexpr std::size_t most_lines = 3;
constexpr std::size_t longest_input = 20;
/// With more arrows, their labels show only round the selected state.
constexpr std::size_t most_labelled_arrows = 45;

/// Letters of other scripts may be wider, and take more bytes too.
double columns(std::string_view text) {
  return std::accumulate(text.begin(), text.end(), 0.0,
                         [](double sum, unsigned char byte) { return sum + (byte < 0x80 ? 1 : 0.55); });
}

/// Long names tend to differ at their ends, so it is the middle that goes.
std::string without_middle(std::string_view name) {
  if (name.size() <= longest_line) return abridged(name);
  std::string_view end = name.substr(name.size() - longest_line / 2);
  while (!is_utf8(end)) end.remove_prefix(1);
  const std::string start = abridged(name.substr(0, name.size() - end.size()), longest_line / 2 - 1);
  return start + abridged(end);
}

/// Labels come before variables, as they say more.
std::vector<std::string> node_lines(const std::string& output) {
  std::vector<std::string_view> parts = propositions(output);
  std::ranges::stable_partition(parts, [](std::string_view part) { return !part.contains('='); });
  std::vector<std::string> lines;
  for (const std::string_view part : parts) {
    const std::string_view joint = part.contains('=') ? " " : " & ";
    if (!lines.empty() && part.contains('=') == lines.back().contains('=') &&
        lines.back().size() + joint.size() + part.size() <= longest_line) {
      lines.back().append(joint).append(abridged(part));
    } else if (lines.size() < most_lines) {
      lines.push_back(without_middle(part));
    } else {
      lines.back() += " …";
      break;
    }
  }
  return lines.empty() ? std::vector<std::string>{"·"} : lines;
}

std::string arrow_text(const Model& model, const View::Arrow& arrow) {
  const auto [input, probability] = arrow.steps.front();
  std::string chance = chance_text(probability, 2);
  if (model.is_chain) return chance;
  if (arrow.steps.size() > 1 && arrow.steps.size() == model.alphabet.inputs.size() &&
      std::ranges::all_of(arrow.steps, [&](const auto& step) { return step.second == probability; })) {
    return probability == 1 ? "any input" : "any input " + chance;
  }
  return abridged(model.alphabet.inputs[input], longest_input) + (probability == 1 ? "" : ' ' + chance) +
         (arrow.steps.size() > 1 ? fmt::format(" +{}", arrow.steps.size() - 1) : "");
}

std::string arrow_head(const Curve& curve) {
  const Point tip = curve.points[3];
  const Point near = curve.at(0.96);
  const double angle = std::atan2(tip.y - near.y, tip.x - near.x);
  const auto barb = [&](double turn) {
    return fmt::format("{:.1f} {:.1f}", tip.x - 8 * std::cos(angle + turn),
                       tip.y - 8 * std::sin(angle + turn));
  };
  return fmt::format("M{:.1f} {:.1f}L{}L{}z", tip.x, tip.y, barb(0.4), barb(-0.4));
}

class Drawing {
 public:
  Drawing(const Model& model, const View& view)
      : model_(model), view_(view), is_small_(view.arrows.size() <= most_labelled_arrows) {
    double widest_label = 0;
    for (const View::Arrow& arrow : view.arrows) {
      const std::string& text = arrow_texts_.emplace_back(arrow_text(model, arrow));
      widest_label = std::max(widest_label, columns(text) * label_character_width);
    }
    for (const View::Node& node : view.nodes) {
      const auto& lines = node_lines_.emplace_back(node_lines(state_text(model, node.state)));
      const double widest = columns(std::ranges::max(lines, {}, columns));
      boxes_.push_back({.width = std::max(widest * node_character_width + 18, 40.0),
                        .height = lines.size() * line_height + 12});
    }
    place_nodes(view, boxes_,
                is_small_ ? Point{widest_label + 50, 60} : Point{std::max(widest_label, 110.0), 18});
    curves_ = route_arrows(view, boxes_);
    place_labels();
  }

  std::string svg() const {
    Point low = boxes_.empty() ? Point() : boxes_.front().centre;
    Point high = low;
    std::vector<Box> drawn = boxes_;
    for (const Curve& curve : curves_) drawn.push_back({curve.at(0.5)});
    for (const Box& box : drawn) {
      low = {std::min(low.x, box.centre.x - box.width / 2), std::min(low.y, box.centre.y - box.height / 2)};
      high = {std::max(high.x, box.centre.x + box.width / 2),
              std::max(high.y, box.centre.y + box.height / 2)};
    }
    std::string text = fmt::format(R"(<svg class="{}" viewBox="{:.0f} {:.0f} {:.0f} {:.0f}" role="img" )"
                                   R"(aria-label="The model's states and transitions">)",
                                   is_small_ ? "small" : "large", low.x - margin, low.y - margin,
                                   high.x - low.x + 2 * margin, high.y - low.y + 2 * margin);
    // What matters most is drawn last, on top.
    std::vector<std::size_t> order(view_.arrows.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(
        order, {}, [&](std::size_t at) { return view_.arrows[at].is_used + view_.arrows[at].is_on_path; });
    for (const std::size_t arrow : order) text += arrow_svg(arrow);
    for (std::size_t node = 0; node < view_.nodes.size(); ++node) text += node_svg(node);
    for (const std::size_t arrow : order) text += label_svg(arrow);
    return text + "</svg>";
  }

 private:
  /// The boxes of the labels follow those of the nodes.
  void place_labels() {
    boxes_.resize(view_.nodes.size() + view_.arrows.size());
    // A loop's label has only one place, so those go first.
    for (const bool loops : {true, false}) {
      for (std::size_t at = 0; at < view_.arrows.size(); ++at) {
        if ((view_.arrows[at].from == view_.arrows[at].to) != loops) continue;
        Box label{curves_[at].at(0.5), columns(arrow_texts_[at]) * label_character_width + 4, line_height};
        if (loops) label.centre.y -= 8;
        boxes_[view_.nodes.size() + at] =
            is_small_ && !loops ? place_label(curves_[at], label, boxes_) : label;
      }
    }
  }

  std::string arrow_attributes(const View::Arrow& arrow, std::string_view kind) const {
    return fmt::format(
        R"(class="{}{}{}{}{}{}" data-from="{}" data-to="{}")", kind, arrow.is_first_way_in ? " tree" : "",
        arrow.is_used ? " used" : "", arrow.is_on_path ? " path" : "", arrow.is_thin ? " thin" : "",
        arrow.is_changed ? " changed" : "", view_.nodes[arrow.from].state, view_.nodes[arrow.to].state);
  }

  std::string arrow_svg(std::size_t at) const {
    const auto& [a, b, c, d] = curves_[at].points;
    return fmt::format(
        R"(<g {}><path d="M{:.0f} {:.0f}C{:.0f} {:.0f} {:.0f} {:.0f} {:.0f} {:.0f}"/><path d="{}"/></g>)",
        arrow_attributes(view_.arrows[at], "arrow"), a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y,
        arrow_head(curves_[at]));
  }

  std::string label_svg(std::size_t at) const {
    const auto& [place, width, height] = boxes_[view_.nodes.size() + at];
    return fmt::format(R"(<g {}><rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="13" rx="3"/>)"
                       R"(<text x="{:.0f}" y="{:.0f}">{}</text></g>)",
                       arrow_attributes(view_.arrows[at], "label"), place.x - width / 2, place.y - 7, width,
                       place.x, place.y + 3, escaped(arrow_texts_[at]));
  }

  std::string node_svg(std::size_t at) const {
    const View::Node& node = view_.nodes[at];
    const auto& [centre, width, height] = boxes_[at];
    bool has_thin_row = false;
    for (const ChoiceId choice : model_.mdp.choices(node.state)) has_thin_row |= is_thin(model_, choice);
    std::string text = fmt::format(
        R"svg(<g class="state{}{}{}" data-state="{}" transform="translate({:.0f} {:.0f})"><title>{}</title>)svg"
        R"svg(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="7"/>)svg",
        node.is_start ? " start" : "", node.is_on_path ? " path" : "", has_thin_row ? " thin" : "",
        node.state, centre.x, centre.y, escaped(state_text(model_, node.state)), -width / 2, -height / 2,
        width, height);
    if (node.is_start) text += fmt::format(R"(<path d="M{:.1f} 0l-13 -7v14z"/>)", -width / 2 - 3);
    for (std::size_t line = 0; line < node_lines_[at].size(); ++line) {
      text += fmt::format(R"(<text y="{:.1f}">{}</text>)", (line + 1) * line_height + 2.5 - height / 2,
                          escaped(node_lines_[at][line]));
    }
    return text + "</g>";
  }

  const Model& model_;
  const View& view_;
  bool is_small_;
  std::vector<std::vector<std::string>> node_lines_;
  std::vector<std::string> arrow_texts_;
  std::vector<Box> boxes_;
  std::vector<Curve> curves_;
};

}  // namespace

std::string chance_text(double probability, int digits) {
  // Close to 1, it is the rest that matters.
  const int nines = probability < 1 ? static_cast<int>(-std::log10(1 - probability)) : 0;
  return fmt::format("{:.{}g}", probability, std::max(digits, nines + 1));
}

std::string state_text(const Model& model, StateId state) {
  std::string text = output_text(model, state);
  if (!model.has_parameters) return text;
  for (const auto& [label, states] : model.labels) {
    if (states[state]) text += '&' + label;
  }
  return text;
}

std::string view_svg(const Model& model, const View& view) {
  return Drawing(model, view).svg();
}

}  // namespace assay
