//! The driver for the smallest singular values, and for those near a number.
//!
//! A sparse A is factored as part of a larger symmetric matrix, with −α·I in its corner (see `pencil`).
//! With α = ‖A‖ the pivots can go wherever the factor is sparsest, but the errors are then those of
//! AᴴA, and values under about √ε·‖A‖ are lost. If the search finds one near that, it starts again
//! with a smaller α, which makes the factorization pivot on A itself (Björck).

use core_mat::profile::phase;
use core_mat::{Real, Scalar, SparseMat, precompiled};

use super::inverse::Inverse;
use super::pairs::inaccurate;
use super::pencil::{Axis, Pencil, entries, shifted};
use super::shifted::Job;
use super::triplets::Triplets;
use super::{Call, NEEDS_INVERSE, NEEDS_SHIFT, Which, turns_to_dense};
use crate::auto::svd::options::Svd;
use crate::door::error::{Error, Result};
use crate::door::memory::{listed, with_room};

use crate::sparse::Analysis;
use crate::truncated::basis::{picked, residuals};
use crate::truncated::choose::MOST_WRITTEN_OUT;
use crate::truncated::options::Settings;
use crate::truncated::results::TruncatedMethod::{Auto, Dense, Lanczos, Randomized};
use crate::truncated::results::TruncatedSvd;
use crate::truncated::source::Source;
use crate::truncated::svd::{deliver, of_source, oriented};

/// The result, and whether it meets the tolerance.
type Outcome<T> = Result<(TruncatedSvd<T>, bool)>;

