//! Reports: one HTML page each, with no script and nothing to fetch.
//!
//! A [`Page`] is a list of figures, and each figure is SVG that plotters draws on a [`canvas`].
//! Their size does not depend on the table's: a long one is shown by a [`spread`] of its rows.

mod canvas;
mod colours;
mod imputation;
mod labels;
mod order;
mod page;
mod pca;
mod profiles;
mod raster;
mod regression;
mod tips;

pub use self::imputation::imputation;
pub use self::page::Page;
pub use self::pca::{Numbers, PLOTTED, Sample, pca, projection};
pub use self::profiles::heaviest;
pub use self::regression::{Fit, Terms, regression};

/// The most rows that a figure has dots for.
const POINTS: usize = 2000;

/// Up to `most` positions under `n`, ascending: one from each of `most` equal stretches.
///
/// Its place in the stretch varies, so that data with a period is not always met in one phase.
fn spread(n: usize, most: usize) -> Vec<usize> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let count = n.min(most);
    let edge = |k: usize| (k as u128 * n as u128 / count as u128) as usize;
    let pick = |k: usize| {
        edge(k) + ((k as f64 * GOLDEN).fract() * (edge(k + 1) - edge(k)) as f64) as usize
    };
    (0..count).map(pick).collect()
}
