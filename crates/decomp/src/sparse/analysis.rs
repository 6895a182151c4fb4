//! The analysis of a pattern, which any number of factorizations can share.

use alloc::vec::Vec;
use core::fmt;

use core_mat::{Scalar, precompiled, threads};

use crate::door::error::{Error, Result};
use crate::door::memory::with_room;
use crate::door::progress::Monitor;
use crate::sparse::factorization::Factorization;
use crate::sparse::graph::Graph;
use crate::sparse::lists::zeros;
use crate::sparse::numeric::multifrontal::{Job, front_len};
use crate::sparse::numeric::piece::Piece;
use crate::sparse::numeric::pivots::{Inertia, Pivoting};
use crate::sparse::numeric::scaling::equilibrate;
use crate::sparse::numeric::substitution::{Factors, summarise};
use crate::sparse::order::{self, Ordering};
use crate::sparse::refinement::Original;
use crate::sparse::shifted::{Shifted, Slots};
use crate::sparse::symbolic::fronts::{self, Front, Places};
use crate::sparse::symbolic::parts::{self, Part};

/// An order of elimination for a pattern of entries, and the shape and cost of the factor.
///
/// It serves every matrix whose nonzero entries lie on the diagonal, or where K or M stored one when it was
/// made. So it serves every shift, and M alone.
#[derive(Clone)]
#[doc(alias = "symbolic")]
pub struct Analysis {
    graph: Graph,
    ordering: Ordering,
    order: Vec<u32>,
    fronts: Vec<Front>,
    places: Places,
    parts: Vec<Part>,
}

/// An [`Analysis`] whose factorizations report their progress, from [`Analysis::monitored`].
#[derive(Clone, Copy, Debug)]
pub struct Monitored<'a> {
    analysis: &'a Analysis,
    monitor: Monitor<'a>,
}

