//! Some of the values of a tridiagonal or bidiagonal matrix, and only their vectors.
//!
//! Inverse iteration finds each value and its vector on its own, so k of them cost O(n·k). If they are in
//! a cluster, divide and conquer keeps them orthogonal. It needs all the vectors of the two halves, but
//! its last merge, which is three quarters of the work, forms only those that are wanted.
//!
//! A matrix that falls into pieces has its values scattered among them. So all the values are found
//! first, at O(n²), and then each piece is asked for its own share.

use alloc::vec::Vec;
use core::iter::repeat_n;
use core::ops::Range;

use core_mat::{Mat, Real};

use super::divide_conquer::{Problem, solve_for};
use super::inverse_iteration;
use super::tridiagonal::is_negligible;
use crate::door::error::{Error, Result};
use crate::door::graded::solve_pieces;
use crate::door::memory::{listed, matrix};
use crate::door::output::{Factors, rank_descending, set_identity};
use crate::door::select::Part;
use crate::reduce::bidiagonal::Bidiagonal;
use crate::reduce::tridiagonal::Tridiagonal;
use crate::tuning;

/// Which solver took a piece.
#[derive(Clone, Copy)]
pub(crate) enum Taken {
    InverseIteration,
    DivideConquer,
}

/// A matrix, and what is wanted of it.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a, T> {
    pub problem: Problem,
    pub diagonals: (&'a [T], &'a [T]),
    pub is_graded: bool,
    /// What the values are multiplied by to be those that `part` speaks of.
    pub unit: T,
    pub part: Part,
    /// Whether to return every value, and not only those of the vectors.
    pub all_values: bool,
    /// Whether U and V are wanted.
    pub sides: [bool; 2],
}

/// The answer. A side that was not wanted has no columns.
pub(crate) struct Selected<T> {
    pub values: Vec<T>,
    pub vectors: [Mat<T>; 2],
    pub taken: Taken,
}

