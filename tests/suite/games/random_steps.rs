//! On random boards with steps, locals, dice, arrays and players, the compiler and the DP agree.

use firstpass::{Board, ErrorKind, Method, solve};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{by, seeded};

/// `N` stands for the number of the innermost `for`, and `OTHER` for a neighbour.
fn action() -> impl Strategy<Value = String> {
    let motions =
        ["stay", "stay", "+1", "+2", "+d2", "+x", "+N", "-1", "+d2 + d2 - 1", "goto sum(r) % 4"];
    let changes = [
        "",
        "",
        ", let x = d3 - 1",
        ", let x = (x + N) % 3",
        ", let r = pool(1 + p[0], d2)",
        ", let f = cell / 2",
        ", a += 1 - 2 * (d2 == 1)",
        ", p[N % 2] = 1 - p[N % 2]",
        ", p[x % 2] += 1, p[1] -= count(r, 2)",
        ", gold += f + sum(r)",
        ", OTHERa = -a",
    ];
    let riders = ["", "", "", "", "", "", ", again", ", skip", ", end out"];
    (select(motions.to_vec()), select(changes.to_vec()), select(riders.to_vec()))
        .prop_map(|(motion, change, rider)| format!("'{motion}{change}{rider}'"))
}

fn rule(in_move: bool) -> impl Strategy<Value = String> {
    let rolled =
        if in_move { ["'+roll'", "'+roll, let x = roll % 3'"] } else { ["'d2'", "'d(2 + p[0])'"] };
    let leaf = prop_oneof![4 => action(), 1 => select(rolled.to_vec()).prop_map(str::to_owned)];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let condition = || select(&["x", "a >= 0", "N != 1", "1 in p", "2 not in r", "f > 1/2"][..]);
        let guarded = (select(&["0..1", "1..x", "p[0]..1"][..]), condition(), inner.clone()).prop_map(
            |(range, condition, rule)| {
                let name = format!("i{}", rule.matches("for").count());
                format!("{{ for = '{name} in {range}', when = '{condition}', do = {rule} }}").replace('N', &name)
            },
        );
        prop_oneof![
            3 => vec(inner.clone(), 2..4).prop_map(|steps| format!("{{ steps = [{}] }}", steps.join(", "))),
            1 => guarded.clone(),
            1 => guarded.clone().prop_map(|face| format!("[{face}, '+1']")),
            1 => (condition(), inner.clone()).prop_map(|(condition, rule)| format!("{{ steps = [{{ when = '{condition}', do = {rule} }}] }}")),
            2 => (guarded, inner).prop_map(|(option, rule)| format!("{{ choose = [{option}, {{ when = 'a < 1', do = '+1' }}], else = {rule} }}")),
        ]
    })
}

fn game_text() -> impl Strategy<Value = String> {
    let keys = (
        select(
            &[
                "maximize = 'goal'\ngoal = 6",
                "minimize = 'turns'\ngoal = 5",
                "players = 2\ngoal = 3",
            ][..],
        ),
        select(&["finish", "stay", "bounce", "reroll"][..]),
        any::<[bool; 2]>(),
    );
    let rules =
        (vec(rule(false), 1..3), prop::option::of(rule(true)), btree_map(1..4, rule(false), 0..3));
    (keys, rules).prop_map(|((head, overshoot, [chain, sorted]), (steps, motion, cells))| {
        let motion = motion.map(|rule| format!("move = {rule}\n")).unwrap_or_default();
        let cells: String = cells.iter().map(|(cell, rule)| format!("{cell} = {rule}\n")).collect();
        let lets = "{ when = 'a > 1', do = 'let x = 0, let f = 0, let r = []' }";
        let text = format!(
            "{head}\novershoot = '{overshoot}'\nchain = {chain}\ntotals = ['gold']\n\
             counters = {{ a = {{ min = -1, max = 1 }}, p = {{ size = 2, max = 1, sorted = {sorted} }} }}\n\
             turn = [{lets}, {{ 'end out' = 1, stay = 4 }}, {}]\n{motion}[cells]\n{cells}[endings]\n'a + p[1] == 2' = 'win'\n",
            steps.join(", ")
        );
        text.replace("OTHER", if head.starts_with("players") { "rival." } else { "" }).replace('N', "1")
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_steps_and_their_chain_agree(text in game_text()) {
        let mut options = by(Method::Auto);
        options.check = true;
        options.request.within = text.starts_with("min").then(|| 3.into());
        let board = text.parse::<Board>();
        prop_assume!(!board.as_ref().is_err_and(|error| error.to_string().contains("cannot go back")));
        match solve(&board.unwrap().into(), &options) {
            Ok(solution) => prop_assert!(solution.check.as_ref().unwrap().agrees, "{:#?}", solution.check),
            Err(error) => {
                let is_loop = ["for ever", "set each other off", "under way", "endless play"].iter().any(|words| error.to_string().contains(words));
                prop_assert!(is_loop && text.contains("chain = true") && error.kind() != ErrorKind::Accuracy, "{error}");
            }
        }
    }
}
