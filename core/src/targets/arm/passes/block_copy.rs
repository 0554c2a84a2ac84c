//! The pass `arm-block-copy`: words that are loaded only to be stored again become one `MEMCPY`, which is an `ldm`
//! and an `stm` once it has its registers. Needs SSA form.

use smallvec::SmallVec;

use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{Block, DefUse, Function, InstId, OpFlags, Operand, Operands, Place, RegFlags};
use crate::pass::Log;
use crate::targets::arm::instr::{InstrSet, LoadStore, imm};
use crate::targets::arm::isa::{as_a32, op};

const MAX_WORDS: usize = 6;
/// Fewer do not pay for putting the two addresses in registers.
const MIN_WORDS: usize = 3;

/// A base and an offset.
type Pointer = (Operand, i32);

/// An address, and the register in which the copy before left it.
type Cursor = Option<(Pointer, Operand)>;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let mut uses = None;
    for position in 0..func.layout.len() {
        merge_in_block(func, func.layout[position], &mut uses, cx.log);
    }
}

fn merge_in_block(func: &mut Function, block: Block, uses: &mut Option<DefUse>, log: &mut Log) {
    let touches_memory = OpFlags::MAY_LOAD | OpFlags::MAY_STORE | OpFlags::CALL | OpFlags::SIDE_EFFECTS;
    let stores = func.insts(block).filter(|&id| as_a32(func[id].opcode) == op::STRi12);
    if stores.take(MIN_WORDS).count() < MIN_WORDS {
        return;
    }
    let accesses: Vec<InstId> = func.insts(block).filter(|&id| func.effects(id).intersects(touches_memory)).collect();
    let (mut rest, mut cursors) = (&accesses[..], [None; 2]);
    while let [first, later @ ..] = rest {
        let is_load = |id: &&InstId| func.effects(**id) & touches_memory == OpFlags::MAY_LOAD;
        let (loads, stores) = rest.split_at(rest.iter().take(MAX_WORDS).take_while(is_load).count());
        let count = copied_words(func, loads, stores, uses);
        rest = later;
        if count < MIN_WORDS - 1 {
            continue;
        }
        let ends = [*first, stores.first().copied().unwrap_or(*first)].map(|id| pointer(func, id));
        let continues =
            ends.iter().zip(cursors).all(|(&end, cursor): (_, Cursor)| cursor.map(|cursor| cursor.0) == end);
        if count < MIN_WORDS - usize::from(continues) {
            continue;
        }
        let (loads, moved) = (&loads[..count], &stores[..count]);
        match obstacle(func, loads, moved) {
            Some(why) => {
                log.remark(|| Remark::missed(func[*first].origin, format!("this copy stays word by word: {why}")))
            }
            None => {
                log.remark(|| {
                    Remark::done(func[moved[0]].origin, format!("{count} words are copied by one `ldm` and one `stm`"))
                });
                merge(func, loads, moved, &mut cursors);
            }
        }
        rest = &stores[count..];
    }
}

fn pointer(func: &Function, id: InstId) -> Option<Pointer> {
    let access = Some(&func[id])
        .filter(|inst| matches!(as_a32(inst.opcode), op::LDRi12 | op::STRi12))
        .and_then(LoadStore::decode)?;
    Some((access.base, access.plain_offset()?))
}

/// How many of the leading loads go to the leading stores alone, both at rising addresses.
fn copied_words(func: &Function, loads: &[InstId], stores: &[InstId], uses: &mut Option<DefUse>) -> usize {
    let follows = |ids: &[InstId], nth: usize| {
        pointer(func, ids[0])
            .is_some_and(|(base, start)| pointer(func, ids[nth]) == Some((base, start + 4 * nth as i32)))
    };
    let is_copied = |&nth: &usize| {
        let value = func[loads[nth]].result().filter(|&value| {
            as_a32(func[stores[nth]].opcode) == op::STRi12 && func[stores[nth]].operands[0].whole_virt() == Some(value)
        });
        value.is_some_and(|value| {
            follows(loads, nth)
                && follows(stores, nth)
                && uses.get_or_insert_with(|| DefUse::new(func)).read_count(value) == 1
        })
    };
    (0..loads.len().min(stores.len())).take_while(is_copied).count()
}

fn obstacle(func: &Function, loads: &[InstId], stores: &[InstId]) -> Option<&'static str> {
    let set = InstrSet::of(func[loads[0]].opcode);
    let is_near = |id| pointer(func, id).is_some_and(|(_, offset)| set.addition_of(offset as u32).is_some());
    if loads.iter().chain(stores).any(|&id| func.access(id).is_none_or(|access| access.is_ordered())) {
        Some("it is volatile")
    } else if [loads[0], stores[0]].iter().any(|&id| func.access(id).is_none_or(|access| access.align < 4)) {
        Some("`ldm` and `stm` need addresses that are aligned to 4 bytes")
    } else if !is_near(loads[0]) || !is_near(stores[0]) {
        Some("its offsets fit no `add`")
    } else {
        None
    }
}

/// `cursors` are for the source and the destination.
fn merge(func: &mut Function, loads: &[InstId], stores: &[InstId], cursors: &mut [Cursor; 2]) {
    let (place, origin) = (Place::Before(stores[0]), func[stores[0]].origin);
    let set = InstrSet::of(func[stores[0]].opcode);
    let (mut defs, mut reads) = (Operands::new(), Operands::new());
    for (first, cursor) in [stores[0], loads[0]].into_iter().zip(cursors.iter_mut().rev()) {
        let Some((base, offset)) = pointer(func, first) else { return };
        reads.push(match (*cursor, set.addition_of(offset as u32)) {
            (Some((at, reg)), _) if at == (base, offset) => reg,
            (_, Some((alu, operand2))) if offset != 0 || base.virt().is_none() => {
                let start = func.new_vreg(set.word_class());
                let inst = match base {
                    Operand::Frame(_) => set.build(op::ADDri, &[Operand::def(start), base, imm(offset)], origin),
                    _ => set.alu(alu, &[Operand::def(start), base], operand2, origin),
                };
                func.insert(place, inst);
                Operand::read(start)
            }
            _ => base,
        });
        let end = func.new_vreg(set.word_class());
        defs.push(Operand::def(end));
        *cursor = Some(((base, offset + 4 * loads.len() as i32), Operand::read(end)));
    }
    defs.extend(reads.into_iter().chain([imm(loads.len() as u32)]));
    defs.extend(
        loads
            .iter()
            .filter_map(|&id| func[id].result())
            .map(|word| Operand::flagged(word, RegFlags::DEF | RegFlags::DEAD)),
    );
    let copy = func.emit(place, op::MEMCPY, &defs, origin);
    func[copy].accesses = loads.iter().chain(stores).flat_map(|&id| func[id].accesses.clone()).collect::<SmallVec<_>>();
    for &id in loads.iter().chain(stores) {
        func.remove(id);
    }
}
