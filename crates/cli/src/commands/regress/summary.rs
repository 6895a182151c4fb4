//! The result of `scree regress`, as JSON and as text.

use serde::Serialize;
use stats::{Accuracy, Estimate, Inference, Pcr};

use super::Args;
use super::design::Design;
use crate::commands::extent::Extent;
use crate::output::Printed;
use crate::report::Terms;
use crate::terminal::{grid, note};
use crate::wording::{count, magnitude};
use crate::{Error, Result};

/// Of more predictors, the text has those that move the prediction most.
const LISTED: usize = 30;
const STRONGEST: usize = 15;
/// The user is told if R² falls by more than this on rows that were left out.
const OVERFITTED: f64 = 0.2;

/// What `scree regress` found. The field names are the keys of `--json`.
#[derive(Serialize)]
pub struct Summary<'a> {
    #[serde(flatten)]
    extent: Extent,
    response: &'a str,
    components: Option<usize>,
    intercept: f64,
    coefficients: &'a [f64],
    r_squared: f64,
    error: f64,
    folds: usize,
    cross_validated_r_squared: Option<f64>,
    cross_validated_error: f64,
    cross_validation: Option<&'a [f64]>,
    intercept_standard_error: Option<f64>,
    standard_errors: Option<Vec<f64>>,
    p_values: Option<Vec<f64>>,
    #[serde(skip)]
    inference: Option<Inference>,
    #[serde(skip)]
    is_chosen: bool,
    /// The predictors that the text shows.
    #[serde(skip)]
    listed: Vec<usize>,
}

impl<'a> Summary<'a> {
    /// Measures a fit that was validated on so many `folds`.
    pub fn new(
        design: &'a Design,
        pcr: &'a Pcr,
        fitted: &[f64],
        args: &Args,
        folds: usize,
    ) -> Result<Self> {
        let held_out = pcr.held_out_accuracy(&design.y)?;
        let held_out = held_out.ok_or(Error::other("the fit was not validated"))?;
        let is_plain = args.components.is_none() && !args.cross_validate;
        // A choice of components is not among the things that standard errors allow for.
        let inference = is_plain
            .then(|| design.inference(pcr))
            .transpose()?
            .flatten();
        let each = |part: fn(&Estimate) -> f64| {
            (inference.as_ref()).map(|all| all.coefficients.iter().map(part).collect())
        };
        if held_out
            .r_squared
            .is_some_and(|held_out| pcr.r_squared() - held_out > OVERFITTED)
        {
            note(format_args!(
                "the model fits these rows far better than it predicts others{}",
                if args.cross_validate {
                    ""
                } else {
                    "; --cross-validate may find a better one"
                }
            ));
        }
        let mut extent = Extent::of(&design.table);
        extent.set_predictors(&design.names);
        Ok(Self {
            extent,
            response: &design.response,
            components: (!is_plain).then(|| pcr.components()),
            intercept: pcr.intercept(),
            coefficients: pcr.coefficients(),
            r_squared: pcr.r_squared(),
            error: Accuracy::of(&design.y, fitted)?.error,
            folds,
            cross_validated_r_squared: held_out.r_squared,
            cross_validated_error: held_out.error,
            cross_validation: pcr.cross_validation(),
            intercept_standard_error: inference.as_ref().map(|all| all.intercept.standard_error),
            standard_errors: each(|estimate| estimate.standard_error),
            p_values: each(|estimate| estimate.p_value),
            listed: listed(pcr, inference.as_ref()),
            inference,
            is_chosen: args.cross_validate,
        })
    }

    /// What was fitted, and how.
    pub fn description(&self) -> Vec<String> {
        let how = match self.components {
            Some(k) => format!("on {}", count(k, "principal component")),
            None => "by least squares".into(),
        };
        let chosen = if self.is_chosen {
            ", chosen by cross-validation"
        } else {
            ""
        };
        let (response, size) = (self.response, self.extent.size());
        self.extent.under(format!(
            "Regression of {response} {how}{chosen}, from {size}"
        ))
    }

    /// How well it fits these rows, and how well it predicts others.
    pub fn accuracy(&self) -> Vec<String> {
        let held_out = self
            .cross_validated_r_squared
            .map_or("-".into(), significant);
        vec![
            format!(
                "R² = {:.6} on the rows fitted, with a root-mean-square error of {}",
                self.r_squared,
                magnitude(self.error)
            ),
            format!(
                "R² = {held_out} on rows left out ({} folds), with an error of {}",
                self.folds,
                magnitude(self.cross_validated_error)
            ),
        ]
    }

    /// The table of coefficients.
    pub fn terms(&self) -> Terms {
        let row = |name: &str, x: f64, estimate: Option<&Estimate>| {
            let test = estimate.into_iter().flat_map(|estimate| {
                let p = match estimate.p_value {
                    ..1e-12 => "<1e-12".into(),
                    p @ ..1e-3 => format!("{p:.1e}"),
                    p => format!("{p:.4}"),
                };
                let t = if estimate.t.abs() < 1e6 {
                    format!("{:.2}", estimate.t)
                } else {
                    format!("{:.1e}", estimate.t)
                };
                [significant(estimate.standard_error), t, p]
            });
            [name.into(), significant(x)]
                .into_iter()
                .chain(test)
                .collect()
        };
        let tests = self.inference.as_ref();
        let mut rows = vec![row(
            "(intercept)",
            self.intercept,
            tests.map(|all| &all.intercept),
        )];
        rows.extend(self.listed.iter().map(|&j| {
            row(
                &self.extent.columns[j],
                self.coefficients[j],
                tests.map(|all| &all.coefficients[j]),
            )
        }));
        let heading = &["Term", "Coefficient", "Standard error", "t", "p"];
        let (shown, all) = (self.listed.len(), self.coefficients.len());
        Terms {
            heading: &heading[..tests.map_or(2, |_| 5)],
            rows,
            remark: (shown < all).then(|| {
                format!(
                    "The {shown} strongest of {all} predictors are shown; --json gives them all."
                )
            }),
        }
    }
}

/// The predictors to show, in the order of the table. Strength is |t| if there are tests, and
/// otherwise the size of the coefficient in the units that the components were found in.
fn listed(pcr: &Pcr, tests: Option<&Inference>) -> Vec<usize> {
    let mut all = Vec::from_iter(0..pcr.coefficients().len());
    if all.len() > LISTED {
        let strength = |j: usize| match tests {
            Some(tests) => tests.coefficients[j].t.abs(),
            None => (pcr.coefficients()[j] * pcr.pca().scale().map_or(1.0, |all| all[j])).abs(),
        };
        all.select_nth_unstable_by(STRONGEST, |&a, &b| strength(b).total_cmp(&strength(a)));
        all.truncate(STRONGEST);
        all.sort_unstable();
    }
    all
}

impl Printed for Summary<'_> {
    fn text(&self) -> Vec<String> {
        let Terms {
            heading,
            rows,
            remark,
        } = self.terms();
        let mut terms = grid(heading, rows.into_iter());
        terms.extend(remark);
        [self.description(), terms, self.accuracy()].join(&String::new())
    }
}

/// Six decimals, with an exponent where they would show under five digits, or too many.
fn significant(x: f64) -> String {
    if x == 0.0 || (0.01..1e9).contains(&x.abs()) {
        format!("{x:.6}")
    } else {
        format!("{x:.5e}")
    }
}
