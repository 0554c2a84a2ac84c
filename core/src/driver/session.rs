//! What all functions of one run share, and their spreading over threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::machine::Machine;
use super::parallel;
use super::runner::FunctionResult;
use crate::pass::Log;
use crate::report::InputKind;
use crate::targets::{AsmPrinter, SubtargetSpec};
use crate::{CompileOptions, Stages, ir};

/// Small functions go through the passes together, up to this much text. More would not fit the processor's caches.
pub(super) const BATCH_BYTES: usize = 96_000;
/// Even an empty function takes as much memory as this much text.
const MIN_FUNCTION_BYTES: usize = 500;

/// Compiles the functions at some positions.
type Batch<'a> = dyn Fn(&[usize]) -> Vec<FunctionResult> + Sync + 'a;

pub(super) struct Session<'a> {
    /// The input without what surrounded it, at its original offsets.
    pub text: &'a str,
    pub kind: InputKind,
    pub options: &'a CompileOptions,
    pub machine: &'a Machine,
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Session<'_> {
    /// The results of functions with so many bytes of text, in order. `compile` makes those that `known` lacks, a
    /// batch at a time.
    pub fn results(
        &self,
        sizes: &[usize],
        mut known: Vec<Option<FunctionResult>>,
        compile: &Batch<'_>,
    ) -> Vec<FunctionResult> {
        known.resize_with(sizes.len(), || None);
        let lacking: Vec<usize> = (0..sizes.len()).filter(|&nth| known[nth].is_none()).collect();
        let (mut batches, mut rest) = (Vec::new(), &lacking[..]);
        while !rest.is_empty() {
            let mut bytes = 0;
            let fitting = rest.iter().take_while(|&&nth| {
                bytes += sizes[nth].max(MIN_FUNCTION_BYTES);
                bytes <= BATCH_BYTES
            });
            batches.extend(rest.split_off(..fitting.count().max(1)));
        }
        let done = AtomicUsize::new(0);
        let compiled = parallel::map(batches.len(), self.options.threads, &|index| {
            let results = compile(batches[index]);
            (self.progress)(done.fetch_add(results.len(), Ordering::Relaxed) + results.len(), lacking.len());
            results
        });
        let mut compiled = compiled.into_iter().flatten();
        known.into_iter().filter_map(|result| result.or_else(|| compiled.next())).collect()
    }

    /// The subtarget of a function or, without one, of the module.
    pub fn subtarget(
        &self,
        module: Option<&ir::Module>,
        function: Option<&ir::Global>,
        log: &mut Log,
    ) -> Box<dyn AsmPrinter> {
        let Machine { backend, ref triple, cpu, cpu_is_asked, is_foreign, .. } = *self.machine;
        let cpu = match function {
            Some(function) if self.kind == InputKind::Ir => self.machine.cpu_of(function, log),
            _ => cpu,
        };
        (backend.subtarget)(
            &SubtargetSpec {
                triple,
                cpu,
                cpu_is_asked,
                is_foreign,
                is_mir: self.kind == InputKind::Mir,
                module,
                function,
            },
            log,
        )
    }

    /// Given the names of all functions, says by position whether one's stages are wanted.
    pub fn stage_filter<'n>(&self, mut names: impl Iterator<Item = &'n str>) -> impl Fn(usize) -> bool {
        let wanted = match &self.options.stages {
            Stages::All => 0..usize::MAX,
            Stages::Function(wanted) => {
                let position = names.position(|name| name == wanted).unwrap_or(0);
                position..position + 1
            }
            _ => 0..0,
        };
        move |position| wanted.contains(&position)
    }
}
