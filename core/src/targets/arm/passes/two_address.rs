//! The pass `two-address`. An instruction that overwrites an operand needs a copy of it if the old value is still
//! wanted. A select can often overwrite its other arm instead, and an indexed access can become an access and an `add`.
//! Needs SSA form.

use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::graph::{CfgAnalyses, Lists, Loop, side_table};
use crate::mir::{Function, Inst, InstId, Operand, PhysReg, Place, VReg};
use crate::targets::arm::instr::{self, Alu, Indexing, InstrSet, LoadStore, Offset, Operand2};
use crate::targets::arm::isa::{as_a32, op};

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let is_select = |inst: &Inst| matches!(as_a32(inst.opcode), op::MOVCCr | op::VMOVScc | op::VMOVDcc);
    let is_indexed = |inst: &Inst| LoadStore::is_indexed(inst.opcode);
    let tied: Vec<InstId> = func.all_insts().filter(|&id| is_select(&func[id]) || is_indexed(&func[id])).collect();
    if tied.is_empty() {
        return;
    }
    let kills = KillInfo::new(func);
    for id in tied {
        if is_select(&func[id]) {
            let [result, kept, moved] = [0, 1, 2].map(|index| func[id].operands[index]);
            if kills.tie_score(func, id, moved, result) > kills.tie_score(func, id, kept, result) {
                let inst = &mut func[id];
                inst.operands.swap(1, 2);
                instr::set_condition(inst, instr::condition(inst).inverse());
                cx.log.remark(|| {
                    Remark::done(inst.origin, "the select overwrites its other arm, which saves a copy").routine()
                });
            }
        } else if let Some(access) =
            LoadStore::decode(&func[id]).filter(|access| !kills.is_killed_at(func, access.base, id))
        {
            split(func, id, access);
            let message = "the indexed access is split into a plain one and an `add`: the old pointer is still needed";
            cx.log.remark(|| Remark::done(func[id].origin, message).routine());
        }
    }
}

/// Makes an indexed access a plain one and an addition. Works on physical registers too.
pub(super) fn split(func: &mut Function, id: InstId, access: LoadStore) {
    let (plain, sum) = match access.indexing {
        Indexing::Plain => return,
        Indexing::Pre(sum) => (LoadStore { indexing: Indexing::Plain, ..access }, sum),
        Indexing::Post(sum) => (LoadStore::plain(access.width, access.data, access.base, 0), sum),
    };
    let (set, origin) = (InstrSet::of(func[id].opcode), func[id].origin);
    func[id] = plain.replacing(&func[id]);
    let direction = |subtracts| if subtracts { Alu::Sub } else { Alu::Add };
    let (alu, operand2) = match access.offset {
        Offset::Reg { reg, subtracts, shift, count } => (direction(subtracts), Operand2::ByImm(reg, shift, count)),
        Offset::Imm(step) if set.is_modified_imm(step.unsigned_abs()) => {
            (direction(step < 0), Operand2::Imm(step.unsigned_abs()))
        }
        Offset::Imm(step) => {
            let (alu, bytes) = (direction(step < 0), step.unsigned_abs());
            let partial = if sum.virt().is_some() { Operand::def(func.new_vreg(set.word_class())) } else { sum };
            func.insert(Place::After(id), set.alu(alu, &[sum, partial.as_read()], Operand2::Imm(bytes & 0xff), origin));
            func.insert(Place::After(id), set.alu(alu, &[partial, access.base], Operand2::Imm(bytes & !0xff), origin));
            return;
        }
    };
    func.insert(Place::After(id), set.alu(alu, &[sum, access.base], operand2, origin));
}

#[derive(Clone, Copy, Default)]
struct VRegInfo {
    /// The innermost loop around its def.
    def_loop: Option<Loop>,
    /// Its last reader, in an order that keeps the blocks of each loop together. None if that is a phi.
    last_reader: Option<InstId>,
    /// The physical register that it is copied from or to.
    hint: Option<PhysReg>,
    /// A phi that it goes into.
    phi_result: Option<VReg>,
}

/// An estimate of where values die, and of which should share a register.
struct KillInfo {
    analyses: Arc<CfgAnalyses>,
    vregs: SecondaryMap<VReg, VRegInfo>,
}

impl KillInfo {
    fn new(func: &Function) -> KillInfo {
        let analyses = func.analyses();
        let loops = &analyses.loops;
        let mut vregs: SecondaryMap<VReg, VRegInfo> = side_table(func.vregs.len());
        let mut phi_inputs = Vec::new();
        for phi in func.layout.iter().flat_map(|&block| func.phis(block)) {
            for (value, from) in func[phi].incoming().filter_map(|(value, from)| Some((value.virt()?, from))) {
                vregs[value].phi_result = func[phi].result();
                phi_inputs.push((from.as_u32(), value));
            }
        }
        let phi_inputs = Lists::group(func.blocks.len(), &phi_inputs);
        for &block in loops.order() {
            for id in func.insts(block) {
                let inst = &func[id];
                let hint = if inst.is_copy() { inst.regs().find_map(|operand| operand.reg.phys()) } else { None };
                for (reg, is_def) in inst.regs().filter_map(|operand| Some((operand.reg.virt()?, operand.is_def()))) {
                    let value = &mut vregs[reg];
                    value.hint = value.hint.or(hint);
                    if is_def {
                        value.def_loop = loops.innermost(block);
                    } else if !inst.is_phi() {
                        value.last_reader = Some(id);
                    }
                }
            }
            for &value in phi_inputs.get(block.index()) {
                vregs[value].last_reader = None;
            }
        }
        KillInfo { analyses, vregs }
    }

    fn is_killed_at(&self, func: &Function, operand: Operand, id: InstId) -> bool {
        let here = func.block_of(id).and_then(|block| self.analyses.loops.innermost(block));
        operand.virt().is_some_and(|reg| self.vregs[reg].last_reader == Some(id) && self.vregs[reg].def_loop == here)
    }

    /// How good it would be for `result` to take the register of `operand`.
    fn tie_score(&self, func: &Function, id: InstId, operand: Operand, result: Operand) -> u32 {
        let (Some(reg), Some(result)) = (operand.virt(), result.virt()) else { return 0 };
        let (value, result) = (self.vregs[reg], self.vregs[result]);
        let belong_together = result.phi_result == Some(reg) || (value.hint.is_some() && value.hint == result.hint);
        if self.is_killed_at(func, operand, id) { 1 + u32::from(belong_together) } else { 0 }
    }
}
