//! Gives the builder its rules. They are written with the builder, which therefore does not import them.

use super::builder::{Builder, Rules};
use super::{Function, TargetLowering, expand, simplify};

impl<'a> Builder<'a> {
    pub fn new(func: &'a mut Function, subtarget: &'a dyn TargetLowering) -> Builder<'a> {
        Builder::with_rules(func, subtarget, Rules { simplify: simplify::simplify, expand: expand::expand })
    }
}
