//! Which SIMD instructions the kernels use.

#[cfg(feature = "std")]
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A family of SIMD instructions. Results are the same to the bit within one family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// What the build target always has: SSE2, NEON, simd128, or no SIMD at all.
    Portable,
    /// 256-bit registers with fused multiply-add, on x86-64.
    Avx2,
    /// 512-bit registers, on x86-64.
    Avx512,
}

/// The discriminant of the set in use, or `UNDECIDED`. Only available sets are stored.
#[cfg(feature = "std")]
static CURRENT: AtomicU8 = AtomicU8::new(UNDECIDED);
#[cfg(feature = "std")]
const UNDECIDED: u8 = u8::MAX;

impl InstructionSet {
    const ALL: [Self; 3] = [Self::Portable, Self::Avx2, Self::Avx512];

    /// The sets that this CPU has, slowest first. Detection needs the `std` feature.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|set| set.is_available())
    }

    /// The set that kernels run on: the fastest available.
    #[inline]
    pub fn current() -> Self {
        #[cfg(feature = "std")]
        return match Self::ALL.get(usize::from(CURRENT.load(Relaxed))) {
            Some(&set) => set,
            None => Self::force(None),
        };
        #[cfg(not(feature = "std"))]
        Self::Portable
    }

    /// Makes the whole process use `set`, or the fastest set if `None`, and returns the choice.
    ///
    /// # Panics
    /// If the CPU lacks `set`.
    #[cfg(feature = "std")]
    #[doc(hidden)]
    #[cold]
    pub fn force(set: Option<Self>) -> Self {
        let set = set.or(Self::available().last()).unwrap_or(Self::Portable);
        assert!(set.is_available(), "this CPU does not have {set:?}");
        CURRENT.store(set as u8, Relaxed);
        set
    }

    fn is_available(self) -> bool {
        #[cfg(all(target_arch = "x86_64", feature = "std"))]
        {
            use std::arch::is_x86_feature_detected as has;
            match self {
                Self::Portable => true,
                Self::Avx2 => has!("avx2") && has!("fma"),
                Self::Avx512 => {
                    Self::Avx2.is_available()
                        && has!("avx512f")
                        && has!("avx512vl")
                        && has!("avx512dq")
                }
            }
        }
        #[cfg(not(all(target_arch = "x86_64", feature = "std")))]
        {
            self == Self::Portable
        }
    }
}
