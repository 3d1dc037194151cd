//! The best play under a discount, within a deadline and in the long run. Small processes with several
//! closed classes, ties, periods and amounts of both signs are held against all policies in fractions.

use dashu_base::Abs;
use dashu_ratio::RBig;
use firstpass::{
    Budget, Chain, Method, Model, Objective, Options, Prepared, Quantity, Query, Request, Step,
};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::dense::solved;
use crate::support::{by, seeded, written};

#[derive(Clone, Debug)]
struct Action {
    /// The state after the last is the ending.
    to: Vec<(usize, u64)>,
    turns: u32,
    pay: i32,
}

type Process = Vec<Vec<Action>>;

/// State 0 always takes time, and every action that takes none may lead there.
fn process() -> impl Strategy<Value = Process> {
    let turns = prop::sample::select(vec![vec![1], vec![1], vec![0, 1, 1, 2]]);
    (1..5_usize, turns).prop_flat_map(|(states, turns)| {
        let weight = prop::sample::select(&[1, 1, 1, 2, 1_000_000][..]);
        let pay = prop::sample::select(&[0, 0, 1, 1, -1, 3][..]);
        let action = (vec((0..=states, weight), 1..3), prop::sample::select(turns), pay);
        let action = action.prop_map(|(to, turns, pay)| Action { to, turns, pay });
        vec(vec(action, 1..4), states).prop_map(|mut process: Process| {
            for action in &mut process[0] {
                action.turns = action.turns.max(1);
            }
            for action in process.iter_mut().flatten().filter(|action| action.turns == 0) {
                action.to.push((0, 1));
            }
            process
        })
    })
}

/// Every action takes one turn, and they are so many that a discount rules most of them out at once.
fn process_of_many_actions() -> impl Strategy<Value = Process> {
    (1..3_usize).prop_flat_map(|states| {
        let weight = prop::sample::select(&[1, 1, 2, 1_000_000][..]);
        let pay = prop::sample::select(&[0, 1, 1, -1, 3, -7][..]);
        let action = (vec((0..=states, weight), 1..3), pay);
        vec(vec(action.prop_map(|(to, pay)| Action { to, turns: 1, pay }), 12..15), states)
    })
}

/// A first state leads to all others, so that the pay and the ending exist.
fn model(process: &Process) -> Model {
    let step = |state: &Option<usize>| match *state {
        None => Step::to((0..=process.len()).map(|state| (Some(state), 1))).earning("pay", 0),
        Some(state) if state == process.len() => Step::end("win"),
        Some(state) => Step::choose(process[state].iter().enumerate().map(|(index, action)| {
            let step = Step::to(action.to.iter().map(|&(to, weight)| (Some(to), weight)));
            (index.to_string(), step.lasting(action.turns).earning("pay", action.pay))
        })),
    };
    let (chain, keys) = Chain::explore(None, &Budget::default(), step).unwrap();
    let name = |key: &Option<usize>| key.map_or("all".to_owned(), |state| state.to_string());
    chain.with_names(keys.iter().map(name)).unwrap().into()
}

fn query(name: &str, is_maximum: bool) -> Query {
    let mut query = Query::default();
    query.start = Some("0".to_owned());
    let name = name.to_owned();
    query.objective =
        Some(if is_maximum { Objective::Maximize(name) } else { Objective::Minimize(name) });
    query
}

/// Each policy, as the action of each state.
fn policies(process: &Process) -> Vec<Vec<&Action>> {
    process.iter().fold(vec![Vec::new()], |all, actions| {
        let longer = |policy: &Vec<_>| {
            Vec::from_iter(actions.iter().map(|own| [&policy[..], &[own]].concat()))
        };
        all.iter().flat_map(longer).collect()
    })
}

impl Action {
    fn chance(&self, target: usize) -> RBig {
        let weight = |wanted: Option<usize>| {
            let entries = self.to.iter().filter(|entry| wanted.is_none_or(|own| own == entry.0));
            RBig::from(entries.map(|entry| entry.1).sum::<u64>())
        };
        weight(Some(target)) / weight(None)
    }

    fn mean(&self, values: &[RBig]) -> RBig {
        (0..values.len()).fold(RBig::ZERO, |sum, to| sum + self.chance(to) * &values[to])
    }

    /// What takes no time earns in the turn before.
    fn earned(&self, factor: &RBig) -> RBig {
        if self.turns == 0 { RBig::from(self.pay) / factor } else { self.pay.into() }
    }
}

