//! What a term is: a run of letters, digits or underscores, in lower case.
//!
//! Unicode's rules for words (UAX #29) say what else belongs to it: accents, vowel signs, tone marks
//! and joiners. A run of one character is a term only in a script without capitals, such as Chinese,
//! where it is often a whole word. In an alphabet it is mostly an initial or a stray ending.

use alloc::string::String;

use unicode_segmentation::UnicodeSegmentation;

use super::Error;
use super::room::reserved;

/// Calls `visit` on each term of `text`, in order. `lowered` is memory to reuse.
pub(super) fn for_each_term(
    text: &str,
    lowered: &mut String,
    visit: impl FnMut(&str) -> Result<(), Error>,
) -> Result<(), Error> {
    lowered.clear();
    // Lower case is at most half as long again.
    reserved(lowered.try_reserve(text.len() + text.len() / 2))?;
    if text.is_ascii() {
        lowered.push_str(text);
        lowered.make_ascii_lowercase();
        for_each_ascii_term(lowered, visit)
    } else {
        for_each_unicode_term(text, lowered, visit)
    }
}

/// Builds each term in `term`, which is empty.
fn for_each_unicode_term(
    text: &str,
    term: &mut String,
    mut visit: impl FnMut(&str) -> Result<(), Error>,
) -> Result<(), Error> {
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        if c.is_alphanumeric() || c == '_' {
            push_lower_case(term, c, &text[at + c.len_utf8()..]);
        } else if term.is_empty() {
            continue;
        } else if continues_word(text, at, c) {
            // A capital İ may be written as I and a dot.
            if !(is_invisible(c) || c == '\u{307}' && term.ends_with('i')) {
                term.push(c);
            }
        } else {
            if term.starts_with(is_caseless) || term.graphemes(true).nth(1).is_some() {
                visit(term)?;
            }
            term.clear();
        }
    }
    Ok(())
}

/// `word` in the letters that a term has.
pub(super) fn lower_case(word: &str) -> String {
    let mut lowered = String::new();
    for (at, c) in word.char_indices() {
        push_lower_case(&mut lowered, c, &word[at + c.len_utf8()..]);
    }
    lowered
}

/// Adds `c`, which comes before `rest`, to `term`.
fn push_lower_case(term: &mut String, c: char, rest: &str) {
    match c {
        _ if c.is_ascii() => term.push(c.to_ascii_lowercase()),
        // Unicode gives it a second dot, with which "İstanbul" would not be "istanbul".
        'İ' => term.push('i'),
        'Σ' if term.ends_with(|c: char| !c.is_numeric())
            && !rest.starts_with(char::is_alphabetic) =>
        {
            term.push('ς');
        }
        _ => term.extend(c.to_lowercase()),
    }
}

fn is_caseless(c: char) -> bool {
    c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase()
}

/// Whether `c`, which is neither a letter nor a digit, belongs to the word that goes up to `at`.
///
/// Unicode would also join "don't" and "3.14". ASCII punctuation always ends a term here, and a
/// curly apostrophe does as a straight one does.
fn continues_word(text: &str, at: usize, c: char) -> bool {
    if c.is_ascii() || c.is_whitespace() || matches!(c, '‘' | '’') {
        return false;
    }
    let before = text[..at].chars().next_back().unwrap_or(' ');
    let after = text[at..].chars().nth(1).unwrap_or(' ');
    let mut bytes = [0; 12];
    let first = spelled([before, c, after], &mut bytes)
        .split_word_bounds()
        .next();
    first.is_some_and(|word| word.len() > before.len_utf8())
}

/// Whether `c` only steers the layout, as a soft hyphen does. Like a mark it never begins a word,
/// but it is no part of the character before it.
fn is_invisible(c: char) -> bool {
    let mut bytes = [0; 12];
    let pair = spelled(['!', c], &mut bytes);
    pair.graphemes(true).count() == 2 && pair.split_word_bounds().count() == 1
}

/// Up to three characters as a string.
fn spelled<const N: usize>(chars: [char; N], bytes: &mut [u8; 12]) -> &str {
    let len = (chars.iter()).fold(0, |len, c| len + c.encode_utf8(&mut bytes[len..]).len());
    str::from_utf8(&bytes[..len]).unwrap_or_default()
}

/// Finds the edges of the runs in a mask of 64 bytes at a time. Testing a byte at a time would
/// mispredict a branch at the end of nearly every word.
fn for_each_ascii_term(
    text: &str,
    mut visit: impl FnMut(&str) -> Result<(), Error>,
) -> Result<(), Error> {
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
                Some(start) if edge - start >= 2 => visit(&text[start..edge])?,
                Some(_) => {}
            }
            edges &= edges - 1;
        }
    }
    if let Some(start) = start.filter(|start| text.len() - start >= 2) {
        visit(&text[start..])?;
    }
    Ok(())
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
