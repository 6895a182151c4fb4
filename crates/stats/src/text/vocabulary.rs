//! The terms, each with its column.
//!
//! They lie end to end in one string, and are found through a hash table with linear probing.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use core_mat::{Real, SparseMat};
use decomp::Monitor;

use super::Error;
use super::room::{push, reserved};
use super::tally::{Tally, assemble};
use crate::numbers::{filled, listed};

/// A list of distinct terms. Term j is column j of the counts.
///
/// ```
/// use stats::text::Vocabulary;
///
/// let vocabulary = Vocabulary::from_terms(["tea", "milk"])?;
/// let counts = vocabulary.count::<f64>(&["Tea, tea and more tea", "no milk"])?;
/// assert_eq!(counts.to_dense(), stats::Mat::from([[3.0, 0.0], [0.0, 1.0]]));
/// # Ok::<(), stats::text::Error>(())
/// ```
#[derive(Clone)]
pub struct Vocabulary {
    text: String,
    /// Term j is `text[bounds[j]..bounds[j + 1]]`.
    bounds: Vec<usize>,
    /// A power of two of them, at most half in use.
    slots: Vec<Slot>,
}

#[derive(Clone, Copy)]
struct Slot {
    hash: u64,
    index: usize,
}

impl Slot {
    const FREE: Self = Self {
        hash: 0,
        index: usize::MAX,
    };

    fn index(self) -> Option<usize> {
        (self.index != Self::FREE.index).then_some(self.index)
    }
}

impl Vocabulary {
    /// These terms, in this order. Text is counted in lower case, so a term with a capital or a
    /// space is never found in it.
    ///
    /// # Errors
    /// If a term is there twice, or they do not fit in memory.
    pub fn from_terms(terms: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let mut vocabulary = Self::empty()?;
        for (index, term) in terms.into_iter().enumerate() {
            if vocabulary.insert(term.as_ref())? != index {
                return Err(Error::RepeatedTerm { index });
            }
        }
        Ok(vocabulary)
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Whether there is no term.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Term `j`. Panics if it is out of range.
    #[track_caller]
    pub fn term(&self, j: usize) -> &str {
        &self.text[self.bounds[j]..self.bounds[j + 1]]
    }

    /// The terms, in the order of the columns.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|j| self.term(j))
    }

    /// The column of a term.
    pub fn index_of(&self, term: &str) -> Option<usize> {
        self.slots[self.place(term, hash(term))].index()
    }

    /// How often each term occurs in each document. Other words are ignored.
    ///
    /// # Errors
    /// If the counts do not fit in memory.
    pub fn count<T: Real>(&self, documents: &[impl AsRef<str>]) -> Result<SparseMat<T>, Error> {
        let documents = listed(documents.iter().map(AsRef::as_ref))?;
        assemble(Tally::of_blocks(&documents, Monitor::default())?, self)
    }

    pub(super) fn empty() -> Result<Self, Error> {
        Ok(Self {
            text: String::new(),
            bounds: filled(0, 1)?,
            slots: filled(Slot::FREE, 16)?,
        })
    }

    pub(super) fn try_clone(&self) -> Result<Self, Error> {
        let mut text = String::new();
        reserved(text.try_reserve_exact(self.text.len()))?;
        Ok(Self {
            text: text + &self.text,
            bounds: listed(self.bounds.iter().copied())?,
            slots: listed(self.slots.iter().copied())?,
        })
    }

    /// The column of a term, which goes at the end if it is new.
    #[inline]
    pub(super) fn insert(&mut self, term: &str) -> Result<usize, Error> {
        let hash = hash(term);
        let place = self.place(term, hash);
        if let Some(index) = self.slots[place].index() {
            return Ok(index);
        }
        let index = self.len();
        reserved(self.text.try_reserve(term.len()))?;
        self.text.push_str(term);
        push(&mut self.bounds, self.text.len())?;
        self.slots[place] = Slot { hash, index };
        if 2 * self.len() > self.slots.len() {
            self.grow()?;
        }
        Ok(index)
    }

    /// The slot that holds a term, or the free one where it would go.
    #[inline]
    fn place(&self, term: &str, hash: u64) -> usize {
        self.probe(hash, |slot| {
            slot.hash == hash && self.term(slot.index) == term
        })
    }

    #[inline]
    fn probe(&self, hash: u64, matches: impl Fn(Slot) -> bool) -> usize {
        let last = self.slots.len() - 1;
        let mut place = hash as usize & last;
        while self.slots[place].index().is_some() && !matches(self.slots[place]) {
            place = (place + 1) & last;
        }
        place
    }

    fn grow(&mut self) -> Result<(), Error> {
        let larger = filled(Slot::FREE, 2 * self.slots.len())?;
        for slot in core::mem::replace(&mut self.slots, larger) {
            if slot.index().is_some() {
                let place = self.probe(slot.hash, |_| false);
                self.slots[place] = slot;
            }
        }
        Ok(())
    }
}

/// Mixes in eight bytes at a time, by folding the halves of a product with 2⁶⁴ over the golden ratio.
#[inline]
fn hash(term: &str) -> u64 {
    let mix = |state: u64, word: u64| {
        let product = u128::from(state ^ word) * 0x9E37_79B9_7F4A_7C15;
        (product >> 64) as u64 ^ product as u64
    };
    let bytes = term.as_bytes();
    // Two loads that may overlap cover a short word, without a loop whose end is hard to predict.
    let last = match (bytes.last_chunk(), bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&eight), ..) => u64::from_le_bytes(eight),
        (None, Some(&head), Some(&tail)) => {
            u64::from(u32::from_le_bytes(head)) << 32 | u64::from(u32::from_le_bytes(tail))
        }
        _ => bytes
            .iter()
            .fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    let words = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u64::from_le_bytes(word));
    mix(words.fold(mix(1, last), mix), bytes.len() as u64)
}

impl PartialEq for Vocabulary {
    fn eq(&self, other: &Self) -> bool {
        self.terms().eq(other.terms())
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.terms()).finish()
    }
}
