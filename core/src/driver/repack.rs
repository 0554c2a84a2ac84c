//! Repacks assembly.

use super::assembly;
use crate::diagnostics::LineIndex;
use crate::{CheckOptions, OptionError, Report, input};

/// Gives Hexagon assembly the packets that take the fewest cycles. Registers, labels, comments and directives stay.
///
/// The new text is the report's output, and `repacking` has the gain. An input with errors gets neither. The report's
/// packets and diagnostics are those of the input.
///
/// ```
/// let report = backlit_core::pack("p0 = cmp.eq(r0,#0)\nif (p0) r1 = #1\n", &Default::default())?;
/// assert_eq!(report.output, "{ p0 = cmp.eq(r0,#0)\n  if (p0.new) r1 = #1 }\n");
/// assert!(report.repacking.is_some_and(|gain| gain.after.cycles == 1 && gain.optimal));
/// # Ok::<(), backlit_core::OptionError>(())
/// ```
pub fn pack(source: &str, options: &CheckOptions) -> Result<Report, OptionError> {
    input::without_colours(source, |source| {
        let mut repacked = None;
        let mut report = assembly::review(source, options, &mut |checker, input| {
            let review;
            (review, repacked) = (checker.pack)(input);
            review
        })?;
        if let Some(repacked) = repacked
            && !report.has_errors()
        {
            report.origins = LineIndex::new(source).lines(&repacked.listing.origins).collect();
            (report.output, report.repacking) = (repacked.listing.text, Some(repacked.repacking));
        }
        Ok(report)
    })
}
