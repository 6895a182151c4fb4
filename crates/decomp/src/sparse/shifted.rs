//! The matrix K − σ·M, read from its two terms: its graph, and then its checked values.

use alloc::vec::Vec;

use core_mat::{MatRef, Real, Scalar, SparseMat};

use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, asymmetry_tolerance, check_shape};
use crate::sparse::graph::Graph;
use crate::sparse::lists::zeros;

/// The symmetric or Hermitian matrix K − σ·M, which is never formed.
///
/// A `&SparseMat` converts to one with no shift.
#[derive(Clone, Copy, Debug)]
pub struct Shifted<'a, T: Scalar = f64> {
    k: &'a SparseMat<T>,
    shift: T::Real,
    mass: Option<&'a SparseMat<T>>,
    triangle: Triangle,
}

impl<'a, T: Scalar> From<&'a SparseMat<T>> for Shifted<'a, T> {
    fn from(k: &'a SparseMat<T>) -> Self {
        Self::new(k, T::Real::ZERO, None)
    }
}

/// The lower triangle of a matrix whose variables are in the order of elimination.
pub(super) struct Values<T: Scalar> {
    /// By the variables' original numbers.
    pub diagonal: Vec<T::Real>,
    /// In the slots that the analysis gave to the edges.
    pub below: Vec<T>,
}

/// Where a matrix's entries go.
#[derive(Clone, Copy)]
pub(super) struct Slots<'a> {
    pub graph: &'a Graph,
    /// For each item of the graph's lists: twice its edge's slot, plus one if the slot holds its mirror image.
    pub of_edges: &'a [u32],
}

impl Slots<'_> {
    /// The neighbours of `v` with their slots.
    #[inline]
    pub fn around(&self, v: usize) -> impl Iterator<Item = (usize, usize)> {
        let slots = &self.of_edges[self.graph.edges(v)];
        (self.graph.of(v).iter().zip(slots)).map(|(&u, &slot)| (u as usize, slot as usize / 2))
    }
}

impl<'a, T: Scalar> Shifted<'a, T> {
    /// K − `shift`·M. With no `mass`, M is the identity.
    pub fn new(k: &'a SparseMat<T>, shift: T::Real, mass: Option<&'a SparseMat<T>>) -> Self {
        Self {
            k,
            shift,
            mass,
            triangle: Triangle::Both,
        }
    }

    /// Which entries of K and M are read. By default all are, and are checked for symmetry.
    #[must_use]
    pub fn triangle(self, triangle: Triangle) -> Self {
        Self { triangle, ..self }
    }

    /// The order, if the shapes are right.
    fn order(self) -> Result<usize> {
        let (rows, cols) = self.k.shape();
        if rows != cols {
            return Err(Error::NotSquare { rows, cols });
        }
        check_shape("mass", self.mass.unwrap_or(self.k).shape(), (rows, cols)).map(|()| rows)
    }

    /// The entries of row i of `a` that are read.
    #[inline]
    fn row(self, a: &'a SparseMat<T>, i: usize) -> (&'a [u32], &'a [T]) {
        let (cols, values) = a.row(i);
        let read = match self.triangle {
            Triangle::Both => return (cols, values),
            Triangle::Lower => 0..cols.partition_point(|&j| j as usize <= i),
            Triangle::Upper => cols.partition_point(|&j| (j as usize) < i)..cols.len(),
        };
        (&cols[read.clone()], &values[read])
    }

    /// The graph of the entries that K or M stores.
    pub(super) fn graph(self) -> Result<Graph> {
        let most = self.k.nnz() + self.mass.map_or(0, SparseMat::nnz);
        Graph::symmetric(self.order()?, most, |i| {
            let of_mass = self.mass.map(|m| self.row(m, i).0);
            [self.row(self.k, i).0, of_mass.unwrap_or(&[])]
        })
    }

