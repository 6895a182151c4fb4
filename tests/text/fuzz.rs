//! Text put together from known words has just those terms, and any text can be modelled and searched.

use scree_tests::random::Random;
use scree_tests::run_cases;
use stats::text::{Counts, Error, Lda, Lsa};
use std::collections::{BTreeMap, BTreeSet};

/// Letters whose lower case is longer, shorter or depends on their place; marks, joiners and spaces.
const AWKWARD: &str =
    "İΣςẞßȺK\u{1c5}ﬁ\u{301}\u{93e}\u{200d}\u{feff}\u{a0}\0\r\n²٣漢😀\u{10400}\u{10ffff}";

fn document(random: &mut Random) -> String {
    let (awkward, ascii) = (Vec::from_iter(AWKWARD.chars()), random.below(3) == 0);
    let (len, gap) = (random.below(200), 2 + random.below(70));
    let mut symbol = |_| match random.below(8) {
        _ if random.below(gap) == 0 => ' ',
        0 => char::from(random.below(128) as u8),
        1 if !ascii => awkward[random.below(awkward.len())],
        2 if !ascii => {
            char::from_u32((random.below(0x11_0000) >> random.below(9)) as u32).unwrap_or('_')
        }
        _ => ['a', 'B', '_', '7'][random.below(4)],
    };
    (0..len).map(&mut symbol).collect()
}

/// Pieces of a word, each as it is written and as it is in a term.
const PIECES: [(&str, &str); 14] = [
    ("a", "a"),
    ("B", "b"),
    ("_", "_"),
    ("7", "7"),
    ("É", "é"),
    ("E\u{301}", "e\u{301}"),
    ("İ", "i"),
    ("ẞ", "ß"),
    ("Ⱥ", "ⱥ"),
    ("\u{10400}", "\u{10428}"),
    ("x\u{ad}", "x"),
    ("漢", "漢"),
    ("ก\u{e49}", "ก\u{e49}"),
    ("क्\u{200c}", "क्\u{200c}"),
];
/// How many of them, from the first, are ASCII; and how many are no term alone.
const ASCII: usize = 4;
const CASED: usize = 11;

/// A text, and how often it has each term.
fn of_known_words(random: &mut Random) -> (String, BTreeMap<String, f64>) {
    let (pieces, breaks) = match random.below(3) {
        0 => (ASCII, Vec::from_iter(" .'-\0\n".chars())),
        _ => (
            PIECES.len(),
            Vec::from_iter(" .'’—\u{a0}\u{200b}。😀".chars()),
        ),
    };
    // Runs of every length meet the edges of the 64-byte blocks in which ASCII is read.
    let (mut text, mut counts, longest) = (String::new(), BTreeMap::new(), 2 + random.below(70));
    for _ in 0..random.below(300 / longest) {
        text.push(breaks[random.below(breaks.len())]);
        let word = Vec::from_iter((0..random.below(longest)).map(|_| random.below(pieces)));
        text.extend(word.iter().map(|&k| PIECES[k].0));
        if word.len() > 1 || word.iter().any(|&k| k >= CASED) {
            *counts
                .entry(word.iter().map(|&k| PIECES[k].1).collect())
                .or_default() += 1.0;
        }
    }
    (text, counts)
}

fn check(seed: u64) {
    let mut random = Random::new(seed);
    let (documents, plain): (Vec<_>, Vec<_>) = (0..1 + random.below(6))
        .map(|_| of_known_words(&mut random))
        .unzip();
    let terms = BTreeSet::from_iter(plain.iter().flat_map(BTreeMap::keys));
    let counts: Counts = match Counts::options().fit(&documents) {
        Ok(counts) => counts,
        Err(error) => return assert!(error == Error::NoTerms && terms.is_empty()),
    };
    let vocabulary = counts.vocabulary();
    assert!(vocabulary.terms().eq(terms));
    assert!((vocabulary.terms().enumerate()).all(|(j, term)| vocabulary.index_of(term) == Some(j)));
    assert_eq!(vocabulary.count(&documents).as_ref(), Ok(counts.matrix()));
    for (i, plain) in plain.iter().enumerate() {
        let (columns, values) = counts.matrix().row(i);
        assert!(
            columns
                .iter()
                .map(|&j| vocabulary.term(j as usize))
                .eq(plain.keys())
        );
        assert!(values.iter().eq(plain.values()));
    }
    let (query, k) = (
        document(&mut random),
        1 + random.below(documents.len().min(vocabulary.len())),
    );
    let lsa = Lsa::options().fit(&counts, k).unwrap();
    for text in [&query, &documents[0]] {
        let found = lsa.search(text, random.below(4)).unwrap();
        assert!(found.iter().all(|hit| hit.similarity.abs() <= 1.0));
        assert!(found.is_sorted_by(|a, b| a.similarity >= b.similarity));
    }
    let lda = Lda::options().passes(2).fit(&counts, k).unwrap();
    assert_eq!(
        lda.transform(&documents[..1]).unwrap().view(),
        lda.documents().rows(..1)
    );
    assert!((lda.transform(&[query]).unwrap().norm_inf() - 1.0).abs() < 1e-12);
}

#[test]
fn text_has_the_terms_that_it_was_made_of() {
    let seeds = Vec::from_iter(scree_tests::seeds(2000));
    let outcomes = seeds.iter().zip(run_cases(&seeds, |&seed| check(seed)));
    let failures = outcomes.filter_map(|(seed, outcome)| Some((seed, outcome.err()?)));
    assert_eq!(Vec::from_iter(failures.take(12)), []);
}
