//! The probe with no solver. The other programs' flash is counted from this one's. It also shows
//! that the check rejects a wrong answer.

#![no_std]
#![no_main]

use scree_firmware::{exit, probe::probe};

#[cortex_m_rt::entry]
fn main() -> ! {
    let (shape, symmetric) = core::hint::black_box(((3, 3), false));
    exit(!probe(
        "nothing",
        shape,
        symmetric,
        core::hint::black_box(&mut |_, _, _, _| true),
    ))
}
