//! What counts in which turn, under the best play.

use crate::support::{Run, run};

/// A turn passes, and then a choice that takes no time pays 4 or 1.
const MID_TURN: &str = "@type: MDP\n@parameters\n\n@reward_models\nturns r\n@nr_states\n3\n@nr_choices\n4\n@model\n\
    state 0 [1, 0] init\naction go [0, 0]\n1 : 1\n\
    state 1 [0, 0]\naction a [0, 4]\n2 : 1\naction b [1, 1]\n2 : 1\n\
    state 2 [1, 0] end\naction stay [0, 0]\n2 : 1\n";
const SHORT: &str =
    "state,action,next,p,cost\nA,cheap,B,1,1\nA,dear,C,1,5\nB,go,end,1,1\nC,go,end,1,1\n";
/// From `worn`, a third of the steps mend it if that is tried.
const MACHINE: &str = "state,action,next,p\nnew,keep,worn,1\nworn,keep,worn,1\nworn,mend,new,1/3\nworn,mend,worn,2/3\n";

fn ask(command: &str, input: &str) -> Run {
    run(&Vec::from_iter(command.split(' ').chain(["-", "--json"])), input)
}

#[test]
fn a_state_in_mid_turn_is_valued_in_the_money_of_that_turn() {
    let flags = "--format drn --maximize r --discount 1 --exact";
    for deadline in ["", " --within 3"] {
        let states = ask(&format!("states {flags} --reward r{deadline}"), MID_TURN).json();
        for state in [0, 1] {
            assert_eq!(states["states"][state]["optimum"]["exact"], "4");
            assert_eq!(states["states"][state]["reward"]["exact"], "4");
        }
    }
    let policy = ask(&format!("policy {flags}"), MID_TURN).json();
    assert_eq!(policy["decisions"][0]["value"]["exact"], "4");
    assert_eq!(policy["decisions"][0]["margin"]["exact"], "7/2");
}

#[test]
fn a_deadline_past_the_longest_play_costs_nothing() {
    let cost = ask("solve --format csv --minimize cost --within 1e15 --exact", SHORT).json();
    assert_eq!(cost["optimum"]["exact"], "2");
    for (turns, chance) in [(1, 0.0), (2, 1.0)] {
        let json =
            ask(&format!("solve --format csv --maximize end --within {turns}"), SHORT).json();
        assert_eq!(json["optimum"]["lower"], chance);
        assert_eq!(json["within"]["probability"]["lower"], chance);
    }
}

#[test]
fn a_state_as_the_objective_of_steady_is_a_doubt() {
    ask("steady --format csv --maximize new", MACHINE).assert_fails(2, &["--reward", "--target"]);
    let share = ask("steady --format csv --maximize new --reward new --exact", MACHINE).json();
    assert_eq!(share["optimum"]["exact"], "1/4");
}

#[test]
fn a_check_is_not_misled_by_a_fair_bet_or_by_a_rare_step() {
    let fair = "goal = 1\nmaximize = 'gold'\ntotals = ['gold']\n\
        die.choose = { bet = ['+1, gold += 3', 'gold -= 1', 'gold -= 2'], quit = '+1, gold -= 1' }";
    assert_eq!(ask("solve --check", fair).json()["check"]["agrees"], true);
    let slow = "state,action,next,p,r\nA,x,A,1,1\nA,y,A,0.99999,0\nA,y,B,1e-5,0\nB,z,B,1,2\n";
    let json = ask("steady --format csv --maximize r --check --exact", slow).json();
    assert_eq!(json["optimum"]["exact"], "2");
}

#[test]
fn coordinates_that_differ_in_a_space_are_a_doubt() {
    let grid = "from,to,p\n\"(0, 0)\",\"(0, 1)\",1\n\"(0, 1)\",\"(0,0)\",1\n";
    ask("solve --format csv", grid).assert_fails(2, &["may be one state or two"]);
}

/// Staying never ends, but the best play within five turns retires at once.
#[test]
fn a_finish_is_certain_if_the_best_play_makes_it_so() {
    let career =
        "state,action,next,p,pay\nwork,stay,work,1,3\nwork,retire,old,1,0\nold,rest,old,1,4\n";
    let json = ask("solve --format csv --maximize pay --within 5", career).json();
    assert_eq!(json["within"]["probability"]["lower"], 1.0);
    let gamble = "state,action,next,p\nA,try,A,1e-30\nA,try,won,1\nA,wait,A,1\n";
    let json = ask("solve --format csv --maximize won --within 3", gamble).json();
    assert!(json["within"]["probability"]["lower"].as_f64().unwrap() < 1.0);
}
