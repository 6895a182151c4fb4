//! Searching a few made-up titles with latent semantic analysis.
//!
//! "Car" and "automobile" never share a title, but they keep the same company. Two singular vectors
//! have no room to tell them apart, so a search for one finds the other. "Starter" has two
//! meanings and only one place, which leaves the last title between the two subjects.

use scree_examples::Result;
use stats::text::{Counts, ENGLISH_STOP_WORDS, Lsa};

const TITLES: [&str; 8] = [
    "Car engine repair",
    "Baking bread with a sourdough starter",
    "Automobile engine and brake repair",
    "Flour, yeast and the oven: bread at home",
    "Brake pads for the family car",
    "Baking cake: flour, sugar and a hot oven",
    "The automobile: engine, brake and gearbox",
    "A starter motor for an old engine",
];

fn main() -> Result {
    let counts: Counts = Counts::options()
        .stop_words(ENGLISH_STOP_WORDS)
        .fit(&TITLES)?;
    let lsa = Lsa::options().fit(&counts, 2)?;
    for component in 0..2 {
        let terms = Vec::from_iter(lsa.top_terms(component, 4).iter().map(|&(term, _)| term));
        println!("Component {component}: {}", terms.join(", "));
    }

    for (query, on_the_subject) in [("automobile", &[0, 2, 4, 6][..]), ("yeast", &[1, 3, 5])] {
        println!("\n{query}?");
        let hits = lsa.search(query, TITLES.len())?;
        assert_eq!(hits.len(), TITLES.len());
        for hit in hits {
            println!("{:8.3}  {}", hit.similarity, TITLES[hit.index]);
            assert_eq!(hit.similarity > 0.9, on_the_subject.contains(&hit.index));
        }
    }
    Ok(())
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
