//! Every part of a table has a role, or is named.

use super::{fractions, piped, solve_text, summary};

const NORMALIZE: &str = "--normalize";

/// Each text under its flags gives the answer, and the warning or else none.
#[track_caller]
fn assert_answers(cases: &[(&str, &str, &str, &str)]) {
    for (text, flags, expected, warning) in cases {
        let run = solve_text("csv", flags, text);
        assert_eq!(summary(&run), *expected, "{text}");
        assert!(run.stderr.contains(warning), "{text}{run:?}");
        assert_eq!(run.stderr.is_empty(), warning.is_empty(), "{text}{run:?}");
    }
}

#[test]
fn a_column_is_a_weight_only_if_something_says_so() {
    let trials =
        "customer_id,from,to\n11,trial,paid\n12,trial,paid\n13,trial,paid\n964,trial,left\n";
    let (paid, two) =
        ("trial: 1; paid=3/4 left=1/4", "from,to,men,women\na,a,.5,.25\na,b,.5,.75\n");
    assert_answers(&[
        (trials, "", paid, "\"customer_id\" is not used"),
        (trials, NORMALIZE, paid, "\"customer_id\" is not used"),
        (trials, "--columns from,to", paid, ""),
        (trials, "--columns 2,3", paid, ""),
        (trials, "--ignore customer_id", paid, ""),
        (
            "from,to,seconds\na,a,30\na,b,2\na,a,7\n",
            NORMALIZE,
            "a: 3; b=1",
            "\"seconds\" is not used",
        ),
        ("from,to,trips\na,a,3\na,b,1\n", NORMALIZE, "a: 4; b=1", "\"trips\" is read as weights"),
        ("from,to,trips\na,a,3\na,b,1\n", "--normalize --columns from,to,trips", "a: 4; b=1", ""),
        ("von;nach;Anteil\na;a;0,5\na;b;0,5\n", "", "a: 2; b=1", ""),
        ("next_page,page,n\na,a,1\nb,a,1\n", NORMALIZE, "a: 2; b=1", ""),
        ("from,to\na,a\na,a\na,b\n", "", "a: 3; b=1", ""),
        (two, "--columns from,to,women", "a: 4/3; b=1", ""),
        (two, "--columns 1,2,3", "a: 2; b=1", ""),
        ("x,y,0\na,a,.5\na,b,.5\n", "--columns 1,2,0", "a: 2; b=1", ""),
    ]);
    for (flags, cause) in [
        ("", "\"men\" or \"women\""),
        ("--columns from,to,all", "\"all\" matches no column"),
        ("--columns 1,2,5", "\"5\" matches no column"),
        ("--columns 1", "two or three"),
        ("--columns 1,1", "different"),
        ("--columns 1,2 --layout bare", "only to edge lists"),
        ("--ignore men --ignore all", "\"all\" matches no row or column"),
    ] {
        solve_text("csv", flags, two).assert_fails(2, &[cause]);
    }
}

#[test]
fn margins_of_a_matrix_are_left_out_or_named() {
    let costs = ",well,ill,dead,cost\nwell,0.88,0.1,0.02,100\nill,0,0.8,0.2,2000\ndead,0,0,1,0\n";
    let ratings = "rating,Issuers,A,B,D\nA,420,90,9,1\nB,310,6,84,10\n";
    let pivot = "Summe von n;Spalten;;\nZeilen;a;b;Ergebnis\na;3;1;4\nb;;5;5\nErgebnis;3;6;9\n";
    assert_answers(&[
        (costs, "--ignore cost", "well: 25/2; dead=1", ""),
        // 0.1 x = 1 + 0.09 y and 0.16 y = 1 + 0.06 x.
        (ratings, "--normalize --ignore Issuers", "A: 1250/53; D=1", "as an ending: \"D\""),
        (pivot, NORMALIZE, "a: 4; b=1", "\"Ergebnis\" holds totals"),
        (",Σ,a,b,c\nΣ,8,3,2,3\na,4,2,1,1\nb,4,1,1,2\n", NORMALIZE, "a: 16/5; c=1", "row \"Σ\""),
        (",a,b\na,.5,.5\nb,0,1\ncost,9,0\n", "--ignore cost", "a: 2; b=1", ""),
        (",a,b\nnew,1,0\na,.5,.5\n", "", "new: 3; b=1", "a state of its own: \"new\""),
        // Half of each row is no total.
        (",a,b,end\na,.25,.25,.5\nb,.25,.25,.5\n", "", "a: 2; end=1", ""),
        (",a,b\na,.5,.5\nb,NA,1\n", "", "a: 2; b=1", "NA is read as 0"),
    ]);
    for (text, column) in [(costs, "\"cost\""), (ratings, "\"Issuers\"")] {
        solve_text("csv", "", text).assert_fails(2, &[column, "--ignore"]);
        assert!(solve_text("csv", NORMALIZE, text).stderr.contains(column));
    }
}

