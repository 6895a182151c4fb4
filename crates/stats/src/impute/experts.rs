//! The members of a blend, and what each makes of a gap.
//!
//! | Member | Is good where |
//! |---|---|
//! | the [smoothed](super::smoothed) Gaussian, which is the *base* | the columns are linearly related |
//! | its robust kind | some rows are outliers |
//! | the Gaussian with the shrinkage that the search chose | the rows are few |
//! | a Gaussian with almost no shrinkage | the columns are closely related |
//! | the column mean | nothing tells of the column |
//! | three kinds of [kriging](super::kriging) | the rows lie on curves or in clusters |
//!
//! A gap may also have an *exact* value: from a [twin](super::twins) column, or where the Gaussian
//! without shrinkage leaves it almost no variance.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::simd::{Kernel, Lanes};
use core_mat::{Real, Scalar, threads};

use super::fit::{Fit, Report, Stop};
use super::inverse::invert;
use super::kriging::{Donors, Kriging, Question};
use super::memory::{list, product, push, repeated, tabulate, zeros};
use super::normal::Normal;
use super::regression::Regression;
use super::smoothed::{Kind, smoothed};
use super::table::Table;
use super::twins::Twins;
use super::{Error, Method, Result};
use crate::tuning;

/// The number of guesses, in the order of the table above, and the places of some.
pub(super) const GUESSES: usize = 8;
pub(super) const BASE: usize = 0;
const MEAN: usize = 4;
const KRIGED: usize = 5;

/// How far from the base a guess may be, in the base's own standard errors. So a gap that is known
/// closely stays so, whatever the weights that suit the rest of its column.
const REACH: f64 = 4.0;

/// The shrinkage of the Gaussian that finds exact relations, and the variance under which it has
/// found one.
const LEAST_SHRINKAGE: f64 = 1e-9;
const EXACT_VARIANCE: f64 = 1e-3;

/// A column observed in no more rows than there are columns can be fitted exactly by chance. Such a
/// fit is followed only this many standard deviations from the base.
const UNPROVEN_REACH: f64 = 10.0;

/// What the members make of a gap.
#[derive(Clone, Copy)]
pub(super) struct Opinion {
    pub guesses: [f64; GUESSES],
    /// The value that the rest of its row seems to fix.
    pub exact: Option<f64>,
}

impl Opinion {
    pub fn unanimous(guess: f64) -> Self {
        let (guesses, exact) = ([guess; GUESSES], None);
        Self { guesses, exact }
    }

    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        let (guesses, exact) = (self.guesses.map(&change), self.exact.map(change));
        Self { guesses, exact }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Experts {
    /// The four Gaussians. The last is left out if the table is too wide for it.
    pub normals: Vec<Normal>,
    pub donors: Donors,
    pub twins: Twins,
}

impl Experts {
    /// Fits them to the standardized `table`, going on from the Gaussian `fit`. Only a column that
    /// `is_wanted` gets donors.
    pub fn fit(
        table: &mut Table,
        fit: &mut Fit,
        is_wanted: &(dyn Fn(usize) -> bool + Sync),
        report: Report<'_>,
    ) -> Result<Self> {
        let (n, p) = table.shape();
        let chosen = fit.normal().ok_or(Error::SingularCovariance)?.try_clone()?;
        let base = match p < n {
            true => smoothed(table, &chosen, Kind::Spectral, report)?,
            false => chosen.try_clone()?,
        };
        let robust = match p < n {
            true => smoothed(table, &base, Kind::Robust, report)?,
            false => chosen.try_clone()?,
        };
        let mut fills = zeros(table.gap_count())?;
        base.condition(table, &mut fills)?;
        table.set_fills(&fills);
        let donors = Donors::new(table, &base, is_wanted)?;

        let mut normals = Vec::from([base, robust, chosen]);
        let stop = Stop {
            tolerance: 1e-6,
            reduction: 0.0,
            allows_rounding: true,
            max_iterations: if p < 100 { 150 } else { 40 },
        };
        if p < n {
            if let Some(normal) = of_complete_rows(table)? {
                normal.condition(table, &mut fills)?;
                *fit = Fit::from_fills(table, fills)?;
            }
            match fit
                .run(
                    table,
                    Method::Gaussian {
                        shrinkage: LEAST_SHRINKAGE,
                    },
                    stop,
                    report,
                )
                .map(|_| fit.normal())
            {
                Ok(Some(normal)) => push(&mut normals, normal.try_clone()?)?,
                Ok(None) | Err(Error::SingularCovariance) => {}
                Err(error) => return Err(error),
            }
        }
        let twins = Twins::of(table)?;
        Ok(Self {
            normals,
            donors,
            twins,
        })
    }

    /// Replaces the linear fills in the donors by kriged ones, which makes their distances truer.
    pub fn refine(&mut self, table: &mut Table, report: Report<'_>) -> Result {
        let mut fills = zeros(table.gap_count())?;
        self.consult(
            table,
            &|_| true,
            &|_, opinion| opinion.guesses[KRIGED],
            &mut fills,
            report,
        )?;
        table.set_fills(&fills);
        self.donors.rows.view_mut().copy_from(table.rows.view());
        Ok(())
    }