impl<T: Real> Request<'_, T> {
    pub fn solve(self) -> Result<Selected<T>> {
        let ((d, e), n) = (self.diagonals, self.diagonals.0.len());
        let is_whole = (1..n).all(|k| !self.is_cut(d[k - 1], e[k - 1], d[k]));
        // Each piece has its values in order, and `order` merges those lists.
        let mut order = listed(0..n as u32)?;
        let (mut known, mut taken) = (None, Taken::DivideConquer);
        let places = match self.part.places(n)? {
            Some(places) if is_whole && !self.all_values => places,
            _ => {
                let values;
                (values, taken) = self.by_pieces(&order, &mut [Mat::default(), Mat::default()])?;
                rank_descending(&values, &mut order);
                let values = &*known.insert(values);
                self.part
                    .among(n, |k| values[order[k] as usize] * self.unit)?
            }
        };

        let wanted = &order[places];
        let side = |is_wanted: bool| matrix(n, if is_wanted { wanted.len() } else { 0 });
        let mut vectors = [side(self.sides[0])?, side(self.sides[1])?];
        let values = match known {
            Some(values) if self.sides == [false; 2] => values,
            _ => {
                let again;
                (again, taken) = self.by_pieces(wanted, &mut vectors)?;
                known.unwrap_or(again)
            }
        };
        let returned = if self.all_values { &order } else { wanted };
        let values = listed(returned.iter().map(|&k| values[k as usize]))?;
        Ok(Selected {
            values,
            vectors,
            taken,
        })
    }

    fn is_cut(self, above: T, e: T, below: T) -> bool {
        match self.problem {
            Problem::Eigen => is_negligible(above, e, below),
            Problem::Singular => e == T::ZERO,
        }
    }

    /// The values of each piece in descending order, one piece after another. Only the `wanted` places of
    /// that list are filled in, and their vectors go to the columns of `vectors` in turn.
    fn by_pieces(self, wanted: &[u32], vectors: &mut [Mat<T>; 2]) -> Result<(Vec<T>, Taken)> {
        let (mut d, mut e) = (
            listed(self.diagonals.0.iter().copied())?,
            listed(self.diagonals.1.iter().copied())?,
        );
        let mut column_of = listed(repeat_n(None, d.len()))?;
        (0..wanted.len()).for_each(|j| column_of[wanted[j] as usize] = Some(j));
        let (mut end, mut largest) = (0, (0, Taken::DivideConquer));
        let is_cut = |above, e, below| self.is_cut(above, e, below);
        solve_pieces((&mut d, &mut e), Factors::NONE, is_cut, |d, e, _| {
            let rows = end..end + d.len();
            end = rows.end;
            let columns = &column_of[rows.clone()];
            let (Some(first), Some(last)) = (
                columns.iter().position(Option::is_some),
                columns.iter().rposition(Option::is_some),
            ) else {
                return Ok(());
            };
            let sides = vectors.each_ref().map(|side| !side.is_empty());
            let piece = self.solve_piece((d, e), first..last + 1, sides)?;
            for (all, own) in vectors
                .iter_mut()
                .zip(&piece.vectors)
                .filter(|(_, own)| !own.is_empty())
            {
                for (&to, &from) in columns[first..=last].iter().flatten().zip(&piece.columns) {
                    all.col_mut(to)[rows.clone()].copy_from_slice(own.col(from as usize));
                }
            }
            if rows.len() > largest.0 {
                largest = (rows.len(), piece.taken);
            }
            Ok(())
        })?;
        Ok((d, largest.1))
    }

    /// Leaves the values that have these `places` in the piece at the same places of `d`.
    fn solve_piece(
        self,
        (d, e): (&mut [T], &mut [T]),
        places: Range<usize>,
        sides: [bool; 2],
    ) -> Result<Piece<T>> {
        let n = d.len();
        let room = |cols: usize| {
            Ok::<_, Error>([
                matrix(n, cols * usize::from(sides[0]))?,
                matrix(n, cols * usize::from(sides[1]))?,
            ])
        };
        if n >= tuning::get().inverse_iteration_order {
            let mut vectors = room(places.len())?;
            let wanted = (factors_in(&mut vectors), places.clone());
            let outcome = match self.problem {
                Problem::Eigen => {
                    inverse_iteration::eigen(&mut Tridiagonal { d, e }, self.is_graded, wanted)
                }
                Problem::Singular => inverse_iteration::singular(&mut Bidiagonal { d, e }, wanted),
            };
            if outcome != Err(Error::NoConvergence) {
                let (columns, taken) = (listed(0..places.len() as u32)?, Taken::InverseIteration);
                return outcome.map(|()| Piece {
                    vectors,
                    columns,
                    taken,
                });
            }
        }
        let (mut vectors, mut order) = (room(n)?, listed(0..n as u32)?);
        factors_in(&mut vectors).each().for_each(set_identity);
        solve_for(
            self.problem,
            (d, e),
            self.is_graded,
            factors_in(&mut vectors),
            places.clone(),
        )?;
        rank_descending(d, &mut order);
        let sorted = listed(order.iter().map(|&k| d[k as usize]))?;
        d.copy_from_slice(&sorted);
        let (columns, taken) = (listed(order[places].iter().copied())?, Taken::DivideConquer);
        Ok(Piece {
            vectors,
            columns,
            taken,
        })
    }
}

/// The vectors of a piece, and which of their columns are the wanted ones.
struct Piece<T> {
    vectors: [Mat<T>; 2],
    columns: Vec<u32>,
    taken: Taken,
}

/// Those of U and V that have columns.
fn factors_in<T: Real>(vectors: &mut [Mat<T>; 2]) -> Factors<'_, T> {
    let [u, v] = vectors
        .each_mut()
        .map(|side| (!side.is_empty()).then(|| side.view_mut()));
    Factors { u, v }
}
