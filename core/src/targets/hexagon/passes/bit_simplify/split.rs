//! Takes the two parts of a word, `x >> n` and the `n` bits below them, with one `bitsplit`.

use smallvec::SmallVec;

use crate::diagnostics::Remark;
use crate::mir::{Function, Inst, InstId, Operand, Place, Walk};
use crate::pass::Log;
use crate::targets::hexagon::instructions::debug_location;
use crate::targets::hexagon::isa::{class, op};
use crate::targets::hexagon::passes::bits::{HALVES, RegRef};
use crate::targets::hexagon::passes::wording::{operation, show};

/// How many unmatched parts are remembered. One from further back would tie up a pair of registers for long.
const MAX_WAITING: usize = 6;

/// An instruction that takes the bits of `word` on one side of `boundary`.
#[derive(Clone, Copy)]
struct Field {
    id: InstId,
    word: RegRef,
    boundary: i64,
    is_upper: bool,
}

/// Says whether it changed anything.
pub(super) fn join_splits(func: &mut Function, log: &mut Log) -> bool {
    let mut is_changed = false;
    let mut waiting: SmallVec<[Field; MAX_WAITING]> = SmallVec::new();
    for position in 0..func.layout.len() {
        waiting.clear();
        let mut walk = Walk::block(func, func.layout[position]);
        while let Some(id) = walk.next(func) {
            let Some(field) = field_of(func, id) else { continue };
            let matches = |other: &Field| {
                (other.word, other.boundary) == (field.word, field.boundary) && other.is_upper != field.is_upper
            };
            if let Some(found) = waiting.iter().position(matches) {
                join(func, [waiting.remove(found), field], log);
                is_changed = true;
                continue;
            }
            if waiting.len() == MAX_WAITING {
                waiting.remove(0);
            }
            waiting.push(field);
        }
    }
    is_changed
}

fn field_of(func: &Function, id: InstId) -> Option<Field> {
    let inst = &func[id];
    let (boundary, is_upper) = match (inst.opcode, inst.operands.get(2..)?) {
        (op::S2_lsr_i_r, &[Operand::Imm(amount)]) => (amount, true),
        (op::A2_zxtb, []) => (8, false),
        (op::A2_zxth, []) => (16, false),
        (op::S2_extractu, &[Operand::Imm(width), Operand::Imm(0)]) => (width, false),
        (op::A2_andir, &[Operand::Imm(mask @ 1..0x8000_0000)]) if mask & (mask + 1) == 0 => {
            (mask.count_ones().into(), false)
        }
        _ => return None,
    };
    let is_plain = (1..32).contains(&boundary) && func[inst.result()?].class == Some(class::IntRegs);
    is_plain.then_some(Field { id, word: RegRef::read_by(&inst.operands[1])?, boundary, is_upper })
}

fn join(func: &mut Function, fields: [Field; 2], log: &mut Log) {
    let ([first, second], pair) = (fields, func.new_vreg(class::DoubleRegs));
    let operands = [Operand::def(pair), first.word.operand(), Operand::Imm(first.boundary)];
    let split = func.emit(Place::Before(first.id), op::A4_bitspliti, &operands, func[first.id].origin);
    func[split].written = debug_location(func, first.id);
    log.remark(|| {
        let [one, other] = fields.map(|field| operation(func[field.id].opcode));
        let message = format!("`{one}` and `{other}` became one `{}`", show(func, &func[split]));
        Remark::done(func[first.id].origin, message)
            .label(func[second.id].origin, "this takes the other bits")
            .routine()
    });
    for Field { id, is_upper, .. } in fields {
        let half = Operand::read_part(pair, HALVES[usize::from(is_upper)]);
        func[id] = Inst { written: func[id].written, ..Inst::copy(func[id].operands[0], half, func[id].origin) };
    }
}
