//! Small, sound files of every kind that the program reads.

use std::process::Command;

use png::{BitDepth, ColorType};
use rand::RngExt;

use crate::{Random, SCREE};

/// What the saved model was fitted on.
pub const TABLE: &str = "\
site,depth,mass,age
North,1.5,20,3
South,2.25,35,1
East,-0.5,12,4
West,4,50,9
Hill,3.5,41,2
";

const TABLES: [&str; 8] = [
    TABLE,
    "4,1,2\n1,5,-3\n2,-3,6\n",
    "Survey;;\r\n;depth;mass;age;\r\n;m;kg;y\r\na;1,5;1.020,5;3\r\nb;2,25;NA;1\r\nc;-0,5;12;4\r\nd;7;8;9\r\n",
    "\"id\"\tdepth\tmass\tage\n\"a\nb\"\t1\t$2\t(3)\n\"c\"\"\"\t4\t\t12%\nd\t7\t1,234.5\t9\ne\t3\t1\t\n",
    "# V1 V2 V3\n 1.0e0  2 \t3\n# note\n4 ? 6\n\n7 8 10\n0 -1 5\nthe end\n",
    "name|V1|V2|V3\nx|1|2|3\ny|4|5|7\nz|2|0|1\nTotal|7|7|11\n",
    "depth mass age\nr1 1 2 3\nr2 4 5 7\nr3 2 0 1\n",
    "\u{feff},2001,2002,2003\nø,1,2,3\n合,4,5,7\nz,2,0,1\n",
];

const MARKETS: [&str; 9] = [
    "coordinate complex hermitian\n3 3 3\n1 1 2 0\n2 1 -1 0.5\n3 3 1 0\n",
    "array complex general\n2 2\n1 2\n0 -1\n3 0\n4 1\n",
    "coordinate real general\n% note\n4 3 5\n1 1 1.5\n2 2 -2\n3 3 .3D1\n4 1 7\n1 1 1\n",
    "coordinate integer symmetric\n3 3 4\n1 1 2\n2 1 -1\n3 2 5\n3 3 1\n",
    "coordinate pattern general\n3 3 3\n1 2\n2 1\n3 3\n",
    "coordinate real skew-symmetric\n3 3 2\n2 1 4\n3 1 1\n",
    "array real general\n3 3\n1\n2\nnan\n4\n5\n6\n7\n8\n10\n",
    "array real symmetric\n3 3\n4\n1\n2\n5\n-3\n6\n",
    "array integer skew-symmetric\n3 3\n1\n2\n3\n",
];

const LONG: &str = "site,what,x\na,1,1.5\na,2,3\nb,2,NA\nb,1,4\nc,1,0\nc,2,7\nd,2,1\nd,1,2\n";

const DOCUMENTS: &str = "\
The tree has a root, and leaves.\r
A graph of paths is a tree

Roots of naïve graphs: 12 paths
leaves, İstanbul's 木 leaves and trees
";

/// What a file is.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Npy,
    Png,
    Documents,
    /// A table with one value to a line.
    Long,
    /// Gzip, which is put round the damage unless the damage is to be to it.
    Gzip,
    Parquet,
    Workbook,
    Model,
    Regression,
    Imputer,
}

/// The files, in families that are picked equally often.
pub struct Samples {
    families: Vec<(Kind, Vec<Vec<u8>>)>,
    /// What `scree pca --save` writes for [`TABLE`].
    pub model: Vec<u8>,
}

