//! Draws what web/views/ has prepared. `lit` is the line of the input whose results are lit.

mod bits;
mod code;
mod compare;
mod diff;
mod encoding;
mod graph;
mod loops;
mod packets;
mod pipeline;
mod pressure;
mod remarks;
mod run;

pub use self::bits::bits;
pub use self::code::CodeView;
pub use self::compare::{compare_heading, repack_heading};
pub use self::diff::{diff, diff_heading};
pub use self::graph::graph;
pub use self::loops::loops;
pub use self::packets::packets;
pub use self::pipeline::{PassList, pass_menu};
pub use self::pressure::PressureView;
pub use self::remarks::{remark, remark_filters, remark_list};
pub use self::run::RunPanel;

fn lit_class(origin: u32, lit: u32) -> Option<&'static str> {
    if origin != 0 && origin == lit { Some("lit") } else { None }
}
