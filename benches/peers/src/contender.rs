//! The one form in which every library is called, checked and timed.

use crate::{Answer, Problem};
use anyhow::{Context, Result};
use std::hint::black_box;
use std::time::{Duration, Instant};

/// Receives a library's result, so that converting it to an [`Answer`] is never timed.
#[derive(Default)]
pub struct Sink<T> {
    keeps_answer: bool,
    delivered: Option<(Instant, Answer<T>)>,
    own_clock: Option<Duration>,
}

impl<T> Sink<T> {
    /// Takes a result. `convert` runs only on a call that is checked.
    #[inline]
    pub fn deliver<R>(&mut self, result: &R, convert: impl FnOnce(&R) -> Answer<T>) {
        black_box(result);
        if self.keeps_answer {
            self.delivered = Some((Instant::now(), convert(result)));
        }
    }

    /// Takes the time of a call that ran in another process, in place of the time spent waiting.
    pub fn report_time(&mut self, time: Duration) {
        *self.own_clock.get_or_insert_default() += time;
    }
}

/// A call that can be checked and timed.
pub trait Run<T> {
    /// The answer to one problem, and how long it took.
    fn answer(&mut self, problem: &Problem<T>) -> Result<(Answer<T>, Duration)>;

    /// The time of `passes` passes through all the problems.
    fn time(&mut self, problems: &[Problem<T>], passes: usize) -> Result<Duration>;
}

/// One way in which one library solves one kind of problem.
pub struct Contender<T> {
    /// The routine and its settings.
    pub routine: String,
    run: Box<dyn Run<T>>,
}

impl<T: Default + 'static> Contender<T> {
    /// A contender whose `call` solves the problem and delivers the result.
    pub fn new(
        routine: impl Into<String>,
        call: impl FnMut(&Problem<T>, &mut Sink<T>) -> Result<()> + 'static,
    ) -> Self {
        Self::running(routine, Direct(Box::new(call)))
    }

    /// A contender that solves all the problems in one `call`. Only that is timed: `load` has put
    /// them in the library's own types, and `convert` takes the result of a call on one problem.
    pub fn in_bulk<I, R>(
        routine: impl Into<String>,
        load: impl Fn(&[Problem<T>]) -> I + 'static,
        call: impl Fn(&I) -> R + 'static,
        convert: impl Fn(R) -> Result<Answer<T>> + 'static,
    ) -> Self {
        Self::running(
            routine,
            Bulk {
                load,
                call,
                convert,
            },
        )
    }

    /// The same with a loop over `call`, for calls so short that any other work would hide them.
    pub fn in_a_loop<I, R>(
        routine: impl Into<String>,
        load: impl Fn(&Problem<T>) -> I + 'static,
        call: impl Fn(&I) -> R + 'static,
        convert: impl Fn(R) -> Result<Answer<T>> + 'static,
    ) -> Self {
        let load = move |all: &[Problem<T>]| Vec::from_iter(all.iter().map(&load));
        let each = move |inputs: &Vec<I>| {
            let mut inputs = inputs.iter();
            loop {
                let result = call(inputs.next()?);
                black_box(&result);
                if inputs.len() == 0 {
                    return Some(result);
                }
            }
        };
        Self::in_bulk(routine, load, each, move |last| {
            convert(last.context("no problem")?)
        })
    }

    /// A contender that keeps its own time.
    pub fn running(routine: impl Into<String>, run: impl Run<T> + 'static) -> Self {
        Self {
            routine: routine.into(),
            run: Box::new(run),
        }
    }
}

impl<T> Contender<T> {
    /// The answer to one problem, and how long it took.
    pub fn answer(&mut self, problem: &Problem<T>) -> Result<(Answer<T>, Duration)> {
        self.run.answer(problem)
    }

    /// The time of `passes` passes through all the problems.
    pub fn time(&mut self, problems: &[Problem<T>], passes: usize) -> Result<Duration> {
        self.run.time(problems, passes)
    }
}

type Call<T> = dyn FnMut(&Problem<T>, &mut Sink<T>) -> Result<()>;

struct Direct<T>(Box<Call<T>>);

impl<T: Default> Run<T> for Direct<T> {
    fn answer(&mut self, problem: &Problem<T>) -> Result<(Answer<T>, Duration)> {
        let mut sink = Sink {
            keeps_answer: true,
            ..Sink::default()
        };
        let start = Instant::now();
        (self.0)(problem, &mut sink)?;
        let (end, answer) = sink.delivered.context("no result")?;
        Ok((answer, sink.own_clock.unwrap_or(end - start)))
    }

    fn time(&mut self, problems: &[Problem<T>], passes: usize) -> Result<Duration> {
        let mut sink = Sink::default();
        let start = Instant::now();
        for _ in 0..passes {
            for problem in problems {
                (self.0)(black_box(problem), &mut sink)?;
            }
        }
        Ok(sink.own_clock.unwrap_or(start.elapsed()))
    }
}

struct Bulk<Load, Call, Convert> {
    load: Load,
    call: Call,
    convert: Convert,
}

impl<T, I, R, Load, Call, Convert> Run<T> for Bulk<Load, Call, Convert>
where
    Load: Fn(&[Problem<T>]) -> I,
    Call: Fn(&I) -> R,
    Convert: Fn(R) -> Result<Answer<T>>,
{
    fn answer(&mut self, problem: &Problem<T>) -> Result<(Answer<T>, Duration)> {
        let (result, time) = self.passes(std::slice::from_ref(problem), 1);
        Ok(((self.convert)(result)?, time))
    }

    fn time(&mut self, problems: &[Problem<T>], passes: usize) -> Result<Duration> {
        Ok(self.passes(problems, passes).1)
    }
}

impl<Load, Call, Convert> Bulk<Load, Call, Convert> {
    /// The result of the last pass, and the time of all. The call is compiled here alone, so the
    /// code that is checked is the code that is timed.
    #[inline(never)]
    fn passes<T, I, R>(&self, problems: &[Problem<T>], mut passes: usize) -> (R, Duration)
    where
        Load: Fn(&[Problem<T>]) -> I,
        Call: Fn(&I) -> R,
    {
        let inputs = (self.load)(problems);
        let start = Instant::now();
        loop {
            let result = black_box((self.call)(black_box(&inputs)));
            if passes <= 1 {
                return (result, start.elapsed());
            }
            passes -= 1;
        }
    }
}