impl Samples {
    pub fn new() -> Self {
        let tables = TABLES.map(Vec::from).to_vec();
        let in_utf_16 = |text: &str| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        };
        let market = |rest| format!("%%MatrixMarket matrix {rest}").into();
        let models = [
            "pca --scale --components=2",
            "pca --na=-200",
            "pca --log --drop=depth --components=2 --rotate=varimax",
            "pca --transpose",
        ]
        .map(saved_model);
        let regressions = [
            "regress --response=age --cross-validate",
            "regress --response=mass --categories=site",
        ]
        .map(saved_model);
        let imputers = ["impute -o/dev/null", "impute -o/dev/null --rank=1"].map(saved_model);
        let file = |name: &str| {
            std::fs::read(format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
        };
        let parquet = [
            "none", "none", "snappy", "gzip", "lz4", "zstd", "brotli", "types",
        ]
        .map(|name| file(&format!("{name}.parquet")));
        Self {
            model: models[0].clone(),
            families: vec![
                (Kind::Text, tables.clone()),
                (Kind::Text, tables.clone()),
                (
                    Kind::Text,
                    [tables, vec![in_utf_16(TABLES[2]), in_utf_16(TABLES[3])]].concat(),
                ),
                (Kind::Text, MARKETS.map(market).into()),
                (Kind::Npy, arrays()),
                (Kind::Png, images()),
                (Kind::Documents, vec![DOCUMENTS.into()]),
                (Kind::Long, vec![LONG.into()]),
                (
                    Kind::Gzip,
                    vec![
                        TABLE.into(),
                        market(MARKETS[2]),
                        market(MARKETS[6]),
                        arrays().remove(0),
                        file("none.parquet"),
                    ],
                ),
                (Kind::Parquet, parquet.into()),
                (Kind::Workbook, vec![file("book.xlsx")]),
                (Kind::Model, models.into()),
                (Kind::Regression, regressions.into()),
                (Kind::Imputer, imputers.into()),
            ],
        }
    }

    pub fn pick(&self, random: &mut Random) -> (Kind, &[u8]) {
        let (kind, files) = &self.families[random.random_range(0..self.families.len())];
        (*kind, &files[random.random_range(0..files.len())])
    }
}

fn saved_model(flags: &str) -> Vec<u8> {
    let table = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&table, TABLE).unwrap();
    let mut command = Command::new(SCREE);
    command.args(flags.split(' ')).arg("--save=-");
    let saved = command.arg(table.path()).output().unwrap();
    assert!(saved.status.success(), "{saved:?}");
    saved.stdout
}

fn arrays() -> Vec<Vec<u8>> {
    let entries = [4u8, 1, 2, 1, 5, 3, 2, 3, 6, 0, 9, 7];
    let npy = |kind: &str, fortran: &str, shape: &str, data: &[u8]| {
        let header =
            format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
        let length = (header.len() as u16).to_le_bytes();
        [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat()
    };
    vec![
        npy(
            "<f8",
            "False",
            "4, 3",
            &entries.map(|x| f64::from(x).to_le_bytes()).concat(),
        ),
        npy(
            ">f4",
            "True",
            "3, 3",
            &entries.map(|x| f32::from(x).to_be_bytes()).concat(),
        ),
        npy(
            "<i2",
            "True",
            "4, 3",
            &entries.map(|x| i16::from(x).to_le_bytes()).concat(),
        ),
        npy(
            "<c8",
            "True",
            "2, 2",
            &entries.map(|x| f32::from(x).to_le_bytes()).concat(),
        ),
        npy("|b1", "False", "12,", &entries.map(|x| x % 2)),
    ]
}

fn images() -> Vec<Vec<u8>> {
    let png = |(colour, depth): (ColorType, BitDepth)| {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, 4, 3);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        encoder.set_compression(png::Compression::NoCompression);
        encoder.set_source_gamma(png::ScaledFloat::new(0.45));
        if colour == ColorType::Indexed {
            encoder.set_palette(Vec::from_iter(100..112));
            encoder.set_trns(vec![7, 200]);
            encoder.set_animated(1, 0).unwrap();
        }
        let length = 3 * (4 * colour.samples() * depth as usize).div_ceil(8);
        let samples = Vec::from_iter((0..length).map(|k| (k * k * 37 + 11) as u8));
        let mut writer = encoder.write_header().unwrap();
        writer.write_image_data(&samples).unwrap();
        writer.finish().unwrap();
        bytes
    };
    let kinds = [
        (ColorType::Grayscale, BitDepth::One),
        (ColorType::GrayscaleAlpha, BitDepth::Sixteen),
        (ColorType::Rgb, BitDepth::Eight),
        (ColorType::Indexed, BitDepth::Two),
    ];
    kinds.map(png).into()
}
