//! `report`: the page is parsed, and its figures and its escaping are checked.

use std::time::Duration;

use firstpass::report::Report;
use firstpass::{Options, compare};
use roxmltree::{Document, Node, ParsingOptions};

use crate::support::{assert_close, example, read, run};

fn page(arguments: &[&str], input: &str) -> String {
    let answer = run(&[&["report", "-", "-o", "-"], arguments].concat(), input);
    assert_eq!(answer.status, 0, "{}", answer.stderr);
    answer.stdout
}

fn example_page(name: &str) -> String {
    page(&[], &read(&format!("examples/{name}.toml")))
}

/// The document, once it is known to be small, well-formed, inert and self-contained.
fn parsed(page: &str) -> Document<'_> {
    assert!(page.len() < 200_000, "{} bytes", page.len());
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(page, options).unwrap();
    for node in document.descendants().filter(Node::is_element) {
        let tag = node.tag_name().name();
        assert!(!["script", "link", "img", "image", "iframe", "a"].contains(&tag), "{tag}");
        for attribute in node.attributes() {
            let (name, value) = (attribute.name(), attribute.value());
            assert!(!name.starts_with("on") && !["src", "href"].contains(&name), "{name}");
            assert!(!value.contains("NaN") && !value.contains("inf"), "{name}={value}");
        }
    }
    assert!(!page.contains("url(") && !page.contains("@import"));
    document
}

fn text(node: Node<'_, '_>) -> String {
    node.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
}

#[track_caller]
fn by_id<'a>(document: &'a Document<'_>, id: &str) -> Node<'a, 'a> {
    document.descendants().find(|node| node.attribute("id") == Some(id)).expect(id)
}

fn by_class<'a>(node: Node<'a, 'a>, class: &str) -> Vec<Node<'a, 'a>> {
    node.descendants().filter(|node| node.attribute("class") == Some(class)).collect()
}

/// The texts of the cells in each row of the first table under `node`.
fn rows(node: Node<'_, '_>) -> Vec<Vec<String>> {
    let body = node.descendants().find(|node| node.has_tag_name("tbody")).unwrap();
    let cells =
        |row: Node<'_, '_>| row.children().map(text).filter(|text| !text.is_empty()).collect();
    body.children().filter(Node::is_element).map(cells).collect()
}

fn lead(document: &Document<'_>) -> String {
    text(by_class(document.root(), "lead")[0])
}

#[test]
fn the_page_of_chutes_and_ladders_has_its_published_figures() {
    let page = example_page("chutes-and-ladders");
    let document = parsed(&page);
    let figures = ["expected-turns", "shortest", "mode", "median", "late"];
    assert_eq!(figures.map(|id| text(by_id(&document, id))), ["39.23", "7", "22", "32", "89"]);
    assert!(lead(&document).contains("50.79%"));

    let board = by_id(&document, "board");
    assert_eq!((by_class(board, "square").len(), by_class(board, "jump").len()), (101, 19));
    // Nothing leads back to cell 0, so a game spends one turn on it; and none at a ladder's foot.
    let squares = by_class(board, "square");
    assert_eq!(text(squares[0]), "Cell 0; turns spent: 1");
    assert_eq!(text(squares[1]), "Cell 1; goto 38; turns spent: 0");
    assert_eq!(by_class(by_id(&document, "lengths"), "series").len(), 2);
    assert_eq!(by_class(by_id(&document, "remaining"), "series").len(), 1);
    assert_eq!(rows(by_id(&document, "effects")).len(), 19);
}

#[test]
fn the_page_shows_the_methods_side_by_side() {
    let (model, options) = (example("chutes-and-ladders"), Options::default());
    let mut report = Report::new(&model, "", &options).unwrap();
    let is_left_out = report.notes.iter().any(|note| note.contains("the comparison of methods"));
    assert_eq!(report.comparison.is_none(), is_left_out);
    // The report gives each method a second, so its own verdicts depend on the machine.
    report.comparison = Some(compare(&model, &options, Duration::MAX).unwrap());
    let page = report.to_html();
    let document = parsed(&page);
    let methods = rows(by_id(&document, "methods"));
    assert!(
        methods
            .iter()
            .any(|row| row.starts_with(&["exact", "ok", "39.22512231"].map(String::from)))
    );
}

#[test]
fn a_game_without_chance_has_figures_that_can_be_counted() {
    let page = page(&[], "goal = 10\ndie = [1]\njumps = { 2 = 6 }\ncells = { 8 = 'skip 3' }");
    let document = parsed(&page);
    assert!(lead(&document).starts_with("Every game lasts exactly 9 turns."));
    let effects = rows(by_id(&document, "effects"));
    assert_eq!(effects, [["2", "goto 6", "+4", "13"], ["8", "skip 3", "−3", "6"]]);
    assert_eq!(rows(by_id(&document, "board"))[0], ["8", "4"]);
    assert_eq!(rows(by_id(&document, "remaining"))[0], ["0", "9"]);
}

#[test]
fn names_from_the_input_stay_text() {
    let name = "</title><script>alert(\"x\")</script> & <img src=x onerror=y>";
    let board = format!(
        "name = '{name}'\ngoal = 4\ndie = 'coin'\nendings = {{ 2 = '<b>\"&amp;', 3 = \"\\u0007\\uFFFF\" }}"
    );
    let html = page(&[], &board);
    let document = parsed(&html);
    let titles = document.descendants().filter(|node| node.has_tag_name("h1"));
    assert_eq!(titles.map(text).collect::<Vec<_>>(), [name]);
    let endings = rows(by_id(&document, "endings"));
    assert_eq!(endings, [["<b>\"&amp;", "75%"], ["\\u{7}\u{fffd}", "25%"], ["goal", "0%"]]);

    let chain = "from,to,p\n<script>,<a href=x>,0.5\n<script>,<script>,0.5\n";
    let html = page(&["--format", "csv"], chain);
    let document = parsed(&html);
    assert_eq!(text(by_id(&document, "expected-turns")), "2");
    assert_eq!(rows(by_id(&document, "spent")), [["<script>", "2"]]);
    let transitions = by_class(by_id(&document, "spent"), "transition");
    let tooltips: Vec<_> = transitions.into_iter().map(text).collect();
    assert_eq!(tooltips, ["<script> to <script>: 50%", "<script> to <a href=…: 50%"]);
}

