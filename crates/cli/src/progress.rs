//! Progress bars. They go to standard error, only if that is a terminal, and vanish when dropped.

use std::ops::ControlFlow;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use stats::decomp::Progress;

/// A shorter input is read before anyone could see a bar.
const FEWEST_BYTES: u64 = 16 << 20;
const TICK: Duration = Duration::from_millis(200);

/// A bar for a pass over `bytes`.
pub fn reading(bytes: u64) -> ProgressBar {
    if bytes < FEWEST_BYTES {
        return ProgressBar::hidden();
    }
    ProgressBar::new(bytes).with_style(style("reading {wide_bar} {bytes}/{total_bytes}, {eta}"))
}

/// Runs `work`, which cannot say how far it has come, beside a clock.
pub fn waiting<R>(task: &'static str, work: impl FnOnce() -> R) -> R {
    let clock = style("{spinner} {msg}, {elapsed}");
    let bar = ProgressBar::new_spinner()
        .with_style(clock)
        .with_message(task);
    ticking(&bar, work)
}

/// Keeps the clock of `bar` going through `work`, however long that is silent.
fn ticking<R>(bar: &ProgressBar, work: impl FnOnce() -> R) -> R {
    if bar.is_hidden() {
        return work();
    }
    thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        let tick = move || {
            while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                bar.tick();
            }
        };
        // If no thread can start, there is no clock.
        let _ = thread::Builder::new().spawn_scoped(scope, tick);
        work()
    })
}

/// Runs `work` with a callback for the libraries, which moves a bar.
pub fn following<R>(work: impl FnOnce(&dyn Fn(Progress) -> ControlFlow<()>) -> R) -> R {
    let bar = ProgressBar::no_length().with_style(style("{msg} {wide_bar} {pos}, {elapsed}"));
    let callback = |progress: Progress| {
        match progress.total {
            Some(total) => bar.set_length(total as u64),
            None => bar.unset_length(),
        }
        bar.set_position(progress.done as u64);
        bar.set_message(progress.phase);
        ControlFlow::Continue(())
    };
    ticking(&bar, || work(&callback))
}

fn style(template: &'static str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates above are valid")
}