    pub(super) fn values(self, slots: Slots<'_>) -> Result<Values<T>> {
        let (n, analysed) = (self.order()?, slots.graph.len());
        check_shape("a", (n, n), (analysed, analysed))?;
        if !self.shift.is_finite() {
            let (name, range) = ("the shift", "finite");
            return Err(Error::InvalidOption { name, range });
        }
        let mut a = self.load(self.k, slots)?;
        if let Some(mass) = self.mass {
            let name = "mass";
            let m = self.load(mass, slots).map_err(|error| match error {
                Error::NotFinite { row, col } => Error::ArgumentNotFinite { name, row, col },
                Error::NotSymmetric { row, col } => Error::ArgumentNotSymmetric { name, row, col },
                error => error,
            })?;
            (a.diagonal.iter_mut().zip(m.diagonal)).for_each(|(a, m)| *a -= self.shift * m);
            (a.below.iter_mut().zip(m.below)).for_each(|(a, m)| *a -= m.times(self.shift));
        } else {
            a.diagonal.iter_mut().for_each(|a| *a -= self.shift);
        }
        let is_finite = MatRef::from(&a.diagonal).norm_max().is_finite()
            && MatRef::from(T::parts(&a.below)).norm_max().is_finite();
        is_finite.then_some(a).ok_or(Error::Overflow)
    }

    /// Fails at the first entry that is read and is not finite.
    fn check_finite(self, a: &'a SparseMat<T>) -> Result {
        for row in 0..a.nrows() {
            let (cols, values) = self.row(a, row);
            if let Some(k) = values.iter().position(|x| !x.is_finite()) {
                let col = cols[k] as usize;
                return Err(Error::NotFinite { row, col });
            }
        }
        Ok(())
    }

    /// One term. An edge is met first above the diagonal, and is compared with that when it is met below.
    fn load(self, a: &'a SparseMat<T>, slots: Slots<'_>) -> Result<Values<T>> {
        let (n, graph) = (a.nrows(), slots.graph);
        let largest = MatRef::from(T::parts(a.values())).norm_max();
        if !largest.is_finite() {
            self.check_finite(a)?;
        }
        let tolerance = asymmetry_tolerance::<T::Real>(n) * largest.binade();
        let (is_compared, half) = (self.triangle == Triangle::Both, T::Real::HALF);
        let mut diagonal = zeros::<T::Real>(n)?;
        let mut below = zeros::<T>(graph.neighbours.len() / 2)?;
        for row in 0..n {
            let ((cols, values), mut k) = (self.row(a, row), 0);
            // The entry in column `wanted`. Those that are passed on the way to it have no edge.
            let mut entry = |wanted: usize| {
                while let Some(col) = cols.get(k).map(|&j| j as usize).filter(|&j| j <= wanted) {
                    let x = values[k];
                    k += 1;
                    if col == wanted {
                        return Ok(x);
                    } else if col == row && is_compared && x.im().abs() > tolerance {
                        return Err(Error::NotSymmetric { row, col });
                    } else if col == row {
                        diagonal[row] = x.re();
                    } else if x != T::ZERO {
                        return Err(Error::OutsidePattern { row, col });
                    }
                }
                Ok(T::ZERO)
            };
            for (&col, &slot) in graph.of(row).iter().zip(&slots.of_edges[graph.edges(row)]) {
                let (col, to) = (col as usize, &mut below[slot as usize / 2]);
                let x = entry(col).map(|x| if slot % 2 == 1 { x.conj() } else { x })?;
                if col > row || self.triangle == Triangle::Lower {
                    *to = x;
                } else if is_compared && x != *to {
                    let to_average = x.times(half) - to.times(half);
                    if to_average.largest_part() > tolerance {
                        return Err(Error::NotSymmetric { row, col });
                    }
                    *to += to_average;
                }
            }
            entry(n)?;
        }
        Ok(Values { diagonal, below })
    }
}
