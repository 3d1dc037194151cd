//! Reading a sheet of a workbook, as the table that saving it as text would give.

use std::io::Cursor;

use calamine::{
    Data, DataRef, Ods, OdsError, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError,
};
use rustc_hash::FxHashMap;

use super::{DecimalMark, ReadOptions, Source, csv};
use crate::advice::Advice;
use crate::budget::Budget;
use crate::chain::{Triplets, listed};
use crate::error::{Error, Result, quoted};

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

/// The memory that a packed byte may come to take, where the whole workbook is unpacked at once.
const UNPACKED: f64 = 30.0;
/// The size of a sheet.
const MOST_ROWS: u32 = 1 << 20;
const MOST_COLUMNS: u32 = 1 << 14;

/// Whether the name of a `source` is that of a workbook.
pub(super) fn is_named(source: &Source) -> bool {
    matches!(source.extension().as_deref(), Some("xlsx" | "xlsm" | "xlsb" | "xls" | "ods"))
}

/// The chain, and in words how the sheet holds it. A line of a message is a row of the sheet.
pub(super) fn read(source: &Source, options: &ReadOptions) -> Result<(Triplets, String)> {
    let budget = options.budget;
    let bytes = source.bytes(budget.memory() / 16)?;
    let advice = [Advice::plain("save the sheet as CSV"), Advice::MORE_MEMORY];
    budget.require(UNPACKED * bytes.len() as f64, "the workbook", &advice)?;
    let wanted = options.sheet.clone();
    let (name, text) = budget.wait_for(move || sheet(&bytes, wanted.as_deref(), &budget))??;
    let options =
        ReadOptions { decimal: options.decimal.or(Some(DecimalMark::Point)), ..options.clone() };
    let (triplets, reading) = csv::read(&Source::held("sheet", text), Some(b'\t'), &options)?;
    Ok((triplets, format!("{reading}, in the sheet {}", quoted(&name))))
}

/// The name and the text of the sheet that is `wanted`, or else of the only one that holds anything.
fn sheet(bytes: &[u8], wanted: Option<&str>, budget: &Budget) -> Result<(String, String)> {
    let mut workbook =
        calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| not_opened(bytes))?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut names = Vec::new();
    for sheet in &sheets {
        let is_wanted = match wanted {
            Some(wanted) => wanted.to_lowercase() == sheet.name.to_lowercase(),
            None if sheet.visible != SheetVisible::Visible => false,
            None => !text(&mut workbook, &sheet.name, true, budget)?.is_empty(),
        };
        names.extend(is_wanted.then_some(sheet.name.as_str()));
    }
    match (&names[..], wanted) {
        (&[name], _) => Ok((name.to_owned(), text(&mut workbook, name, false, budget)?)),
        ([], None) => Err(Error::input("no sheet holds anything")),
        ([], Some(wanted)) => {
            let all = listed(sheets.iter().map(|sheet| &sheet.name));
            let cause = format!("{} matches no sheet; the sheets are {all}", quoted(wanted));
            Err(Error::input(cause).of_option("sheet"))
        }
        _ => {
            let offer =
                |error: Error, &name: &&str| error.offer(("sheet", name), "read this sheet");
            Err(names.iter().take(20).fold(Error::input("several sheets hold something"), offer))
        }
    }
}

/// Why no format's reader opens these `bytes`.
fn not_opened(bytes: &[u8]) -> Error {
    if matches!(Ods::new(Cursor::new(bytes)), Err(OdsError::CellLimitExceeded { .. }))
        || matches!(Xls::new(Cursor::new(bytes)), Err(XlsError::CellLimitExceeded { .. }))
    {
        let cause = "the cells lie so far apart that they span more than the limit of 100 million";
        return Error::limit(cause).hint("clear any stray cell far from the table");
    }
    Error::input("this is no workbook that can be opened; it may be damaged or have a password")
}

