//! Damage to a file: to its bytes, its lines and its numbers.
//!
//! Checksums and lengths are usually put right afterwards, so that the damage gets past them.

use std::io::{Cursor, Read, Write};
use std::ops::Range;

use flate2::{Compression, write::GzEncoder};
use rand::RngExt;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::Random;
use crate::samples::Kind;

/// No file grows much longer.
const LONGEST: usize = 20_000;

/// The edges of types and limits, and what is nearly a number.
const NUMBERS: &str = "0 1 2 3 7 -1 -0 0.5 1,234 1.234 255 65536 10000000 100000000 100000001 \
    4294967295 4294967296 1000000000000000000 9223372036854775807 18446744073709551615 \
    18446744073709551616 1e-324 5e-324 1e-310 1e-160 1e154 1e300 1.7e308 -1.7e308 1e999 nan inf NA null 1e";

/// What means something to one reader or another.
const TOKENS: [&str; 34] = [
    ",", ";", "\t", "|", " ", "\n", "\r", "\r\n", "\"", "\"\"", "#", "# ", "%", "-", "(", ")", "[",
    "]", "{", "}", "'", "\\", ":", "\0", "\u{feff}", "\u{a0}", "\u{2212}", "€", "\u{1b}", "=",
    "Total", "V2", "true", "1",
];

/// Sizes in a binary header, and the high halves of NaN, infinity and the largest number.
const WORDS: [u32; 10] = [
    0,
    1,
    2,
    5000,
    1 << 16,
    100_000_000,
    i32::MAX as u32,
    u32::MAX,
    0x7ff0_0000,
    0x7fef_ffff,
];

/// One of `choices`.
pub fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

/// `sound` after a few changes.
pub fn damaged(kind: Kind, sound: &[u8], random: &mut Random) -> Vec<u8> {
    match kind {
        Kind::Gzip if random.random_bool(0.5) => return gzip(&damaged(Kind::Text, sound, random)),
        Kind::Gzip => return damaged(Kind::Parquet, &gzip(sound), random),
        Kind::Workbook if random.random_bool(0.8) => return with_damaged_member(sound, random),
        _ => {}
    }
    let mut bytes = sound.to_vec();
    for _ in 0..pick(random, &[1, 1, 1, 2, 2, 3, 5, 8]) {
        let (place, new) = change(kind, &bytes, random);
        // Parquet finds its parts by their offsets, so most damage must leave them in place.
        let length = new.len().min(bytes.len() - place.start);
        match kind == Kind::Parquet && random.random_bool(0.9) {
            true => bytes[place.start..][..length].copy_from_slice(&new[..length]),
            false => drop(bytes.splice(place, new)),
        }
    }
    match kind {
        Kind::Png if random.random_bool(0.9) => mend_checksums(&mut bytes),
        Kind::Npy if random.random_bool(0.9) => mend_header_length(&mut bytes),
        _ => {}
    }
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

/// A sound archive round a workbook's parts, of which one is damaged.
fn with_damaged_member(sound: &[u8], random: &mut Random) -> Vec<u8> {
    let target = pick(
        random,
        &[
            "sheet2", "sheet2", "sheet3", "Strings", "styles", "workbook",
        ],
    );
    let mut archive = ZipArchive::new(Cursor::new(sound)).unwrap();
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for k in 0..archive.len() {
        let (mut member, mut bytes) = (archive.by_index(k).unwrap(), Vec::new());
        member.read_to_end(&mut bytes).unwrap();
        let name = String::from_utf8_lossy(member.name_raw()).into_owned();
        if name.contains(target) {
            bytes = damaged(Kind::Text, &bytes, random);
        }
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        copy.start_file(name, stored).unwrap();
        copy.write_all(&bytes).unwrap();
    }
    copy.finish().unwrap().into_inner()
}

/// A part of `bytes`, and what to put in its place.
fn change(kind: Kind, bytes: &[u8], random: &mut Random) -> (Range<usize>, Vec<u8>) {
    let at = random.random_range(0..=bytes.len());
    let next = |length: usize| at..bytes.len().min(at + length);
    let part = match random.random_bool(0.5) {
        true => next(random.random_range(1..12)),
        false => run_at(bytes, at, |byte| byte != b'\n'),
    };
    let is_binary = matches!(kind, Kind::Png | Kind::Npy | Kind::Parquet | Kind::Workbook);
    match random.random_range(0..if is_binary { 22 } else { 14 }) {
        0 => (part, vec![]),
        1 => (at..bytes.len(), vec![]),
        2 | 3 => (at..at, pick(random, &TOKENS).into()),
        4 => (next(1), pick(random, &TOKENS).into()),
        5 => (at..at, repeated(pick(random, &TOKENS).as_bytes(), random)),
        6 => (part.start..part.start, repeated(&bytes[part], random)),
        7 => (
            part.start..part.start,
            repeated(&[&bytes[part], b"\n"].concat(), random),
        ),
        8..13 => {
            let digit = bytes[at..].iter().position(u8::is_ascii_digit).unwrap_or(0);
            let number = run_at(bytes, at + digit, |byte| b"0123456789.-e".contains(&byte));
            (
                number,
                pick(random, &Vec::from_iter(NUMBERS.split(' '))).into(),
            )
        }
        13..18 => (
            next(1),
            vec![random.random_range(0..=u8::MAX) >> pick(random, &[0, 4])],
        ),
        18 | 19 => (next(4), pick(random, &WORDS).to_le_bytes().into()),
        _ if kind == Kind::Png && bytes.len() > 24 => {
            let side = pick(random, &[16, 20]);
            (side..side + 4, pick(random, &WORDS).to_be_bytes().into())
        }
        _ => (next(4), pick(random, &WORDS).to_be_bytes().into()),
    }
}

/// The longest run round `at` of bytes that all `belong`.
fn run_at(bytes: &[u8], at: usize, belongs: impl Fn(u8) -> bool) -> Range<usize> {
    let before = bytes[..at].iter().rev().take_while(|&&byte| belongs(byte));
    let after = bytes[at..].iter().take_while(|&&byte| belongs(byte));
    at - before.count()..at + after.count()
}

fn repeated(piece: &[u8], random: &mut Random) -> Vec<u8> {
    piece.repeat(pick(random, &[1, 1, 2, 5, 40, 1200]).min(LONGEST / piece.len().max(1)))
}

fn mend_checksums(png: &mut [u8]) {
    let mut rest = png.get_mut(8..).unwrap_or_default();
    while let Some((length, after)) = rest.split_first_chunk_mut()
        && let Some((chunk, after)) =
            after.split_at_mut_checked(4 + u32::from_be_bytes(*length) as usize)
        && let Some((checksum, after)) = after.split_first_chunk_mut()
    {
        *checksum = crc32fast::hash(chunk).to_be_bytes();
        rest = after;
    }
}

fn mend_header_length(npy: &mut [u8]) {
    let end = npy.iter().skip(10).position(|&byte| byte == b'\n');
    if let Some(end) = end {
        npy[8..10].copy_from_slice(&(end as u16 + 1).to_le_bytes());
    }
}
