//! Formats that are known by their first bytes and are not read, so that each is refused by name.

use super::Error;

const UNPACK: &str = "unpack it, or pack it with gzip";
const EXPORT: &str = "export the table as CSV or Parquet";
const AS_XLSX: &str = "save it as .xlsx or CSV";
const AS_PNG: &str = "convert it to PNG";

/// Where a signature lies, the signature, the format, and what to do with it.
const FOREIGN: [(usize, &[u8], &str, &str); 25] = [
    (
        0,
        b"\xd0\xcf\x11\xe0",
        "an .xls workbook, or one with a password",
        AS_XLSX,
    ),
    (0, b"\x28\xb5\x2f\xfd", "a Zstandard file", UNPACK),
    (0, b"\xfd7zXZ\0", "an xz file", UNPACK),
    (4, b"1AY&SY", "a bzip2 file", UNPACK),
    (0, b"\x04\x22\x4d\x18", "an LZ4 file", UNPACK),
    (0, b"7z\xbc\xaf", "a 7-Zip archive", UNPACK),
    (0, b"Rar!\x1a", "a RAR archive", UNPACK),
    (257, b"ustar\0", "a tar archive", "unpack it"),
    (257, b"ustar  \0", "a tar archive", "unpack it"),
    (0, b"\x89HDF\r\n", "an HDF5 file", EXPORT),
    (0, b"CDF\x01", "a netCDF file", EXPORT),
    (0, b"CDF\x02", "a netCDF file", EXPORT),
    (0, b"ARROW1\0", "an Arrow or Feather file", EXPORT),
    (0, b"SQLite format 3\0", "an SQLite database", EXPORT),
    (124, b"\0\x01IM", "a MATLAB file", EXPORT),
    (0, b"X\n\0\0\0", "an RDS file from R", EXPORT),
    (0, b"RDX3\nX\n", "an RData file from R", EXPORT),
    (0, b"RDX2\nX\n", "an RData file from R", EXPORT),
    (0, b"$FL2@(#)", "an SPSS file", EXPORT),
    (0, b"<stata_dta>", "a Stata file", EXPORT),
    (12, b"\xc2\xea\x81\x60", "a SAS file", EXPORT),
    (0, b"%PDF-", "a PDF", EXPORT),
    (0, b"\xff\xd8\xff", "a JPEG image", AS_PNG),
    (0, b"II*\0", "a TIFF image", AS_PNG),
    (0, b"MM\0*", "a TIFF image", AS_PNG),
];

/// Fails if a file that begins with `head` is in one of those formats.
pub fn refuse(head: &[u8]) -> Result<(), Error> {
    let has = |at: usize, signature| {
        head.get(at..)
            .is_some_and(|rest| rest.starts_with(signature))
    };
    match FOREIGN
        .iter()
        .find(|&&(at, signature, ..)| has(at, signature))
    {
        Some(&(_, _, name, remedy)) => Err(Error::Foreign(name, remedy)),
        None => Ok(()),
    }
}

/// Fails unless a zip archive whose members have these `names` is an .xlsx workbook.
pub fn refuse_archive(names: &[String]) -> Result<(), Error> {
    let has = |end: &str| names.iter().any(|name| name.ends_with(end));
    let (name, remedy) = match () {
        () if has("workbook.xml") => return Ok(()),
        () if has("workbook.bin") => ("an .xlsb workbook", AS_XLSX),
        () if has("content.xml") => ("an OpenDocument file", AS_XLSX),
        () if has("word/document.xml") => ("a Word document", "save it as text"),
        () if has(".npy") => ("an .npz archive", "save one array as .npy"),
        () => ("a zip archive", UNPACK),
    };
    Err(Error::Foreign(name, remedy))
}
