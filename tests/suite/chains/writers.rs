//! One chain in every way that pandas and R write it, under awkward names.

use super::{fraction, solve_text};

/// With these counts, `x = 1 + x/2 + y/4` and `y = 1 + x/4 + y/4` give `x = 16/5`.
const COUNTS: [[u32; 3]; 3] = [[2, 1, 1], [1, 1, 2], [0, 0, 4]];

/// Names, and what R's `make.names` makes of them.
const NAMES: [[[&str; 3]; 2]; 6] = [
    [["open", "held", "done"], ["open", "held", "done"]],
    [["30 days", "1-2 (é)", "paid/off"], ["X30.days", "X1.2..é.", "paid.off"]],
    [["A+", "A-", "break"], ["A.", "A..1", "break."]],
    [["0", "1", "2"], ["X0", "X1", "X2"]],
    [["1", "2", "3"], ["X1", "X2", "X3"]],
    [["10", "5", "20"], ["X10", "X5", "X20"]],
];

/// The call, the lines above the rows, a row for each state, and the lines below. `{A}` is a name,
/// `{a}` its form in R, `{S}` that of the row, `{i}` and `{j}` its number from 0 and from 1, and `{P}`
/// and `{N}` its chances and its counts.
const WIDE: &[(&str, &str, &str, &str)] = &[
    ("to_csv()", ",{A},{B},{C}", "{S},{P}", ""),
    ("to_csv(index=False)", "{A},{B},{C}", "{P}", ""),
    ("reset_index()", ",index,{A},{B},{C}", "{i},{S},{P}", ""),
    ("read_csv().to_csv()", ",Unnamed: 0,{A},{B},{C}", "{i},{S},{P}", ""),
    ("add_prefix()", ",to_{A},to_{B},to_{C}", "from_{S},{P}", ""),
    ("add_suffix()", "state,{A}_next,{B}_next,{C}_next", "{S},{P}", ""),
    ("pivot(values=)", "from,{A},{B},{C}", "{S},{P}", ""),
    ("unstack()", ",p,p,p\nto,{A},{B},{C}\nfrom,,,", "{S},{P}", ""),
    ("pivot().reset_index()", ",from,p,p,p\nto,,{A},{B},{C}", "{i},{S},{P}", ""),
    ("pivot_table(aggfunc=[])", ",sum,sum,sum\n,p,p,p\nto,{A},{B},{C}\nfrom,,,", "{S},{P}", ""),
    ("crosstab()", "row_0,{A},{B},{C}", "{S},{N}", ""),
    ("crosstab(margins=True)", "from,{A},{B},{C},All", "{S},{N},4", "All,3,2,7,12"),
    ("crosstab(margins_name=)", "from,{A},{B},{C},合計", "{S},{N},4", "合計,3,2,7,12"),
    ("savetxt(header=)", "# {a},{b},{c}", "{P}", ""),
    ("write.csv(matrix)", "'','{A}','{B}','{C}'", "'{S}',{P}", ""),
    ("write.csv(data.frame)", "'','{a}','{b}','{c}'", "'{S}',{P}", ""),
    ("write.csv(addmargins)", "'','{A}','{B}','{C}','Sum'", "'{S}',{N},4", "'Sum',3,2,7,12"),
    ("write.csv(unnamed)", "'','V1','V2','V3'", "'{j}',{P}", ""),
    ("write.csv(cbind)", "'','state','{a}','{b}','{c}'", "'{j}','{S}',{P}", ""),
];

