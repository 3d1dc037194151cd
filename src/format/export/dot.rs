//! Writing a chain as a Graphviz graph.

use std::io::{self, Write};

use super::numbers::{Notation, RowTexts};
use crate::chain::Absorbing;
use crate::number::Exact;

/// The start is bold, endings have two rings, and states that take no turn are dashed.
pub(super) fn write(chain: Absorbing<'_>, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "digraph chain {{\n  rankdir=LR;")?;
    let mut rows = RowTexts::new(chain, Notation::Fractions);
    for state in 0..chain.states() {
        let name = chain.state_name(state);
        let duration = chain.duration(state);
        let ending = chain.endings().of(state).map(|ending| &chain.endings().names[ending]);
        let (remark, style) = match ending {
            Some(ending) => ((*ending != name).then(|| escaped(ending)), ", peripheries=2"),
            None if duration.is_zero() => (None, ", style=dashed"),
            None if duration == Exact::ONE || chain.is_continuous() => (None, ""),
            None => (Some(format!("{duration} turns")), ""),
        };
        let remark = remark.map(|remark| format!("\\n{remark}")).unwrap_or_default();
        let start = if state == chain.start() { ", penwidth=3" } else { "" };
        writeln!(out, "  {state} [label=\"{}{remark}\"{style}{start}];", escaped(&name))?;
        if ending.is_none() {
            rows.each(state, |to, text| writeln!(out, "  {state} -> {to} [label=\"{text}\"];"))?;
        }
    }
    writeln!(out, "}}")
}

/// Text for a quoted label, in which Graphviz would expand backslashes and entities.
fn escaped(name: &str) -> String {
    let name = name.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    name.replace(char::is_control, " ")
}
