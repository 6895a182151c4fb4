//! The commands for documents, and what they share: where the documents are, and their words.

mod corpus;
mod documents;
pub mod lsa;
pub mod topics;

/// How many components or topics to find unasked among so many `documents`. With one for each,
/// words would never be related.
fn default_count(documents: usize, most: usize) -> usize {
    const DOCUMENTS_EACH: usize = 4;
    (documents / DOCUMENTS_EACH).clamp(2, most)
}

/// A grid with one more column, of ragged text.
fn beside(grid: Vec<String>, heading: &str, cells: impl Iterator<Item = String>) -> Vec<String> {
    let cells = std::iter::once(heading.into()).chain(cells);
    grid.iter()
        .zip(cells)
        .map(|(line, cell)| format!("{line}  {cell}"))
        .collect()
}

/// A word, and its weight in a component or a topic.
#[derive(serde::Serialize)]
struct Term<'a> {
    term: &'a str,
    weight: f64,
}

impl<'a> Term<'a> {
    fn all(terms: Vec<(&'a str, f64)>) -> Vec<Self> {
        terms
            .into_iter()
            .map(|(term, weight)| Self { term, weight })
            .collect()
    }
}
