//! The rank of a regression, whatever the units and the form of the file.

use crate::matrices::{market, npy};
use crate::run::{Folder, assert_near, noise, numbers};

#[test]
fn a_huge_column_does_not_hide_the_others() {
    let row = |i: usize| {
        let y = 10.0 + 0.1 * i as f64 + 5.0 * (i % 2) as f64;
        format!(
            "{}00000000000,{},{},{y}\n",
            17_000_000 + 864 * i,
            1 - i % 2,
            i % 2
        )
    };
    let folder = Folder::with(
        "t",
        format!("t_ns,day,night,y\n{}", String::from_iter((0..12).map(row))),
    );
    for flags in ["", " --scale", " --components 2"] {
        let result = folder.json(&format!("regress t --response y{flags}"));
        assert_near(&numbers(&result["coefficients"])[1..], &[-2.5, 2.5], 1e-9);
        assert_near(&[result["r_squared"].as_f64().unwrap()], &[1.0], 1e-15);
    }
    folder.run("regress t --response y").says("rank 2");
}

#[test]
fn single_precision_is_judged_by_its_own_rounding() {
    let cell = |i, j| (noise(i, 0) * noise(50, j) + noise(i, 1) * noise(51, j)) as f32;
    let bytes = Vec::from_iter((0..120).flat_map(|k| cell(k / 6, k % 6).to_le_bytes()));
    let folder = npy("<f4", "False", "20, 6", &bytes);
    folder.run("regress a --response V6").says("rank 2");
}

#[test]
fn a_sparse_file_is_not_written_out() {
    // The response is three times the one large column. The dense form would take 160 GB.
    let large = (1..=50).map(|i| format!("{i} 7 {i}000\n{i} 1 {}000\n", 3 * i));
    let small = (100..300).map(|i| format!("{i} {i} {}\n", 1.0 / i as f64));
    let entries = String::from_iter(large.chain(small));
    let folder = market(&format!(
        "coordinate real general\n200000 100000 300\n{entries}"
    ));
    let result = folder.json("regress a --response V1 --components 1");
    assert_near(
        &numbers(&result["coefficients"])[4..7],
        &[0.0, 3.0, 0.0],
        1e-9,
    );
}
