//! The character between fields.

use std::str::FromStr;

/// The character between fields, which is ASCII. A space stands for any run of spaces and tabs.
#[derive(Clone, Copy, PartialEq)]
pub struct Separator {
    /// The character.
    pub byte: u8,
    /// Whether quotes can hide it.
    pub quotes: bool,
}

/// The separators that need no flag. The first wins a tie.
pub const USUAL: &[u8] = b"\t;|, ";

impl Separator {
    /// One that quotes can hide.
    pub fn new(byte: u8) -> Self {
        Self { byte, quotes: true }
    }

    /// The usual separators that would each split `text` differently: of those absent, only one.
    pub fn candidates(text: &[u8]) -> Vec<Self> {
        let is_absent =
            |byte: &u8| !text.contains(byte) && (*byte != b' ' || !text.contains(&b'\t'));
        let first_absent = USUAL.iter().copied().find(is_absent);
        let differs = |byte: &u8| Some(*byte) == first_absent || !is_absent(byte);
        Vec::from_iter(USUAL.iter().copied().filter(differs).map(Self::new))
    }

    /// Whether it is any run of spaces and tabs.
    pub fn is_space(self) -> bool {
        self.byte == b' '
    }

    /// What `--separator` calls it.
    pub fn name(self) -> String {
        match self.byte {
            b'\t' => "tab".into(),
            b' ' => "space".into(),
            byte => format!("'{}'", char::from(byte)),
        }
    }
}

impl FromStr for Separator {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.as_bytes() {
            b"tab" | b"\\t" => Ok(Self::new(b'\t')),
            b"space" => Ok(Self::new(b' ')),
            &[byte] if !b"\"\r\n".contains(&byte) => Ok(Self::new(byte)),
            _ => Err("give one ASCII character other than a quote, or \"tab\" or \"space\""),
        }
    }
}
