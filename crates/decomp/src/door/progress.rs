//! Watching a long computation, and cancelling it.

use core::fmt;
use core::ops::ControlFlow;

use crate::door::error::Error;

/// How far a long computation has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing, in a word or two.
    pub phase: &'static str,
    /// How many steps of this phase are done.
    pub done: usize,
    /// How many there are in all, if that is known.
    pub total: Option<usize>,
}

/// A caller's progress callback, or by default none. It is called on the caller's thread.
///
/// With it, a long computation of your own reports and stops as the solvers do.
#[derive(Clone, Copy, Default)]
pub struct Monitor<'a>(Option<&'a dyn Fn(Progress) -> ControlFlow<()>>);

impl<'a> Monitor<'a> {
    /// Reports to `callback`, which cancels by returning `Break`.
    pub fn new(callback: &'a dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        Self(Some(callback))
    }

    /// Tells the callback, and fails with [`Error::Cancelled`] if it says to stop.
    pub fn report(
        self,
        phase: &'static str,
        done: usize,
        total: Option<usize>,
    ) -> Result<(), Error> {
        match self
            .0
            .map(|callback| callback(Progress { phase, done, total }))
        {
            Some(ControlFlow::Break(())) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Monitor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "Some(..)" } else { "None" })
    }
}
