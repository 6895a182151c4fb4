//! What every saved file opens with: the name of its format, and a version.
//!
//! Each is checked as soon as it is read, so a file of another kind or from a later release says
//! so, and does not fail on some field that it lacks. A version's fields and their order never
//! change, and every release opens all earlier versions.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A kind of saved file.
pub trait Format {
    /// What its `format` field holds.
    const NAME: &'static str;
}

/// The name of the format `F`.
pub struct Name<F>(PhantomData<F>);

impl<F> Name<F> {
    /// The only value.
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
pub struct Version1;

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
pub fn require<E: Error>(holds: bool, fault: &str) -> Result<(), E> {
    if holds { Ok(()) } else { Err(invalid(fault)) }
}

/// The error for a file that can be read, but holds no such thing.
pub fn invalid<E: Error>(fault: impl fmt::Display) -> E {
    E::custom(format_args!("the saved numbers are not valid: {fault}"))
}

/// A list that grows as it is read, whatever length the file claims, and fails if memory runs out.
#[derive(Serialize)]
#[serde(transparent)]
pub struct List<I>(pub Vec<I>);

impl<I> core::ops::Deref for List<I> {
    type Target = [I];

    fn deref(&self) -> &[I] {
        &self.0
    }
}

impl<'de, I: Deserialize<'de>> Deserialize<'de> for List<I> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de, I: Deserialize<'de>> Visitor<'de> for List<I> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element()? {
            self.0
                .try_reserve(1)
                .map_err(|_| out_of_memory::<A::Error>())?;
            self.0.push(item);
        }
        Ok(self)
    }
}

/// The error for a file that is too large.
pub fn out_of_memory<E: Error>() -> E {
    E::custom("the saved numbers do not fit in memory")
}