impl Analysis {
    /// Analyses the pattern of `a`. Its values are not read.
    ///
    /// # Errors
    /// If K is not square, M has another shape, or memory runs out.
    pub fn new<'a, T: Scalar>(a: impl Into<Shifted<'a, T>>) -> Result<Self, Error> {
        Self::with_ordering(a, Ordering::Auto)
    }

    /// The same with a given kind of order.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_ordering<'a, T: Scalar>(
        a: impl Into<Shifted<'a, T>>,
        ordering: Ordering,
    ) -> Result<Self, Error> {
        fn run<T: Scalar>(a: Shifted<'_, T>, ordering: Ordering) -> Result<Analysis> {
            Analysis::of_graph(a.graph()?, ordering)
        }
        let a = a.into();
        precompiled!(Scalar: run(a: Shifted<'a, T>, ordering: Ordering) -> Result<Analysis>)
    }

    #[inline]
    fn of_graph(graph: Graph, ordering: Ordering) -> Result<Self> {
        let (tree, ordering) = order::choose(&graph, ordering)?;
        let (fronts, order) = fronts::group(&tree)?;
        let (places, parts) = (Places::of(&graph, &fronts, &order)?, parts::plan(&fronts)?);
        Ok(Self {
            graph,
            ordering,
            order,
            fronts,
            places,
            parts,
        })
    }

    #[inline]
    fn slots(&self) -> Slots<'_> {
        Slots {
            graph: &self.graph,
            of_edges: &self.places.slots,
        }
    }

    /// The number of variables.
    #[inline]
    pub fn order(&self) -> usize {
        self.order.len()
    }

    /// The kind of order that was used. It is never [`Ordering::Auto`].
    #[inline]
    pub fn ordering(&self) -> Ordering {
        self.ordering
    }

    /// The variables, in the order of elimination. [`ldlt`](Self::ldlt) may take some of them later.
    #[inline]
    pub fn permutation(&self) -> impl ExactSizeIterator<Item = usize> {
        self.order.iter().map(|&v| v as usize)
    }

    /// The numbers that L and D hold, with the zeros that are stored to make dense blocks.
    #[inline]
    pub fn factor_entries(&self) -> u64 {
        self.parts.iter().map(|part| part.entries).sum::<u64>() + self.order() as u64
    }

    /// The additions and multiplications of a factorization, in the matrix's own type.
    #[inline]
    pub fn flops(&self) -> f64 {
        self.fronts.iter().map(|front| front.flops()).sum()
    }

    /// The most memory that a factorization holds at once, with its result, on the current threads.
    ///
    /// [`ldlt`](Self::ldlt) takes more if it must delay many pivots.
    pub fn bytes<T: Scalar>(&self) -> u64 {
        (self.factor_bytes::<T>() + self.working_bytes::<T>()) as u64
    }

    fn factor_bytes<T: Scalar>(&self) -> f64 {
        let rows: f64 = self.fronts.iter().map(|front| front.order() as f64).sum();
        let lists = 4.0 * rows + 24.0 * self.fronts.len() as f64 + 12.0 * self.order() as f64;
        lists + size_of::<T>() as f64 * self.factor_entries() as f64
    }

    /// The matrix's values, the updates that wait, and the fronts that are open.
    fn working_bytes<T: Scalar>(&self) -> f64 {
        let (parts, threads) = (&self.parts, threads::count(self.flops() as usize));
        let open = |part: &Part| front_len::<T>(part.largest) as f64;
        let (mut waiting, mut most) = (0.0, 0.0_f64);
        for wave in parts::waves(parts).map(|wave| &parts[wave]) {
            waiting += wave.iter().map(|part| part.sent as f64).sum::<f64>();
            let copies = threads.min(wave.len()) as f64;
            let own = |part: &Part| match part.is_shared() {
                true => part.waiting as f64,
                false => copies * (part.waiting as f64 + open(part)),
            };
            most = most.max(waiting + wave.iter().map(own).fold(0.0, f64::max));
            let taken = parts
                .iter()
                .filter(|sender| wave.iter().any(|part| part.receives(sender)));
            waiting -= taken.map(|part| part.sent as f64).sum::<f64>();
        }
        let values = 2 * self.graph.neighbours.len() + 4 * self.order();
        let shared = parts.iter().map(open).fold(0.0, f64::max);
        size_of::<T>() as f64 * (most + shared + values as f64)
    }

    /// Cholesky's factorization of a positive definite matrix. It is stable with no exchange of variables.
    ///
    /// # Errors
    /// [`Error::NotPositiveDefinite`]. [`Error::OutOfMemory`] comes before the work starts if
    /// [`bytes`](Self::bytes) cannot be allocated. It is also an error if K or M has the wrong shape, is not
    /// symmetric, or has an entry that is not finite or is outside the pattern.
    pub fn cholesky<'a, T: Scalar>(
        &self,
        a: impl Into<Shifted<'a, T>>,
    ) -> Result<Factorization<T>, Error> {
        self.monitored(Monitor::default()).cholesky(a)
    }

    /// The factorization L·D·Lᴴ of a matrix that need not be definite, with pivots of order 1 and 2.
    ///
    /// # Errors
    /// [`Error::Singular`] if a pivot is zero. The others are as for [`cholesky`](Self::cholesky).
    pub fn ldlt<'a, T: Scalar>(
        &self,
        a: impl Into<Shifted<'a, T>>,
    ) -> Result<Factorization<T>, Error> {
        self.monitored(Monitor::default()).ldlt(a)
    }

    /// How many eigenvalues have each sign. This is [`ldlt`](Self::ldlt) without keeping L, so it takes less
    /// time and memory.
    ///
    /// # Errors
    /// As for [`ldlt`](Self::ldlt), except that the matrix may be singular.
    pub fn inertia<'a, T: Scalar>(&self, a: impl Into<Shifted<'a, T>>) -> Result<Inertia, Error> {
        self.monitored(Monitor::default()).inertia(a)
    }

    /// The same three, reporting the phase "factoring" in percent. The monitor can cancel them.
    #[inline]
    pub fn monitored<'a>(&'a self, monitor: Monitor<'a>) -> Monitored<'a> {
        Monitored {
            analysis: self,
            monitor,
        }
    }
}

