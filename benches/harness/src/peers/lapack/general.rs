//! LAPACK's driver for the eigenproblem of a real matrix that is not symmetric.

use super::{Lapack, column_major, queried_length};
use crate::cases::Case;
use anyhow::{Result, ensure};
use bytemuck::zeroed_vec;
use scree_bench_peers::{Answer, Contender, Op, Problem, Scalar};

type Int<'a> = &'a i32;

#[rustfmt::skip]
type Geev<T> = unsafe extern "C" fn(
    &u8, &u8, Int, *mut T, Int, *mut T, *mut T, *mut T, Int, *mut T, Int, *mut T, Int, &mut i32, usize, usize);

/// geev, with its copy and its workspace. Turning its results into complex numbers is not timed.
pub fn contender<T: Scalar>(
    name: &str,
    library: &'static Lapack,
    case: Case,
    threads: usize,
) -> Result<Contender<T>> {
    // SAFETY: this is the signature that LAPACK documents.
    let geev: Geev<T> = unsafe { library.routine::<T, _>("geev") }?;
    let (n, has_vectors) = (case.shape.rows, case.op == Op::GeneralEigen);
    let (order, job) = (i32::try_from(n)?, if has_vectors { b'V' } else { b'N' });
    // A length of −1 asks for the best one.
    let call = move |mut a: Vec<T>, length: i32| {
        library.use_threads(threads);
        let lengths = [
            n,
            n,
            if has_vectors { n * n } else { 1 },
            length.max(1) as usize,
        ];
        let (mut arrays, mut info) = (lengths.map(zeroed_vec::<T>), 0);
        let [re, im, v, work] = arrays.each_mut().map(|array| array.as_mut_ptr());
        assert_eq!(a.len(), n * n);
        // SAFETY: each array has the length that is given for it, and the left vectors are not referenced.
        unsafe {
            geev(
                &b'N',
                &job,
                &order,
                a.as_mut_ptr(),
                &order,
                re,
                im,
                v,
                &1,
                v,
                &order,
                work,
                &length,
                &mut info,
                1,
                1,
            )
        };
        ensure!(info == 0, "geev returned {info}");
        Ok(arrays)
    };
    let length = queried_length(call(zeroed_vec(n * n), -1)?[3][0]) as i32;
    Ok(Contender::new(name, move |problem: &Problem<T>, sink| {
        sink.deliver(&call(column_major(problem), length)?, |[re, im, v, _]| {
            let values = re.iter().zip(im).flat_map(|(&re, &im)| [re, im]).collect();
            Answer::factors(
                values,
                if has_vectors {
                    unpacked(v, im)
                } else {
                    Vec::new()
                },
                Vec::new(),
            )
        });
        Ok(())
    }))
}

/// The parts of the complex vectors. A conjugate pair shares two real columns.
fn unpacked<T: Scalar>(v: &[T], im: &[T]) -> Vec<T> {
    let n = im.len();
    let entry = |k: usize| match im[k / n].into() {
        0.0 => [v[k], T::default()],
        0.0.. => [v[k], v[k + n]],
        _ => [v[k - n], T::nearest(-v[k].into())],
    };
    (0..n * n).flat_map(entry).collect()
}
