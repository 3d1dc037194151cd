//! The shape of a component, as a breadth-first search sees it.

use super::adjacency::Graph;
use super::reach::Breadth;

/// A level cuts the graph, so elimination ends in a dense block about as wide as the widest. And a
/// sweep carries news about one level on, so iteration takes about as many as there are levels.
pub(crate) struct Levels {
    pub widest: usize,
    pub depth: usize,
    /// The states in the order met, if the search met all.
    pub order: Option<Vec<u32>>,
}

impl Levels {
    pub fn of(graph: Graph<'_>) -> Self {
        // A level of a twelfth of the states shows an expander.
        Self::up_to(graph, graph.len() / 12 + 200)
    }

    /// Searches from a state of least degree, and stops at a level of more than `most` states.
    pub fn up_to(graph: Graph<'_>, most: usize) -> Self {
        let degree = |&state: &usize| graph.span(state).len().wrapping_sub(1);
        let root = (0..graph.len()).min_by_key(degree).unwrap_or(0);
        Self::from(graph, root, most, |_| 1)
    }

    /// Whether the levels around `root` grow past `width`, and faster than in two dimensions.
    pub fn spread(graph: Graph<'_>, root: usize, width: usize) -> bool {
        const FREE_LEVELS: usize = 12;
        let least = |depth: usize| 1 + depth.saturating_sub(FREE_LEVELS).pow(2) / 4;
        Self::from(graph, root, width, least).widest > width
    }

    /// The search also stops at a level of fewer states than the `least` for its depth.
    fn from(graph: Graph<'_>, root: usize, most: usize, least: impl Fn(usize) -> usize) -> Self {
        let mut search = Breadth::new(graph, root, vec![false; graph.len()]);
        let mut level = 0..1;
        let mut widest = 1;
        let mut depth = 0;
        while level.len() >= least(depth) {
            while !level.is_empty() {
                search.advance(&mut level);
                if search.order.len() - level.end > most {
                    // So fast a growth goes on until it has met most states.
                    let widest = (most + 1).max(graph.len() / 3);
                    return Self { widest, depth: 2 * depth + 1, order: None };
                }
            }
            level.end = search.order.len();
            depth += 1;
            widest = widest.max(level.len());
        }
        Self { widest, depth, order: Some(search.order).filter(|order| order.len() == graph.len()) }
    }
}