type Scales<T> = Vec<<T as Scalar>::Real>;

/// Asks for all the memory in one request, since a system that promises more than it has may grant each part.
#[inline]
fn check_room(bytes: f64) -> Result {
    core::hint::black_box(with_room::<u8>(bytes as usize)).map(drop)
}

impl Monitored<'_> {
    /// See [`Analysis::cholesky`].
    ///
    /// # Errors
    /// The same, and [`Error::Cancelled`].
    pub fn cholesky<'a, T: Scalar>(
        self,
        a: impl Into<Shifted<'a, T>>,
    ) -> Result<Factorization<T>, Error> {
        self.factor(a.into(), Pivoting::None)
    }

    /// See [`Analysis::ldlt`].
    ///
    /// # Errors
    /// The same, and [`Error::Cancelled`].
    pub fn ldlt<'a, T: Scalar>(
        self,
        a: impl Into<Shifted<'a, T>>,
    ) -> Result<Factorization<T>, Error> {
        self.factor(a.into(), Pivoting::Threshold)
    }

    /// See [`Analysis::inertia`].
    ///
    /// # Errors
    /// The same, and [`Error::Cancelled`].
    pub fn inertia<'a, T: Scalar>(self, a: impl Into<Shifted<'a, T>>) -> Result<Inertia, Error> {
        fn run<T: Scalar>(plan: Monitored<'_>, a: Shifted<'_, T>) -> Result<Inertia> {
            check_room(plan.analysis.working_bytes::<T>())?;
            let (mut pieces, _) = plan.eliminate(a, Pivoting::Threshold, None)?;
            Ok(summarise(&mut pieces)?.inertia)
        }
        let (plan, a) = (self, a.into());
        precompiled!(Scalar: run(plan: Monitored<'a>, a: Shifted<'a, T>) -> Result<Inertia>)
    }

    fn factor<T: Scalar>(self, a: Shifted<'_, T>, pivoting: Pivoting) -> Result<Factorization<T>> {
        fn run<T: Scalar>(
            plan: Monitored<'_>,
            a: Shifted<'_, T>,
            pivoting: Pivoting,
        ) -> Result<Factorization<T>> {
            let Analysis { order, parts, .. } = plan.analysis;
            check_room(plan.analysis.bytes::<T>() as f64)?;
            let mut memory = zeros(plan.analysis.factor_entries() as usize - order.len())?;
            let (mut pieces, scales) = plan.eliminate(a, pivoting, Some(&mut memory))?;
            let summary = summarise(&mut pieces)?;
            let factors = Factors::new(memory, pieces, parts::waves(parts), order, scales)?;
            let slots = plan.analysis.slots();
            let original = match summary.inertia.positive.min(summary.inertia.negative) {
                0 => None,
                _ => Some(Original::new(&a.values(slots)?, slots)?),
            };
            Factorization::new(factors, summary, original)
        }
        let plan = self;
        precompiled!(Scalar: run(plan: Monitored<'a>, a: Shifted<'a, T>, pivoting: Pivoting) -> Result<Factorization<T>>)
    }

    /// The pieces of the factor of S·A·S, and S.
    fn eliminate<T: Scalar>(
        self,
        a: Shifted<'_, T>,
        pivoting: Pivoting,
        memory: Option<&mut [T]>,
    ) -> Result<(Vec<Piece<T>>, Scales<T>)> {
        let Analysis {
            order,
            fronts,
            places,
            parts,
            ..
        } = self.analysis;
        let slots = self.analysis.slots();
        let mut values = a.values(slots)?;
        let scales = equilibrate(&mut values, slots, pivoting)?;
        let job = Job {
            fronts,
            places,
            parts,
            order,
            values: &values,
            pivoting,
        };
        Ok((job.run(memory, self.monitor)?, scales))
    }
}

impl fmt::Debug for Analysis {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Analysis")
            .field("order", &self.order())
            .field("ordering", &self.ordering)
            .field("factor_entries", &self.factor_entries())
            .field("flops", &self.flops())
            .finish_non_exhaustive()
    }
}
