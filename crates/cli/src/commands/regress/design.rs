//! A table, split into the response and what it is predicted from.

use stats::core_mat::SparseMat;
use stats::{Inference, Mat, MatRef, Pcr, PcrOptions};

use super::Args;
use crate::commands::categories::{Category, with_indicators};
use crate::table::{Reader, Table, Values};
use crate::wording::{count, quoted};
use crate::{Error, Result, memory, terminal};

/// What a regression is fitted to.
pub struct Design<'a> {
    pub table: Table<'a>,
    /// The name of the response, and its values.
    pub response: String,
    pub y: Vec<f64>,
    /// The names of the predictors: so many columns of numbers, and then the indicators.
    pub names: Vec<String>,
    pub numeric: usize,
    pub categories: Vec<Category>,
    x: Predictors,
}

enum Predictors {
    /// With the response as the last column.
    Dense(Values),
    WithIndicators(Mat<f64>),
    Sparse(SparseMat<f64>),
}

impl<'a> Design<'a> {
    /// A sparse file stays sparse, unless it has categories.
    pub fn read(reader: Reader<'a>, args: &Args) -> Result<Self> {
        let (table, values) = match args.categories.is_empty() && args.missing.keeps_sparse(&reader)
        {
            true => (args.missing.sparse(reader)?, None),
            false => (args.missing.read(reader)).map(|(table, values)| (table, Some(values)))?,
        };
        let at = table.find(&args.response)?;
        let mut names = table.names().to_vec();
        let (response, numeric) = (names.remove(at), names.len());
        note_filled_response(&table, at);
        let (mut x, y) = match values {
            Some(values) => split_dense(values, at),
            None => split_sparse(&*table.sparse()?, at)?,
        };
        let mut categories = Vec::new();
        if let (Ok(numbers), [_, ..]) = (x.dense(), &args.categories[..]) {
            categories = Category::find(&table, numbers, &args.categories)?;
            names.extend(categories.iter().flat_map(Category::indicators));
            memory::require(&[(y.len(), names.len()); 3], || "the categories".into())?;
            let mut all = Mat::zeros(y.len(), names.len());
            table.rows(Some(numbers), |rows| {
                let block = with_indicators(&table, &rows, rows.values, &categories)?;
                let place = rows.first..rows.first + block.nrows();
                all.view_mut().block_mut(place, ..).copy_from(block.view());
                Ok(())
            })?;
            x = Predictors::WithIndicators(all);
        }
        if names.is_empty() {
            return Err(Error::other(format_args!(
                "there is no numeric column to predict {} from",
                quoted(&response)
            )));
        }
        Ok(Self {
            table,
            response,
            y,
            names,
            numeric,
            categories,
            x,
        })
    }

    /// Whether the predictors stayed sparse.
    pub fn is_sparse(&self) -> bool {
        self.x.dense().is_err()
    }

    /// The regression.
    pub fn fit(&self, options: PcrOptions) -> Result<Pcr, stats::Error> {
        match self.x.dense() {
            Ok(x) => options.fit(x, &self.y),
            Err(x) => options.fit_sparse(x, &self.y),
        }
    }

    /// Its fitted values.
    pub fn predict(&self, pcr: &Pcr) -> Result<Vec<f64>> {
        Ok(self
            .x
            .dense()
            .map_or_else(|x| pcr.predict_sparse(x), |x| pcr.predict(x))?)
    }

    /// Its standard errors, if it has any.
    pub fn inference(&self, pcr: &Pcr) -> Result<Option<Inference>> {
        Ok(match self.x.dense() {
            Ok(x) => pcr.inference(x, &self.y),
            Err(x) => pcr.inference_sparse(x, &self.y),
        }?)
    }
}

impl Predictors {
    /// Their view, or else the sparse matrix.
    fn dense(&self) -> Result<MatRef<'_, f64>, &SparseMat<f64>> {
        match self {
            Self::Dense(values) => Ok(values.view().cols(..values.view().ncols() - 1)),
            Self::WithIndicators(all) => Ok(all.view()),
            Self::Sparse(x) => Err(x),
        }
    }
}

/// The other columns, and column `at`, which is moved to the end.
fn split_dense(mut values: Values, at: usize) -> (Predictors, Vec<f64>) {
    let p = values.view().ncols() - 1;
    values.move_last(at);
    let y = values.view().cols(p..).entries().collect();
    (Predictors::Dense(values), y)
}

/// The other columns of a sparse table, and column `at`.
fn split_sparse(table: &SparseMat<f64>, at: usize) -> Result<(Predictors, Vec<f64>)> {
    let (n, p) = (table.nrows(), table.ncols() - 1);
    let others = table.entries().filter(|&(_, j, _)| j != at);
    let x = SparseMat::from_triplets(
        n,
        p,
        others.map(|(i, j, x)| (i, j - usize::from(j > at), x)),
    );
    let y = Vec::from_iter((0..n).map(|i| table.get(i, at)));
    Ok((Predictors::Sparse(x.map_err(Error::other)?), y))
}

fn note_filled_response(table: &Table, at: usize) {
    let gaps = table.gaps()[at];
    if gaps > 0 && table.kept_gaps() > 0 {
        terminal::note(format_args!(
            "{} of the response came from the other columns, so R² is too high; \
             --missing drop avoids that",
            count(gaps, "value")
        ));
    }
}
