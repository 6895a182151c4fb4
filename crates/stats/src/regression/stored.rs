//! Saving and loading a regression. docs/statistics.md describes the fields.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use core_mat::Real;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Pcr;
use crate::Pca;
use crate::format::{Format, Name, Version1, are_finite, invalid, require, widened};
use crate::numbers::{finite, rounded};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Pcr", bound = "")]
struct Model<'a, T: Real> {
    format: Name<Self>,
    version: Version1,
    pca: Cow<'a, Pca<T>>,
    response_mean: f64,
    intercept: f64,
    coefficients: Vec<f64>,
    component_coefficients: Vec<f64>,
    rank: u64,
    r_squared: f64,
    cross_validation: Option<Vec<f64>>,
}

impl<T: Real> Format for Model<'_, T> {
    const NAME: &'static str = "scree-pcr";
}

impl<T: Real> Serialize for Pcr<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let model = Model {
            format: Name::NEW,
            version: Version1,
            pca: Cow::Borrowed(&self.pca),
            response_mean: self.response_mean.to_f64(),
            intercept: self.intercept.to_f64(),
            coefficients: widened(&self.coefficients),
            component_coefficients: widened(&self.component_coefficients),
            rank: self.rank as u64,
            r_squared: self.r_squared.to_f64(),
            cross_validation: self.cross_validation().map(widened),
        };
        model.serialize(to)
    }
}

impl<'de, T: Real> Deserialize<'de> for Pcr<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let model = Model::<T>::deserialize(from)?;
        model.check()?;
        let list = |values: Vec<f64>| rounded(values.into_iter()).map_err(invalid::<D::Error>);
        let number = |x: f64| finite(T::from_f64(x)).map_err(invalid::<D::Error>);
        Ok(Self {
            pca: model.pca.into_owned(),
            response_mean: number(model.response_mean)?,
            intercept: number(model.intercept)?,
            coefficients: list(model.coefficients)?,
            component_coefficients: list(model.component_coefficients)?,
            rank: model.rank as usize,
            r_squared: number(model.r_squared)?,
            cross_validation: model.cross_validation.map(list).transpose()?,
        })
    }
}

impl<T: Real> Model<'_, T> {
    fn check<E: serde::de::Error>(&self) -> Result<(), E> {
        let (p, k) = self.pca.loadings().shape();
        require(
            are_finite(&self.coefficients, p) && are_finite(&self.component_coefficients, k),
            "there must be a finite coefficient for each column and for each component",
        )?;
        require(
            self.rank <= k as u64,
            "`rank` is above the number of components",
        )?;
        require(
            (0.0..=1.0).contains(&self.r_squared),
            "`r_squared` must be from 0 to 1",
        )?;
        let covers = |errors: &Vec<f64>| errors.len() > k && errors.iter().all(|&x| x >= 0.0);
        require(
            self.cross_validation.as_ref().is_none_or(covers),
            "`cross_validation` must reach the number of components, and not be negative",
        )
    }
}
