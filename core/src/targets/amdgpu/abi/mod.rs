//! The amdhsa ABI: what a kernel or a function finds in its registers and its arguments when it starts.

mod calling_convention;
mod kernel_arguments;
mod preloaded;
pub(super) mod space;

pub(crate) use self::calling_convention::*;
pub(crate) use self::kernel_arguments::*;
pub(crate) use self::preloaded::*;
