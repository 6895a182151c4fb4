//! Saved matrices, imputers and text models, in JSON and in a binary format that has no field names.
//! They are here so that the allocator can watch a damaged file being loaded.

mod damaged;
mod fixtures;
mod round_trips;
#[path = "../../pca/structured.rs"]
mod structured;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// What comes back through JSON, and through postcard.
fn reloaded<B: DeserializeOwned>(value: &impl Serialize) -> Result<[B; 2], String> {
    let text = serde_json::to_string(value).unwrap();
    let bytes = postcard::to_allocvec(value).unwrap();
    Ok([
        serde_json::from_str(&text).map_err(|error| error.to_string())?,
        postcard::from_bytes(&bytes).map_err(|error| error.to_string())?,
    ])
}

fn bits(a: &stats::Mat<f64>) -> Vec<u64> {
    a.iter().map(|x| x.to_bits()).collect()
}
