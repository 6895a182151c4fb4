//! Short ways to write many functions of one expression each.

/// Methods that are always inlined, each written `fn name(arguments) -> Output = result;`.
macro_rules! methods {
    ($(fn $name:ident $args:tt -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $args -> $output {
            $body
        }
    )*};
}

/// Implements operators, each written `Trait method[generics](a: Left, b: Right) -> Output = result;`.
#[cfg(any(feature = "alloc", feature = "complex"))]
macro_rules! binary {
    ($($trait:ident $method:ident [$($generics:tt)*]
        ($a:ident: $left:ty, $b:ident: $right:ty) -> $output:ty = $result:expr;)*) => {$(
        impl<$($generics)*> $trait<$right> for $left {
            type Output = $output;
            #[inline]
            #[track_caller]
            fn $method(self, $b: $right) -> $output {
                let $a = self;
                $result
            }
        }
    )*};
}
