//! Long calls: they release the GIL, and take it back now and then to see whether Ctrl-C was pressed.

use std::cell::{Cell, OnceCell};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::errors::Raise;

/// Too short to notice, and long beside the 5 ms that a busy thread may keep the GIL.
const INTERVAL: Duration = Duration::from_millis(100);

/// The way back into Python during a call. It keeps the first exception, which ends the call.
pub struct Watch {
    last: Cell<Instant>,
    raised: OnceCell<PyErr>,
}

impl Watch {
    /// Runs `call` with the GIL, unless there has been an exception. Says whether it succeeded.
    pub fn in_python(&self, call: impl FnOnce(Python<'_>) -> PyResult<()>) -> bool {
        if self.raised.get().is_none()
            && let Err(error) = Python::attach(call)
        {
            _ = self.raised.set(error);
        }
        self.raised.get().is_none()
    }

    /// Runs the signal handlers if it is time to, and says whether to go on.
    pub fn check(&self) -> ControlFlow<()> {
        if self.last.get().elapsed() >= INTERVAL {
            self.in_python(|py| py.check_signals());
            self.last.set(Instant::now());
        }
        match self.raised.get() {
            None => ControlFlow::Continue(()),
            Some(_) => ControlFlow::Break(()),
        }
    }
}

/// Runs `work` without the GIL.
pub fn watched<R: Send, E: Raise>(
    py: Python<'_>,
    work: impl FnOnce(&Watch) -> Result<R, E> + Send,
) -> PyResult<R> {
    py.detach(|| {
        let watch = Watch {
            last: Cell::new(Instant::now()),
            raised: OnceCell::new(),
        };
        let outcome = work(&watch).map_err(Raise::raised);
        watch.raised.into_inner().map_or(outcome, Err)
    })
}
