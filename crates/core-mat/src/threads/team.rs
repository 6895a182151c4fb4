//! A calling thread and the pool threads that are helping it.
//!
//! A reduction runs a parallel loop for every column, and each lasts a few microseconds. That
//! is about what `rayon::join` costs from outside the pool. So the caller keeps working on its
//! own thread, and borrows rayon's threads as *helpers* that watch one shared word for its next
//! loop. It never waits for a helper to arrive, so a busy pool costs parallelism and nothing
//! else. A helper that has seen no loop for [`PATIENCE`] goes back to rayon.
//!
//! The pool is the host's, and its own tasks come first. Callers from outside the pool never hold
//! all of its threads between them, so a new task finds one free. And after each [`SHIFT`] a helper
//! puts down its work between two items, runs the tasks that are waiting, and queues a successor.

use alloc::{boxed::Box, sync::Arc};
use core::any::Any;
use core::cell::Cell;
use core::panic::AssertUnwindSafe;
use core::sync::atomic::{AtomicU64, AtomicUsize, Ordering::*};
use std::panic::{catch_unwind, resume_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use super::pool;

/// Longer than the serial gaps between the loops of a solver, and short beside a time slice.
const PATIENCE: Duration = Duration::from_micros(300);

/// Short for the host's tasks to wait, and long beside the microseconds that queuing a job takes.
const SHIFT: Duration = Duration::from_millis(2);

/// One bit of `Team::seated` for each.
const MOST_THREADS: usize = 64;

/// The body of a loop. It is called with the number of the thread's seat, and with a function to
/// ask between items whether to go on. The leader always may, and must leave no item undone.
type Body<'a> = &'a (dyn Fn(usize, &dyn Fn() -> bool) + Sync);

type Panic = Box<dyn Any + Send>;

/// The helpers, queued or running, of all the leaders that are outside the pool.
static BORROWED: AtomicUsize = AtomicUsize::new(0);

struct Team {
    leader: ThreadId,
    /// Bit i is set while a helper for seat i is queued or running. The leader has seat 0.
    seated: AtomicU64,
    /// The first panic of a helper in the current loop.
    panic: Mutex<Option<Panic>>,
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
    /// The open loop and its number of seats, and between loops nothing. Written only while `turn`
    /// is even and no helper that saw it odd is inside.
    current: Cell<Option<(Body<'static>, usize)>>,
}

// SAFETY: the leader writes `current` only between loops, and a helper reads it only after
// counting itself inside and then seeing the loop open, which `run` waits out.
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
    /// Whether this thread is a helper that is running the tasks which waited for it.
    static GIVING_WAY: Cell<bool> = const { Cell::new(false) };
}

/// How many threads a loop started here can have.
pub fn size() -> usize {
    if IN_LOOP.get() {
        1
    } else {
        pool::size().min(MOST_THREADS)
    }
}

/// Makes this thread's loops serial until the result is dropped.
#[inline]
pub fn alone() -> impl Sized {
    struct Restore(bool);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            IN_LOOP.set(self.0);
        }
    }
    Restore(IN_LOOP.replace(true))
}

/// Calls `body` for seat 0 on this thread, and for its own seat on each helper with one below
/// `seats` that turns up meanwhile. Returns when all of them have finished.
pub fn run(seats: usize, body: Body<'_>) {
    let Ok(team) = TEAM.try_with(Arc::clone) else {
        return body(0, &|| true);
    };
    assert!(!IN_LOOP.replace(true), "parallel loops do not nest");
    let board = &team.board;
    // SAFETY: this function neither returns nor unwinds before the loop is closed, its helpers
    // have left and the reference is cleared, so nothing holds it beyond its real lifetime.
    let erased = unsafe { core::mem::transmute::<Body<'_>, Body<'static>>(body) };
    board.current.set(Some((erased, seats)));
    board.turn.fetch_add(1, SeqCst);
    let own = catch_unwind(AssertUnwindSafe(|| {
        invite(&team, seats);
        // A long loop takes in the helpers that have become free since it opened.
        body(0, &|| {
            invite(&team, seats);
            true
        })
    }));
    board.turn.fetch_add(1, SeqCst);
    while !spin_until(|| board.inside.load(SeqCst) == 0) {
        thread::yield_now();
    }
    board.current.set(None);
    IN_LOOP.set(false);
    let helpers = team.panic().take();
    if let Some(panic) = own.err().or(helpers) {
        resume_unwind(panic);
    }
}

impl Team {
    fn panic(&self) -> MutexGuard<'_, Option<Panic>> {
        self.panic.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Asks the pool for a helper for each empty seat, as far as it can spare them.
fn invite(team: &Arc<Team>, seats: usize) {
    let mut empty = !team.seated.load(Relaxed) & u64::MAX >> (MOST_THREADS - seats);
    while empty != 0 {
        let (number, is_borrowed) = (empty.trailing_zeros() as usize, !pool::is_member());
        let one_more = |held: usize| (held + 1 < pool::size()).then_some(held + 1);
        if is_borrowed && BORROWED.fetch_update(Relaxed, Relaxed, one_more).is_err() {
            return;
        }
        empty ^= 1 << number;
        team.seated.fetch_or(1 << number, Relaxed);
        let seat = Seat {
            team: Arc::clone(team),
            number,
            is_borrowed,
        };
        pool::spawn(|| seat.take());
    }
}

/// A helper's place in a team. It is empty again once this is dropped.
struct Seat {
    team: Arc<Team>,
    number: usize,
    /// Whether it counts towards [`BORROWED`].
    is_borrowed: bool,
}

impl Drop for Seat {
    fn drop(&mut self) {
        BORROWED.fetch_sub(usize::from(self.is_borrowed), Relaxed);
        self.team.seated.fetch_and(!(1 << self.number), Relaxed);
    }
}

impl Seat {
    /// Helps for one shift, on a thread of the pool.
    fn take(self) {
        // A leader that is itself a pool thread may pick up its own invitation later.
        if thread::current().id() == self.team.leader || GIVING_WAY.get() || IN_LOOP.replace(true) {
            return;
        }
        let is_wanted = self.help(Instant::now() + SHIFT);
        IN_LOOP.set(false);
        if is_wanted {
            GIVING_WAY.set(true);
            while rayon_core::yield_now() == Some(rayon_core::Yield::Executed) {}
            GIVING_WAY.set(false);
            // This job must end too: a task of the host's may have picked it up while waiting.
            pool::spawn(|| self.take());
        }
    }

    /// Joins each loop that opens, and says whether they kept coming until the `end`.
    fn help(&self, end: Instant) -> bool {
        let (board, go_on) = (&self.team.board, &|| Instant::now() < end);
        let mut last = 0;
        while go_on() {
            let Some(turn) = next_loop(board, last) else {
                return false;
            };
            board.inside.fetch_add(1, SeqCst);
            if board.turn.load(SeqCst) == turn
                && let Some((body, seats)) = board.current.get()
                && self.number < seats
                && let Err(panic) = catch_unwind(AssertUnwindSafe(|| body(self.number, go_on)))
            {
                self.team.panic().get_or_insert(panic);
            }
            board.inside.fetch_sub(1, SeqCst);
            last = turn;
        }
        true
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
