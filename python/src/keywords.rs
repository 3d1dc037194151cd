//! The keywords of a call, as the library's options. `firstpass/_keywords.py` has checked their
//! names, and `firstpass/_labels.py` has put names in place of the user's objects for states.

use firstpass::format::{ReadOptions, Setting};
use firstpass::{Budget, Method, Objective, Options, Plan, Query, Request, Setup, Variation};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::refusal::{input_error, refusal, wrong_value};
use crate::values::{self, Read, Value, count, number, switch, text, time, word};

#[derive(FromPyObject)]
pub struct Keywords<'py>(Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    pub fn py(&self) -> Python<'py> {
        self.0.py()
    }

    /// The value of the keyword `name`, if it is given.
    pub fn get<T>(&self, name: &'static str, read: fn(Value) -> Read<T>) -> PyResult<Option<T>> {
        self.item(name)?.map(|value| checked(name, &value, read)).transpose()
    }

    /// Looking a name up makes a Python string of it. Most calls have a few keywords or none.
    fn item(&self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        for (key, value) in &self.0 {
            if key.cast::<PyString>()?.to_str()? == name {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// The items of the list `name`; none unless it is given.
    pub fn list<T>(&self, name: &'static str, read: fn(Value) -> Read<T>) -> PyResult<Vec<T>> {
        let Some(items) = self.item(name)? else { return Ok(Vec::new()) };
        items.try_iter()?.map(|item| checked(name, &item?, read)).collect()
    }

    /// The pairs of a key and its value that `name` lists.
    fn pairs<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Vec<(String, T)>> {
        self.item(name)?.map_or(Ok(Vec::new()), |pairs| pairs.extract())
    }

    pub fn settings(&self) -> PyResult<Vec<Setting>> {
        let pairs = self.pairs::<String>("set")?;
        Ok(pairs.iter().map(|(key, value)| Setting::new(key, value)).collect())
    }

    pub fn variations(&self) -> PyResult<Vec<Variation>> {
        let variation = |(key, values): (String, Bound<'py, PyAny>)| {
            let variation = match values.cast::<PyString>() {
                Ok(text) => format!("{key}={text}").parse(),
                Err(_) => Variation::new(key, values.extract()?),
            };
            variation.map_err(refusal)
        };
        self.pairs("vary")?.into_iter().map(variation).collect()
    }

    pub fn is_set(&self, name: &'static str) -> PyResult<bool> {
        Ok(self.get(name, switch)?.unwrap_or(false))
    }

    pub fn budget(&self) -> PyResult<Budget> {
        let memory = self.get("max_memory", values::bytes)?;
        Ok(memory.map_or_else(Budget::default, |bytes| Budget::default().with_memory(bytes)))
    }

    pub fn options(&self) -> PyResult<Options> {
        let mut options = Options::default();
        options.method = self.method()?;
        options.tolerance = self.get("tolerance", values::tolerance)?.unwrap_or(options.tolerance);
        options.seed = self.get("seed", count)?.unwrap_or(options.seed);
        options.check = self.is_set("check")?;
        options.request = self.request()?;
        if self.is_set("explain")? {
            options.plan = Plan::recording();
        }
        Ok(options)
    }

    /// What is asked of a model that has its start, its targets and its objective already.
    fn request(&self) -> PyResult<Request> {
        let mut request = Request::default();
        request.query.reward = self.get("reward", text)?;
        request.more_rewards = self.list("more_rewards", text)?;
        request.long_run = self.is_set("long_run")?;
        request.all = self.is_set("all")?;
        request.within = self.get("within", time)?;
        request.discount = self.get("discount", number)?;
        request.modulus = self.get("mod", count)?;
        request.players = self.get("players", count)?;
        request.turns = self.get("turns", time)?;
        request.every = self.get("every", time)?;
        request.by_state = self.is_set("by_state")?;
        request.only = self.list("only", word)?;
        Ok(request)
    }

    fn method(&self) -> PyResult<Method> {
        match (self.get("method", word)?, self.is_set("exact")?) {
            (None | Some(Method::Exact), true) => Ok(Method::Exact),
            (Some(_), true) => Err(refusal(input_error("exact=True does not go with a method"))),
            (method, false) => Ok(method.unwrap_or(Method::Auto)),
        }
    }

    pub fn objective(&self) -> PyResult<Option<Objective>> {
        match (self.get("minimize", text)?, self.get("maximize", text)?) {
            (Some(_), Some(_)) => {
                Err(refusal(input_error("give minimize= or maximize=, not both")))
            }
            (low, high) => Ok(low.map(Objective::Minimize).or(high.map(Objective::Maximize))),
        }
    }

    /// The start distribution, each state as `STATE=WEIGHT`.
    fn starts(&self) -> PyResult<Vec<String>> {
        let starts = self.pairs::<Bound<'py, PyAny>>("starts")?;
        Ok(starts.iter().map(|(state, weight)| format!("{state}={weight}")).collect())
    }

    pub fn query(&self) -> PyResult<Query> {
        let mut query = Query::default();
        query.start = self.get("start", text)?;
        query.starts = self.starts()?;
        query.targets = self.list("targets", text)?;
        query.objective = self.objective()?;
        Ok(query)
    }

    pub fn setup(&self) -> PyResult<Setup> {
        let mut setup = Setup::default();
        setup.from = self.get("start", text)?;
        setup.starts = self.starts()?;
        setup.targets = self.list("targets", text)?;
        setup.objective = self.objective()?;
        setup.normalize = self.is_set("normalize")?;
        setup.weights = self.is_set("weights")?;
        setup.transpose = self.is_set("transpose")?;
        setup.rates = self.is_set("rates")?;
        setup.rest = self.get("rest", text)?;
        setup.epsilon = self.get("epsilon", number)?.map(|epsilon| epsilon.to_f64());
        Ok(setup)
    }

    pub fn reading(&self) -> PyResult<ReadOptions> {
        let mut reading = ReadOptions::default();
        reading.setup = self.setup()?;
        reading.format = self.get("format", word)?;
        reading.settings = self.settings()?;
        reading.constants = self.pairs("const")?;
        reading.sheet = self.get("sheet", text)?;
        reading.layout = self.get("layout", word)?;
        reading.columns = self.list("columns", text)?;
        reading.ignore = self.list("ignore", text)?;
        reading.keep = self.list("keep", text)?;
        reading.matching = self.get("match", word)?;
        reading.decimal = self.get("decimal", word)?;
        reading.dates = self.get("dates", word)?;
        reading.step = self.get("step", word)?;
        reading.reward = self.get("reward", text)?;
        reading.more_rewards = self.list("more_rewards", text)?;
        Ok(reading)
    }
}

fn checked<T>(name: &'static str, value: Value, read: fn(Value) -> Read<T>) -> PyResult<T> {
    read(value).map_err(|expected| wrong_value(name, value.to_string(), expected))
}
