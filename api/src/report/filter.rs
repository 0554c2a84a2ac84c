//! Chooses the remarks to show.

use std::str::FromStr;

use super::{Remark, RemarkKind, Report};
use crate::{OptionError, PassInfo};

const KINDS: [(&str, RemarkKind); 3] =
    [("done", RemarkKind::Done), ("missed", RemarkKind::Missed), ("analysis", RemarkKind::Analysis)];

/// Which remarks to show. The default shows all but the routine ones.
///
/// Its text is a list of terms with commas between them: `pass=NAME`, `kind=KIND`, `function=NAME` and `all`. A kind
/// or a pass may also stand alone. A remark must match one term of each sort that is given. Routine remarks are shown
/// with `all`, and where their pass is named.
///
/// ```
/// use backlit_api::report::{RemarkFilter, RemarkKind};
///
/// let filter: RemarkFilter = "missed,pass=licm,function=fir".parse()?;
/// assert_eq!(filter.kinds, [RemarkKind::Missed]);
/// # Ok::<(), backlit_api::OptionError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RemarkFilter {
    /// Empty for every pass.
    pub passes: Vec<String>,
    /// Empty for every kind.
    pub kinds: Vec<RemarkKind>,
    /// Without `@`. Empty for every function.
    pub functions: Vec<String>,
    /// Whether routine remarks are shown for passes that are not named.
    pub routine: bool,
}

impl RemarkFilter {
    /// Whether the remark is to be shown.
    pub fn matches(&self, remark: &Remark) -> bool {
        let is_of_pass =
            if self.passes.is_empty() { self.routine || !remark.routine } else { self.passes.contains(&remark.pass) };
        is_of_pass
            && (self.kinds.is_empty() || self.kinds.contains(&remark.kind))
            && (self.functions.is_empty() || self.functions.contains(&remark.function))
    }

    /// The same filter with each pass under the name that remarks give it. `passes` are those of the report's target.
    /// A pass or a function that does not exist is an error, since it would match nothing in silence.
    pub fn resolve(&self, report: &Report, passes: &[PassInfo]) -> Result<RemarkFilter, OptionError> {
        let mut resolved = self.clone();
        for name in &mut resolved.passes {
            let Some(pass) = passes.iter().find(|pass| pass.name == *name || pass.aliases.contains(name)) else {
                return Err(OptionError::unknown("pass", name, passes.iter().map(|pass| &*pass.name)));
            };
            name.clone_from(&pass.name);
        }
        for name in &self.functions {
            if !report.functions.iter().any(|function| function.name == *name) {
                return Err(OptionError::new(format!("the input has no function `{name}`")));
            }
        }
        Ok(resolved)
    }
}

impl FromStr for RemarkFilter {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<RemarkFilter, OptionError> {
        let mut filter = RemarkFilter::default();
        for term in text.split(',').map(str::trim).filter(|term| !term.is_empty()) {
            match term.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
                Some((key, "")) => return Err(OptionError::new(format!("`{key}=` needs a value after it"))),
                Some(("pass", name)) => filter.passes.push(name.to_owned()),
                Some(("kind", name)) => filter.kinds.push(kind_named(name)?),
                Some(("function", name)) => filter.functions.push(name.strip_prefix('@').unwrap_or(name).to_owned()),
                Some((key, _)) => return Err(OptionError::unknown("filter", key, ["pass", "kind", "function"])),
                None if term == "all" => filter.routine = true,
                None => match kind_named(term) {
                    Ok(kind) => filter.kinds.push(kind),
                    Err(_) => filter.passes.push(term.to_owned()),
                },
            }
        }
        Ok(filter)
    }
}

fn kind_named(name: &str) -> Result<RemarkKind, OptionError> {
    match KINDS.iter().find(|(known, _)| *known == name) {
        Some(&(_, kind)) => Ok(kind),
        None => Err(OptionError::unknown("kind of remark", name, KINDS.map(|(known, _)| known))),
    }
}
