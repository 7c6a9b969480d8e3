#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

// Tests of a mean that stay valid whenever one stops. They are theorems: they assume only that each number
// has the same mean, given those before it (Ville, 1939; Waudby-Smith and Ramdas, 2024).

namespace assay {

/// The e-process of a gambler who holds that numbers, none of them negative, have a mean above some bar.
/// Its wealth is split over fixed stakes, so that it does nearly as well as the best of them.
class MixedBet {
 public:
  /// `chance`: if the numbers are 0 or 1, the bar itself, which says what stakes are worth trying. Otherwise
  /// the bar as a share of the greatest number, or 1.
  MixedBet(double bar, double chance, bool is_binary);

  /// A weight below 1 tempers a number that repeats what others have shown.
  void add(double number, double weight = 1);

  /// The log of the wealth against the bar.
  double log_wealth() const;
  /// No more than the log of the wealth that the same stakes would have won against a mean of `bar`.
  double log_wealth_at(double bar) const;

 private:
  struct Stake {
    double share = 0;  ///< Of its wealth, which a 0 loses.
    double log_prior = 0;
    double log_growth = 0;
  };

  double bar_;
  std::vector<Stake> stakes_;
  std::map<double, double> weights_;  ///< By number, on a grid.
};

/// What is known of the mean of numbers that lie in a range. One end of it may be infinite, and then the mean
/// has no bound on that side.
class BoundedMean {
 public:
  enum class Side { below, above };

  /// Without a threshold there is only the interval.
  BoundedMean(double least, double greatest, std::optional<double> threshold, bool is_binary,
              double confidence);

  /// A number that is only known to lie between these.
  void add(double lower, double upper, double weight = 1);
  /// A number from another source with the same mean, and with no bound but that on the far side of `side`.
  void add_reweighted(double number, Side side);
  /// Looks at the evidence. The first side that is shown stays.
  void decide();

  /// Where the mean was shown to be from the threshold. It is wrong with a chance of at most 1 - confidence.
  std::optional<Side> side() const { return side_; }
  /// The log of the e-value for a side, and how much of it a decision takes.
  double evidence(Side side) const;
  double evidence_needed() const;
  /// A confidence sequence. It never reaches across the threshold once a side is shown.
  std::pair<double, double> interval() const;

 private:
  /// The bets for one side, on the distance from the other end of the range.
  struct Bets {
    std::optional<MixedBet> plain;
    std::optional<MixedBet> reweighted;
    double largest = 0;
  };

  double distance(double number, Side side) const;
  const Bets& bets(Side side) const { return side == Side::above ? above_ : below_; }
  double least_distance(Side side) const;

  double least_;
  double greatest_;
  std::optional<double> threshold_;
  double error_;
  Bets above_;
  Bets below_;
  std::optional<Side> side_;
};

}  // namespace assay