/// Solves `x[s] = own(s) + share(s) (P x)[s]` under a policy, where the ending is worth `end`.
fn values(
    policy: &[&Action],
    end: &RBig,
    own: impl Fn(usize) -> RBig,
    share: impl Fn(usize) -> RBig,
) -> Vec<RBig> {
    let states = policy.len();
    let entry = |from: usize, to: usize| {
        RBig::from(u8::from(from == to)) - share(from) * policy[from].chance(to)
    };
    let matrix = (0..states).map(|from| (0..states).map(|to| entry(from, to)).collect()).collect();
    let side = (0..states).map(|from| own(from) + share(from) * policy[from].chance(states) * end);
    [solved(matrix, side.collect()), vec![end.clone()]].concat()
}

/// The best of each state's values over all policies.
fn best(process: &Process, is_maximum: bool, of: impl Fn(&[&Action]) -> Vec<RBig>) -> Vec<RBig> {
    let better = |(a, b): (RBig, RBig)| if is_maximum { a.max(b) } else { a.min(b) };
    let all = policies(process).into_iter().map(|policy| of(&policy));
    all.reduce(|a, b| a.into_iter().zip(b).map(better).collect()).unwrap()
}

fn power(factor: &RBig, turns: u32) -> RBig {
    factor.pow(turns as _)
}

/// The best values by the turns left: of the pay, or else of the chance to win.
fn layers(
    process: &Process,
    is_pay: bool,
    is_maximum: bool,
    factor: &RBig,
    turns: u32,
) -> Vec<Vec<RBig>> {
    let end = RBig::from(u8::from(!is_pay));
    let mut layers: Vec<Vec<RBig>> = Vec::new();
    for left in 0..=turns {
        let own = |action: &Action| {
            let earns = is_pay && (left > 0 || action.turns == 0);
            let later = (action.turns > 0 && action.turns <= left).then(|| {
                power(factor, action.turns) * action.mean(&layers[(left - action.turns) as usize])
            });
            later.unwrap_or_default() + if earns { action.earned(factor) } else { RBig::ZERO }
        };
        let layer = best(process, is_maximum, |policy| {
            values(
                policy,
                &end,
                |state| own(policy[state]),
                |state| u8::from(policy[state].turns == 0).into(),
            )
        });
        layers.push(layer);
    }
    layers
}

/// The average pay for each turn under a policy, from each state.
fn gains(policy: &[&Action]) -> Vec<RBig> {
    let states = policy.len();
    let mut leads = Vec::from_iter((0..states).map(|from| {
        Vec::from_iter((0..=states).map(|to| policy[from].to.iter().any(|entry| entry.0 == to)))
    }));
    for via in 0..states {
        for from in 0..states {
            for to in 0..=states {
                leads[from][to] |= leads[from][via] && leads[via][to];
            }
        }
    }
    let is_recurrent = |state: usize| {
        (0..=states).all(|to| !leads[state][to] || (to < states && leads[to][state]))
    };
    // A round trip from a recurrent state earns so much, and takes so long.
    let gain = |anchor: usize| {
        let is_on_the_way = |state: usize| state != anchor && leads[anchor][state];
        let round_trip = |of: fn(&Action) -> i64| {
            let own = |state: usize| {
                if is_on_the_way(state) { of(policy[state]).into() } else { RBig::ZERO }
            };
            let until =
                values(policy, &RBig::ZERO, own, |state| u8::from(is_on_the_way(state)).into());
            RBig::from(of(policy[anchor])) + policy[anchor].mean(&until)
        };
        round_trip(|action| action.pay.into()) / round_trip(|action| action.turns.into())
    };
    let own = |state| if is_recurrent(state) { gain(state) } else { RBig::ZERO };
    values(policy, &RBig::ZERO, own, |state| u8::from(!is_recurrent(state)).into())
}

/// The bounds hold the `truth`, and are narrow beside it or beside the amounts.
#[track_caller]
fn assert_holds(quantity: &Quantity, truth: &RBig, method: Method) {
    let json = serde_json::json!(quantity);
    let [lower, upper] = ["lower", "upper"].map(|key| written(&json[key]));
    assert!(lower <= *truth && *truth <= upper, "{truth} is outside {json}");
    assert!((upper - lower) * RBig::from(100_000) <= truth.clone().abs() + RBig::ONE, "{json}");
    let exact = quantity.exact().map(|exact| exact.to_string());
    assert_eq!(exact, (method == Method::Exact).then(|| truth.to_string()), "{json}");
}

/// The best of the other actions of a state falls short of its `value` by the margin.
fn margin(actions: &[Action], choice: &str, value: &RBig, worth: impl Fn(&Action) -> RBig) -> RBig {
    let taken: usize = choice.parse().unwrap();
    assert_eq!(worth(&actions[taken]), *value);
    let others = actions.iter().enumerate().filter(|own| own.0 != taken);
    others.map(|(_, action)| (worth(action) - value).abs()).min().unwrap()
}

