//! Limits on memory and time, and a way to cancel.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::advice::Advice;
use crate::error::{Error, ErrorKind, Result};

/// Requests below this size pass without asking the system what is free.
const ALWAYS_AFFORDABLE: f64 = 32e6;

/// How much memory and time a computation may take, and who hears of its progress.
///
/// The default allows most of the available memory, and any time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    memory: Option<u64>,
    deadline: Option<Instant>,
    cancelled: Option<&'static AtomicBool>,
    listener: Option<Listener>,
}

#[derive(Clone, Copy)]
struct Listener(&'static (dyn Fn(&'static str, f64) + Sync));

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Listener")
    }
}

impl Budget {
    /// Allows at most `bytes` of memory.
    #[must_use]
    pub fn with_memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Allows `time` from now.
    #[must_use]
    pub fn with_time(self, time: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(time), ..self }
    }

    /// Allows `time` from now, or less if that is all that is left.
    #[must_use]
    pub(crate) fn at_most(self, time: Duration) -> Self {
        Self {
            deadline: self.deadline.into_iter().chain(self.with_time(time).deadline).min(),
            ..self
        }
    }

    /// Makes the work fail with [`ErrorKind::Cancelled`] soon after any thread sets `flag`.
    ///
    /// ```
    /// use std::sync::atomic::{AtomicBool, Ordering};
    /// use firstpass::{Board, ErrorKind, Options, solve};
    ///
    /// static STOP: AtomicBool = AtomicBool::new(false);
    /// let mut options = Options::default();
    /// options.budget = options.budget.with_cancel_flag(&STOP);
    /// STOP.store(true, Ordering::Relaxed);
    /// let error = solve(&"goal = 100".parse::<Board>()?.into(), &options).unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Cancelled);
    /// # Ok::<(), firstpass::Error>(())
    /// ```
    #[must_use]
    pub fn with_cancel_flag(self, flag: &'static AtomicBool) -> Self {
        Self { cancelled: Some(flag), ..self }
    }

    /// Calls `listener` during long work with the name of a stage and the fraction of it that is
    /// done, from 0 to 1. It may be called often and from any thread, so it should return at once.
    #[must_use]
    pub fn with_progress(self, listener: &'static (dyn Fn(&'static str, f64) + Sync)) -> Self {
        Self { listener: Some(Listener(listener)), ..self }
    }

    /// Says that `fraction` of `stage`, such as "eliminating", is done. Keep it out of inner loops.
    #[inline]
    pub(crate) fn report(&self, stage: &'static str, fraction: f64) {
        if let Some(Listener(listener)) = self.listener {
            listener(stage, if fraction > 0.0 { fraction.min(1.0) } else { 0.0 });
        }
    }

    /// Whether the user has said how much memory the work may take.
    pub(crate) fn is_memory_given(&self) -> bool {
        self.memory.is_some()
    }

    /// What is left once `bytes` are in use.
    #[must_use]
    pub(crate) fn less(self, bytes: f64) -> Self {
        if self.memory.is_none() && bytes < ALWAYS_AFFORDABLE {
            return self;
        }
        self.with_memory(self.memory().saturating_sub(bytes as u64))
    }

    pub(crate) fn memory(&self) -> u64 {
        self.memory.unwrap_or_else(default_memory)
    }

    pub(crate) fn affords(&self, bytes: f64) -> bool {
        (self.memory.is_none() && bytes < ALWAYS_AFFORDABLE) || bytes <= self.memory() as f64
    }

    /// Refuses `work` if it needs more memory than is allowed, and says what to try `instead`.
    pub(crate) fn require(
        &self,
        bytes: f64,
        work: impl fmt::Display,
        instead: &[Advice],
    ) -> Result<()> {
        if self.affords(bytes) {
            return Ok(());
        }
        Err(Error::limit(format!(
            "{work} would need about {} of memory, and {} is available",
            size(bytes),
            size(self.memory() as f64)
        ))
        .advise(instead))
    }

    /// Fails once the work is cancelled.
    pub(crate) fn check_cancelled(&self) -> Result<()> {
        match self.cancelled.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            true => Err(Error::new(ErrorKind::Cancelled, "cancelled")),
            false => Ok(()),
        }
    }

    /// Runs long `work` that cannot look at the budget, such as another library's, on a thread of its
    /// own. If the time is up first, that thread is left to finish unheard.
    pub(crate) fn wait_for<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        if self.deadline.is_none() && self.cancelled.is_none() {
            return Ok(work());
        }
        let (sender, receiver) = mpsc::channel();
        let worker = thread::Builder::new().spawn(move || sender.send(work()).is_ok());
        let worker =
            worker.map_err(|error| Error::limit(format!("cannot start a thread: {error}")))?;
        loop {
            match receiver.recv_timeout(Duration::from_millis(20)) {
                Ok(result) => return Ok(result),
                Err(mpsc::RecvTimeoutError::Timeout) => self.check_time()?,
                Err(_) => std::panic::resume_unwind(
                    worker.join().expect_err("only a panic sends nothing"),
                ),
            }
        }
    }

    /// Fails once the time is up, or the work is cancelled.
    pub(crate) fn check_time(&self) -> Result<()> {
        self.require_time(0.0)
    }

    /// Refuses work that is predicted to last past the deadline.
    pub(crate) fn require_time(&self, seconds: f64) -> Result<()> {
        self.check_cancelled()?;
        let Some(deadline) = self.deadline else { return Ok(()) };
        match deadline.checked_duration_since(Instant::now()) {
            None => Err(Error::limit("out of time")),
            Some(left) if left.as_secs_f64() < seconds => Err(Error::limit(format!(
                "it would take about {seconds:.0} s, more than the time allowed"
            ))),
            Some(_) => Ok(()),
        }
    }
}

/// Seven eighths of what the machine, a container and the process limit leave free.
fn default_memory() -> u64 {
    static MEMORY: OnceLock<u64> = OnceLock::new();
    *MEMORY.get_or_init(|| {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        let machine = Some(system.available_memory()).filter(|&bytes| bytes > 0);
        let group = system.cgroup_limits().map(|limits| limits.total_memory);
        [machine, group, address_space_limit()].into_iter().flatten().min().unwrap_or(u64::MAX) / 8
            * 7
    })
}

#[cfg(target_os = "linux")]
fn address_space_limit() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

#[cfg(not(target_os = "linux"))]
fn address_space_limit() -> Option<u64> {
    None
}

/// An amount of memory, for people.
pub(crate) fn size(bytes: f64) -> String {
    let units = [("EB", 1e18), ("PB", 1e15), ("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)];
    match units.iter().find(|(_, unit)| bytes >= *unit) {
        Some((name, unit)) => format!("{:.1} {name}", bytes / unit),
        None => format!("{bytes:.0} bytes"),
    }
}
