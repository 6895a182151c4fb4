//! A PCA of the fields that a level vehicle meets. The test `embedded::the_stored_model_is_the_desktop_fit`
//! fits it again and compares.

/// `pca.mean()`.
pub const MEAN: [f32; 3] = [0.224, 0.0, 0.768];

/// `pca.loadings()`: one row for each variable.
pub const LOADINGS: [[f32; 2]; 3] = [[0.96, 0.0], [0.0, 1.0], [-0.28, 0.0]];

/// The earth's field at a heading with this cosine and sine, as a sensor that is mounted with a
/// tilt sees it.
pub fn level_field(cosine: f32, sine: f32) -> [f32; 3] {
    let (north, east, down) = (0.6 * cosine, 0.6 * sine, 0.8);
    [0.96 * north + 0.28 * down, east, 0.96 * down - 0.28 * north]
}
