//! `scree approx`, on tables and images.

use png::{BitDepth, ColorType};

use crate::run::{Folder, assert_near, lines, noise};

fn png(size: (u32, u32), colour: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size.0, size.1);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette(&[10, 20, 30, 40, 80, 120]);
    }
    encoder
        .write_header()
        .unwrap()
        .write_image_data(data)
        .unwrap();
    file
}

fn pixels(file: Vec<u8>) -> Vec<u8> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(file))
        .read_info()
        .unwrap();
    let mut data = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut data).unwrap();
    data
}

#[test]
fn a_table_keeps_its_labels_and_loses_its_least_value() {
    let folder = Folder::with("a", "site;x;y\nNorth;4;0\nSouth;0;3\nEast;0;0\n");
    for rule in ["--rank 1", "--energy 0.6"] {
        let found = folder.json(&format!("approx a -o b {rule}"));
        let figures = [
            "rank",
            "error",
            "relative_error",
            "storage",
            "dense_storage",
        ];
        assert_near(
            &figures.map(|key| found[key].as_f64().unwrap()),
            &[1.0, 3.0, 0.6, 6.0, 6.0],
            1e-14,
        );
        let written = folder.text("b").replace('-', "");
        assert_eq!(
            written,
            "site;x;y\nNorth;4.0;0.0\nSouth;0.0;0.0\nEast;0.0;0.0\n"
        );
    }
    assert_eq!(folder.json("approx a -o b --energy 0.7")["rank"], 2);
    folder
        .run("approx a -o b --rank 3")
        .fails("the most for this input is 2");
}

#[test]
fn noise_is_removed_unasked() {
    let signal = |i, j| 9.0 * noise(i, 500) * noise(500, j) + 5.0 * noise(i, 600) * noise(600, j);
    let folder = Folder::with(
        "noisy",
        lines(80, 60, |i, j| signal(i, j) + 0.3 * noise(i, j)),
    )
    .and("noise", lines(80, 60, noise));
    assert_eq!(folder.json("approx noisy -o clean")["rank"], 2);
    let clean = folder.matrix("clean").concat();
    let squares = (0..4800).map(|at| (clean[at] - signal(at / 60, at % 60)).powi(2));
    // The noise has a mean square of 0.03.
    assert!(squares.sum::<f64>() / 4800.0 < 0.003);
    folder
        .run("approx noise -o none")
        .fails("give --rank or --energy");
}

#[test]
fn an_image_of_rank_one_survives_in_every_type() {
    let (width, height) = (5, 4);
    for (colour, depth) in [
        (ColorType::Grayscale, BitDepth::Eight),
        (ColorType::GrayscaleAlpha, BitDepth::Sixteen),
        (ColorType::Rgb, BitDepth::Sixteen),
        (ColorType::Rgba, BitDepth::Eight),
    ] {
        let channels = colour.samples();
        let sample = |at: usize| {
            let (i, j) = (at / (width * channels), at % (width * channels));
            let is_alpha = channels % 2 == 0 && at % channels == channels - 1;
            let level = if is_alpha {
                at * at % 251
            } else {
                (i + 1) * (3 * j + 2)
            } as u16;
            match depth {
                BitDepth::Eight => vec![level as u8],
                _ => (level * 199).to_be_bytes().into(),
            }
        };
        let data = Vec::from_iter((0..width * height * channels).flat_map(sample));
        let folder = Folder::with(
            "a",
            png((width as u32, height as u32), colour, depth, &data),
        );
        folder.json("approx a -o b.png --rank 1");
        assert_eq!(pixels(folder.bytes("b.png")), data, "{colour:?}");
    }
    let folder = Folder::with(
        "a",
        png((2, 1), ColorType::Indexed, BitDepth::One, &[0b0100_0000]),
    );
    folder.json("approx a -o b.png --rank 1");
    assert_eq!(pixels(folder.bytes("b.png")), [10, 20, 30, 40, 80, 120]);
}

#[test]
fn levels_beyond_white_are_clipped() {
    let folder = Folder::with(
        "a",
        png(
            (2, 2),
            ColorType::Grayscale,
            BitDepth::Eight,
            &[255, 255, 255, 0],
        ),
    );
    folder.json("approx a -o b.png --rank 1");
    // 255·(1.171, 0.724, 0.724, 0.447)
    assert_eq!(pixels(folder.bytes("b.png")), [255, 185, 185, 114]);
    folder
        .run("approx a -o b.csv --rank 1")
        .fails("written as .png");
}

#[test]
fn a_damaged_or_absurd_image_is_refused() {
    let whole = png((2, 2), ColorType::Grayscale, BitDepth::Eight, &[1, 2, 3, 4]);
    Folder::with("a", &whole[..45])
        .run("approx a -o b.png")
        .fails("this PNG cannot be read");
    let mut header = Vec::new();
    drop(
        png::Encoder::new(&mut header, 1_000_000, 1_000_000)
            .write_header()
            .unwrap(),
    );
    Folder::with("a", header)
        .run("approx a -o b.png")
        .fails("claims 1000000000000 entries");
}

/// An image of one pixel, with these chunks before and after the pixel.
fn with_chunks(
    colour: ColorType,
    depth: BitDepth,
    [before, after]: [&[(&[u8; 4], &[u8])]; 2],
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 1, 1);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette(&[10, 20, 30, 40, 80, 120]);
    }
    let mut writer = encoder.write_header().unwrap();
    for (side, chunks) in [before, after].into_iter().enumerate() {
        for (kind, data) in chunks {
            writer
                .write_chunk(png::chunk::ChunkType(**kind), data)
                .unwrap();
        }
        if side == 0 {
            writer.write_image_data(&[1]).unwrap();
        }
    }
    writer.finish().unwrap();
    file
}

#[test]
fn what_says_how_to_show_an_image_is_kept() {
    const TURNED: &[u8] = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let before: &[(&[u8; 4], &[u8])] = &[
        (b"cICP", &[9, 16, 0, 1]),
        (b"cLLI", &[0, 0, 9, 0, 0, 0, 1, 0]),
        (b"gAMA", &[0, 1, 0, 0]),
        (b"pHYs", &[0, 0, 0, 2, 0, 0, 0, 1, 0]),
        (b"eXIf", TURNED),
        (b"bKGD", &[0, 99]),
    ];
    let grey = |chunks| with_chunks(ColorType::Grayscale, BitDepth::Eight, chunks);
    for chunks in [
        [before, &[(b"tEXt", b"Author\0Ann")]],
        [&[], &[(b"eXIf", TURNED)]],
    ] {
        let folder = Folder::with("a", grey(chunks));
        folder.json("approx a -o b.png --rank 1");
        assert_eq!(folder.bytes("b.png"), folder.bytes("a"));
    }
    for (colour, depth, background, expected) in [
        (
            ColorType::Indexed,
            BitDepth::Eight,
            &[1][..],
            &[0, 40, 0, 80, 0, 120][..],
        ),
        (ColorType::Grayscale, BitDepth::Two, &[0, 2], &[0, 170]),
    ] {
        let folder = Folder::with(
            "a",
            with_chunks(colour, depth, [&[(b"bKGD", background)], &[]]),
        );
        folder.json("approx a -o b.png --rank 1");
        let written = png::Decoder::new(std::io::Cursor::new(folder.bytes("b.png"))).read_info();
        assert_eq!(written.unwrap().info().bkgd.as_deref(), Some(expected));
    }
    Folder::with("a", grey([&[(b"acTL", &[0, 0, 0, 2, 0, 0, 0, 0])], &[]]))
        .run("approx a -o b.png --rank 1")
        .fails("a: this PNG is animated");
}