/// The `value` of a state in the money of the first turn in which it can earn. The `factor` is that of a turn.
fn in_first_turn(process: &Process, state: usize, value: &RBig, factor: &RBig) -> RBig {
    fn earns_at_once(process: &Process, state: usize, steps: usize) -> bool {
        let mut instant = process.get(state).into_iter().flatten().filter(|own| own.turns == 0);
        let leads_on =
            |own: &Action| own.to.iter().any(|to| earns_at_once(process, to.0, steps - 1));
        instant.any(|own| own.pay != 0 || (steps > 0 && leads_on(own)))
    }
    if earns_at_once(process, state, process.len()) { value * factor } else { value.clone() }
}

fn checked(options: &Options) -> Options {
    let mut options = options.clone();
    options.check = true;
    options
}

fn assert_best_under_a_discount(process: Process, is_maximum: bool, rate: &str) {
    let factor = RBig::ONE / (RBig::ONE + written(&rate.into()));
    let truth = best(&process, is_maximum, |policy| {
        values(
            policy,
            &RBig::ZERO,
            |state| policy[state].earned(&factor),
            |state| power(&factor, policy[state].turns),
        )
    });
    let model = model(&process);
    let prepared = Prepared::with_query(&model, &query("pay", is_maximum)).unwrap();
    for method in [Method::Auto, Method::Exact] {
        let mut options = by(method);
        options.request.discount = Some(rate.parse().unwrap());
        let mut all = options.clone();
        all.request.all = true;
        for decision in prepared.policy(&all).unwrap().decisions {
            let state: usize = decision.state.parse().unwrap();
            let unit = in_first_turn(&process, state, &RBig::ONE, &factor);
            let worth = |action: &Action| {
                action.earned(&factor) + power(&factor, action.turns) * action.mean(&truth)
            };
            assert_holds(&decision.value, &(&truth[state] * &unit), method);
            let margin = margin(&process[state], &decision.choice, &truth[state], worth) * unit;
            let json = serde_json::json!(decision.margin);
            assert!(
                written(&json["lower"]) <= margin && margin <= written(&json["upper"]),
                "{json}"
            );
        }
        options.request.query.reward = Some("pay".to_owned());
        let solution = prepared.solve(&options).unwrap();
        assert_holds(solution.optimum.as_ref().unwrap(), &truth[0], method);
        assert_holds(solution.reward.as_ref().unwrap(), &truth[0], method);
        for row in prepared.states(&options).unwrap().rows().filter(|row| row.state != "all") {
            let state = row.state.parse().unwrap();
            let truth = &in_first_turn(&process, state, &truth[state], &factor);
            assert_holds(row.optimum.unwrap(), truth, method);
            assert_holds(row.reward.unwrap(), truth, method);
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn under_a_discount(process in process(), is_maximum: bool, rate in prop::sample::select(&["1/10", "1", "1e-9"][..])) {
        assert_best_under_a_discount(process, is_maximum, rate);
    }

    #[test]
    fn among_many_actions(process in process_of_many_actions(), is_maximum: bool, rate in prop::sample::select(&["1/10", "1", "1e-5"][..])) {
        assert_best_under_a_discount(process, is_maximum, rate);
    }

    #[test]
    fn within_a_deadline(process in process(), is_pay: bool, is_maximum: bool, is_discounted: bool, turns in 0..5_u32) {
        let factor = if is_pay && is_discounted { RBig::from(4) / RBig::from(5) } else { RBig::ONE };
        let layers = layers(&process, is_pay, is_maximum, &factor, turns);
        let truth = &layers[turns as usize];
        let model = model(&process);
        let prepared = Prepared::with_query(&model, &query(if is_pay { "pay" } else { "win" }, is_maximum)).unwrap();
        for method in [Method::Auto, Method::Exact] {
            let mut options = by(method);
            options.request.within = Some(u64::from(turns).into());
            options.request.discount = (is_pay && is_discounted).then(|| "1/4".parse().unwrap());
            let mut all = options.clone();
            all.request.all = true;
            for decision in prepared.policy(&all).unwrap().decisions {
                let state: usize = decision.state.parse().unwrap();
                let is_instant = process[state].iter().all(|action| action.turns == 0);
                let Some(left) = decision.turns_left.filter(|_| !is_instant) else { continue };
                let value = in_first_turn(&process, state, &layers[left as usize][state], &factor);
                assert_holds(&decision.value, &value, method);
            }
            options.request.query.reward = Some("pay".to_owned());
            let solution = prepared.solve(&options).unwrap();
            let within = solution.within.unwrap();
            assert_holds(solution.optimum.as_ref().unwrap(), &truth[0], method);
            assert_holds(if is_pay { within.reward.as_ref().unwrap() } else { &within.probability }, &truth[0], method);
            for row in prepared.states(&options).unwrap().rows().filter(|row| row.state != "all") {
                let state = row.state.parse().unwrap();
                let value = in_first_turn(&process, state, &truth[state], &factor);
                assert_holds(row.optimum.unwrap(), &value, method);
            }
        }
    }

    #[test]
    fn a_late_deadline_changes_nothing_under_a_discount(mut process in process(), is_maximum: bool) {
        for action in process.iter_mut().flatten() {
            action.turns = action.turns.max(1);
            action.to.retain(|to| to.1 <= 2);
            action.to.push((0, 1));
        }
        // What is left after 1e15 turns is far below the width of any bound.
        let factor = RBig::from(2) / RBig::from(3);
        let truth = best(&process, is_maximum, |policy| {
            values(policy, &RBig::ZERO, |state| policy[state].earned(&factor), |state| power(&factor, policy[state].turns))
        });
        let mut options = by(Method::Auto);
        options.request.query = query("pay", is_maximum);
        options.request.discount = Some("1/2".parse().unwrap());
        options.request.within = Some(1_000_000_000_000_000_u64.into());
        let solution = firstpass::solve(&model(&process), &options).unwrap();
        assert_holds(&solution.optimum.unwrap(), &truth[0], Method::Auto);
    }

    #[test]
    fn a_late_deadline_pays_the_best_average(mut process in process(), is_maximum: bool) {
        for action in process.iter_mut().flatten() {
            action.turns = action.turns.max(1);
            action.to.iter_mut().for_each(|to| to.1 = to.1.min(2));
        }
        // The total differs from the turns times the best gain by a bias, which is small here.
        let turns = 1_000_000_000_000_u64;
        let truth = &best(&process, is_maximum, gains)[0] * RBig::from(turns);
        prop_assume!(truth != RBig::ZERO);
        let mut options = by(Method::Auto);
        options.request.query = query("pay", is_maximum);
        options.request.within = Some(turns.into());
        let optimum = firstpass::solve(&model(&process), &options).unwrap().optimum.unwrap();
        prop_assert!((optimum.value() - truth.to_f64().value()).abs() < 1e3, "{optimum:?}");
        prop_assert!(optimum.relative_width() < Some(1e-6), "{optimum:?}");
    }

    #[test]
    fn in_the_long_run(process in process(), is_maximum: bool) {
        let truth = best(&process, is_maximum, gains);
        let model = model(&process);
        let prepared = Prepared::with_query(&model, &query("pay", is_maximum)).unwrap();
        for method in [Method::Auto, Method::Exact] {
            let mut options = by(method);
            let mut all = options.asking(Request::default());
            all.request.all = true;
            all.request.long_run = true;
            for decision in prepared.policy(&all).unwrap().decisions {
                assert_holds(&decision.value, &truth[decision.state.parse::<usize>().unwrap()], method);
            }
            options.request.query.reward = Some("pay".to_owned());
            let steady = prepared.steady(&options).unwrap();
            assert_holds(&steady.optimum.unwrap(), &truth[0], method);
            assert_holds(&steady.reward_per_turn.unwrap(), &truth[0], method);
        }
    }
}

#[test]
fn a_late_deadline_is_answered_where_the_play_alternates() {
    // Slow steps pay best, so the quick one that may win is left for the end, where parity decides.
    let quick = Action { to: vec![(1, 1), (0, 1)], turns: 1, pay: 1 };
    let slow = Action { to: vec![(0, 1)], turns: 2, pay: 1 };
    let model = model(&vec![vec![quick, slow]]);
    for turns in [1_000_000_000_000_u64, 1_000_000_000_001] {
        let mut options = by(Method::Auto);
        options.request.query = query("pay", true);
        options.request.discount = Some("1/2".parse().unwrap());
        options.request.within = Some(turns.into());
        let solution = firstpass::solve(&model, &options).unwrap();
        // 1 + 4/9 + 16/81 + ...
        assert_holds(&solution.optimum.unwrap(), &(RBig::from(9) / RBig::from(5)), Method::Auto);
    }
}

#[test]
fn a_near_tie_is_settled_among_many_states() {
    // Either action leads round a ring to the win. The first is lost 2 times in 1e17, and the second once.
    let (states, ever) = (400, 100_000_000_000_000_000);
    let action = |to: Vec<(usize, u64)>| Action { to, turns: 1, pay: 0 };
    let lost = states - 1;
    let mut process = Vec::from_iter((1..lost).map(|to| vec![action(vec![(to, 1)])]));
    process[0] = [2, 1].map(|risk| action(vec![(1, ever - risk), (lost, risk)])).into();
    process.push(vec![action(vec![(0, 1), (states, 1)])]);
    process.push(vec![action(vec![(lost, 1)])]);
    let mut options = by(Method::Auto);
    options.request.query = query("win", true);
    let never = firstpass::solve(&model(&process), &options).unwrap().never_probability;
    // A walk takes two laps on average.
    assert!((never.value() / 2e-17 - 1.0).abs() < 1e-6, "{never}");
}

#[test]
fn a_total_grows_up_to_a_late_deadline() {
    // State 0 pays 1 a turn, or moves on for nothing to state 1, which pays 3 and comes back half of the time.
    let action = |to: &[(usize, u64)], pay| Action { to: to.to_vec(), turns: 1, pay };
    let first = vec![action(&[(0, 1)], 1), action(&[(1, 1)], 0)];
    let model = model(&vec![first, vec![action(&[(0, 1), (1, 1)], 3)]]);
    let mut options = by(Method::Auto);
    options.request.query = query("pay", true);
    options.request.within = Some(1_000_000_000_u64.into());
    let optimum = firstpass::solve(&model, &options).unwrap().optimum.unwrap();
    // With one turn left the values are 1 and 3. Each further turn adds 2 to x0 / 3 + 2 x1 / 3, and x1 - x0 stays 2.
    assert_holds(&optimum, &RBig::from(1_999_999_999), Method::Auto);
    assert!(optimum.relative_width() < Some(1e-12));
}

#[test]
fn a_late_deadline_is_answered_whatever_the_period() {
    for period in [13, 52, 365] {
        // A lap pays 1 as it begins, and waiting pays nothing.
        let step = |to, pay| Action { to: vec![(to, 1)], turns: 1, pay };
        let mut process = Vec::from_iter((1..=period).map(|to| vec![step(to % period, 0)]));
        process[0] = vec![step(0, 0), step(1, 1)];
        let mut options = by(Method::Auto);
        options.request.query = query("pay", true);
        options.request.within = Some(1_000_000_000_000_u64.into());
        let optimum = firstpass::solve(&model(&process), &options).unwrap().optimum.unwrap();
        let laps = 1_000_000_000_000_u64.div_ceil(period as u64);
        assert_holds(&optimum, &laps.into(), Method::Auto);
        assert!(optimum.relative_width() < Some(1e-12));
    }
}

#[test]
fn a_late_deadline_is_answered_where_a_turn_can_go_round() {
    // Rolling again wins 2 times in 3, and the quick way out half of the time.
    let again = Action { to: vec![(1, 3), (3, 2), (2, 1)], turns: 0, pay: 0 };
    let quick = Action { to: vec![(3, 1), (2, 1)], turns: 0, pay: 0 };
    let step = |to| vec![Action { to: vec![(to, 1)], turns: 1, pay: 0 }];
    let model = model(&vec![step(1), vec![again, quick], step(2)]);
    let mut options = by(Method::Auto);
    options.request.query = query("win", true);
    options.request.within = Some(1_000_000_000_000_u64.into());
    let optimum = firstpass::solve(&model, &options).unwrap().optimum.unwrap();
    assert_holds(&optimum, &(RBig::from(2) / RBig::from(3)), Method::Auto);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn value_iteration_agrees(mut process in process(), is_maximum: bool) {
        prop_assume!(process.iter().any(|actions| actions.len() > 1));
        for (_, weight) in process.iter_mut().flatten().flat_map(|action| &mut action.to) {
            *weight = (*weight).min(3);
        }
        let model = model(&process);
        let prepared = Prepared::with_query(&model, &query("pay", is_maximum)).unwrap();
        let mut checks = vec![prepared.steady(&checked(&Options::default())).unwrap().check];
        for (within, discount) in [(Some(4), None), (None, Some("0.1")), (Some(3), Some("0.1"))] {
            let mut options = Options::default();
            options.request.within = within.map(Into::into);
            options.request.discount = discount.map(|rate| rate.parse().unwrap());
            checks.push(prepared.solve(&checked(&options)).unwrap().check);
        }
        for check in checks.into_iter().flatten() {
            prop_assert!(check.agrees && check.differences.iter().any(|own| own.quantity == "optimum"), "{:?}", check);
        }
    }
}
