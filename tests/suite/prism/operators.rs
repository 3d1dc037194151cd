//! Each operator, against closed forms.

use firstpass::{Finding, Options};

use super::{assert_values, finding, number};
use crate::support::assert_close;

/// Climbs to 3 with the chance 1/2 a step, and otherwise stays.
const CLIMB: &str = "dtmc module a x : [0..3]; [up] x<3 -> 0.5:(x'=x+1) + 0.5:true; endmodule
    rewards \"height\" true : x; endrewards rewards \"net\" x=0 : -3; x=1 : 1; endrewards";

/// From 0: wait, gamble on 1 or 2, or pay for 1.
const GAMBLE: &str = "mdp module a x : [0..2];
    [wait] x=0 -> true; [bet] x=0 -> 0.25:(x'=1) + 0.25:(x'=2) + 0.5:true; [pay] x=0 -> (x'=1); endmodule
    rewards \"cost\" [bet] true : 1; [pay] true : 5; endrewards rewards \"rent\" x=2 : 4; x=0 : 1; endrewards";

/// Fails at the rate 2, and is repaired at the rate 3.
const REPAIR: &str = "ctmc module a down : bool; [fail] !down -> 2:(down'=true); [] down -> 3:(down'=false); endmodule
    rewards \"down\" down : 1; endrewards rewards \"failures\" [fail] true : 1; endrewards";

#[test]
fn bounds_on_steps() {
    assert_values(
        CLIMB,
        &[
            ("P=? [ F<=4 x=3 ]", "5/16"),
            ("P=? [ F<4 x=3 ]", "1/8"),
            ("P=? [ F<0 x=0 ]", "0"),
            ("P=? [ F=2 x=1 ]", "1/2"),
            ("P=? [ F[2,3] x=0 ]", "1/4"),
            ("P=? [ F>1 x=0 ]", "1/4"),
            ("P=? [ x=0 U>=3 x=1 ]", "1/4"),
            ("P=? [ G<=2 x<2 ]", "3/4"),
            ("P=? [ G[2,3] x=1 ]", "1/4"),
            ("P=? [ x=0 W<=2 x=2 ]", "1/4"),
            ("P=? [ x=1 R x<2 ]", "1"),
            ("P=? [ !(X x=1) ]", "1/2"),
            ("R=? [ C<=3 ]", "3/2"),
            ("R{1}=? [ I=2 ]", "1"),
            ("R{\"net\"}=? [ F x=3 ]", "-4"),
            ("R{\"net\"}=? [ C ]", "-4"),
            ("R=? [ C ]", "inf"),
            ("P=? [ F^{rew{\"height\"}<=3, steps>=4} x=3 ]", "1/8"),
        ],
    );
}

#[test]
fn a_late_bound_on_steps_takes_no_long_time() {
    let slow = "dtmc module a x : [0..1]; [] x=0 -> 1e-12:(x'=1) + 1-1e-12:true; endmodule";
    let chance = number(slow, "P=? [ F<=1e12 x=1 ]", &Options::default());
    assert_close(chance.value(), 1.0 - (-1.0_f64).exp(), 1e-9);
}

#[test]
fn a_rare_opposite_keeps_its_digits() {
    let model = "mdp module a x : [0..2]; [] x=0 -> 1e-30:(x'=2) + 1-1e-30:(x'=1); [] x=0 -> 1e-20:(x'=2) + 1-1e-20:(x'=1); endmodule";
    assert_values(
        model,
        &[
            ("Pmin=? [ G x!=1 ]", "1e-30"),
            ("1 - Pmin=? [ F x=1 ]", "1e-20"),
            ("P>=1 [ F x=1 ]", "false"),
        ],
    );
}

#[test]
fn choices() {
    assert_values(
        GAMBLE,
        &[
            ("Pmax=? [ F x=2 ]", "1/2"),
            ("Pmin=? [ F x>0 ]", "0"),
            ("Pmin=? [ G x!=2 ]", "1/2"),
            ("Pmax=? [ F<=2 x=2 ]", "3/8"),
            ("Pmax=? [ F^{rew{\"cost\"}<=2} x>0 ]", "3/4"),
            ("Pmax=? [ F{\"cost\"}>=6 x=1 ]", "1/2"),
            ("Rmin=? [ F x>0 ]", "2"),
            ("Rmin=? [ F x=1 ]", "5"),
            ("Rmin=? [ F x=2 ]", "inf"),
            ("Rmax=? [ F x>0 ]", "inf"),
            ("Rmax=? [ C ]", "5"),
            ("Rmin=? [ C ]", "0"),
            ("Tmin=? [ F x>0 ]", "1"),
            ("R{\"rent\"}max=? [ S ]", "2"),
            ("R{\"rent\"}max=? [ I=1 ]", "3/2"),
            ("Smax=? [ x=2 ]", "1/2"),
            ("P>0 [ F x=1 ]", "false"),
            ("P<1 [ F x=1 ]", "false"),
            ("P<1 [ F x=2 ]", "true"),
            ("Pmax>=1 [ F x=1 ]", "true"),
        ],
    );
}

#[test]
fn a_tie_with_a_bound_is_decided_exactly() {
    let model = "dtmc module a x : [0..2]; [] x=0 -> 0.1:(x'=1) + 0.2:(x'=2) + 0.7:true; endmodule";
    assert_values(
        model,
        &[
            ("P>=1/3 [ F x=1 ]", "true"),
            ("P>1/3 [ F x=1 ]", "false"),
            ("P>0.3333333333333333333333333333333333333333 [ F x=1 ]", "true"),
            ("P=? [ X P<=1/3 [ F x=1 ] ]", "9/10"),
            ("P=? [ F x=1 ] / P=? [ F x=2 ]", "1/2"),
            ("filter(max, S=? [ x=1 ], x!=1)", "1/3"),
        ],
    );
}

#[test]
fn continuous_time() {
    let is_down = |time: f64| 0.4 * (1.0 - (-5.0 * time).exp());
    let downtime = |time: f64| 0.4 * time - is_down(time) / 5.0;
    for (property, expected) in [
        ("P=? [ F<=0.5 down ]", 1.0 - (-1.0_f64).exp()),
        ("P=? [ G<=40 !down ]", (-80.0_f64).exp()),
        ("P=? [ F[0.3,0.3] down ]", is_down(0.3)),
        ("P=? [ F[0.3,0.8] down ]", 1.0 - (1.0 - is_down(0.3)) * (-1.0_f64).exp()),
        ("P=? [ !down U>=1 down ]", (-2.0_f64).exp()),
        ("P=? [ !down U[1,2] down ]", (-2.0_f64).exp() - (-4.0_f64).exp()),
        ("R=? [ I=0.3 ]", is_down(0.3)),
        ("R=? [ I=1e9 ]", 0.4),
        ("R=? [ C<=2 ]", downtime(2.0)),
        ("R=? [ C<=1e9 ]", downtime(1e9)),
        ("R{\"failures\"}=? [ C<=2 ]", 2.0 * (2.0 - downtime(2.0))),
        ("R{\"failures\"}=? [ S ]", 1.2),
        ("filter(min, P=? [ F<=1 !down ])", 1.0 - (-3.0_f64).exp()),
    ] {
        assert_close(number(REPAIR, property, &Options::default()).value(), expected, 1e-7);
    }
    for property in
        ["P<1 [ F<=1000 down ]", "P>0 [ G<=1000 !down ]", "P>=0.9 [ X P<0.96 [ F<=1 !down ] ]"]
    {
        assert!(
            matches!(finding(REPAIR, property, &Options::default()), Ok(Finding::Truth(true))),
            "{property}"
        );
    }
}

#[test]
fn a_long_queue_is_followed_only_where_it_gets_to() {
    // The number of busy servers, of infinitely many, is a Poisson variable.
    let model =
        "ctmc module a n : [0..100000]; [] n<100000 -> 5:(n'=n+1); [] n>0 -> n:(n'=n-1); endmodule
        rewards true : n; endrewards";
    let mean = 5.0 * (1.0 - (-2.0_f64).exp());
    for (property, expected) in
        [("R=? [ I=2 ]", mean), ("P=? [ F=2 n=0 ]", (-mean).exp()), ("R=? [ C<=2 ]", 10.0 - mean)]
    {
        assert_close(number(model, property, &Options::default()).value(), expected, 1e-7);
    }
}

#[test]
fn the_long_run_of_many_machines_is_a_product() {
    // In either kind of time, machine i is up for the share i / (i + 1). Half of all moves are loops.
    for kind in ["ctmc", "dtmc"] {
        let machine = |i: u32| {
            let [fails, stays_up, mends] = [1, 19, i].map(|weight| format!("{weight}/20"));
            format!(
                "module m{i} up{i} : bool;
                [] up{i} -> {fails}:(up{i}'=false) + {stays_up}:true;
                [] !up{i} -> {mends}:(up{i}'=true) + 1-{mends}:true; endmodule "
            )
        };
        let model = format!("{kind} {}", String::from_iter((1..=13).map(machine)));
        let share = number(&model, "S=? [ up1 & up2 & !up13 ]", &Options::default());
        let [lower, upper] = [share.lower(), share.upper()].map(Option::unwrap);
        assert!(
            lower < 1.0 / 42.0 && 1.0 / 42.0 < upper && upper - lower < 1e-7,
            "{kind}: {share}"
        );
    }
}

#[test]
fn a_time_past_zero_leaves_out_the_start() {
    assert_values(
        REPAIR,
        &[
            ("P=? [ false U>=0 !down ]", "1"),
            ("P=? [ false U>0 !down ]", "0"),
            ("P=? [ !down U>0 down ]", "1"),
        ],
    );
}
