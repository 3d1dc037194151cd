//! Small charts in SVG, for a page or a file of their own.

mod axis;

use unicode_width::UnicodeWidthStr;

pub(super) use axis::{Axis, short};

use super::table::printable;

/// The colours of a chart's series, in order. They differ for the colour-blind too.
pub(super) const COLORS: [&str; 8] =
    ["#2563a8", "#d1580f", "#12866a", "#b04a8f", "#c99400", "#4aa8d8", "#57606a", "#6f42c1"];
pub(super) const INK: &str = "#1f2933";
pub(super) const MUTED: &str = "#5b6673";
pub(super) const RULE: &str = "#e2e6eb";
const FONT_SIZE: f64 = 13.0;
/// The height of a row of the legend.
const ROW: f64 = 18.0;

/// Text that stays text in an element or a quoted attribute.
pub(super) fn escaped(text: &str) -> String {
    let replacements = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("\"", "&quot;"),
        ("'", "&#39;"),
        // XML has no way to write these two.
        ("\u{fffe}", "\u{fffd}"),
        ("\u{ffff}", "\u{fffd}"),
    ];
    replacements.iter().fold(printable(text), |text, (from, to)| text.replace(from, to))
}

/// A picture that scales to its place. `body` is markup; `description` is read out in its stead.
pub(super) fn svg(width: f64, height: f64, description: &str, body: &str) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width:.0} {height:.0}\" \
         width=\"{width:.0}\" height=\"{height:.0}\" role=\"img\" aria-label=\"{}\" \
         font-family=\"system-ui, sans-serif\" font-size=\"{FONT_SIZE}\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n",
        escaped(description)
    )
}

/// A line of text whose `anchor` ("start", "middle" or "end") is at `(x, y)`.
pub(super) fn label((x, y): (f64, f64), anchor: &str, color: &str, text: &str) -> String {
    let text = escaped(text);
    format!(
        "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" fill=\"{color}\">{text}</text>\n"
    )
}

fn text_width(text: &str) -> f64 {
    text.width() as f64 * FONT_SIZE * 0.62
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Line,
    Dotted,
    /// Bars of this width, in the units of the x axis.
    Bars(f64),
}

/// Points that are drawn alike. A series with an empty name is not in the legend.
pub(super) struct Series {
    name: String,
    style: Style,
    points: Vec<(f64, f64)>,
}

impl Series {
    /// A line through the points. It is broken where an axis cannot show one.
    pub fn line(name: impl Into<String>, points: Vec<(f64, f64)>) -> Self {
        Self { name: name.into(), style: Style::Line, points }
    }

    /// A line with a dot on each point.
    pub fn dotted(name: impl Into<String>, points: Vec<(f64, f64)>) -> Self {
        Self { style: Style::Dotted, ..Self::line(name, points) }
    }

    /// A bar of this `width` centred on each point.
    pub fn bars(name: impl Into<String>, width: f64, points: Vec<(f64, f64)>) -> Self {
        Self { style: Style::Bars(width), ..Self::line(name, points) }
    }
}

/// Series on two axes.
pub(super) struct Chart {
    description: String,
    x: Axis,
    y: Axis,
    size: (f64, f64),
    series: Vec<Series>,
    /// Where each lies across and, unless it is a whole line, how high.
    marks: Vec<(f64, Option<f64>, String)>,
}

/// The rectangle that holds the data.
struct Frame {
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
}

impl Frame {
    fn x(&self, share: f64) -> f64 {
        self.left + share * (self.right - self.left)
    }

    fn y(&self, share: f64) -> f64 {
        self.bottom - share * (self.bottom - self.top)
    }
}

impl Chart {
    /// An empty chart. The description is for those who cannot see it.
    pub fn new(description: impl Into<String>, x: Axis, y: Axis) -> Self {
        let description = description.into();
        Self { description, x, y, size: (440.0, 290.0), series: Vec::new(), marks: Vec::new() }
    }

