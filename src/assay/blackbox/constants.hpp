#pragma once

#include <cstddef>
#include <cstdint>

// Every tuned number of the black-box verdict. Those of the first two groups say what a `holds` has ruled
// out. The others only decide how many steps it takes.

namespace assay::blackbox {

// The alternative hypotheses that must be ruled out.

/// No data rules out a leak of 1e-9 a step, yet without a step bound that would be certain loss. So an output
/// is taken to be impossible in a row, or at least this likely: 600 tries at 95%.
inline constexpr double rarest_output = 0.005;
/// The same for an input straight after one output, which the learner pools with the rest of its row: 150
/// tries.
inline constexpr double least_hidden_risk = 0.02;
/// And in just one of several states that show the output: 6 tries. Each may wait long for a rare output.
inline constexpr double least_local_risk = 0.4;
/// Where that row is risky anyway, the odds would be this many times as high.
inline constexpr double least_odds_factor = 3;
/// Without a step bound, a hidden state must tell within this many steps. Otherwise the rarest history that
/// endless retries can bring about would need as many tries as the commonest.
inline constexpr std::uint32_t hidden_state_horizon = 100;
/// An unbounded reward has no worst case, so one is assumed: this many times the most that is in sight.
inline constexpr double reward_headroom = 2;
/// A stall is worth more than any such bound, so it is sought wherever it could catch this share of the runs.
inline constexpr double least_stalling_share = 0.05;
/// The share of what the model takes for chance that the past may explain, by the Brier score. It is this
/// many times the distance to the threshold, within limits: even a good model of a large system has thin
/// parts wrong.
inline constexpr double misfit_per_gap = 1.5;
inline constexpr double least_misfit = 0.04;
inline constexpr double most_misfit = 0.12;

// The search that must have been made.

/// How long a run may be where the property sets no bound. Caches and pools are seldom larger.
inline constexpr std::uint32_t longest_search = 1000;
/// Sequences of this length are tried from every state, unless there are more of them than `most_sequences`.
inline constexpr std::uint32_t usual_depth = 3;
inline constexpr double most_sequences = 20'000;
/// Twice, since a lossy link or a hidden coin may spoil one try. Once, if it is longer than the depth, or
/// most runs do not get through it.
inline constexpr double tries_per_sequence = 2;
inline constexpr double least_chance_for_retries = 0.5;
/// A state or a sequence that fewer runs than this get through is left to the tests of its rows.
inline constexpr double least_reach = 0.2;
/// Unless a fault there could cross the threshold, and all sequences at that price would fit in these steps.
inline constexpr double most_steps_for_luck = 80'000;
/// The learner keeps finding thin states in a large system. So this share of the sequences may be lacking,
/// but none from a state with a sure way to it.
inline constexpr double straggling_share = 0.05;
inline constexpr double least_sure_chance = 0.9;
/// The steps of the search beside its cycles. With those, they show a fault of one step in 2,000 on one of
/// two inputs 49 times in 50.
inline constexpr double least_search_steps = 14'000;
/// Each input from the reset is repeated to the bound. The other kinds of cycle share this many steps each.
inline constexpr double steps_per_cycle_kind = 6000;
/// Ways round the model may be this long: a handshake, or a transaction.
inline constexpr std::size_t longest_cycle = 6;
/// Bursts, of which there are many, fill a counter of this size, and some twice that.
inline constexpr std::uint32_t longest_burst = 64;
inline constexpr std::size_t burst_rounds = 8;
/// A run has room for one other input after a cycle for every so many steps.
inline constexpr std::uint32_t steps_per_probe = 8;
/// A run that repeated a cycle for this share of its steps has made it.
inline constexpr double nearly_whole = 0.9;
/// A cycle or the streaks are given up after this many times the steps that they should take.
inline constexpr double cycle_patience = 5;
/// Streaks of outputs are prolonged while one more of each would take at most this many steps in all.
inline constexpr double steps_per_streak = 4000;
/// A bad run is replayed until it seems not to recur in this share of the runs beyond the threshold's.
inline constexpr double least_recurrence = 1.0 / 3;
/// That share shrinks if the replays lack its luck, until so many recurrences give the model enough to go on.
inline constexpr double telling_recurrences = 4;
/// A run has stalled if it waits twice as long as the longest that ended, and at least this long.
inline constexpr std::uint32_t least_stall = 20;

// Refining the hypothesis.

/// Beyond allowing for the number of contexts. A needless split costs steps, never a wrong verdict.
inline constexpr double splitting_evidence = 1;
/// An anomaly with this little may well be chance. But if it is large, and the hypothesis that is split at it
/// crosses the threshold, a few test runs tell.
inline constexpr double suspecting_evidence = -2.5;
/// The same for a loop that seems to run down a timer, in log odds.
inline constexpr double suspecting_dwell_odds = -6;
/// A split must be able to move the value by this share of its distance from the threshold.
inline constexpr double notable_share = 0.3;
/// Each split thins the rows. A hypothesis that needs more waits for the learner.
inline constexpr int most_splits = 3;
/// Longer triggers are left to the replays.
inline constexpr std::size_t longest_context = 8;

// Measurements.

/// The classes of an edge's amounts under a reward. Their means are exact, and they keep 98% of the variance.
inline constexpr double amount_classes = 12;
/// Under a deadline, a usual amount is this many units of the total, so rounding moves it by about 2%.
inline constexpr double levels_per_amount = 24;
/// Each level is a copy of the hypothesis, which is solved many times for each batch.
inline constexpr double most_levels = 2000;
inline constexpr double most_deadline_transitions = 40'000;

// The long run.

/// It is first verified as the mean of so many steps after a reset. The window grows while long runs or the
/// model's own long run disagree with that.
inline constexpr std::uint32_t first_window = 100;
inline constexpr std::uint32_t window_growth = 4;
inline constexpr std::uint32_t last_window = 6400;
/// A long run is this many windows, of which the first half is not counted.
inline constexpr std::uint32_t windows_per_long_run = 10;
/// The model's best strategy makes so many before a verdict stays below the threshold, and half as many
/// before it crosses. Runs that disagree are repeated up to the second number, as it may be chance.
inline constexpr std::size_t least_long_runs = 4;
inline constexpr std::size_t most_long_runs = 6;
/// How many steps the usual amount on the way into a state is worth, against those of one transition.
inline constexpr double usual_amount_weight = 5;

// Bets.

/// The most of its wealth that a bet puts at risk, so that one run cannot ruin a test.
inline constexpr double greatest_risk = 0.8;
/// The replays' part of the error rate. They win fast or not at all, so a small part costs them little.
inline constexpr double replays_share_of_error = 0.15;
/// The model's forecast may be wrong in its graph, so it never outweighs more test runs than this. For a
/// reward it gives the mean but not the spread, which only runs can show.
inline constexpr double most_forecast_runs = 1000;
inline constexpr double most_reward_forecast_runs = 5;
/// The first test runs carry no stake. They are cheap, and a first model loses most of its bets.
inline constexpr double unstaked_steps = 200;
/// How long a test run goes on where the model says that it stays for ever: past a retry counter or a timer.
inline constexpr std::uint32_t lingering_steps = 100;

// Sharing out the steps.

/// A verdict comes up to two batches late, so they stay a small part of the steps so far.
inline constexpr double batch_share = 0.04;
inline constexpr std::size_t least_batch_steps = 40;
/// With several instances, a batch has at least so many steps for each run that it should hold.
inline constexpr std::size_t least_steps_per_run = 8;
/// Where bad runs are common, replaying them takes no more than this share of the steps.
inline constexpr double replays_share_of_steps = 0.08;
/// Shrinking may take these steps, and this share of those before it.
inline constexpr double least_shrinking_steps = 600;
inline constexpr double shrinking_share = 0.15;
/// Beyond the usual depth, an input that is none of the last few adds this to its novelty.
inline constexpr std::size_t recent_inputs = 3;
inline constexpr double worth_of_change = 0.1;
/// The part of the search that goes to swarms, streaks and cycles drawn at random. The cycles that
/// must be made get twice that.
inline constexpr double monotony_share = 0.25;
/// The kinds of cycle take turns by these, against 1 for bursts and for ways round the model.
inline constexpr double input_weight = 16;
inline constexpr double pair_weight = 5;
inline constexpr double input_weight_elsewhere = 3;
inline constexpr double pair_weight_elsewhere = 0.5;
inline constexpr double full_swarm_weight = 8;
inline constexpr double swarm_weight = 2;
/// A cycle that was made once waits this many times as long for another run.
inline constexpr double later_turn = 8;
/// Of the rest, the part that goes back to rare steps, while the model has no good way to them.
inline constexpr double retracing_share = 0.5;
/// Of the hunts, the most that goes to dwell tests until the search has had its least steps.
inline constexpr double dwelling_share = 0.5;
/// They get less where no step has these odds of going wrong, as a single bad run then stands out.
inline constexpr double masking_odds = 0.04;
/// Against 1 for test runs and 1 for the strongest alternative.
inline constexpr double search_share = 3;
inline constexpr double exploring_share = 0.2;
inline constexpr double refining_share = 4;
/// Among hundreds of barely tried rows some always look promising, and a batch of test runs refutes only one
/// strategy. So exploring gains up to this share, and half of it at so many rows.
inline constexpr double most_thinness_share = 24;
inline constexpr double many_thin_rows = 1500;
/// Random steps after a surprise from which a strategy cannot recover. They show the learner where it led.
inline constexpr std::uint32_t steps_when_lost = 4;

}  // namespace assay::blackbox
