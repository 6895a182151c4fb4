//! A saved blend: its Gaussians, the rows that it draws on, and how each column uses them.

use serde::{Deserialize, Serialize, de};

use super::are_distinct;
use super::linear::Gaussian;
use crate::format::{invalid, require};
use crate::impute::blend::{Blend, Weights};
use crate::impute::experts::Experts;
use crate::impute::kriging::Donors;
use crate::impute::tree::Tree;
use crate::impute::twins::{Line, Twins};
use crate::lists::{List, Saved, check_len, columns, each, from_columns};
use crate::numbers::{filled, listed, with_room};

#[derive(Serialize, Deserialize)]
pub(super) struct SavedBlend {
    base: Gaussian,
    robust: Gaussian,
    shrunk: Gaussian,
    unshrunk: Option<Gaussian>,
    /// The fitted table, filled.
    rows: List<List<f64>>,
    columns: List<Recipe>,
}

/// How the gaps of one column are filled.
#[derive(Serialize, Deserialize)]
struct Recipe {
    weights: [f64; 8],
    trusts_exact: bool,
    twins: List<Twin>,
    /// The rows in which it was observed, and the cuts that halve that list again and again, level by
    /// level. They are part of the model, since a search visits only the nearest parts.
    donors: List<u32>,
    cuts: List<Cut>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Twin {
    column: u32,
    intercept: f64,
    slope: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cut {
    column: usize,
    value: f64,
}

impl SavedBlend {
    pub fn of(Blend { experts, weights }: &Blend) -> Saved<Self> {
        let (normals, donors) = (&experts.normals, &experts.donors);
        let recipe = |j: usize| Recipe::of(weights.0[j], &experts.twins.0[j], &donors.trees[j]);
        Ok(Self {
            base: Gaussian::of(&normals[0])?,
            robust: Gaussian::of(&normals[1])?,
            shrunk: Gaussian::of(&normals[2])?,
            unshrunk: normals.get(3).map(Gaussian::of).transpose()?,
            rows: columns(donors.rows.view())?,
            columns: each(0..donors.trees.len(), recipe)?,
        })
    }

    pub fn load<E: de::Error>(&self, p: usize) -> Result<Blend, E> {
        let mut normals = with_room(4).map_err(invalid)?;
        for gaussian in [&self.base, &self.robust, &self.shrunk]
            .into_iter()
            .chain(&self.unshrunk)
        {
            normals.push(gaussian.load(p)?);
        }
        let rows = from_columns("rows", &self.rows, (p, self.rows.len()))?;
        check_len("columns", self.columns.len(), p)?;
        let mut seen = filled(false, rows.ncols()).map_err(invalid)?;
        for (j, recipe) in self.columns.iter().enumerate() {
            seen.fill(false);
            recipe.check((j, p), &mut seen)?;
        }
        let recipes = || self.columns.iter();
        let weights = listed(recipes().map(|recipe| (recipe.weights, recipe.trusts_exact)));
        let trees = each(recipes(), Recipe::tree).map_err(invalid)?.0;
        let twins = each(recipes(), |recipe| {
            listed(recipe.twins.iter().map(Twin::line))
        });
        Ok(Blend {
            experts: Experts {
                normals,
                donors: Donors { rows, trees },
                twins: Twins(twins.map_err(invalid)?.0),
            },
            weights: Weights(weights.map_err(invalid)?),
        })
    }
}

impl Recipe {
    fn of((weights, trusts_exact): ([f64; 8], bool), lines: &[Line], tree: &Tree) -> Saved<Self> {
        // The root is node 1.
        let cuts = tree.cuts.iter().skip(1);
        Ok(Self {
            weights,
            trusts_exact,
            twins: each(lines.iter(), |line| Ok(Twin::of(line)))?,
            donors: each(tree.order.iter().copied(), Ok)?,
            cuts: each(cuts, |&(column, value)| Ok(Cut { column, value }))?,
        })
    }

    fn tree(&self) -> Saved<Tree> {
        let before_root = (!self.cuts.is_empty()).then_some((0, 0.0));
        let cuts = self.cuts.iter().map(|cut| (cut.column, cut.value));
        Ok(Tree {
            order: listed(self.donors.iter().copied())?,
            cuts: listed(before_root.into_iter().chain(cuts))?,
        })
    }

    /// For column `j` of `p`. `seen` has a place for each row.
    fn check<E: de::Error>(&self, (j, p): (usize, usize), seen: &mut [bool]) -> Result<(), E> {
        let total: f64 = self.weights.iter().sum();
        require(
            self.weights.iter().all(|&w| w >= 0.0) && (total - 1.0).abs() <= 1e-9,
            "the `weights` of a column must add up to 1, with no negative part",
        )?;
        let is_line = |twin: &Twin| {
            let other = twin.column as usize;
            other < p && other != j && twin.intercept.is_finite() && twin.slope.is_finite()
        };
        require(
            self.twins.iter().all(is_line),
            "each of `twins` must be a finite line on another column",
        )?;
        require(
            are_distinct(self.donors.iter().map(|&i| i as usize), seen),
            "`donors` must name `rows`, each once",
        )?;
        let parts = self.cuts.len() + 1;
        require(
            parts.is_power_of_two() && parts <= self.donors.len().max(1),
            "`cuts` must fill their levels, and leave a donor in each part",
        )?;
        require(
            (self.cuts.iter()).all(|cut| cut.column < p && cut.value.is_finite()),
            "each of `cuts` must be a finite value of a column",
        )
    }
}

impl Twin {
    fn of(line: &Line) -> Self {
        Self {
            column: line.col,
            intercept: line.intercept,
            slope: line.slope,
        }
    }

    fn line(&self) -> Line {
        Line {
            col: self.column,
            intercept: self.intercept,
            slope: self.slope,
        }
    }
}
