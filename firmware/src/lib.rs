//! Support for QEMU's MPS2 board: exiting, and measuring a call.

#![no_std]

pub mod probe;

use core::ptr::{read_volatile, write_volatile};

use cortex_m_semihosting::{debug, hprintln};

/// Stops the emulator with an exit status.
pub fn exit(success: bool) -> ! {
    loop {
        debug::exit(if success {
            debug::EXIT_SUCCESS
        } else {
            debug::EXIT_FAILURE
        });
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(false)
}

#[cortex_m_rt::exception]
unsafe fn HardFault(_: &cortex_m_rt::ExceptionFrame) -> ! {
    exit(false)
}

/// Runs `work`, and prints its name, its instructions and its peak bytes of stack.
#[inline(never)]
pub fn measure(name: &str, work: &mut dyn FnMut()) {
    /// The board's timer: control, value and reload. It counts down 6.4 for each instruction.
    const TIMER: *mut u32 = 0x4000_0000 as *mut u32;
    const PAINT: u32 = 0xa5c3_5a3c;
    const PAINTED_WORDS: usize = 16 << 10;
    let top: *mut u32;
    // SAFETY: the timer is at this address on this board. Nothing lives below the stack pointer,
    // no interrupt is enabled, and the RAM is far larger than what is painted.
    let (ticks, deepest) = unsafe {
        core::arch::asm!("mov {}, sp", out(reg) top);
        let mut depth = PAINTED_WORDS;
        while depth > 0 {
            write_volatile(top.sub(depth), PAINT);
            depth -= 1;
        }
        write_volatile(TIMER.add(2), u32::MAX);
        write_volatile(TIMER.add(1), u32::MAX);
        write_volatile(TIMER, 1);
        let before = read_volatile(TIMER.add(1));
        core::hint::black_box(work)();
        let ticks = before - read_volatile(TIMER.add(1));
        depth = PAINTED_WORDS;
        while read_volatile(top.sub(depth)) == PAINT {
            depth -= 1;
        }
        (ticks, depth)
    };
    hprintln!("{}\t{}\t{}", name, ticks / 32 * 5, 4 * deepest);
}

/// Runs `step` on each of `count` inputs, and measures the last.
pub fn repeat<I: Copy>(count: usize, mut next: impl FnMut() -> I, mut step: impl FnMut(I)) {
    for left in (0..count).rev() {
        let input = next();
        let work: &mut dyn FnMut() = &mut || step(input);
        match left {
            0 => measure("step", work),
            _ => core::hint::black_box(work)(),
        }
    }
}
