//! Checks Hexagon assembly.

use crate::report::InputKind;
use crate::{CheckOptions, OptionError, Report, Target};

pub(crate) fn check(_source: &str, _options: &CheckOptions) -> Result<Report, OptionError> {
    Ok(Report::new(InputKind::Asm, Target::Hexagon, Target::Hexagon.default_cpu()))
}
