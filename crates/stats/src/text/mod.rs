//! Text as a matrix: term counts, tf-idf, latent semantic analysis and topic models.
//!
//! Rows are documents and columns are terms. Everything starts from [`Counts`].
//!
//! ```
//! use stats::text::{Counts, Lsa};
//!
//! let documents = ["cats chase mice", "kittens chase mice", "shares fell", "shares rose"];
//! let counts: Counts = Counts::options().fit(&documents)?;
//! let lsa = Lsa::options().fit(&counts, 2)?;
//!
//! // The document about kittens is found too, though it does not have the word.
//! let found = lsa.search("cats", 2)?;
//! assert!(found.iter().all(|hit| hit.index < 2 && hit.similarity > 0.99));
//! # Ok::<(), stats::text::Error>(())
//! ```

mod counts;
mod error;
mod islands;
mod lda;
mod lsa;
mod ranking;
mod room;
mod tally;
mod tfidf;
mod tokens;
mod twins;
mod vocabulary;

pub use counts::{CountOptions, Counts};
pub use error::Error;
pub use lda::{Lda, LdaOptions};
pub use lsa::{Lsa, LsaOptions, Weighting};
pub use ranking::Match;
pub use tfidf::TfIdf;
pub use tokens::ENGLISH_STOP_WORDS;
pub use vocabulary::Vocabulary;