/// The same for a row for each transition, which goes to `{T}` with a chance `{p}` or a count `{n}`.
/// A row with neither is written once for each observation.
const LONG: &[(&str, &str, &str)] = &[
    ("stack()", ",,0", "{S},{T},{p}"),
    ("stack() with axes", "before,after,0", "{S},{T},{p}"),
    ("stack().reset_index()", ",level_0,level_1,0", "{i},{S},{T},{p}"),
    ("stack().reset_index(), no index", "level_0,level_1,0", "{S},{T},{p}"),
    ("unstack() of a frame", "to,from,0", "{T},{S},{p}"),
    ("melt()", ",index,variable,value", "{i},{S},{T},{p}"),
    ("groupby().size()", "from,to,0", "{S},{T},{n}"),
    ("value_counts(normalize=True)", "from,to,proportion", "{S},{T},{p}"),
    ("observations", ",from,to", "{i},{S},{T}"),
    ("write.csv(as.data.frame(table))", "'','Var1','Var2','Freq'", "'{j}','{S}','{T}',{n}"),
    ("write.csv(row.names=FALSE)", "'Var1','Var2','Freq'", "'{S}','{T}',{n}"),
    ("write.csv(observations)", "'','from','to'", "'{j}','{S}','{T}'"),
];

fn filled(template: &str, values: &[(&str, &str)]) -> String {
    let fill =
        |text: String, (key, value): &(&str, &str)| text.replace(&format!("{{{key}}}"), value);
    values.iter().fold(template.to_owned(), fill)
}

fn chance(count: u32) -> String {
    (f64::from(count) / 4.0).to_string()
}

/// Reads `text` with commas, and if R wrote it, as `write.csv2` and `write.table` have it too.
#[track_caller]
fn assert_right(call: &str, text: &str, row: &str) {
    let flags = if row.contains("{N}") || row.contains("{n}") { "--normalize" } else { "" };
    let mut texts = vec![text.to_owned()];
    if call.starts_with("write.csv") {
        texts.push(text.replace(',', ";").replace(";0.", ";0,"));
        texts.push(text.trim_start_matches("'',").replace(',', " "));
    }
    for text in texts.iter().map(|text| text.replace('\'', "\"")) {
        let run = solve_text("csv", flags, &text);
        assert_eq!(run.status, 0, "{call}\n{text}{}", run.stderr);
        let json = run.json();
        let found = (fraction(&json["expected_turns"]), json["states"].as_u64());
        assert_eq!(found, ("16/5", Some(3)), "{call}\n{text}");
    }
}

#[test]
fn wide_tables() {
    for [names, by_r] in NAMES {
        let keys = ["A", "B", "C", "a", "b", "c"];
        let headings = Vec::from_iter(keys.into_iter().zip(names.into_iter().chain(by_r)));
        for (call, above, row, below) in WIDE {
            let mut text = filled(above, &headings) + "\n";
            for (at, counts) in COUNTS.iter().enumerate() {
                let (i, j) = (at.to_string(), (at + 1).to_string());
                let (p, n) =
                    (counts.map(chance).join(","), counts.map(|n| n.to_string()).join(","));
                text +=
                    &filled(row, &[("S", names[at]), ("i", &i), ("j", &j), ("P", &p), ("N", &n)]);
                text += "\n";
            }
            assert_right(call, &format!("{text}{below}\n"), row);
        }
    }
}

#[test]
fn long_tables() {
    for [names, _] in NAMES {
        for (call, header, row) in LONG {
            let has_weight = row.contains("{p}") || row.contains("{n}");
            let edges = (0..9).map(|at| (at / 3, at % 3, COUNTS[at / 3][at % 3]));
            let edges =
                edges.flat_map(|edge| vec![edge; if has_weight { 1 } else { edge.2 as usize }]);
            let mut text = format!("{header}\n");
            for (at, (from, to, count)) in edges.enumerate() {
                let [i, j, p, n] =
                    [at.to_string(), (at + 1).to_string(), chance(count), count.to_string()];
                let values = [
                    ("S", names[from]),
                    ("T", names[to]),
                    ("i", &i),
                    ("j", &j),
                    ("p", &p),
                    ("n", &n),
                ];
                text += &(filled(row, &values) + "\n");
            }
            assert_right(call, &text, row);
        }
    }
}