#[test]
fn a_game_that_never_ends_says_so_and_shows_the_cause() {
    let page = example_page("snake-wall");
    let document = parsed(&page);
    assert!(lead(&document).starts_with("This game never ends."));
    assert_eq!(text(by_id(&document, "finish")), "0%");
    assert_eq!(rows(by_id(&document, "effects"))[1][..3], ["11-16", "goto 0", "100%"]);
}

#[test]
fn a_game_that_may_get_stuck_shows_where() {
    let page = page(&[], "goal = 2\ndie = [2, 1, 1, 1]\ndice = { 1 = [0] }");
    let document = parsed(&page);
    assert!(lead(&document).contains("gets stuck on cell 1 is 75%"));
    assert_eq!(rows(by_id(&document, "remaining")), [["1", "0%"], ["0", "25%"], ["2", "100%"]]);
}

#[test]
fn a_ring_is_shaded_by_its_long_run_shares() {
    let page = page(&[], "ring = 40\ndie = '2d6'");
    let document = parsed(&page);
    let squares = by_class(by_id(&document, "board"), "square");
    assert_eq!(squares.len(), 40);
    assert!(squares.iter().all(|&square| text(square).ends_with("long-run share of turns: 2.5%")));
}

#[test]
fn a_board_too_long_for_a_matrix_still_gets_a_small_page() {
    let page = page(&[], "goal = 1e18");
    let document = parsed(&page);
    // A plain d6 board takes 2N/7 turns.
    assert_eq!(text(by_id(&document, "expected-turns")), "2.857e17");
    assert_eq!(by_class(by_id(&document, "board"), "square").len(), 101);
    assert!(text(by_id(&document, "lengths")).contains("too many possible lengths"));
    assert_eq!(by_class(by_id(&document, "remaining"), "series").len(), 1);
}

#[test]
fn odd_models_give_sound_pages() {
    let huge = "goal = 1\ndie = { '+1' = '1e-400', stay = 1 }";
    for board in ["goal = 0", "ring = 1", "ring = 1000\nendings = { 500 = 'pit' }", huge] {
        assert!(!lead(&parsed(&page(&[], board))).is_empty());
    }
    for name in ["every-rule", "one-way-out", "gamblers-ruin"] {
        assert!(rows(by_id(&parsed(&example_page(name)), "endings")).len() > 1);
    }
}

#[test]
fn the_page_goes_to_a_file_and_its_figures_to_json() {
    let folder = tempfile::tempdir().unwrap();
    let (board, page) = (folder.path().join("short.toml"), folder.path().join("short.html"));
    std::fs::write(&board, "goal = 2").unwrap();
    let (board, page) = (board.to_str().unwrap(), page.to_str().unwrap());
    let answer = run(&["report", board, "-o", page, "--json"], "").json();
    assert_close(answer["solution"]["expected_turns"]["value"].as_f64().unwrap(), 7.0 / 6.0, 1e-15);
    assert_eq!(answer["distribution"]["mode"], 1);
    assert!(std::fs::read_to_string(page).unwrap().contains("<h1>short.toml</h1>"));

    run(&["report", board, "-o", board], "").assert_fails(2, &["its own input"]);
    run(&["report", "-", "-o", page], "goal = -1").assert_fails(2, &["line 1"]);
    assert_eq!(std::fs::read_to_string(board).unwrap(), "goal = 2");
    assert!(std::fs::read_to_string(page).unwrap().contains("<h1>short.toml</h1>"));
    run(&["report", board, "-o", &format!("{page}/x.html")], "").assert_fails(2, &["cannot write"]);
}

#[test]
fn only_a_game_whose_one_ending_is_its_goal_is_raced() {
    let has_race = |flags: &[&str], text: &str| {
        let answer = run(&[&["report", "-", "-o", "-"], flags].concat(), text);
        assert_eq!(answer.status, 0, "{}", answer.stderr);
        answer.stdout.contains("Of two players")
    };
    assert!(has_race(&[], "goal = 9"));
    assert!(has_race(&[], "goal = 9\ncounters = { n = 1 }\nendings = { 9 = 'home' }"));
    for game in [
        "goal = 9\nendings = { 4 = 'death' }",
        "ring = 9\nendings = { 4 = 'death' }",
        "goal = 9\nendings = { 'cell == 4' = 'death' }",
        "goal = 9\nminimize = 'turns'\ndie = { choose = ['d4', 'd6'] }",
    ] {
        assert!(!has_race(&[], game) && has_race(&["--players", "2"], game), "{game}");
    }
    let chain = "from,to,probability\nwell,well,0.5\nwell,dead,0.5\n";
    assert!(!has_race(&["--format", "csv"], chain));
}

#[test]
fn a_diagram_in_continuous_time_is_labelled_with_rates() {
    let rates = "from,to,rate\nup,down,0.25\ndown,up,3\ndown,lost,1\n";
    let page = run(&["report", "-", "--format", "csv", "--rates", "-o", "-"], rates).stdout;
    for label in ["up to down: 0.25<", "down to up: 3<", "down to lost: 1<"] {
        assert!(page.contains(label), "{label}");
    }
}
