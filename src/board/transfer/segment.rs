//! Crossing like cells with any die, by joining the transfer matrices of runs of them.
//!
//! A token enters a run on one of its first `forward` or last `back` cells, and these ways in are
//! indexed like the ways out. Joining eliminates the crossings of the seam, by the same
//! steps as method `direct`.

use super::passage::Passage;
use super::powers::{Joinable, Powers, joins};
use super::rolls::Rolls;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::parallel::{by_rows, map_pieces};

/// For each way in, a row with the ways out.
#[derive(Clone)]
struct Segment(Vec<Passage>);

impl Segment {
    /// A token that enters beyond the run passes straight through; one on the single `cell` rolls.
    fn short(rolls: &Rolls, cell: bool) -> Self {
        let way = |entry: usize, exit: usize| match entry {
            _ if cell && (entry == 0 || entry == rolls.forward) => rolls.ways[exit],
            _ if exit + usize::from(cell) == entry => Passage::instant(),
            _ => Passage::impossible(),
        };
        let row = |entry| (0..rolls.ways.len()).map(move |exit| way(entry, exit));
        Self((0..rolls.forward + rolls.back).flat_map(row).collect())
    }

    fn row(&self, entry: usize, rolls: &Rolls) -> &[Passage] {
        &self.0[entry * rolls.ways.len()..][..rolls.ways.len()]
    }
}

/// Two runs side by side, with the crossings of the seam between them eliminated in order.
struct Seam<'a> {
    rolls: &'a Rolls,
    lower: &'a Segment,
    upper: &'a Segment,
    pivots: Vec<Vec<Passage>>,
}

impl<'a> Seam<'a> {
    fn new(lower: &'a Segment, upper: &'a Segment, rolls: &'a Rolls) -> Self {
        let mut seam = Self { rolls, lower, upper, pivots: Vec::new() };
        for crossing in 0..rolls.forward + rolls.back {
            let mut row = seam.row(crossing, crossing >= rolls.forward);
            let (earlier, later) = row.split_at_mut(crossing + 1);
            earlier[crossing].repeat_before(later);
            seam.pivots.push(row);
        }
        seam
    }

    /// A row of the lower or the upper matrix, over the crossings and then the ways out, with the
    /// pivots so far substituted.
    fn row(&self, entry: usize, in_lower: bool) -> Vec<Passage> {
        let Rolls { forward, back, ref ways, .. } = *self.rolls;
        let mut row = vec![Passage::impossible(); forward + back + ways.len()];
        let segment = if in_lower { self.lower } else { self.upper };
        for (exit, way) in segment.row(entry, self.rolls).iter().enumerate() {
            let crosses_seam = exit < forward + back && (exit < forward) == in_lower;
            row[if crosses_seam { exit } else { forward + back + exit }] = *way;
        }
        for (crossing, pivot) in self.pivots.iter().enumerate() {
            let to = row[crossing];
            for (sum, on) in row.iter_mut().zip(pivot).skip(crossing + 1) {
                sum.add_sequence(&to, on);
            }
        }
        row
    }

    fn exits(&self, entry: usize, in_lower: bool) -> Vec<Passage> {
        self.row(entry, in_lower).split_off(self.pivots.len())
    }
}

impl Joinable for Segment {
    fn ways(&self) -> &[Passage] {
        &self.0
    }

    fn join(&self, upper: &Self, rolls: &Rolls) -> Self {
        let seam = Seam::new(self, upper, rolls);
        let entries = seam.pivots.len();
        let work = entries.saturating_pow(3).saturating_mul(Passage::NANOSECONDS as usize / 4);
        Self(by_rows(entries, work, |entry| seam.exits(entry, entry < rolls.forward)).concat())
    }
}

/// The rough cost of [`cross`] from so many `places`, in runs of up to `longest` cells.
pub(super) fn nanoseconds(reach: f64, places: f64, longest: u64) -> f64 {
    Passage::NANOSECONDS * reach.powi(3) * joins(places.min(longest as f64), longest)
}

/// The ways out for a token at each of the `places`: the length of its run, and the cells above it.
/// They increase.
pub(super) fn cross<T: Send>(
    rolls: &Rolls,
    places: &[(u64, u64)],
    budget: &Budget,
    keep: impl Fn(&[Passage]) -> T + Sync,
) -> Result<Vec<T>> {
    let forward = rolls.forward as u64;
    let back = rolls.back as u64;
    let entry = move |&(length, above): &(u64, u64)| match length - 1 - above {
        below if below < forward => Some(below as usize),
        _ => (above < back).then_some((forward + above) as usize),
    };
    // A token inside has just crossed a seam: upward, unless the die only moves back.
    let halves = move |&(length, above): &(u64, u64)| {
        let upper = above + u64::from(forward > 0);
        [length - upper, upper]
    };
    let needed =
        places.iter().flat_map(|place| entry(place).map_or(halves(place), |_| [place.0, 0]));
    let powers = Powers::new(Segment::short(rolls, true), needed, rolls, budget)?;
    let of =
        |cells| Ok::<_, Error>(powers.of(cells)?.unwrap_or_else(|| Segment::short(rolls, false)));
    let of_one_length = |places: &[(u64, u64)]| {
        let whole =
            of(if places.iter().any(|place| entry(place).is_some()) { places[0].0 } else { 0 })?;
        let exits = |place| match entry(place) {
            Some(entry) => Ok(keep(whole.row(entry, rolls))),
            None => {
                let [lower, upper] = halves(place).map(of);
                Ok(keep(&Seam::new(&lower?, &upper?, rolls).exits(0, forward == 0)))
            }
        };
        places.iter().map(exits).collect::<Result<Vec<_>>>()
    };
    let mut kept = Vec::with_capacity(places.len());
    for some in map_pieces(places.chunk_by(|a, b| a.0 == b.0), of_one_length) {
        kept.append(&mut some?);
    }
    Ok(kept)
}
