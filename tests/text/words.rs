//! Words are whole in every script.

use stats::text::Counts;

/// Checks that `text` has just these terms.
#[track_caller]
fn has_terms(text: &str, expected: &str) {
    let counts: Counts = Counts::options().fit(&[text]).unwrap();
    let mut expected = Vec::from_iter(expected.split(' '));
    expected.sort_unstable();
    assert_eq!(Vec::from_iter(counts.vocabulary().terms()), expected);
}

#[test]
fn marks_and_joiners_stay_in_their_words() {
    for words in [
        "कच्चा आम सच्चा मित्र बच्चा खेल पका क्या है न",
        "বাংলা স্কুল বন্ধু র\u{200d}্যাব",
        "น้ำ ข้าว ไม่ ได้ ที่",
        "தமிழ் வணக்கம் ಕನ್ನಡ ខ្មែរ မြန်မာ",
        "مُحَمَّد می\u{200c}خواهم שָׁלוֹם צה״ל ג׳ירפה",
        "cafe\u{301} nai\u{308}ve vie\u{323}\u{302}t и\u{306}од",
        "col·lecció ինչո՞ւ",
        "猫 吃 鱼 北京 コーヒー 葛\u{e0100}城 물 한국어 𠮷",
    ] {
        has_terms(words, words);
    }
}

#[test]
fn punctuation_ends_a_word() {
    has_terms(
        "आम। खेल॥ 猫，鱼。狗：北京、«été» ¿qué? mot\u{202f}! un—deux",
        "आम खेल 猫 鱼 狗 北京 été qué mot un deux",
    );
    has_terms(
        "don’t l’été e‑mail 3.14 good😀bad ジョン・スミス",
        "don été mail 14 good bad ジョン スミス",
    );
    has_terms("\u{301}ab \u{200d} cd\u{200b}ef gh·", "ab cd ef gh");
}

#[test]
fn one_letter_of_an_alphabet_is_no_term_however_it_is_written() {
    has_terms("é e\u{301} я Ω ٣ 1\u{fe0f}\u{20e3} ok", "ok");
}

#[test]
fn letter_case_and_invisible_characters_change_nothing() {
    has_terms(
        "İSTANBUL İstanbul I\u{307}stanbul istanbul İKİ",
        "istanbul iki",
    );
    has_terms("ΟΔΟΣ οδος ΣΟΣ, ΣΑΣΑ", "οδος σος σασα");
    has_terms(
        "hy\u{ad}phen hyphen\u{200e} \u{feff}hy\u{2060}phen",
        "hyphen",
    );
    let counts: Counts = Counts::options()
        .stop_words(&["İÇİN"])
        .fit(&["için su"])
        .unwrap();
    assert!(counts.vocabulary().terms().eq(["su"]));
}
