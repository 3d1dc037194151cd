//! Chains that are fitted to observed walks.

use super::{solve_text, summary};

#[test]
fn paths_and_logs_of_the_same_walks_give_the_same_chain() {
    // a is left for b twice and for itself once; b goes to a once and to the end twice.
    let forms = [
        ("paths", "a,a,b,end\na,b,a\nb,end\n"),
        ("paths", "a > a > b > end\na>b>a\nb > end\n"),
        ("paths", "id;t0;t1;t2;t3\n1;a;a;b;end\n2;a;b;a;\n3;NA;b;end;NA\n"),
        ("paths", "customer,visit,wk1,wk2,wk3,wk4\nann,1,a,a,b,end\nbo,2,a,b,a,\ncy,3,b,end,,\n"),
        ("paths", "t0,t1,t2,t3,user_id\na,a,b,end,7\na,b,a,,8\nb,end,,,9\n"),
        ("paths --columns path,n", "path,n\na > a,1\na > b > end,2\nb > a,1\n"),
        ("paths --columns path,n", "path,n\n\"a, a\",1\n\"a, b, end\",2.0E+00\n\"b, a\",1\n"),
        (
            "log",
            "state,id,date,remark\na,x,2023Q4\na,x,2024Q1\nend,x,2024/10/1\nb,x,2024/9/5\n\
            a,y,2024-01-01\nb,y,2024-01-01 08:00 UTC\na,y,2024-01-02\nb,z,2020Q2\nend,z,2020Q3\n",
        ),
        (
            "log",
            "id,time,state\nx,0,a\ny,10,a\nx,2.5,b\nz,1,b\nx,1,a\ny,9,b\nx,30,end\ny,-1,a\nz,2,end\n",
        ),
        (
            "log --columns who,2,what",
            "what,when,who\na,2024-01-01,1\na,2024-02,1\nend,2024-03-01T00:30:00Z,1\nb,2024-03-01T01:00:00+02:00,1\n\
            a,1999-12-31,2\nb,2000-01-01 08:00,2\na,2000-01-01 09:00:00.5,2\nb,2024-01-01,3\nend,2025-01-01,3\n",
        ),
    ];
    for (layout, text) in forms {
        let run = solve_text("csv", &format!("--layout {layout}"), text);
        assert_eq!(summary(&run), "a: 15/4; end=1", "{text}");
        assert!(
            run.stdout.contains("6 transitions counted")
                && run.stderr.contains("only last in a walk becomes an ending: \"end\""),
            "{run:?}"
        );
    }
}

#[test]
fn a_column_that_is_unlike_the_steps_is_named() {
    let text = "t0,t1,t2,region\na,a,b,north\na,b,a,south\n";
    let run = solve_text("csv", "--layout paths", text);
    assert!(run.stderr.contains("read as states too: \"region\""), "{run:?}");
}

#[test]
fn one_column_is_one_walk() {
    for (layout, text) in [
        ("paths", "weather\na\na\nb\na\nb\nend\n"),
        ("log", "day,weather\n6,end\n1,a\n2,a\n3,b\n4,a\n5,b\n"),
    ] {
        // a = 1 + a/3 + 2b/3 and b = 1 + a/2.
        let run = solve_text("csv", &format!("--layout {layout}"), text);
        assert_eq!(summary(&run), "a: 5; end=1", "{text}");
    }
}

#[test]
fn a_long_log_tells_long_ids_apart_and_gives_the_mix_of_starts() {
    // Two in three subjects stay a turn in a; the others begin in b. Their rows are interleaved.
    let row = |time: usize, subject: usize| {
        let state = [["a", "a", "end"], ["a", "a", "end"], ["b", "a", "end"]][subject % 3][time];
        format!("customer-number-{subject},{time},{state}\n")
    };
    let rows: String = (0..900).map(|at| row(at / 300, at % 300)).collect();
    let run = solve_text("csv", "--layout log", &format!("id,time,state\n{rows}"));
    assert_eq!(summary(&run), "a: 5/3; end=1");
    assert!(run.stdout.contains("600 transitions counted in 300 walks"), "{run:?}");
    assert!(run.stderr.contains("a=200") && run.stderr.contains("b=100"), "{run:?}");
}

#[test]
fn a_log_whose_order_is_in_doubt_is_refused() {
    let log = |rows: &str| solve_text("csv", "--layout log", &format!("id,time,state\n{rows}"));
    log("1,5,a\n1,5,b\n").assert_fails(2, &["line 3", "same time on line 2"]);
    log("1,03/04/2024,a\n").assert_fails(2, &["line 2", "ISO date"]);
    log("1,12.2023,a\n1,1.2024,b\n").assert_fails(2, &["line 2", "end with its year"]);
    log("1,2024-03-04,a\n1,7,b\n").assert_fails(2, &["line 3", "partly numbers"]);
    assert!(log("1,1,a\n1,2,\n1,3,b\n1,4,a\n").stderr.contains("missing on line 3"));
}

#[test]
fn the_rest_leaves_endings_and_takes_rows_of_zeros() {
    assert_eq!(
        summary(&solve_text("csv", "--rest lost", "from,to,p\na,won,0.25\na,a,0.5\n")),
        "a: 2; won=1/2 lost=1/2"
    );
    assert_eq!(
        summary(&solve_text("csv", "--rest dead", ",young,old\nyoung,0,0.5\nold,0,0\n")),
        "young: 3/2; dead=1"
    );
}
