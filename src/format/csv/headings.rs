//! What the headings of columns say.

use super::values::is_number;

/// Words in lower case, which spaces separate. The earlier ones are preferred.
#[derive(Clone, Copy)]
pub(super) struct Vocabulary(pub &'static str);

impl Vocabulary {
    const FROM: Self =
        Self("from von de source src origin currentstate current state row i u start");
    const TO: Self =
        Self("to nach à target dst dest destination nextstate next column col j v end");
    pub const EARLY: Self = Self(
        "from von source src origin previous prev prior lag lagged old before initial yesterday",
    );
    pub const LATE: Self =
        Self("to nach target dst dest destination next lead new after final tomorrow");
    pub const PAST: Self = Self("ago lag lagged previous prev prior minus");
    /// Headings that can only mean the weight of an edge.
    pub const WEIGHT: Self = Self(
        "probability transitionprobability prob p chance weight count frequency freq n percent probabilities \
        proportion share fraction percentage pct weights counts cnt anzahl anteil",
    );
    /// Words that mean it only in a list that has each edge once.
    pub const AMOUNT: Self = Self(
        "count counts freq frequency n num number value size total flow transitions \
        customers users visitors visits sessions trips people persons patients cases occurrences",
    );
    pub const CHANCE: Self = Self("probability prob chance survival");
    const ACTION: Self = Self("action actions act decision choice");
    /// Headings of the state and of the next state that count only beside an action.
    const BEFORE_ACTION: Self = Self("state s st currentstate obs observation");
    const AFTER_ACTION: Self =
        Self("nextstate next stateprime sprime sp ns s2 s1 st1 state2 newstate successor");
    /// Headings of a column that says whether a transition ends the episode.
    pub const DONE: Self = Self("done isdone terminated terminal isterminal");
    pub const COUNT: Self = Self("count counts cnt frequency freq n anzahl");
    pub const RATE: Self = Self("rate rates intensity hazard lambda q");
    /// Words for what is measured of a state, and is no state.
    pub const MEASURE: Self = Self(
        "cost costs reward rewards price value revenue profit income utility qaly qalys payoff fee amount margin \
        n count number size issuers obs observations population weight share percent pct mean avg average \
        duration days months years initial prior stationary check id total sum year code area accuracy",
    );
    pub const TOTAL: Self = Self(
        "all sum total totals grandtotal subtotal rowsum rowtotal columntotal coltotal σ gesamt insgesamt summe ergebnis \
        gesamtergebnis totale totaal totalgénéral totalgeneral итого 合計 合计 总计",
    );
    pub const START: Self = Self("start begin entry entrance init source");
    pub const STATUS: Self = Self("state status rating stage regime");
    pub const STATE: Self = Self(
        "state states status rating stage regime page url event weather grade plan channel category value x",
    );
    pub const DATE: Self = Self("date datetime datum");
    pub const WEEK: Self = Self("week yearweek woche kw");
    pub const QUARTER: Self = Self("quarter qtr quartal");
    pub const DURATION: Self = Self("mtbf mttf mttr mean avg average duration time");
    pub const PERCENT: Self = Self("percent percentage pct");
    pub const MONEY: Self = Self("value revenue cost amount");
    pub const TIME: Self = Self(
        "time t date datetime timestamp ts createdat step period year quarter month week day wave round visit datum zeit years months weeks days hours minutes seconds cycle turn",
    );
    pub const SUBJECT: Self = Self(
        "id uid uuid user customer client visitor patient subject person firm issuer account session case loan",
    );
    pub const PATH: Self = Self("path paths journey sequence walk route");
    pub const INDEX: Self = Self("unnamed0 index idx obs");
    pub const REMARK: Self = Self("note notes remark remarks comment comments description");
    pub const FOOTNOTE: Self = Self("source sources note notes quelle");

    /// Whether it has the whole of a `heading`.
    pub fn has(self, heading: &str) -> bool {
        let heading = plain(heading);
        self.0.split(' ').any(|word| word == heading)
    }

    /// Whether it has a word of a `heading`.
    pub fn is_in(self, heading: &str) -> bool {
        words(heading).iter().any(|word| self.has(word))
    }

    /// The column of a `header` that has the earliest of these headings.
    pub fn find(self, header: &[&str]) -> Option<usize> {
        let headings =
            Vec::from_iter(header.iter().take(WIDEST_LIST).map(|heading| plain(heading)));
        self.0.split(' ').find_map(|word| headings.iter().position(|heading| heading == word))
    }
}

/// No edge list or log has more columns.
const WIDEST_LIST: usize = 200;

/// Words that set apart two headings which are otherwise alike, as in `page` and `next_page`.
const PAIRS: &str = "from-to source-target src-dst origin-destination before-after current-next prev-next \
    previous-next previous-current prev-curr last-this old-new start-end initial-final today-tomorrow yesterday-today -next prev- previous- lag-";

/// A heading in lower case, with only its letters and digits.
pub(super) fn plain(heading: &str) -> String {
    heading.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The words of a `heading`: `state_lag1` and `lagState` both have "lag".
pub(super) fn words(heading: &str) -> Vec<String> {
    let letters = Vec::from_iter(heading.chars().take(WIDEST_LIST));
    let is_joined = |a: &char, b: &char| {
        a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase())
    };
    let runs = letters.chunk_by(is_joined);
    runs.filter(|run| run[0].is_alphabetic()).map(String::from_iter).collect()
}

/// A heading without its digits, and the numbers that those make.
pub(super) fn series(heading: &str) -> (String, Vec<i64>) {
    let runs = heading.split(|letter: char| !letter.is_ascii_digit());
    let numbers = runs.filter_map(|number| number.parse().ok());
    (plain(heading).replace(char::is_numeric, ""), numbers.collect())
}

/// Whether a `row` is the header of an edge list or of a log.
pub(super) fn is_header(row: &[&str]) -> bool {
    let has =
        |is_wanted: fn(&str) -> bool| row.iter().take(WIDEST_LIST).any(|cell| is_wanted(cell));
    let is_log = has(is_subject)
        && has(|cell| Vocabulary::TIME.has(cell))
        && row.iter().all(|cell| !is_number(cell));
    ends(row).is_some() || is_log
}

/// The pairs of columns that `header` names as the two ends of an edge; just one if that is clear.
pub(super) fn ends(header: &[&str]) -> Option<Vec<(usize, usize)>> {
    // A row with a number is data, though pandas heads a column of counts with 0.
    if header.len() > WIDEST_LIST || header.iter().any(|cell| *cell != "0" && is_number(cell)) {
        return None;
    }
    let headings = Vec::from_iter(header.iter().map(|heading| plain(heading)));
    let column =
        |name: String| headings.iter().position(|heading| *heading == name && !name.is_empty());
    let mut pairs = Vec::new();
    for (early, late) in PAIRS.split(' ').filter_map(|pair| pair.split_once('-')) {
        for (from, heading) in headings.iter().enumerate().filter(|heading| !heading.1.is_empty()) {
            let before =
                heading.strip_prefix(early).and_then(|stem| column(format!("{late}{stem}")));
            let after =
                heading.strip_suffix(early).and_then(|stem| column(format!("{stem}{late}")));
            match before.or(after) {
                Some(to) if heading == "from" => return Some(vec![(from, to)]),
                Some(to) if !Vocabulary::TIME.is_in(header[from]) => pairs.push((from, to)),
                _ => {}
            }
        }
    }
    pairs.dedup();
    let is_short = |at: usize| headings[at].len() < 3 || ["start", "end"].contains(&&*headings[at]);
    let known = Vocabulary::FROM.find(header).zip(Vocabulary::TO.find(header));
    // Short words such as `i` and `j` count only together, and beside a weight.
    let known = known.filter(|&(from, to)| {
        headings[to] == "to"
            || !is_short(from) && !is_short(to)
            || is_short(from) && is_short(to) && Vocabulary::WEIGHT.find(header).is_some()
    });
    let known = known.or_else(|| ends_beside_action(header));
    if pairs.is_empty() { known.map(|pair| vec![pair]) } else { Some(pairs) }
}

/// The state and the next state in the `header` of a decision process, such as `s,a,s'`.
fn ends_beside_action(header: &[&str]) -> Option<(usize, usize)> {
    let is_primed = |heading: &&str| heading.ends_with(['\'', '’', '′']);
    let is_state = |heading: &&str| Vocabulary::BEFORE_ACTION.has(heading);
    let from = header.iter().position(|heading| is_state(heading) && !is_primed(heading))?;
    let primed = header.iter().position(|heading| is_state(heading) && is_primed(heading));
    let to = primed.or_else(|| Vocabulary::AFTER_ACTION.find(header))?;
    header.iter().any(|heading| is_action(heading, header[from])).then_some((from, to))
}

/// Whether a `heading` is that of the actions, beside this heading of the `state`. An `a` needs an `s`.
pub(super) fn is_action(heading: &str, state: &str) -> bool {
    let heading = plain(heading);
    let suffixes = ["id", "idx", "index", "name", "taken"];
    let stem = suffixes.iter().find_map(|suffix| heading.strip_suffix(suffix));
    let stem = stem.or(heading.strip_prefix("id")).unwrap_or(&heading);
    let is_letter = matches!((&*heading, &*plain(state)), ("a", "s" | "state") | ("at", "st"));
    is_letter || Vocabulary::ACTION.has(stem)
}

/// Whether this is what a program writes over a column that has no name.
pub(super) fn is_placeholder(heading: &str) -> bool {
    matches!(&*series(heading).0, "" | "unnamed" | "v" | "x")
}

/// Whether a `heading` says that its column tells subjects apart.
pub(super) fn is_subject(heading: &str) -> bool {
    let has_id = words(heading).iter().any(|word| word.eq_ignore_ascii_case("id"));
    let is_joined =
        plain(heading).strip_suffix("id").is_some_and(|stem| Vocabulary::SUBJECT.has(stem));
    (has_id || is_joined || Vocabulary::SUBJECT.has(heading)) && !Vocabulary::COUNT.is_in(heading)
}

/// Whether a `heading` ends with a word for time, as `event_date` and `time (s)` do and `time_spent` does not.
pub(super) fn is_time(heading: &str) -> bool {
    let name = heading.split(['(', '[']).next().unwrap_or_default();
    Vocabulary::TIME.has(name) || words(name).last().is_some_and(|word| Vocabulary::TIME.has(word))
}

/// A name such as `to_well` without its word for a direction, and whether that word means "to".
pub(super) fn directed(name: &str) -> Option<(&str, bool)> {
    // R prints `[,1]` over a column and `[1,]` before a row.
    if let Some((row, column)) =
        name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.split_once(','))
        && row.is_empty() != column.is_empty()
    {
        return Some(if row.is_empty() { (column, true) } else { (row, false) });
    }
    let is_gap = |mark: char| " _.:-".contains(mark);
    let last_word = name.rsplit_once(is_gap).map(|(rest, word)| (word, rest));
    name.split_once(is_gap).into_iter().chain(last_word).find_map(|(word, rest)| {
        let is_to = ["to", "next"].iter().any(|to| word.eq_ignore_ascii_case(to));
        (is_to || word.eq_ignore_ascii_case("from")).then_some((rest.trim(), is_to))
    })
}

/// A `name` without any word for a direction.
pub(super) fn bare(name: &str) -> &str {
    directed(name).map_or(name, |(bare, _)| bare)
}
