//! Finds the values that live side by side in one tuple of registers, and the tuples that live in AGPRs.
//!
//! The legal IR has no type for a matrix, so its pieces are separate results and separate phis. They are put together
//! again here, so that a sum goes from one matrix instruction to the next, and round a loop, as one register.

use rustc_hash::FxHashMap;

use super::inline_asm;
use super::intrinsics::{Intrinsic, Intrinsics};
use super::matrix::operand_groups;
use super::uniformity::{RegBank, Uniformity};
use crate::graph::Block;
use crate::lir::{AsmRole, Function, Op, Value};
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// The sums that a loop carries go to AGPRs once they would take half of the 256 VGPRs.
const MIN_DWORDS_FOR_AGPRS: u32 = 128;

pub(super) struct Tuple {
    pub members: Vec<Value>,
    pub dwords: u32,
    pub file: RegFile,
    /// Whether a constraint of inline assembly gives its file.
    is_fixed: bool,
}

#[derive(Default)]
pub(super) struct Tuples {
    list: Vec<Tuple>,
    /// For each member, the position of its tuple in the list, and its first dword there.
    places: FxHashMap<Value, (usize, u32)>,
}

/// A matrix instruction or inline assembly takes these values as one operand.
struct Reader<'a> {
    values: &'a [Value],
    /// The first result, if it adds to the operand.
    sum: Option<Value>,
}

pub(super) fn without_bitcasts(func: &Function, mut value: Value) -> Value {
    while func.op(value) == Op::Bitcast {
        value = func.arg(value, 0);
    }
    value
}

impl Tuples {
    pub fn new(
        func: &Function,
        intrinsics: &Intrinsics,
        uniformity: &Uniformity<'_>,
        subtarget: &AmdgpuSubtarget,
    ) -> Tuples {
        let mut tuples = Tuples::default();
        if !func.asms.is_empty() || intrinsics.values().any(|kind| matches!(kind, Some(Intrinsic::Matrix(_)))) {
            let readers = tuples.add_results(func, intrinsics);
            tuples.add_phis(func, uniformity, &readers);
            tuples.choose_files(func, &readers, subtarget.spare_agprs());
        }
        tuples
    }

    /// The tuple that holds a value, and the value's first dword in it.
    pub fn place_of(&self, value: Value) -> Option<(&Tuple, u32)> {
        self.places.get(&value).map(|&(position, first)| (&self.list[position], first))
    }

    /// The tuple that holds exactly these values.
    pub fn made_of(&self, func: &Function, values: &[Value]) -> Option<&Tuple> {
        self.position_of(func, values).map(|position| &self.list[position])
    }

    pub fn has_agprs(&self) -> bool {
        self.list.iter().any(|tuple| tuple.file == RegFile::Accumulator)
    }

    fn position_of(&self, func: &Function, values: &[Value]) -> Option<usize> {
        let values = values.iter().map(|&value| without_bitcasts(func, value));
        let &(position, _) = self.places.get(&values.clone().next()?)?;
        values.eq(self.list[position].members.iter().copied()).then_some(position)
    }

    fn add(&mut self, func: &Function, members: Vec<Value>, fixed: Option<RegFile>) {
        let mut dwords = 0;
        for &member in &members {
            self.places.insert(member, (self.list.len(), dwords));
            dwords += func.ty(member).bits().div_ceil(32);
        }
        self.list.push(Tuple { members, dwords, file: fixed.unwrap_or(RegFile::Vector), is_fixed: fixed.is_some() });
    }

