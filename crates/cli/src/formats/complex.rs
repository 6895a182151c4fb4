//! Complex matrices, which `svd`, `eigen` and `solve` read from NumPy and Matrix Market files.

use std::io::{self, Write};

use stats::MatRef;
use stats::core_mat::{self, Mat, Scalar, SparseMat};

use super::npy::{self, Npy};
use super::{Error, Format, market};
use crate::output::Kind;
use crate::source::Source;

/// The program's complex number.
pub type Complex = core_mat::Complex<f64>;

/// A matrix that is held whole.
pub enum Held<T: Scalar> {
    Dense(Mat<T>),
    Sparse(SparseMat<T>),
}

/// The matrix in `source` if it is complex, and the relative precision of its parts.
pub fn read(source: &Source) -> Result<Option<(Held<Complex>, f64)>, Error> {
    Ok(match Format::of(source)? {
        Format::Market => market::read_if_complex(source)?.map(|a| (a, f64::EPSILON)),
        Format::Npy => {
            let file = Npy::open_any(source)?;
            let epsilon = if file.is_single() {
                f32::EPSILON.into()
            } else {
                f64::EPSILON
            };
            file.read_if_complex()?.map(|a| (Held::Dense(a), epsilon))
        }
        _ => None,
    })
}

/// Writes `a`. In text a number is `(1.5-2.0j)`, which NumPy reads and no spreadsheet evaluates.
pub fn write(mut out: impl Write, kind: Kind, a: MatRef<Complex>) -> io::Result<()> {
    let (mut re, mut im) = (zmij::Buffer::new(), zmij::Buffer::new());
    match kind {
        Kind::Npy => {
            npy::write_header(&mut out, "<c16", a.shape())?;
            let mut parts = a.t().entries().flat_map(|z| [z.re, z.im]);
            parts.try_for_each(|x| out.write_all(&x.to_le_bytes()))
        }
        Kind::Market => {
            market::write_header(&mut out, "complex", a.shape())?;
            (a.entries()).try_for_each(|z| writeln!(out, "{} {}", re.format(z.re), im.format(z.im)))
        }
        Kind::Text(separator) => a.t().entries().zip(1..).try_for_each(|(z, k): (_, usize)| {
            let sign = if z.im.is_sign_negative() { "" } else { "+" };
            let end = if k.is_multiple_of(a.ncols()) {
                '\n'
            } else {
                separator.into()
            };
            write!(out, "({}{sign}{}j){end}", re.format(z.re), im.format(z.im))
        }),
    }
}
