//! Small decision processes, full of ties, free loops, traps and tiny chances, against a search of all
//! policies in fractions.

use dashu_ratio::RBig;
use firstpass::{Budget, Chain, Method, Objective, Prepared, Quantity, Query, Step};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::dense::totals;
use crate::support::{by, seeded, written};

/// Its successors with their weights, its turns and its pay. The two states after the last are endings.
type Action = (Vec<(usize, u64)>, u32, i32);

fn process() -> impl Strategy<Value = Vec<Vec<Action>>> {
    let pays =
        prop::sample::select(vec![vec![0, 0, 1, 2], vec![0, 0, 0, -1], vec![0, 0, 1, -1, 3]]);
    (1..6_usize, pays).prop_flat_map(|(states, pays)| {
        let weight = prop::sample::select(&[1, 1, 2, 1_000_000_000_000][..]);
        let action = (vec((0..states + 2, weight), 1..4), 0..3_u32, prop::sample::select(pays));
        vec(vec(action, 1..4), states)
    })
}

/// The transition matrix of a policy.
fn chances(process: &[Vec<Action>], policy: &[usize]) -> Vec<Vec<RBig>> {
    let mut chances = vec![vec![RBig::ZERO; process.len() + 2]; process.len() + 2];
    for (state, actions) in process.iter().enumerate() {
        let successors = &actions[policy[state]].0;
        let total: u64 = successors.iter().map(|entry| entry.1).sum();
        for &(to, weight) in successors {
            chances[state][to] += RBig::from(weight) / RBig::from(total);
        }
    }
    chances
}

/// The chance to win, whether finishing is certain, and if so the turns and the pay.
fn worth(process: &[Vec<Action>], policy: &[usize]) -> (RBig, Option<[RBig; 2]>) {
    let states = process.len();
    let taken = Vec::from_iter(process.iter().zip(policy).map(|(actions, &index)| &actions[index]));
    let chances = chances(process, policy);
    let from_start = |cost: &dyn Fn(usize) -> i64| {
        totals(&chances, Vec::from_iter((0..states + 2).map(|state| cost(state).into())))
            .swap_remove(0)
    };
    let is_certain = from_start(&|state| i64::from(state >= states)) == RBig::ONE;
    let sum = |of: fn(&Action) -> i64| {
        from_start(&|state| taken.get(state).map_or(0, |action| of(action)))
    };
    (
        from_start(&|state| i64::from(state == states)),
        is_certain.then(|| [sum(|action| action.1.into()), sum(|action| action.2.into())]),
    )
}

