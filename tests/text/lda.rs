//! Latent Dirichlet allocation: a case with an exact answer, planted topics, and extreme priors.

use crate::corpus::{TOPICS, assert_near, assert_same_on_any_threads, counted, planted};
use core_mat::{Real, SparseMat};
use stats::text::{Counts, Error, Lda, LdaOptions};
use std::cell::RefCell;
use std::ops::ControlFlow;

both_types!(
    with_one_topic_the_bound_is_the_likelihood,
    planted_topics_are_found,
    every_token_is_shared_out_whatever_the_priors,
    a_document_with_no_term_gets_the_prior,
);

/// The likelihood is then that of drawing the tokens from Pólya's urn.
fn with_one_topic_the_bound_is_the_likelihood<T: Real>() {
    let (documents, eta) = (planted(20, 30, 1), 0.3);
    let counts = counted::<T>(&documents);
    let (mut urn, mut log_likelihood) = (vec![eta; counts.vocabulary().len()], 0.0);
    for token in documents.iter().flat_map(|document| document.split(' ')) {
        let j = counts.vocabulary().index_of(token).unwrap();
        log_likelihood += f64::ln(urn[j] / urn.iter().sum::<f64>());
        urn[j] += 1.0;
    }
    let lda = Lda::options().eta(eta).fit(&counts, 1).unwrap();
    assert_near(lda.perplexity(), (-log_likelihood / 600.0).exp(), 1e-8);
}

fn planted_topics_are_found<T: Real>() {
    let (counts, new) = (counted::<T>(&planted(200, 50, 2)), planted(40, 50, 3));
    let fit = |topics| Lda::options().fit(&counts, topics).unwrap();
    let lda = fit(TOPICS);
    let mixtures = lda.transform(&new).unwrap();
    for topic in 0..TOPICS {
        let top = lda.top_terms(topic, 30);
        let planted: usize = top[0].0[1..2].parse().unwrap();
        assert!(
            top.iter()
                .all(|(term, _)| term.starts_with(&format!("t{planted}")))
        );
        assert_near(lda.topic(topic).into_iter().sum::<T>(), 1.0, 1e-5);
        for shares in [lda.documents(), mixtures.view()] {
            assert!(
                (0..shares.nrows())
                    .all(|i| (shares[(i, topic)] > T::HALF) == (i % TOPICS == planted))
            );
        }
    }
    let held_out = counts.vocabulary().count(&new).unwrap();
    let perplexity = |lda: &Lda<T>| lda.held_out_perplexity(&held_out).unwrap();
    assert!(perplexity(&lda) < 0.8 * perplexity(&fit(2)));
}

fn every_token_is_shared_out_whatever_the_priors<T: Real>() {
    let counts = counted::<T>(&planted(30, 20, 4));
    let mut totals = vec![0.0; counts.vocabulary().len()];
    counts
        .matrix()
        .entries()
        .for_each(|(_, j, x)| totals[j] += x.to_f64());
    for (alpha, eta, topics) in [
        (1e-10, 1e-10, 3),
        (1e-3, 1e-3, 150),
        (1e6, 1e-10, 5),
        (0.5, 10.0, 17),
    ] {
        let lda = Lda::options()
            .alpha(&[alpha])
            .eta(eta)
            .passes(3)
            .fit(&counts, topics)
            .unwrap();
        for (j, total) in totals.iter().enumerate() {
            let sum: T = lda.pseudo_counts().rows(j..=j).entries().sum();
            assert_near(sum, total + eta * topics as f64, 1e-3);
        }
        assert_near(
            lda.documents().entries().map(T::to_f64).sum::<f64>(),
            30.0,
            1e-4,
        );
    }
}

fn a_document_with_no_term_gets_the_prior<T: Real>() {
    let counts = counted::<T>(&["", "one two", "two three"]);
    let lda = Lda::options().alpha(&[1.0, 3.0]).fit(&counts, 2).unwrap();
    assert_near(lda.documents()[(0, 1)], 0.75, 1e-7);
    assert_near(lda.transform(&["unknown"]).unwrap()[(0, 0)], 0.25, 1e-7);
    assert_eq!(lda.transform(&[""; 0]).unwrap().shape(), (0, 2));
}

#[test]
fn the_seed_alone_decides_the_bits() {
    let counts = counted::<f32>(&planted(3000, 40, 5));
    let fit = |seed| Lda::options().passes(2).seed(seed).fit(&counts, 9).unwrap();
    assert_same_on_any_threads(|| fit(1));
    assert!(fit(1) != fit(2));
}

#[test]
fn bad_input_is_named() {
    let (counts, usual) = (counted::<f32>(&["one two", "two three"]), Lda::options());
    let error = |options: LdaOptions, topics| options.fit(&counts, topics).unwrap_err();
    assert_eq!(error(usual, 0), Error::NoComponents);
    assert_eq!(
        error(usual, usize::MAX),
        Error::Decomposition(decomp::Error::OutOfMemory)
    );
    assert_eq!(
        error(usual.alpha(&[1.0, 2.0]), 3),
        Error::WrongPriorLength {
            topics: 3,
            given: 2
        }
    );
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(
            error(usual.eta(bad), 2),
            Error::InvalidPrior { .. }
        ));
        assert!(matches!(
            error(usual.alpha(&[1.0, bad]), 2),
            Error::InvalidPrior { .. }
        ));
    }
    let of = |x| {
        let matrix = SparseMat::from_triplets(2, 3, [(0, 0, x), (0, 1, x), (1, 0, x)]).unwrap();
        usual
            .fit(
                &Counts::new(counts.vocabulary().clone(), matrix).unwrap(),
                1,
            )
            .unwrap_err()
    };
    assert_eq!(of(0.0), Error::NoTerms);
    assert_eq!(of(f32::MAX), Error::Decomposition(decomp::Error::Overflow));
}

#[test]
fn each_pass_is_reported_until_one_cancels() {
    let (counts, seen) = (
        counted::<f64>(&planted(10, 10, 6)),
        RefCell::new(Vec::new()),
    );
    let watch = |progress: decomp::Progress| {
        seen.borrow_mut().push((progress.done, progress.total));
        if progress.done < 2 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let result = Lda::options().passes(9).progress(&watch).fit(&counts, 2);
    assert_eq!(result, Err(Error::Decomposition(decomp::Error::Cancelled)));
    assert_eq!(*seen.borrow(), [(1, Some(9)), (2, Some(9))]);
}
