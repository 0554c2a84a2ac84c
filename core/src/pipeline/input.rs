//! Takes every input for LLVM IR, until `crate::input` tells the kinds apart.
use crate::Target;
use crate::report::{InputKind, Problem};
pub struct Input<'a> {
    pub kind: InputKind,
    pub text: &'a str,
    pub problems: Vec<Problem>,
}
pub struct Choice {
    pub target: Target,
    pub cpu: String,
    pub notes: Vec<Problem>,
}
pub fn recognise(text: &str) -> Input<'_> {
    Input { kind: InputKind::Ir, text, problems: Vec::new() }
}
impl Input<'_> {
    pub fn choose(&self, target: Option<Target>, cpu: Option<&str>) -> Choice {
        let target = target.unwrap_or_default();
        Choice { target, cpu: cpu.unwrap_or(target.default_cpu()).to_owned(), notes: Vec::new() }
    }
}