#[test]
fn what_is_no_chain_is_named_and_normalizing_is_not_advised() {
    for (text, flags, cause) in [
        ("from,to,rate\nup,down,0.01\ndown,up,2\n", "", "rates"),
        ("from,to,Rate (per hour)\nup,down,1\ndown,up,20\n", "", "rates"),
        (",a,b,c\na,0,0.2,0.1\nb,3,0,0.4\nc,0,0,0\n", "", "rates"),
        (",a,b\na,-0.3,0.3\nb,0.5,-0.5\n", "", "rates"),
        (",a,b,c\na,0.1,0,0\nb,0.3,0.5,0.1\nc,0,0.3,0.8\n", "", "survival"),
        (",a,b,c\na,0.1,0,0\nb,0.3,0.5,0.1\nc,0,0.3,0.8\n", "--transpose", "survival"),
        (",a,b,c\na,0,1.5,4\nb,.3,0,0\nc,0,.5,.8\n", "--transpose", "population"),
        (",a,b\na,.5,0\nb,.5,1\n", "", "--transpose"),
        (",from a,from b\nto a,.5,0\nto b,.5,1\n", "", "--transpose"),
        ("group,from,to,p\nx,a,b,.9\nx,a,c,.1\ny,a,b,.7\ny,a,c,.3\n", "", "\"group\""),
        ("from,to,p\na,a,.5\na,b,.5\na,a,.1\na,b,.9\n", "", "several chains"),
        ("group,state,a,b\nm,a,.5,.5\nm,b,0,1\nf,a,.1,.9\nf,b,0,1\n", "", "several matrices"),
        ("id,time,state\n1,0,1\n1,1,1\n1,2,2\n2,0,1\n2,1,3\n", "", "a log"),
        ("patient,month,status\np1,0,well\np1,1,ill\np2,0,well\n", "", "a log"),
        ("subject,obs,grade\n1,1,1\n1,2,2\n1,3,3\n2,1,1\n2,2,3\n", "", "--columns"),
        ("path,won,lost\nmail > ads,1,3\nads,2,6\nads > mail,1,1\n", "", "--columns"),
    ] {
        let refusal = solve_text("csv", flags, text);
        refusal.assert_fails(2, &[cause]);
        assert!(!refusal.stderr.contains(NORMALIZE), "{refusal:?}");
        let normalized = solve_text("csv", &format!("{flags} {NORMALIZE}"), text);
        assert!(normalized.stderr.contains(cause), "{text}{normalized:?}");
    }
    for text in [",a,b\na,3,1\nb,0,2\n", ",a,b\na,62.5,37.5\nb,0,100\n", ",a,b\na,.3,.1\nb,.2,.4\n"]
    {
        solve_text("csv", "", text).assert_fails(2, &[NORMALIZE]);
        assert!(!solve_text("csv", NORMALIZE, text).stderr.contains("was divided"));
    }
}

