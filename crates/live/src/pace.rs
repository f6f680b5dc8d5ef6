//! Bounds the calls that are under way, counts them, and gives up on a service that never answers.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::error::Error;
use std::time::Duration;

use tokio::sync::Semaphore;

use crate::format::Gap;

const PARALLEL_CALLS: usize = 16;
/// A call's retries together may take this many times as long as one attempt.
const PATIENCE: u32 = 3;

pub(crate) const TIMED_OUT: &str = "timed out";

pub struct Pace<'a> {
    /// For one attempt.
    pub(crate) timeout: Duration,
    permits: Semaphore,
    /// By service: `None` once it has answered, and until then why it could not be reached.
    outages: RefCell<HashMap<String, Option<String>>>,
    started: Cell<u64>,
    finished: Cell<u64>,
    progress: &'a dyn Fn(u64, u64),
}

#[derive(Debug)]
pub(crate) enum Fault {
    /// The service said no, with this code.
    Answered(String),
    Silent(String),
}

impl Fault {
    pub fn into_reason(self) -> String {
        let (Self::Answered(reason) | Self::Silent(reason)) = self;
        reason
    }
}

impl<'a> Pace<'a> {
    /// `progress` is told how many calls have ended, and how many have begun.
    pub fn new(timeout: Duration, progress: &'a dyn Fn(u64, u64)) -> Self {
        let (outages, started, finished) = Default::default();
        Self { timeout, permits: Semaphore::new(PARALLEL_CALLS), outages, started, finished, progress }
    }

    pub(crate) fn timeout_with_retries(&self) -> Duration {
        self.timeout * PATIENCE
    }

    pub(crate) async fn run<T>(
        &self,
        service: &str,
        call: &str,
        work: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Gap> {
        self.started.update(|count| count + 1);
        let _permit = self.permits.acquire().await;
        let outage = self.outages.borrow().get(service).cloned().flatten();
        let result = match outage {
            Some(reason) => Err(Fault::Silent(reason)),
            None => Box::pin(work).await,
        };
        let mut outages = self.outages.borrow_mut();
        if let Err(Fault::Silent(reason)) = &result {
            outages.entry(service.to_owned()).or_insert_with(|| Some(reason.clone()));
        } else {
            outages.insert(service.to_owned(), None);
        }
        self.finished.update(|count| count + 1);
        (self.progress)(self.finished.get(), self.started.get());
        result.map_err(|fault| Gap::new(call, fault.into_reason()))
    }
}

/// The innermost cause, which is the only telling part of a client's long chain.
pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

/// For the APIs that have no paginator in an SDK. `page` takes a token, and gives its items and the next token.
pub(crate) async fn all_pages<T>(
    page: impl AsyncFn(Option<String>) -> Result<(Vec<T>, Option<String>), Gap>,
) -> Result<Vec<T>, Gap> {
    let (mut all, mut token) = (Vec::new(), None);
    loop {
        let (items, next) = page(token.clone()).await?;
        all.extend(items);
        // As the SDKs do, take a repeated token for the end.
        match next.filter(|next| !next.is_empty() && Some(next) != token.as_ref()) {
            Some(next) => token = Some(next),
            None => return Ok(all),
        }
    }
}