/// A sheet with tabs between its cells; or just its first cell, as a `probe`.
fn text(workbook: &mut Workbook, name: &str, is_probe: bool, budget: &Budget) -> Result<String> {
    let mut page = Page::default();
    if let Sheets::Xlsx(workbook) = workbook {
        if !is_probe {
            for area in workbook.merge_cells_by_sheet_name(name).map_err(damaged)? {
                page.merged
                    .extend((area.start.1 == area.end.1).then_some((area.start, area.end.0)));
            }
        }
        // The cells of this format are streamed, so those far apart cost nothing.
        let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
        while (!is_probe || page.rows.is_empty())
            && let Some(cell) = cells.next_cell_with_formula().map_err(damaged)?
        {
            if cell.formula.is_some() && cell.value == DataRef::Empty && !is_probe {
                let (row, column) = cell.pos;
                let cause = format!("the formula in column {} has no saved value", column + 1);
                let error = Error::input(cause).hint("open the workbook and save it again");
                return Err(error.at_line(row as usize + 1));
            }
            page.write(cell.pos, &cell.value.into(), budget)?;
        }
    } else {
        let range = workbook.worksheet_range(name).map_err(damaged)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells().take(if is_probe { 1 } else { usize::MAX }) {
            page.write((top + row as u32, left + column as u32), value, budget)?;
        }
    }
    page.finish(budget)
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::input(format!("the workbook is damaged: {}", error.to_string().escape_debug()))
}

/// The rows of a sheet so far.
#[derive(Default)]
struct Page {
    /// The text of each, and its number of tabs.
    rows: Vec<(String, u32)>,
    bytes: usize,
    /// The last row of each run of cells that are merged down a column, by its first cell.
    merged: FxHashMap<(u32, u32), u32>,
    /// By column, the last row and the text of the latest such run. pandas merges cells that repeat.
    carried: FxHashMap<u32, (u32, String)>,
}

impl Page {
    fn write(&mut self, (row, column): (u32, u32), value: &Data, budget: &Budget) -> Result<()> {
        let cell = match value {
            Data::Empty => return Ok(()),
            // A spreadsheet shows 15 digits, and so hides what its sums leave of 0.1 + 0.2.
            Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
            Data::DateTime(time) if time.is_datetime() => {
                let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
                let date = format!("{year}-{month:02}-{day:02}");
                let clock = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
                match time.as_f64() {
                    ..1.0 => clock,
                    days if days.fract() == 0.0 => date,
                    _ => format!("{date} {clock}"),
                }
            }
            Data::String(text) => {
                format!("\"{}\"", text.replace('"', "\"\"").replace(['\n', '\r'], " "))
            }
            other => other.to_string(),
        };
        if row >= MOST_ROWS || column >= MOST_COLUMNS {
            return Err(damaged("a cell lies outside its sheet"));
        }
        self.rows.resize(self.rows.len().max(row as usize + 1), Default::default());
        let (text, tabs) = &mut self.rows[row as usize];
        let known = text.len();
        while *tabs < column {
            let is_empty = text.is_empty() || text.ends_with('\t');
            let carried = self.carried.get(tabs).filter(|run| is_empty && row <= run.0);
            text.extend([carried.map_or("", |run| &run.1), "\t"]);
            *tabs += 1;
        }
        text.push_str(&cell);
        self.bytes += text.len() - known;
        self.carried.extend(self.merged.get(&(row, column)).map(|&last| (column, (last, cell))));
        budget.require(4.0 * self.bytes as f64, "the sheet", &[Advice::MORE_MEMORY])
    }

    /// The text, with all rows that hold anything filled up to one width.
    fn finish(self, budget: &Budget) -> Result<String> {
        let widest = self.rows.iter().map(|row| row.1).max().unwrap_or(0);
        let filled = self.rows.iter().filter(|row| !row.0.is_empty()).count();
        let bytes = 2.0 * filled as f64 * f64::from(widest);
        budget.require(bytes, "the sheet", &[Advice::MORE_MEMORY])?;
        let line = |(text, tabs): (String, u32)| {
            let padding = if text.is_empty() { 0 } else { widest - tabs };
            text + &"\t".repeat(padding as usize) + "\n"
        };
        Ok(self.rows.into_iter().map(line).collect())
    }
}