#[test]
fn comments_gaps_and_marks_between_thousands() {
    assert_answers(&[
        ("# chances, by row\n.5,.5\n# the end, at last\n0,1\n", "", "0: 2; 1=1", ""),
        ("% made by hand\n// 2 states\n.5 .5\n0 1\n", "", "0: 2; 1=1", ""),
        ("# to from p\na a .5\nb a .5\n", "", "a: 2; b=1", ""),
        ("#tag,#tag,.5\n#tag,#end,.5\n", "", "#tag: 2; #end=1", ""),
        ("from,to,p\na,b,1\n#a,b,1\n", "", "a: 1; b=1", "begins a comment"),
        ("from,to\nA,b\na,c\na,A\n", "", "A: 1; b=1 c=0", "spell them alike"),
        ("from,to\na,a\na,b\nb,NA\n", "", "a: 3; NA=1", "missing value"),
        (";a;b\na;3'000;1'000\nb;0;1\n", NORMALIZE, "a: 4; b=1", ""),
        ("s;a;b\na;3\u{a0}000;1 000\nb;0;1\n", NORMALIZE, "a: 4; b=1", ""),
        ("\ta\tb\na\t1.500\t500\nb\t0\t1\n", NORMALIZE, "a: 1003/1000; b=1", "may be 1500"),
    ]);
    solve_text("csv", NORMALIZE, "from,to,n\na,a,\"1,234,567\"\na,b,1\n")
        .assert_fails(2, &["thousands"]);
}

#[test]
fn long_runs_of_links_and_of_round_off() {
    let steady = |text| piped("steady - --format csv --exact --json", text);
    let links = steady("# Nodes: 3 Edges: 4\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n3\t1\n3\t2\n");
    assert_eq!(fractions(&links.json()["steady"]), "1=1/5 2=2/5 3=2/5");
    let rounded = steady("-2.2e-16,0.7,0.3\n0.2,0.5,0.3\n0.1,0.1,0.8\n");
    assert_eq!(fractions(&rounded.json()["steady"]), "0=7/60 1=17/60 2=3/5");
    assert!(rounded.stderr.contains("round-off"), "{rounded:?}");
    steady("-1e-9,1\n1,0\n").assert_fails(2, &["negative"]);
}

#[test]
fn rows_past_those_that_settle_the_layout_keep_their_roles() {
    let row = |at| format!("\"{}\" \"s{at}\" \"s{}\" 1\n# after {at}\n", at + 1, at + 1);
    let text = format!("\"Var1\" \"Var2\" \"Freq\"\n{}", String::from_iter((0..300).map(row)));
    assert_answers(&[(&text, "", "s0: 300; s300=1", "")]);
}

#[test]
fn each_answer_says_how_the_file_was_read() {
    let text = "cost,dst,src,p\n5,b,a,1\n";
    let reading = "an edge list (from column \"src\", to \"dst\", weight \"p\"): 2 states, with the ending \"b\"";
    let ask = |command: &str| piped(&format!("{command} - --format csv"), text);
    for command in ["solve", "steady", "compare"] {
        assert!(ask(command).stdout.starts_with(&format!("Read as {reading}\n")), "{command}");
    }
    for command in ["solve", "states", "steady", "compare"] {
        assert_eq!(ask(&format!("{command} --json")).json()["read_as"], reading);
    }
    let states = ask("states");
    assert!(states.stdout.starts_with("state,") && states.stderr.contains(reading), "{states:?}");
    assert!(piped("solve - --json", "goal = 3").json().get("read_as").is_none());
}

#[test]
fn a_sum_that_may_be_chance_is_a_state() {
    let churn = ",new,active,churn\nnew,1,4,5\nactive,1,2,3\n";
    let margins = ",a,b,Z\na,3,1,4\nb,0,5,5\nZ,3,6,9\n";
    assert_answers(&[
        (churn, NORMALIZE, "new: 2; churn=1", "\"churn\" is the sum of the others"),
        (margins, NORMALIZE, "a: 4; b=1", "--layout named"),
        (margins, "--normalize --target Z", "a: 2; Z=1", ""),
        (margins, "--normalize --layout named", "a: inf; ", "is the sum of the others"),
        (",a,b,All\na,1,1,2\nb,1,2,3\n", "--normalize --target All", "a: 2; All=1", "\"All\""),
        (",a,b,end,cost\na,.5,.5,0,.01\nb,0,.5,.5,.015\n", "--ignore cost", "a: 4; end=1", ""),
    ]);
    let small = piped(
        "steady - --format csv --exact --json --normalize",
        ",a,b,c\na,0,1,1\nb,1,0,1\nc,1,1,2\n",
    );
    assert_eq!(fractions(&small.json()["steady"]), "a=1/4 b=1/4 c=1/2");
    let costs = solve_text("csv", "", ",a,b,end,cost\na,.5,.5,0,.01\nb,0,.5,.5,.015\n");
    assert!(costs.stderr.contains("complete without the column \"cost\""), "{costs:?}");
}