fn assert_holds(quantity: &Quantity, truth: &RBig, method: Method) {
    let json = serde_json::json!(quantity);
    assert!(
        written(&json["lower"]) <= *truth && *truth <= written(&json["upper"]),
        "{truth} is outside {json}"
    );
    assert!(quantity.relative_width().unwrap() <= 1e-6, "{json}");
    assert_eq!(
        quantity.exact().map(|exact| exact.to_string()),
        (method == Method::Exact).then(|| truth.to_string())
    );
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn the_optimum_is_that_of_the_best_policy(process in process(), aim in 0..3_usize, is_maximum: bool) {
        // The first state of all leads to each, so that the pay and both endings exist.
        let states = process.len();
        let (chain, keys) = Chain::explore(None, &Budget::default(), |state| match *state {
            None => Step::to((0..states + 2).map(|state| (Some(state), 1))).earning("pay", 0),
            Some(state) if state >= states => Step::end(["win", "lose"][state - states]),
            Some(state) => Step::choose(process[state].iter().enumerate().map(|(index, (to, turns, pay))| {
                (index.to_string(), Step::to(to.iter().map(|&(to, weight)| (Some(to), weight))).lasting(*turns).earning("pay", *pay))
            })),
        }).unwrap();
        let model = chain.with_names(keys.iter().map(|key| key.map_or("all".to_owned(), |state| state.to_string()))).unwrap().into();
        let (mut query, name) = (Query::default(), ["turns", "pay", "win"][aim].to_owned());
        (query.start, query.objective) = (Some("0".to_owned()), Some(if is_maximum { Objective::Maximize(name) } else { Objective::Minimize(name) }));

        let policies = process.iter().fold(vec![Vec::new()], |all, actions| {
            all.iter().flat_map(|policy: &Vec<usize>| (0..actions.len()).map(|index| [&policy[..], &[index]].concat())).collect()
        });
        let value = |policy: &Vec<usize>| match worth(&process, policy) {
            (chance, _) if aim == 2 => Some(chance),
            (_, sums) => Some(sums?[aim].clone()),
        };
        let best = if is_maximum { policies.iter().filter_map(value).max() } else { policies.iter().filter_map(value).min() };

        for method in [Method::Auto, Method::Exact] {
            let (prepared, options) = (Prepared::with_query(&model, &query).unwrap(), by(method));
            let solution = prepared.solve(&options).unwrap();
            let mut found = vec![0; states];
            for decision in prepared.policy(&options).unwrap().decisions {
                found[decision.state.parse::<usize>().unwrap()] = decision.choice.parse().unwrap();
            }
            match (&best, &solution.optimum) {
                (None, optimum) => prop_assert_eq!(optimum.as_ref().map(Quantity::is_infinite), (aim == 0).then_some(true)),
                (Some(_), Some(optimum)) if optimum.is_infinite() => {
                    // The play that is returned must then go round a loop that pays, and keep the way out open.
                    prop_assert!(aim < 2 && value(&found).is_none() && (optimum.value() > 0.0) == is_maximum);
                    prop_assert!(loop_pays(&process, &found, aim, is_maximum));
                }
                (Some(best), optimum) => {
                    assert_holds(optimum.as_ref().unwrap(), best, method);
                    let gap = ((value(&found).unwrap() - best).to_f64().value() / best.to_f64().value()).abs();
                    prop_assert!(gap.is_nan() || gap <= if method == Method::Exact { 0.0 } else { 1e-6 }, "off by {gap}");
                    prop_assert!(aim == 2 || !policies.iter().any(|policy| is_safe(&process, policy, &policies) && loop_pays(&process, policy, aim, is_maximum)));
                }
            }
        }
    }
}

fn reached(process: &[Vec<Action>], policy: &[usize], from: usize) -> Vec<usize> {
    let mut states = vec![from];
    for at in 0..process.len() + 2 {
        let Some(actions) = states
            .get(at)
            .and_then(|&state| process.get(state).map(|actions| &actions[policy[state]]))
        else {
            continue;
        };
        for &(to, _) in &actions.0 {
            states.extend((!states.contains(&to)).then_some(to));
        }
    }
    states
}

/// Whether some policy finishes for certain from every state that this one reaches.
fn is_safe(process: &[Vec<Action>], policy: &[usize], policies: &[Vec<usize>]) -> bool {
    let can_end = |policy: &[usize], state| {
        reached(process, policy, state).iter().any(|&state| state >= process.len())
    };
    let is_certain = |state| {
        policies.iter().any(|other| {
            reached(process, other, state).into_iter().all(|state| can_end(other, state))
        })
    };
    reached(process, policy, 0).into_iter().all(is_certain)
}

/// Whether the policy comes to a closed class that gains on average: from a state back to itself.
fn loop_pays(process: &[Vec<Action>], policy: &[usize], aim: usize, is_maximum: bool) -> bool {
    let gain = |state: usize| {
        let (_, turns, pay) = process[state][policy[state]];
        (if aim == 0 { turns as i32 } else { pay }) * if is_maximum { 1 } else { -1 }
    };
    reached(process, policy, 0).into_iter().any(|state| {
        let class = reached(process, policy, state);
        let is_closed = class.iter().all(|&member| {
            member < process.len() && reached(process, policy, member).contains(&state)
        });
        if !is_closed {
            return false;
        }
        // A return to `state` is led to an ending.
        let mut chances = chances(process, policy);
        for row in &mut chances {
            row[process.len()] = std::mem::take(&mut row[state]);
        }
        let mut gains = vec![RBig::ZERO; chances.len()];
        for (member, row) in chances.iter_mut().enumerate() {
            if class.contains(&member) {
                gains[member] = gain(member).into();
            } else {
                row.fill(RBig::ZERO);
            }
        }
        totals(&chances, gains)[state] > RBig::ZERO
    })
}
