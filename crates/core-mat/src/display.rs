//! Printing: `{}` and `{:e}` give one line for each row, with the columns aligned.

use core::fmt::{self, Debug, Display, Formatter, LowerExp, Write};

use crate::{ConjRef, MatMut, MatRef, Scalar};

/// Counts the characters written to it.
struct Width(usize);

impl Write for Width {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text.len();
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Notation {
    Plain,
    Scientific,
}

fn write_table<T: Scalar>(
    a: ConjRef<'_, T>,
    notation: Notation,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let precision = f.precision();
    let entry = |out: &mut dyn Write, x: T, width: usize| match (notation, precision) {
        (Notation::Plain, Some(digits)) => write!(out, "{x:width$.digits$}"),
        (Notation::Plain, None) if T::IS_COMPLEX => write!(out, "{x:width$}"),
        (Notation::Plain, None) => write!(out, "{x:width$?}"),
        (Notation::Scientific, Some(digits)) => write!(out, "{x:width$.digits$e}"),
        (Notation::Scientific, None) => write!(out, "{x:width$e}"),
    };
    let mut width = f.width().unwrap_or(0);
    for (i, j) in (0..a.nrows()).flat_map(|i| (0..a.ncols()).map(move |j| (i, j))) {
        let mut counted = Width(0);
        entry(&mut counted, a.get(i, j), 0)?;
        width = width.max(counted.0);
    }
    for i in 0..a.nrows() {
        f.write_str(if i == 0 { "" } else { "\n" })?;
        for j in 0..a.ncols() {
            f.write_str(if j == 0 { "" } else { "  " })?;
            entry(f, a.get(i, j), width)?;
        }
    }
    Ok(())
}

macro_rules! printable {
    ($type:ty, |$a:ident| $view:expr) => {
        impl<T: Scalar> Display for $type {
            fn fmt(&$a, f: &mut Formatter<'_>) -> fmt::Result {
                write_table(ConjRef::from($view), Notation::Plain, f)
            }
        }

        impl<T: Scalar> LowerExp for $type {
            fn fmt(&$a, f: &mut Formatter<'_>) -> fmt::Result {
                write_table(ConjRef::from($view), Notation::Scientific, f)
            }
        }

        impl<T: Scalar> Debug for $type {
            fn fmt(&$a, f: &mut Formatter<'_>) -> fmt::Result {
                writeln!(f, "{}×{} matrix", $a.nrows(), $a.ncols())?;
                Display::fmt($a, f)
            }
        }
    };
}

printable!(MatRef<'_, T>, |self| *self);
printable!(MatMut<'_, T>, |self| self.view());
#[cfg(feature = "alloc")]
printable!(crate::Mat<T>, |self| self.view());
printable!(ConjRef<'_, T>, |self| *self);
