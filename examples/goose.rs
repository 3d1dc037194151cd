//! Who wins the Game of the Goose between two players, who can block and free each other.

use firstpass::{Budget, Chain, Options, Solution, Step, solve};

const GOAL: i32 = 63;
const GEESE: [i32; 13] = [5, 9, 14, 18, 23, 27, 32, 36, 41, 45, 50, 54, 59];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Status {
    Free,
    LosesTurn,
    Held,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Game {
    /// The square and status of the player to move, and of the other.
    players: [(i32, Status); 2],
    first_moves: bool,
}

/// Where a roll from `square` ends, after all jumps.
fn destination(mut square: i32, (low, high): (i32, i32)) -> i32 {
    let mut step = match (square, low, high) {
        (0, 4, 5) => return 53,
        (0, 3, 6) => return 26,
        _ => low + high,
    };
    loop {
        square += step;
        if square > GOAL {
            (square, step) = (2 * GOAL - square, -step);
        }
        match square {
            6 => return 12,
            42 => return 30,
            58 => return 0,
            _ if GEESE.contains(&square) => {}
            _ => return square,
        }
    }
}

fn turn(&Game { players: [mover, other], first_moves }: &Game) -> Step<Game> {
    let pass = |mover, other| Game { players: [other, mover], first_moves: !first_moves };
    let play = |dice| match destination(mover.0, dice) {
        square @ (31 | 52) if square == other.0 => {
            pass((square, Status::Held), (square, Status::Free))
        }
        square @ (31 | 52) => pass((square, Status::Held), other),
        square if square == other.0 => pass(mover, other),
        19 => pass((19, Status::LosesTurn), other),
        square => pass((square, Status::Free), other),
    };
    match (mover.1, other.1) {
        _ if other.0 == GOAL => Step::end(if first_moves { "second" } else { "first" }),
        (Status::Held, Status::Held) => Step::end("draw"),
        (Status::Held, _) => Step::to([(pass(mover, other), 1)]),
        (Status::LosesTurn, _) => Step::to([(pass((mover.0, Status::Free), other), 1)]),
        (Status::Free, _) => {
            let dice = (1..=6).flat_map(|a: i32| (1..=6).map(move |b| (a.min(b), a.max(b))));
            Step::to(dice.map(|dice| (play(dice), 1)))
        }
    }
}

/// The game, whose endings are "first", "second" and "draw".
pub fn solution() -> firstpass::Result<Solution> {
    let start = Game { players: [(0, Status::Free); 2], first_moves: true };
    let (chain, _) = Chain::explore(start, &Budget::default(), turn)?;
    solve(&chain.into(), &Options::default())
}

fn main() -> firstpass::Result<()> {
    let solution = solution()?;
    for (ending, chance) in &solution.endings {
        println!("{ending:6}  {:.13}", chance.value());
    }
    println!("{:.6} turns on average, over {} states", solution.expected_turns, solution.states);
    Ok(())
}
