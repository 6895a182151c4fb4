//! What a term is: a run of two or more letters, digits or underscores, in lower case.

use alloc::borrow::ToOwned;
use alloc::string::String;

/// Calls `visit` on each term of `text`, in order. `lowered` is memory to reuse.
pub(super) fn for_each_term(text: &str, lowered: &mut String, visit: impl FnMut(&str)) {
    if text.is_ascii() {
        text.clone_into(lowered);
        lowered.make_ascii_lowercase();
        for_each_ascii_term(lowered, visit);
    } else {
        text.to_lowercase()
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|run| run.chars().nth(1).is_some())
            .for_each(visit);
    }
}

/// Finds the edges of the runs in a mask of 64 bytes at a time. Testing a byte at a time would
/// mispredict a branch at the end of nearly every word.
fn for_each_ascii_term(text: &str, mut visit: impl FnMut(&str)) {
    let mut start = None;
    for (block, bytes) in text.as_bytes().chunks(64).enumerate() {
        let is_word = |byte: &u8| u64::from(byte.is_ascii_alphanumeric() | (*byte == b'_'));
        let mask = bytes
            .iter()
            .rfold(0, |mask, byte| mask << 1 | is_word(byte));
        let mut edges = mask ^ (mask << 1 | u64::from(start.is_some()));
        while edges != 0 {
            let edge = 64 * block + edges.trailing_zeros() as usize;
            match start.take() {
                None => start = Some(edge),
                Some(start) if edge - start >= 2 => visit(&text[start..edge]),
                Some(_) => {}
            }
            edges &= edges - 1;
        }
    }
    if let Some(start) = start.filter(|start| text.len() - start >= 2) {
        visit(&text[start..]);
    }
}

/// The function words of English, for [`stop_words`](super::CountOptions::stop_words): articles,
/// pronouns, prepositions, conjunctions, auxiliaries, and what is left of their contractions.
#[rustfmt::skip]
pub const ENGLISH_STOP_WORDS: &[&str] = &[
    // Determiners
    "all", "an", "another", "any", "both", "each", "either", "every", "few", "less", "many", "more",
    "most", "much", "neither", "no", "other", "own", "same", "several", "some", "such", "that",
    "the", "these", "this", "those",
    // Pronouns
    "he", "her", "hers", "herself", "him", "himself", "his", "it", "its", "itself", "me", "mine",
    "my", "myself", "none", "others", "our", "ours", "ourselves", "she", "their", "theirs", "them",
    "themselves", "they", "us", "we", "what", "whatever", "which", "who", "whom", "whose", "you",
    "your", "yours", "yourself", "yourselves",
    // Prepositions
    "about", "above", "across", "after", "against", "along", "among", "around", "at", "before",
    "behind", "below", "between", "beyond", "by", "despite", "down", "during", "except", "for",
    "from", "in", "into", "of", "off", "on", "onto", "out", "over", "per", "since", "through",
    "throughout", "to", "toward", "towards", "under", "until", "up", "upon", "via", "with",
    "within", "without",
    // Conjunctions
    "although", "and", "as", "because", "but", "if", "nor", "or", "so", "than", "though", "unless",
    "when", "where", "whereas", "whether", "while", "yet",
    // Auxiliaries
    "am", "are", "be", "been", "being", "can", "cannot", "could", "did", "do", "does", "doing",
    "had", "has", "have", "having", "is", "may", "might", "must", "shall", "should", "was", "were",
    "will", "would",
    // Adverbs
    "again", "already", "also", "even", "ever", "hence", "here", "how", "however", "just", "not",
    "now", "once", "only", "quite", "rather", "still", "then", "there", "therefore", "thus", "too",
    "very", "why",
    // Halves of contractions
    "aren", "couldn", "didn", "doesn", "don", "hadn", "hasn", "haven", "isn", "ll", "re",
    "shouldn", "ve", "wasn", "weren", "wouldn",
];