#[test]
fn headings_give_the_direction_or_it_is_named() {
    for header in
        ["state,previous", "new_state,old_state", "state,lag", "state,state_lag1", "State,From"]
    {
        assert_answers(&[(&format!("{header},n\na,a,3\nb,a,1\n"), NORMALIZE, "a: 4; b=1", "")]);
    }
    assert_answers(&[(
        "state,other,n\na,a,3\na,b,1\n",
        NORMALIZE,
        "a: 4; b=1",
        "from the column \"state\"",
    )]);
}

#[test]
fn long_tables_with_more_than_edges() {
    let shifted = "id,state,next_state\n1,a,a\n1,a,b\n1,b,\n";
    let melted = "from,to,n\na,a,3\na,b,1\na,All,4\nAll,a,3\nAll,b,1\nAll,All,4\n";
    assert_answers(&[
        ("from,to,Wert\na,a,0.75\na,b,0.25\n", "--reward Wert", "a: 4; b=1", ""),
        ("from,to,cost\na,a,3\na,b,1\n", "--reward cost", "a: 2; b=1", "only a reward"),
        ("group,from,to,n\nm,a,a,3\nm,a,b,1\nf,a,a,1\nf,a,b,1\n", NORMALIZE, "a: 3; b=1", "pooled"),
        (
            "from,to,chance_of_move,value\na,a,.75,10\na,b,.25,30\n",
            "",
            "a: 4; b=1",
            "\"value\" is not used",
        ),
        (melted, "--normalize --ignore All", "a: 4; b=1", ""),
        (melted, "--normalize --ignore All --columns 1,2,3", "a: 4; b=1", ""),
        (shifted, "--ignore= --ignore id", "a: 2; b=1", ""),
        ("     [,1] [,2]\n[1,] 0.75 0.25\n[2,] 0.00 1.00\n", "", "1: 4; 2=1", ""),
    ]);
    for (text, said, unsaid) in [
        (shifted, "--ignore \"\"", "--columns"),
        ("id,time,state\n1,0,1\n1,1,1\n1,2,2\n2,0,1\n", "--layout log", "--columns"),
        ("day,weather\n1,1\n2,2\n3,1\n4,1\n5,3\n6,2\n", "a log", "--layout edges"),
        ("von,nach\nA,A\nA,B\nB,C\n", "\"von,nach\"", "FROM,TO"),
        ("1 2\n2 1\n2 3\n", "--layout edges", "sums to"),
    ] {
        let run = solve_text("csv", "", text);
        run.assert_fails(2, &[said]);
        assert!(!run.stderr.contains(unsaid), "{run:?}");
    }
    let log = solve_text("csv", "--columns time,state", "id,time,state\n1,0,1\n1,1,1\n1,2,2\n");
    assert!(log.stderr.contains("looks like a log"), "{log:?}");
}

#[test]
fn an_export_names_the_labels_that_it_leaves_out() {
    let text = "@type: DTMC\n@nr_states\n2\n@model\nstate 0 init busy\naction 0\n1 : 1\nstate 1 done\naction 0\n1 : 1\n";
    let run = piped("export - --format drn -o - --to drn --target done", text);
    assert!(run.stderr.contains("left out: \"busy\";"), "{run:?}");
}

#[test]
fn a_quote_left_open_in_a_comment_is_refused() {
    solve_text("csv", "", "a,b,1\n# x,\"y\n").assert_fails(2, &["line 2", "never closed"]);
}
