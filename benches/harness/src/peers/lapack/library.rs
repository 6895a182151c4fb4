//! MKL or OpenBLAS, loaded at run time.

use super::Gemm;
use anyhow::Result;
use libloading::Library;
use scree_bench_peers::Scalar;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Vendor {
    Mkl,
    OpenBlas,
}

/// A BLAS and LAPACK with 32-bit integers.
pub struct Lapack {
    vendor: Vendor,
    library: Library,
    set_threads: unsafe extern "C" fn(c_int),
    threads: Cell<usize>,
}

impl Lapack {
    pub fn mkl(path: &Path) -> Result<&'static Self> {
        Self::load(Vendor::Mkl, path, "MKL_Set_Num_Threads")
    }

    /// The same after a `shim`, whose functions MKL then finds before its own.
    pub fn mkl_after(shim: &Path, path: &Path) -> Result<&'static Self> {
        #[cfg(unix)]
        {
            use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
            // SAFETY: the shim has no initialiser of its own, and is never unloaded.
            std::mem::forget(unsafe { Library::open(Some(shim), RTLD_NOW | RTLD_GLOBAL) }?);
        }
        Self::mkl(path)
    }

    pub fn openblas(path: &Path) -> Result<&'static Self> {
        Self::load(Vendor::OpenBlas, path, "scipy_openblas_set_num_threads")
    }

    /// The library is never unloaded, because its threads outlive any call.
    fn load(vendor: Vendor, path: &Path, set_threads: &str) -> Result<&'static Self> {
        // SAFETY: both libraries are made to be loaded this way, and in both the function takes one int.
        let (set_threads, library) = unsafe {
            let library = Library::new(path)?;
            (*library.get(set_threads)?, library)
        };
        let threads = Cell::new(0);
        Ok(Box::leak(Box::new(Self {
            vendor,
            library,
            set_threads,
            threads,
        })))
    }

    /// The version, and the kernels that it chose for this CPU.
    pub fn describe(&self) -> Result<String> {
        match self.vendor {
            Vendor::Mkl => self.describe_mkl(),
            // SAFETY: the function takes nothing and returns a static C string.
            Vendor::OpenBlas => unsafe {
                let config: unsafe extern "C" fn() -> *const c_char =
                    *self.library.get("scipy_openblas_get_config")?;
                Ok(CStr::from_ptr(config()).to_string_lossy().into_owned())
            },
        }
    }

    fn describe_mkl(&self) -> Result<String> {
        /// `MKLVersion` of mkl_types.h.
        #[repr(C)]
        struct Version {
            numbers: [c_int; 4],
            status_build_processor_platform: [*const c_char; 4],
        }
        let mut version = Version {
            numbers: [0; 4],
            status_build_processor_platform: [c"".as_ptr(); 4],
        };
        // SAFETY: the function fills that struct, and its strings are static.
        unsafe {
            let get: unsafe extern "C" fn(&mut Version) = *self.library.get("MKL_Get_Version")?;
            get(&mut version);
        };
        let [major, _, update, _] = version.numbers;
        // MKL loads its kernels at the first product.
        // SAFETY: this is the signature of dgemm, and each matrix is 1×1.
        unsafe {
            let gemm: Gemm<f64> = *self.library.get("dgemm_")?;
            gemm(
                &b'N', &b'N', &1, &1, &1, &1.0, &1.0, &1, &1.0, &1, &0.0, &mut 0.0, &1, 1, 1,
            );
        }
        Ok(format!("{major}.{update}, {}", mkl_kernels()))
    }

    pub(super) fn use_threads(&self, threads: usize) {
        if self.threads.replace(threads) != threads {
            // SAFETY: any count is allowed, and no other call is running.
            unsafe { (self.set_threads)(threads as c_int) }
        }
    }

    /// The routine of this name for `T`.
    ///
    /// # Safety
    ///
    /// `F` must be its signature.
    pub(super) unsafe fn routine<T: Scalar, F: Copy>(&'static self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type.
        unsafe { self.symbol(T::LETTER, name) }
    }

    /// The same for complex numbers whose parts are `T`, with the same promise.
    pub(super) unsafe fn complex_routine<T: Scalar, F: Copy>(
        &'static self,
        name: &str,
    ) -> Result<F> {
        // SAFETY: the caller vouches for the type.
        unsafe { self.symbol(if T::LETTER == 's' { 'c' } else { 'z' }, name) }
    }

    unsafe fn symbol<F: Copy>(&'static self, letter: char, name: &str) -> Result<F> {
        let prefix = if self.vendor == Vendor::OpenBlas {
            "scipy_"
        } else {
            ""
        };
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        Ok(*unsafe { self.library.get::<F>(format!("{prefix}{letter}{name}_")) }?)
    }
}

/// Which of MKL's files of kernels this process has loaded. What MKL says of itself does not tell.
fn mkl_kernels() -> String {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let mut files = maps.lines().filter_map(|line| line.rsplit('/').next());
    let kinds = [
        ("libmkl_avx", "tuned"),
        ("libmkl_mc", "SSE"),
        ("libmkl_def", "GENERIC"),
    ];
    let described = files.find_map(|file| {
        let (_, kind) = kinds.iter().find(|(start, _)| file.starts_with(start))?;
        Some(format!("{kind} kernels ({file} is loaded)"))
    });
    described.unwrap_or("UNKNOWN kernels".to_owned())
}
