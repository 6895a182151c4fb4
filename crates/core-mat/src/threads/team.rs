//! A calling thread and the pool threads that are helping it.
//!
//! A reduction runs a parallel loop for every column, and each lasts a few microseconds. That
//! is about what `rayon::join` costs from outside the pool. So the caller keeps working on its
//! own thread, and borrows rayon's threads as *helpers* that watch one shared word for its next
//! loop. It never waits for a helper to arrive, so a busy pool costs parallelism and nothing
//! else. A helper that has seen no loop for [`PATIENCE`] goes back to rayon.

use alloc::{boxed::Box, sync::Arc};
use core::any::Any;
use core::cell::Cell;
use core::panic::AssertUnwindSafe;
use core::sync::atomic::{AtomicU64, AtomicUsize, Ordering::*};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// Longer than the serial gaps between the loops of a solver, and short beside a time slice.
const PATIENCE: Duration = Duration::from_micros(300);

/// One bit of `Team::seated` for each.
const MOST_THREADS: usize = 64;

/// The body of a loop. It is called with the number of the thread's seat.
type Body<'a> = &'a (dyn Fn(usize) + Sync);

struct Team {
    leader: ThreadId,
    /// Bit i is set while a helper for seat i is queued or running. The leader has seat 0.
    seated: AtomicU64,
    /// The first panic of a helper in the current loop.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    board: Board,
}

/// What the threads exchange in every loop, on one cache line.
#[derive(Default)]
#[repr(align(64))]
struct Board {
    /// Counts the openings and closings of loops, so it is odd while one is open.
    turn: AtomicUsize,
    /// The number of helpers that may be using `current`.
    inside: AtomicUsize,
    /// The open loop and its number of seats. Written only while `turn` is even and no helper
    /// that saw it odd is inside.
    current: Cell<Option<(Body<'static>, usize)>>,
}

// SAFETY: the leader writes `current` only between loops, and a helper reads it only after
// counting itself inside and then seeing the loop open, which `Open::drop` waits out.
unsafe impl Sync for Board {}

std::thread_local! {
    static TEAM: Arc<Team> = Arc::new(Team {
        leader: thread::current().id(),
        seated: AtomicU64::new(1),
        panic: Mutex::new(None),
        board: Board::default(),
    });
    /// Whether this thread is running the body of a loop.
    static IN_LOOP: Cell<bool> = const { Cell::new(false) };
}

/// How many threads a loop started here can have.
pub fn size() -> usize {
    if IN_LOOP.get() {
        1
    } else {
        rayon::current_num_threads().min(MOST_THREADS)
    }
}

/// Calls `body(0)` on this thread, and `body(seat)` on each helper with a seat below `seats`
/// that turns up meanwhile. Returns when all of them have finished.
pub fn run(seats: usize, body: Body<'_>) {
    let Ok(team) = TEAM.try_with(Arc::clone) else {
        return body(0);
    };
    assert!(!IN_LOOP.replace(true), "parallel loops do not nest");
    // SAFETY: `Open` does not let this function return or unwind while a helper can still
    // reach `body`, so nothing uses it beyond its real lifetime.
    let erased = unsafe { core::mem::transmute::<Body<'_>, Body<'static>>(body) };
    team.board.current.set(Some((erased, seats)));
    team.board.turn.fetch_add(1, SeqCst);
    let open = Open(&team.board);
    invite(&team, seats);
    body(0);
    drop(open);
    let panic = team
        .panic
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .take();
    if let Some(panic) = panic {
        std::panic::resume_unwind(panic);
    }
}

/// An open loop. Dropping it closes the loop and waits for the helpers inside.
struct Open<'a>(&'a Board);

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.0.turn.fetch_add(1, SeqCst);
        while !spin_until(|| self.0.inside.load(SeqCst) == 0) {
            thread::yield_now();
        }
        IN_LOOP.set(false);
    }
}

/// Asks the pool for a helper for each empty seat.
fn invite(team: &Arc<Team>, seats: usize) {
    let seated = team.seated.load(Relaxed);
    for seat in (1..seats).filter(|seat| seated >> seat & 1 == 0) {
        team.seated.fetch_or(1 << seat, Relaxed);
        let team = Arc::clone(team);
        rayon::spawn(move || {
            // A leader that is itself a pool thread may pick up its own invitation later.
            if thread::current().id() != team.leader && !IN_LOOP.replace(true) {
                help(&team, seat);
                IN_LOOP.set(false);
            }
            team.seated.fetch_and(!(1 << seat), Relaxed);
        });
    }
}

/// Joins each loop that opens, until none has for a while.
fn help(team: &Team, seat: usize) {
    let board = &team.board;
    let mut last = 0;
    while let Some(turn) = next_loop(board, last) {
        board.inside.fetch_add(1, SeqCst);
        if board.turn.load(SeqCst) == turn
            && let Some((body, seats)) = board.current.get()
            && seat < seats
            && let Err(panic) = std::panic::catch_unwind(AssertUnwindSafe(|| body(seat)))
        {
            team.panic
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .get_or_insert(panic);
        }
        board.inside.fetch_sub(1, SeqCst);
        last = turn;
    }
}

/// Waits for a loop other than `last` to open, and returns its turn.
fn next_loop(board: &Board, last: usize) -> Option<usize> {
    let mut turn = last;
    let mut idle_since = None;
    while !spin_until(|| {
        turn = board.turn.load(Relaxed);
        turn != last && turn % 2 == 1
    }) {
        if idle_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return None;
        }
        thread::yield_now();
    }
    Some(turn)
}

/// Polls for some microseconds. Callers then yield, in case threads outnumber cores.
fn spin_until(mut ready: impl FnMut() -> bool) -> bool {
    (0..1000).any(|_| {
        ready() || {
            core::hint::spin_loop();
            false
        }
    })
}