pub(in crate::truncated) fn solve<T: Scalar>(given: Call<'_, T>) -> Outcome<T> {
    precompiled!(Scalar: choose(given: Call<'a, T>) -> Outcome<T>)
}

fn choose<T: Scalar>((options, request, a, k): Call<'_, T>) -> Outcome<T> {
    request.check()?;
    let (source, (m, n)) = (Source::new(a)?, a.shape());
    let which = match request.which.scaled(1.0, source.unit.to_f64()) {
        Which::Largest | Which::Magnitude => return of_source(options, source, k),
        _ if k == 0 => {
            return of_source(
                Settings {
                    method: Auto,
                    ..options
                },
                source,
                k,
            );
        }
        Which::Near(centre) if centre <= 0.0 => Which::Smallest,
        which => which,
    };
    let (tolerance, start) = options.check((m, n), k)?;
    let (tall, start) = oriented(source, start, m < n)?;
    let norm = Real::max(tall.norm_from_below()?, T::Real::EPSILON.to_f64());
    let job = Job {
        options,
        which,
        k,
        start: start.view(),
        axis: Axis::new::<T>(norm * norm, norm * norm, Some(1.0)),
        mass: None,
        pencil: None,
        is_restart: false,
    };
    let allowed = tolerance * norm;
    let (found, converged) = match (options.method, request.inverse) {
        (Lanczos | Randomized, _) => return Err(NEEDS_SHIFT),
        (Auto, None) if tall.is_opaque() && m.saturating_mul(n) > MOST_WRITTEN_OUT => {
            return Err(NEEDS_INVERSE);
        }
        (Dense, _) => (densely(job, tall)?, true),
        (Auto, None) if source.sparse().is_none() => (densely(job, tall)?, true),
        (_, Some((shift, inverse))) => {
            let shift = shift / source.unit.to_f64();
            let mut inverse =
                Inverse::supplied((shift * shift, inverse), m.min(n), [source.unit; 2], m < n)?;
            let triplets = Triplets {
                a: tall,
                adjoint: None,
                allowed,
            };
            triplets.refine(job, job.run(&mut inverse)?, &inverse)?
        }
        (_, None) => match by_factors(job, &*entries(tall)?, norm, allowed).transpose() {
            None => {
                return of_source(
                    Settings {
                        method: Auto,
                        ..options
                    },
                    source,
                    k,
                );
            }
            Some(outcome)
                if turns_to_dense(
                    options,
                    (m, n),
                    outcome
                        .as_ref()
                        .map(|(f, converged)| *converged && f.is_certified),
                ) =>
            {
                (densely(job, tall)?, true)
            }
            Some(outcome) => outcome?,
        },
    };
    Ok((deliver(found, m < n, source.unit)?, converged))
}

fn densely<T: Scalar>(job: Job<'_, T>, a: Source<'_, T>) -> Result<TruncatedSvd<T>> {
    job.options.monitor.report("decompose", 0, Some(1))?;

    let all = a.with_dense(|a| Svd::options().select(job.which.select(job.k)).compute(a))?;
    let best = job
        .which
        .best(&listed(all.s.iter().map(|s| s.to_f64()))?, job.k)?;
    let (u, v) = (picked(all.u.view(), &best)?, picked(all.v.view(), &best)?);
    let s = listed(best.iter().map(|&i| all.s[i]))?;
    Ok(TruncatedSvd {
        residuals: residuals(&mut a.adjoint_times(u.view())?, v.view(), &s)?,
        u,
        s,
        v,
        method: Dense,
        iterations: 0,
        is_certified: true,
    })
}

/// The triplets of a tall matrix of about this `norm`, or `None` if the largest are the nearest.
fn by_factors<T: Scalar>(
    job: Job<'_, T>,
    a: &SparseMat<T>,
    norm: f64,
    allowed: f64,
) -> Result<Option<(TruncatedSvd<T>, bool)>> {
    let ((m, n), epsilon, monitor) = (a.shape(), T::Real::EPSILON.to_f64(), job.options.monitor);
    let adjoint = a.adjoint().map_err(|_| Error::OutOfMemory)?;
    let triplets = Triplets {
        a: Source::new(a)?,
        adjoint: Some(Source::new(&adjoint)?),
        allowed,
    };
    let ones = (m..m + n).map(|i| (i, i, T::ONE));
    let mass = SparseMat::from_triplets(m + n, m + n, ones).map_err(|_| Error::OutOfMemory)?;
    monitor.report("analysing", 0, Some(1))?;
    let analysis = phase("analyse", || {
        Analysis::new(shifted(&augmented(a, &adjoint, 1.0)?, 0.0, Some(&mass)))
    })?;

    let (most, mut spent) = (job.options.most_iterations(n), 0);
    let mut shares = [1.0, Real::sqrt(epsilon), 64.0 * epsilon]
        .into_iter()
        .peekable();
    while let Some(share) = shares.next() {
        let alpha = T::Real::from_f64(share * norm).binade().to_f64();
        let (whole, axis) = (
            augmented(a, &adjoint, alpha)?,
            Axis::new::<T>(norm, norm, Some(alpha)),
        );
        let pencil = Pencil::new((&whole, Some(&mass)), m, axis, &analysis, monitor);
        let Some(mut inverse) = pencil.first_inverse(job.which, 0)? else {
            return Ok(None);
        };
        // Values that are lost form a tight cluster, which is not worth resolving.
        let patience = shares.peek().map_or(most, |_| 200 + 8 * job.k);
        let max_iterations = Some(patience.min(most - spent));
        let options = Settings {
            max_iterations,
            ..job.options
        };
        let job = Job {
            options,
            axis,
            pencil: Some(&pencil),
            ..job
        };
        let rough = job.run(&mut inverse)?;
        spent += rough.iterations;
        let (mut found, converged) =
            phase("refine", || triplets.refine(job, rough, &inverse)).map_err(inaccurate)?;
        let is_resolved = |s: &T::Real| {
            s.to_f64() >= axis.value(16.0 * axis.resolution) || s.to_f64() <= 16.0 * epsilon * norm
        };
        if (converged && found.s.iter().all(is_resolved))
            || spent >= most
            || shares.peek().is_none()
        {
            found.iterations = spent;
            return Ok(Some((found, converged)));
        }
    }
    Err(Error::NoConvergence)
}

/// The symmetric matrix with −α·I and A in its first rows, and Aᴴ in the others.
fn augmented<T: Scalar>(
    a: &SparseMat<T>,
    adjoint: &SparseMat<T>,
    alpha: f64,
) -> Result<SparseMat<T>> {
    let ((m, n), count) = (a.shape(), a.nrows() + 2 * a.nnz());
    let (mut offsets, mut indices, mut values) =
        (with_room(m + n + 1)?, with_room(count)?, with_room(count)?);
    offsets.push(0);
    for i in 0..m {
        indices.push(i as u32);
        indices.extend(a.row(i).0.iter().map(|&j| m as u32 + j));
        values.push(T::from_real(T::Real::from_f64(-alpha)));
        values.extend_from_slice(a.row(i).1);
        offsets.push(values.len());
    }
    offsets.extend(adjoint.offsets()[1..].iter().map(|&end| m + a.nnz() + end));
    indices.extend_from_slice(adjoint.indices());
    values.extend_from_slice(adjoint.values());
    SparseMat::from_csr(m + n, m + n, offsets, indices, values).map_err(|_| Error::OutOfMemory)
}