    /// Sets the size in pixels, without the legend.
    pub fn sized(self, width: f64, height: f64) -> Self {
        Self { size: (width, height), ..self }
    }

    /// Adds a series, in the next of the [`COLORS`].
    pub fn with(mut self, series: Series) -> Self {
        self.series.push(series);
        self
    }

    /// Adds a labelled vertical line at `x`.
    pub fn marked(mut self, x: f64, text: impl Into<String>) -> Self {
        self.marks.push((x, None, text.into()));
        self
    }

    /// Adds a labelled point, with a vertical line up to it.
    pub fn marked_at(mut self, (x, y): (f64, f64), text: impl Into<String>) -> Self {
        self.marks.push((x, Some(y), text.into()));
        self
    }

    fn shows(&self, &(x, y): &(f64, f64)) -> bool {
        self.x.shows(x) && self.y.shows(y)
    }

    /// The `<svg>` element, which is also a whole file.
    pub fn to_svg(&self) -> String {
        let (width, height) = self.size;
        let points = || self.series.iter().flat_map(|series| &series.points);
        let points = || points().filter(|point| self.shows(point));
        let x = self.x.fit(points().map(|point| point.0), width / 70.0);
        let y = self.y.fit(points().map(|point| point.1), height / 50.0);
        let x_ticks = x.ticks();
        let y_ticks = y.ticks();
        let widest = |ticks: &[(f64, String)]| {
            ticks.iter().map(|tick| text_width(&tick.1)).fold(0.0, f64::max)
        };
        let frame = Frame {
            left: (widest(&y_ticks) + 14.0).max(widest(&x_ticks) / 2.0),
            right: width - widest(&x_ticks) / 2.0 - 4.0,
            top: 32.0,
            bottom: height - 44.0,
        };
        let Frame { left, right, bottom, .. } = frame;

        let mut body = label((0.0, 15.0), "start", MUTED, &self.y.title);
        body += &label((frame.x(0.5), height - 5.0), "middle", MUTED, &self.x.title);
        for (share, text) in &y_ticks {
            let y = frame.y(*share);
            body += &format!("<path d=\"M{left:.1} {y:.1}H{right:.1}\" stroke=\"{RULE}\"/>\n");
            body += &label((left - 7.0, y + 4.5), "end", MUTED, text);
        }
        for (share, text) in &x_ticks {
            let x = frame.x(*share);
            body += &format!("<path d=\"M{x:.1} {bottom:.1}v5\" stroke=\"{MUTED}\"/>\n");
            body += &label((x, bottom + 20.0), "middle", MUTED, text);
        }
        let place = |(across, up): (f64, f64)| (frame.x(x.share(across)), frame.y(y.share(up)));
        for (series, color) in self.series.iter().zip(COLORS.iter().cycle()) {
            body += &self.draw(series, color, bottom, place);
        }
        body += &format!("<path d=\"M{left:.1} {bottom:.1}H{right:.1}\" stroke=\"{MUTED}\"/>\n");
        // The first mark's text lies over the lines of the others.
        for (across, up, text) in self.marks.iter().rev() {
            let up = up.map(|up| frame.y(y.share(up)));
            body += &mark(&frame, frame.x(x.share(*across)), up, text);
        }
        let (legend, rows) = self.legend();
        svg(width, height + rows * ROW, &self.description, &(body + &legend))
    }

