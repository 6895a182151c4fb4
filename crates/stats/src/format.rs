//! What every saved file opens with: the name of its format, and a version.
//!
//! Each is checked as soon as it is read, so a file of another kind or from a later release says
//! so, and does not fail on some field that it lacks. A version's fields and their order never
//! change, and every release opens all earlier versions.

use alloc::string::String;
use core::marker::PhantomData;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A kind of saved file.
pub(crate) trait Format {
    const NAME: &'static str;
}

/// The name of the format `F`.
pub(crate) struct Name<F>(PhantomData<F>);

impl<F> Name<F> {
    pub const NEW: Self = Self(PhantomData);
}

impl<F: Format> Serialize for Name<F> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(F::NAME)
    }
}

impl<'de, F: Format> Deserialize<'de> for Name<F> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match String::deserialize(from)? {
            name if name == F::NAME => Ok(Self::NEW),
            name => Err(Error::custom(format_args!(
                "the format is {name:.40?}, not {:?}",
                F::NAME
            ))),
        }
    }
}

/// The number 1.
pub(crate) struct Version1;

impl Serialize for Version1 {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u32(1)
    }
}

impl<'de> Deserialize<'de> for Version1 {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match u32::deserialize(from)? {
            1 => Ok(Self),
            other => Err(Error::custom(format_args!(
                "the format's version is {other}, and this release reads version 1"
            ))),
        }
    }
}

/// Fails with `fault` as the reason, unless `holds`.
pub(crate) fn require<E: Error>(holds: bool, fault: &str) -> Result<(), E> {
    if holds { Ok(()) } else { Err(invalid(fault)) }
}

pub(crate) fn invalid<E: Error>(fault: impl core::fmt::Display) -> E {
    E::custom(format_args!("the saved numbers are not valid: {fault}"))
}

/// Whether there are `len` numbers, all finite.
pub(crate) fn are_finite(values: &[f64], len: usize) -> bool {
    values.len() == len && values.iter().all(|x| x.is_finite())
}

/// Numbers are saved in `f64`, which holds either type exactly.
pub(crate) fn widened<T: core_mat::Real>(values: &[T]) -> alloc::vec::Vec<f64> {
    values.iter().map(|x| x.to_f64()).collect()
}
