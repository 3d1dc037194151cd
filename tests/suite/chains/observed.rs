//! Chains that are fitted to observed walks.

use super::{solve_text, summary};

#[test]
fn paths_and_logs_of_the_same_walks_give_the_same_chain() {
    // a is left for b twice and for itself once; b goes to a once and to the end twice.
    let forms = [
        ("paths", "a,a,b,end\na,b,a\nb,end\n"),
        ("paths", "a > a > b > end\na>b>a\nb > end\n"),
        ("paths", "id;t0;t1;t2;t3\n1;a;a;b;end\n2;a;b;a;\n3;NA;b;end;NA\n"),
        ("paths --columns path,n", "path,n\na > a,1\na > b > end,2\nb > a,1\n"),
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
fn a_log_whose_order_is_in_doubt_is_refused() {
    let log = |rows: &str| solve_text("csv", "--layout log", &format!("id,time,state\n{rows}"));
    log("1,5,a\n1,5,b\n").assert_fails(2, &["line 3", "same time on line 2"]);
    log("1,03/04/2024,a\n").assert_fails(2, &["line 2", "ISO date"]);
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