    fn draw(
        &self,
        series: &Series,
        color: &str,
        floor: f64,
        place: impl Fn((f64, f64)) -> (f64, f64),
    ) -> String {
        let mut line = String::new();
        let mut dots = String::new();
        let mut bars = String::new();
        for run in series.points.split(|point| !self.shows(point)) {
            for (index, &point) in run.iter().enumerate() {
                let (x, y) = place(point);
                if let Style::Bars(width) = series.style {
                    let edge = |side: f64| place((point.0 + side * width / 2.0, point.1)).0;
                    let gap = if edge(1.0) - edge(-1.0) > 3.0 { 0.5 } else { 0.0 };
                    let (from, to) = (edge(-1.0) + gap, edge(1.0) - gap);
                    bars += &format!("M{from:.1} {floor:.1}V{y:.1}H{to:.1}V{floor:.1}z");
                    continue;
                }
                line += &format!("{}{x:.1} {y:.1}", if index == 0 { 'M' } else { 'L' });
                if series.style == Style::Dotted || run.len() == 1 {
                    dots += &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\"/>");
                }
            }
        }
        let shape = match series.style {
            Style::Bars(_) => format!("<path d=\"{bars}\" fill-opacity=\"0.8\"/>"),
            Style::Line | Style::Dotted => format!(
                "<path d=\"{line}\" fill=\"none\" stroke=\"{color}\" stroke-width=\"2\" \
                 stroke-linejoin=\"round\"/>{dots}"
            ),
        };
        format!("<g class=\"series\" fill=\"{color}\">{shape}</g>\n")
    }

    /// The named series in rows below the chart, and the number of rows.
    fn legend(&self) -> (String, f64) {
        let (width, height) = self.size;
        let mut markup = String::new();
        let mut x = f64::INFINITY;
        let mut rows = 0.0;
        let colored = self.series.iter().zip(COLORS.iter().cycle());
        for (series, color) in colored.filter(|(series, _)| !series.name.is_empty()) {
            let length = 18.0 + text_width(&series.name);
            if x + length > width {
                (x, rows) = (4.0, rows + 1.0);
            }
            let y = height + rows * ROW - 4.0;
            markup += &format!(
                "<rect x=\"{x:.1}\" y=\"{:.1}\" width=\"12\" height=\"12\" rx=\"3\" fill=\"{color}\"/>",
                y - 10.5
            );
            markup += &label((x + 17.0, y), "start", INK, &series.name);
            x += length + 14.0;
        }
        (markup, rows)
    }
}

/// A dashed line up to a dot at `y`, or to the top, with its text beside it.
fn mark(frame: &Frame, x: f64, y: Option<f64>, text: &str) -> String {
    let top = y.unwrap_or(frame.top);
    let fits = x + 7.0 + text_width(text) * 0.9 < frame.right;
    let (offset, anchor) = if fits { (7.0, "start") } else { (-7.0, "end") };
    // A rising curve leaves room below a point on its right, and above it on its left.
    let drop = if y.is_none() {
        14.0
    } else if fits {
        19.0
    } else {
        -8.0
    };
    let dot = y.map(|y| format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3.5\" fill=\"{INK}\"/>"));
    format!(
        "<path d=\"M{x:.1} {top:.1}V{:.1}\" stroke=\"{INK}\" stroke-dasharray=\"3 3\"/>{}{}",
        frame.bottom,
        dot.unwrap_or_default(),
        haloed(&label((x + offset, top + drop), anchor, INK, text))
    )
}

/// Gives the text in `markup` a white edge, so that it can be read over lines.
pub(super) fn haloed(markup: &str) -> String {
    format!(
        "<g stroke=\"#fff\" stroke-width=\"3\" stroke-linejoin=\"round\" paint-order=\"stroke\">{markup}</g>\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_log_chart_is_a_whole_file_in_which_a_power_law_is_straight() {
        let points = vec![(1.0, 1.0), (10.0, 100.0), (100.0, 1e4), (1e3, 0.0), (f64::NAN, 1.0)];
        let chart = Chart::new("a \"test\"", Axis::log("size"), Axis::log("time"));
        let file = chart.with(Series::dotted("<a> & b", points)).to_svg();
        let document = roxmltree::Document::parse(&file).unwrap();
        assert!(document.descendants().any(|node| node.text() == Some("<a> & b")));
        let dots = document.descendants().filter(|node| node.has_tag_name("circle"));
        let heights: Vec<f64> =
            dots.map(|dot| dot.attribute("cy").unwrap().parse().unwrap()).collect();
        assert_eq!(heights.len(), 3);
        assert!(
            heights[0] > heights[2] && (heights[0] + heights[2] - 2.0 * heights[1]).abs() < 0.2
        );
    }
}