    /// A result whose size no tuple has is left out here, and refused when it is selected.
    fn add_results<'a>(&mut self, func: &'a Function, intrinsics: &Intrinsics) -> Vec<Reader<'a>> {
        let fits = |values: &[Value]| RegFile::Vector.has_tuple(inline_asm::dwords_of(func, values));
        let mut readers = Vec::new();
        for &node in func.order.iter().flat_map(|&block| &func[block].body) {
            match func.op(node) {
                Op::Intrinsic(call) if let Some(Intrinsic::Matrix(_)) = intrinsics[call] => {
                    let results: Vec<Value> = func.results(node).collect();
                    let mut operands = operand_groups(&func.calls[call], func.args(node));
                    // Integer WMMA has a flag before each factor.
                    let addend = operands.nth(if func.calls[call].intrinsic.contains(".iu") { 4 } else { 2 });
                    if fits(&results) {
                        readers.extend(
                            addend.filter(|values| fits(values)).map(|values| Reader { values, sum: Some(node) }),
                        );
                        self.add(func, results, None);
                    }
                }
                Op::Asm(asm) => {
                    let operands = inline_asm::operand_values(func, node, &func.asms[asm]);
                    let mut inputs = func.args(node);
                    for (operand, values) in func.asms[asm].operands.iter().zip(&operands) {
                        let file = inline_asm::file_of(&operand.constraint).filter(|&file| file != RegFile::Scalar);
                        if let AsmRole::Output { .. } = operand.role {
                            if file.is_some() && fits(values) {
                                self.add(func, values.to_vec(), file);
                            }
                            continue;
                        }
                        let own = inputs.split_off(..values.len()).unwrap_or_default();
                        if let (AsmRole::Tied(output), true) = (operand.role, fits(own)) {
                            readers.push(Reader { values: own, sum: operands[usize::from(output)].first().copied() });
                        }
                    }
                }
                _ => {}
            }
        }
        readers
    }

    /// Phis become a tuple if a reader takes them together, or if they pass on a tuple or feed one that is a phi.
    fn add_phis(&mut self, func: &Function, uniformity: &Uniformity<'_>, readers: &[Reader<'_>]) {
        // The phis that take each value, with the position of the edge.
        let mut takers = FxHashMap::<Value, Vec<(Value, usize)>>::default();
        for &phi in func.order.iter().flat_map(|&block| &func[block].phis) {
            for (edge, &value) in func.args(phi).iter().enumerate() {
                takers.entry(without_bitcasts(func, value)).or_default().push((phi, edge));
            }
        }
        let takers_of = |value: &Value| takers.get(value).into_iter().flatten().copied();
        let mut rows: Vec<Vec<Value>> = readers.iter().map(|reader| reader.values.to_vec()).collect();
        for next in 0.. {
            for row in std::mem::take(&mut rows) {
                self.add_phi_tuple(func, uniformity, row);
            }
            let Some(Tuple { members, .. }) = self.list.get(next) else { break };
            for (first, edge) in takers_of(&members[0]) {
                let is_beside =
                    |&(phi, own): &(Value, usize)| own == edge && func.block_of(phi) == func.block_of(first);
                let row = members.iter().map(|member| Some(takers_of(member).find(is_beside)?.0));
                rows.extend(row.collect::<Option<Vec<Value>>>());
            }
            if func.op(members[0]) == Op::Phi {
                rows.extend((0..func.args(members[0]).len()).map(|edge| incoming(func, members, edge)));
            }
        }
    }

    fn add_phi_tuple(&mut self, func: &Function, uniformity: &Uniformity<'_>, values: Vec<Value>) {
        let phis: Vec<Value> = values.into_iter().map(|value| without_bitcasts(func, value)).collect();
        let fits = |(nth, phi): (usize, &Value)| {
            func.op(*phi) == Op::Phi
                && func.block_of(*phi) == func.block_of(phis[0])
                && uniformity.bank(*phi) == RegBank::Vector
                && !self.places.contains_key(phi)
                && !phis[..nth].contains(phi)
        };
        if phis.iter().enumerate().all(fits) {
            self.add(func, phis, None);
        }
    }

    /// A tuple shares its file with those that it is made from, so that no copy lies between them.
    fn choose_files(&mut self, func: &Function, readers: &[Reader<'_>], spare_agprs: u32) {
        let mut neighbours = vec![Vec::new(); self.list.len()];
        let mut link = |from: Option<usize>, to: usize| {
            if let Some(from) = from {
                neighbours[from].push(to);
                neighbours[to].push(from);
            }
        };
        for reader in readers {
            if let Some(&(sum, _)) = reader.sum.and_then(|sum| self.places.get(&sum)) {
                link(self.position_of(func, reader.values), sum);
            }
        }
        for (position, Tuple { members, .. }) in self.list.iter().enumerate() {
            if func.op(members[0]) == Op::Phi {
                for edge in 0..func.args(members[0]).len() {
                    link(self.position_of(func, &incoming(func, members, edge)), position);
                }
            }
        }
        let mut work = self.large_carried_sums(func, readers, spare_agprs);
        work.extend((0..self.list.len()).filter(|&position| self.list[position].file == RegFile::Accumulator));
        while let Some(position) = work.pop() {
            let tuple = &mut self.list[position];
            if !tuple.is_fixed || tuple.file == RegFile::Accumulator {
                tuple.file = RegFile::Accumulator;
                work.append(&mut neighbours[position]);
            }
        }
    }

    /// The phis of loops that go straight into a matrix instruction and come straight from one. Any other instruction
    /// would need a move for each dword of an AGPR tuple.
    fn large_carried_sums(&self, func: &Function, readers: &[Reader<'_>], spare_agprs: u32) -> Vec<usize> {
        if spare_agprs == 0 {
            return Vec::new();
        }
        let (loops, mut carried) = (&func.analyses().loops, FxHashMap::<Block, Vec<usize>>::default());
        for position in readers.iter().filter_map(|reader| self.position_of(func, reader.values)) {
            let members = &self.list[position].members;
            let (Op::Phi, Some(block)) = (func.op(members[0]), func.block_of(members[0])) else { continue };
            let Some(around) = loops.innermost(block).filter(|&around| loops.header(around) == block) else { continue };
            let comes_back_whole = |(edge, &from): (usize, &Block)| {
                !loops.contains(around, from) || self.position_of(func, &incoming(func, members, edge)).is_some()
            };
            let sums = carried.entry(block).or_default();
            if func[block].predecessors.iter().enumerate().all(comes_back_whole) && !sums.contains(&position) {
                sums.push(position);
            }
        }
        let mut chosen = Vec::new();
        for sums in carried.into_values() {
            if sums.iter().map(|&sum| self.list[sum].dwords).sum::<u32>() >= MIN_DWORDS_FOR_AGPRS {
                let mut taken = 0;
                chosen.extend(sums.into_iter().take_while(|&sum| {
                    taken += self.list[sum].dwords;
                    taken <= spare_agprs
                }));
            }
        }
        chosen
    }
}

/// What some phis of one block take on one of its edges.
pub(super) fn incoming(func: &Function, phis: &[Value], edge: usize) -> Vec<Value> {
    phis.iter().map(|&phi| func.arg(phi, edge)).collect()
}