    /// For each gap of the `table` that `is_asked`, writes the `verdict` on its column and opinion.
    pub fn consult<A: Send>(
        &self,
        table: &Table,
        is_asked: &(dyn Fn(usize) -> bool + Sync),
        verdict: &(dyn Fn(usize, Opinion) -> A + Sync),
        answers: &mut [A],
        report: Report<'_>,
    ) -> Result {
        let (n, p) = table.shape();
        for (batch, answers) in table.gaps.runs(0..n, tuning::get().reported_rows, answers) {
            report(batch.start)?;
            let work = threads::work([answers.len(), p + 64, 2048]);
            threads::try_for_each(
                work,
                table.gaps.runs(batch, 32, answers),
                |(rows, answers)| {
                    let first = table.gaps.in_rows(rows.clone()).start;
                    f64::dispatch(Consultation {
                        experts: self,
                        table,
                        rows,
                        is_asked,
                        answer: &mut |gap, opinion| {
                            answers[gap - first] = verdict(table.gaps.cols[gap] as usize, opinion);
                        },
                    })
                },
            )?;
        }
        Ok(())
    }
}

/// The Gaussian of the rows without gaps, if they are enough to show an exact relation. EM keeps
/// such a relation if it starts with it, but finds it only slowly where most of a column is missing.
fn of_complete_rows(table: &Table) -> Result<Option<Normal>> {
    let (n, p) = table.shape();
    let rows = list(
        (0..n)
            .filter(|&i| table.gaps.of_row(i).is_empty())
            .take(64 * p),
    )?;
    if rows.len() < p + 3 {
        return Ok(None);
    }
    let share = 1.0 / rows.len() as f64;
    let mean = list((0..p).map(|j| rows.iter().map(|&i| share * table.rows[(j, i)]).sum()))?;
    let z = tabulate(p, rows.len(), |j, i| {
        (table.rows[(j, rows[i])] - mean[j]) * Real::sqrt(share)
    })?;
    let mut covariance = product(z.view(), z.t())?;
    (0..p).for_each(|j| covariance[(j, j)] += LEAST_SHRINKAGE * (1.0 + covariance[(j, j)]));
    let precision = invert(&covariance)?;
    Ok(Some(Normal {
        mean,
        covariance,
        precision,
    }))
}

/// The opinions on the gaps of some rows.
struct Consultation<'a> {
    experts: &'a Experts,
    table: &'a Table,
    rows: Range<usize>,
    is_asked: &'a (dyn Fn(usize) -> bool + Sync),
    answer: &'a mut dyn FnMut(usize, Opinion),
}

impl Kernel<f64> for Consultation<'_> {
    type Output = Result;

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) -> Result {
        let (
            Experts {
                normals,
                donors,
                twins,
            },
            table,
        ) = (self.experts, self.table);
        let (p, base) = (table.shape().1, &normals[BASE]);
        let (mut regression, mut kriging) = (Regression::new(p)?, Kriging::new(p)?);
        // For each gap of a row, its mean and variance under each Gaussian.
        let (mut row, mut moments) = (zeros(p)?, repeated([(0.0, f64::INFINITY); 4], p)?);
        for i in self.rows {
            let (gaps, places) = (table.gaps.of_row(i), table.gaps.in_rows(i..i + 1));
            if !places.clone().any(self.is_asked) {
                continue;
            }
            row.copy_from_slice(table.rows.col(i));
            // The base comes last, so that its fills stay in the row and its regression is at hand.
            for (m, normal) in normals.iter().enumerate().rev() {
                regression.prepare::<V>(normal, gaps)?;
                for (g, &j) in gaps.iter().enumerate() {
                    moments[g][m] = regression.of_gap::<V>(normal, &row, gaps, g);
                    row[j as usize] = moments[g][m].0;
                }
            }
            for (g, gap) in places.enumerate().filter(|&(_, gap)| (self.is_asked)(gap)) {
                let (col, (fill, variance)) = (
                    gaps[g] as usize,
                    regression.of_gap::<V>(base, &row, gaps, g),
                );
                let (row, slopes) = (&row[..], &regression.slopes[..]);
                let question = Question {
                    col,
                    row,
                    gaps,
                    slopes,
                };
                let [_, robust, chosen, unshrunk] = moments[g];
                let light = if unshrunk.1.is_finite() {
                    unshrunk.0
                } else {
                    fill
                };
                let mut guesses = [fill, robust.0, chosen.0, light, 0.0, 0.0, 0.0, 0.0];
                guesses[MEAN] = base.mean[col];
                guesses[KRIGED..].copy_from_slice(&kriging.guesses::<V>(donors, base, &question)?);

                let near = |guess: f64, reach: f64| guess.max(fill - reach).min(fill + reach);
                let is_proven = table.columns.all[table.columns.modelled[col]].count > p + 1;
                let exact = if is_proven {
                    unshrunk.0
                } else {
                    near(unshrunk.0, UNPROVEN_REACH)
                };
                let opinion = Opinion {
                    guesses: guesses.map(|guess| near(guess, REACH * Real::sqrt(variance))),
                    exact: twins
                        .value(col, row, gaps)
                        .or((unshrunk.1 < EXACT_VARIANCE).then_some(exact)),
                };
                (self.answer)(gap, opinion);
            }
        }
        Ok(())
    }
}
