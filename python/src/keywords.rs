//! The keywords of a call. They come as text, and are read as the command reads its flags.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use firstpass::format::ReadOptions;
use firstpass::{Error, ErrorKind, Method, Objective, Options, Query, Result, Setup};
use pyo3::FromPyObject;

use firstpass::cli::values::{bytes, count, sum, time, tolerance};

#[derive(FromPyObject)]
pub struct Keywords(HashMap<String, Vec<String>>);

pub fn input_error(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Input, cause)
}

impl Keywords {
    pub fn texts(&self, name: &str) -> Vec<String> {
        self.0.get(name).cloned().unwrap_or_default()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.texts(name).pop()
    }

    pub fn all<T, E: Display>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Vec<T>> {
        let read = |text: &String| {
            parse(text).map_err(|cause| input_error(format!("{name}={text:.60}: {cause}")))
        };
        self.texts(name).iter().map(read).collect()
    }

    pub fn one<T, E: Display>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        Ok(self.all(name, parse)?.pop())
    }

    pub fn switch(&self, name: &str) -> Result<bool> {
        let parse = |text: &str| match text {
            "True" | "1" => Ok(true),
            "False" | "0" => Ok(false),
            _ => Err("expected True or False"),
        };
        Ok(self.one(name, parse)?.unwrap_or(false))
    }

    pub fn threads(&self) -> Result<Option<usize>> {
        self.one("threads", |text| {
            let threads = text.parse().ok().filter(|threads| (1..=1024).contains(threads));
            threads.ok_or("expected a whole number from 1 to 1024")
        })
    }

    pub fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        options.method = match (self.one("method", str::parse)?, self.switch("exact")?) {
            (None | Some(Method::Exact), true) => Method::Exact,
            (Some(_), true) => return Err(input_error("exact=True does not go with a method")),
            (method, false) => method.unwrap_or(options.method),
        };
        options.tolerance = self.one("tolerance", tolerance)?.unwrap_or(options.tolerance);
        options.seed = self.one("seed", count)?.unwrap_or(options.seed);
        options.set_deadline(self.one("within", time)?);
        (options.reward, options.discount) =
            (self.text("reward"), self.one("discount", str::parse)?);
        (options.modulus, options.players) = (self.one("mod", sum)?, self.one("players", count)?);
        (options.check, options.by_state) = (self.switch("check")?, self.switch("by_state")?);
        if let Some(bytes) = self.one("max_memory", bytes)? {
            options.budget = options.budget.with_memory(bytes);
        }
        Ok(options)
    }

    pub fn objective(&self) -> Result<Option<Objective>> {
        match (self.text("minimize"), self.text("maximize")) {
            (Some(_), Some(_)) => Err(input_error("give minimize= or maximize=, not both")),
            (low, high) => Ok(low.map(Objective::Minimize).or(high.map(Objective::Maximize))),
        }
    }

    pub fn query(&self) -> Result<Query> {
        let mut query = Query::default();
        (query.start, query.starts) = (self.text("start"), self.texts("starts"));
        (query.targets, query.objective) = (self.texts("targets"), self.objective()?);
        Ok(query)
    }

    pub fn setup(&self) -> Result<Setup> {
        let (mut setup, query) = (Setup::default(), self.query()?);
        (setup.from, setup.starts) = (query.start, query.starts);
        (setup.targets, setup.objective) = (query.targets, query.objective);
        (setup.normalize, setup.transpose) = (self.switch("normalize")?, self.switch("transpose")?);
        (setup.rates, setup.rest) = (self.switch("rates")?, self.text("rest"));
        setup.weights = self.switch("weights")?;
        Ok(setup)
    }

    pub fn reading(&self, options: &Options) -> Result<ReadOptions> {
        let mut reading = ReadOptions::default();
        reading.format = self.one("format", FromStr::from_str)?;
        reading.layout = self.one("layout", FromStr::from_str)?;
        reading.matching = self.one("match", FromStr::from_str)?;
        reading.decimal = self.one("decimal", FromStr::from_str)?;
        reading.dates = self.one("dates", FromStr::from_str)?;
        reading.step = self.one("step", FromStr::from_str)?;
        reading.sheet = self.text("sheet");
        reading.keep = self.texts("keep");
        (reading.settings, reading.setup) = (self.all("set", str::parse)?, self.setup()?);
        (reading.columns, reading.ignore) = (self.texts("columns"), self.texts("ignore"));
        (reading.reward, reading.budget) = (options.reward.clone(), options.budget);
        Ok(reading)
    }
}
