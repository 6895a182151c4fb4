//! Checks the contenders on one case, then times them in interleaved rounds.
//!
//! A contender's turn is a few batches back to back, and its time is that of its best batch. The
//! first batch wakes its threads and fills the caches, so nobody is judged from a cold start.

use crate::peers::Peer;
use anyhow::Result;
use scree_bench_peers::{Answer, Contender, Problem};
use std::time::{Duration, Instant};

const MAX_ROUNDS: usize = 20;

/// Short calls are timed this long at a stretch, so that one lucky call cannot set the time.
const BATCH: Duration = Duration::from_millis(1);

/// A turn lasts at least this long.
const TURN: Duration = Duration::from_millis(10);

/// A call this long is a turn by itself, and even the checked call counts as a round.
const LONG_CALL: Duration = Duration::from_millis(100);

/// A first call of under this many seconds may be largely start-up, so it never stands alone.
const COLD_START: f64 = 0.8;

/// A peer's routine this many times slower than the best peer's gets no further round. One turn can
/// be unlucky, so the margin is wider after the first than after later ones.
const FAR_BEHIND: [f64; 2] = [4.0, 1.3];

/// A contender and how it has done.
pub struct Entrant<T> {
    /// Its library, or none for Scree.
    pub peer: Option<Peer>,
    /// The call.
    pub contender: Contender<T>,
    /// Why it is out, if it is.
    pub failure: Option<String>,
    /// Its peak resident memory, if it is a whole process.
    pub resident_bytes: Option<usize>,
    best: Option<f64>,
    checked: Duration,
    spent: Duration,
}

impl<T: Default> Entrant<T> {
    /// An entrant that has not run.
    pub fn new(peer: Option<Peer>, contender: Contender<T>) -> Self {
        Self {
            peer,
            contender,
            failure: None,
            resident_bytes: None,
            best: None,
            checked: Duration::ZERO,
            spent: Duration::ZERO,
        }
    }

    /// Its best time for one call, unless it failed.
    pub fn seconds(&self) -> Option<f64> {
        self.best.filter(|_| self.failure.is_none())
    }

    /// Solves each problem once and puts the entrant out if `judge` refuses an answer.
    pub fn qualify(&mut self, problems: &[Problem<T>], judge: &mut Judge<T>) {
        let outcome = problems.iter().enumerate().try_for_each(|(i, problem)| {
            let (answer, time) = self.contender.answer(problem)?;
            self.checked += time;
            self.resident_bytes = answer.resident_bytes;
            judge(i, answer)
        });
        self.note(outcome);
        if self.checked >= LONG_CALL {
            self.record(self.checked, problems.len());
        }
    }

    fn take_turn(&mut self, problems: &[Problem<T>]) -> Result<()> {
        let (before, mut passes, mut batches) = (self.spent, 1, 0);
        while self.spent - before < TURN || (batches < 2 && self.spent - before < LONG_CALL) {
            let time = self.contender.time(problems, passes)?;
            if time < BATCH {
                passes *= 2;
            } else {
                self.record(time, passes * problems.len());
                batches += 1;
            }
        }
        Ok(())
    }

    fn record(&mut self, time: Duration, calls: usize) {
        let each = time.as_secs_f64() / calls as f64;
        self.best = Some(self.best.map_or(each, |best| best.min(each)));
        self.spent += time;
    }

    fn note(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.failure = Some(format!("{error:#}"));
        }
    }
}

/// Accepts or refuses the answer to the problem of this index.
pub type Judge<'a, T> = dyn FnMut(usize, Answer<T>) -> Result<()> + 'a;

/// Keeps one library's spinning threads out of the next library's time.
pub struct Track {
    threads: usize,
    pause: Duration,
    last: Option<Peer>,
}

impl Track {
    /// A track for contenders on this many threads.
    pub fn new(threads: usize) -> Self {
        let pause = if threads > 1 {
            crate::peers::SPIN_BOUND
        } else {
            Duration::ZERO
        };
        Self {
            threads,
            pause,
            last: None,
        }
    }

    /// Waits, if another library ran last and may still be spinning.
    pub fn clear_for(&mut self, peer: Option<Peer>) {
        if self.last != peer && self.last.is_some_and(Peer::spins) {
            std::thread::sleep(self.pause);
        }
        self.last = peer;
    }

    /// Keeps every core busy for a moment. Some schedulers crowd the threads of a quiet machine onto
    /// one core, and the first entrants would run as if they had only that.
    fn wake_cores(&self) {
        let start = Instant::now();
        let spin = || while start.elapsed() < 4 * self.pause {};
        std::thread::scope(|scope| (0..self.threads).for_each(|_| drop(scope.spawn(spin))));
    }

    /// Times the entrants that qualified, until each has had its rounds or used up its `budget`.
    ///
    /// The first round is run whatever the budget.
    pub fn race<T: Default>(
        &mut self,
        entrants: &mut [Entrant<T>],
        problems: &[Problem<T>],
        budget: Duration,
    ) {
        self.wake_cores();
        let rounds = (budget.as_secs_f64() * 10.0).clamp(1.0, MAX_ROUNDS as f64) as usize;
        for round in 0..rounds {
            let margin = FAR_BEHIND[usize::from(round > 1)];
            let peers = entrants.iter().filter(|entrant| entrant.peer.is_some());
            let lead = peers
                .filter_map(Entrant::seconds)
                .fold(f64::INFINITY, f64::min);
            for entrant in entrants
                .iter_mut()
                .filter(|entrant| entrant.failure.is_none())
            {
                let done = entrant.best.is_some_and(|best| {
                    let may_be_cold = round == 0 && best < COLD_START;
                    let is_behind = entrant.peer.is_some() && best > margin * lead;
                    !may_be_cold && (entrant.spent >= budget || is_behind)
                });
                if !done {
                    self.clear_for(entrant.peer);
                    let outcome = entrant.take_turn(problems);
                    entrant.note(outcome);
                }
            }
        }
    }
}
