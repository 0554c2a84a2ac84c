//! Call frame information, which tells an unwinder where the caller's registers are at each packet.
//!
//! It is read off the final code, since blocks with and without a frame can follow each other in any order.

use cranelift_entity::SecondaryMap;

use crate::mc::{Cfi, Directive, Item, Stream};
use crate::mir::{Block, Function, InstFlags, InstId, MemObject, OpFlags, PhysReg};
use crate::targets::hexagon::abi::LINK_BYTES;
use crate::targets::hexagon::instructions::{Bundle, halves};
use crate::targets::hexagon::isa::{ISA, op, reg};

/// The general registers whose values from the caller are in the frame, with a bit for each DWARF number.
/// `r30` is among them exactly while it points to the frame.
type SavedRegs = u32;

const LINK: SavedRegs = 0b11 << 30;

pub(super) struct CallFrameInfo<'a> {
    func: &'a Function,
    /// Where each register is saved, from the stack pointer at the function's entry.
    offsets: [i64; 32],
    /// All the registers that the prologue saves.
    all: SavedRegs,
    at_entry: SecondaryMap<Block, SavedRegs>,
    /// What the directives so far say.
    described: SavedRegs,
}

impl<'a> CallFrameInfo<'a> {
    pub fn new(func: &'a Function) -> CallFrameInfo<'a> {
        let mut info = CallFrameInfo { func, offsets: [0; 32], all: 0, at_entry: SecondaryMap::new(), described: 0 };
        for object in func.frame.objects.values() {
            let Some(saved) = object.saved_register else { continue };
            let (first, bits) = (first_number(saved), bits_of(saved));
            for word in 0..bits.count_ones() as usize {
                info.offsets[first + word] = object.offset + 4 * word as i64;
            }
            info.all |= bits;
        }
        if info.all != 0 {
            for &block in func.cfg().reverse_postorder() {
                let at_exit = func.insts(block).fold(info.at_entry[block], |saved, id| info.after(id, saved));
                for successor in func.successors(block) {
                    info.at_entry[successor] = at_exit;
                }
            }
        }
        info
    }

    pub fn begin_block(&mut self, block: Block, out: &mut Stream) {
        self.describe(self.at_entry[block], out);
    }

    pub fn emit_packet(&mut self, bundle: &Bundle, packet: Item, out: &mut Stream) {
        let saved = bundle.ids.iter().fold(self.described, |saved, &id| self.after(id, saved));
        let kind = |id| self.func.effects(id) & (OpFlags::CALL | OpFlags::RETURN);
        // For a frame that waits in a call, the unwinder looks up an address within the packet of that call.
        if bundle.ids.iter().any(|&id| kind(id) == OpFlags::CALL) {
            self.describe(saved, out);
        }
        out.push(packet);
        if !bundle.ids.iter().any(|&id| kind(id).contains(OpFlags::RETURN)) {
            self.describe(saved, out);
        }
    }

    fn after(&self, id: InstId, saved: SavedRegs) -> SavedRegs {
        let inst = &self.func[id];
        match inst.opcode {
            op::L2_deallocframe => 0,
            _ if !inst.flags.contains(InstFlags::FRAME_SETUP) => saved,
            op::SAVE_REGISTERS_CALL_V4 => self.all,
            _ => match self.func.access(id).map(|access| access.object) {
                Some(MemObject::Private(slot)) => {
                    saved | self.func.frame.objects[slot].saved_register.map_or(0, bits_of)
                }
                _ => saved,
            },
        }
    }

    fn describe(&mut self, saved: SavedRegs, out: &mut Stream) {
        let changed = saved ^ std::mem::replace(&mut self.described, saved);
        if changed == 0 {
            return;
        }
        if changed & LINK != 0 {
            let (base, offset) = if saved & LINK != 0 { (reg::R30, LINK_BYTES) } else { (reg::R29, 0) };
            out.directive(Directive::Cfi(Cfi::DefCfa(ISA.encoding(base), offset)));
        }
        for number in (0..32).rev().filter(|number| changed >> number & 1 != 0) {
            let is_saved = saved >> number & 1 != 0;
            let rule =
                if is_saved { Cfi::Offset(number, self.offsets[usize::from(number)]) } else { Cfi::Restore(number) };
            out.directive(Directive::Cfi(rule));
        }
    }
}

/// The DWARF number of a register, or of the lower half of a pair.
fn first_number(reg: PhysReg) -> usize {
    ISA.encoding(reg).into()
}

fn bits_of(reg: PhysReg) -> SavedRegs {
    (if halves(reg).is_some() { 0b11 } else { 1 }) << first_number(reg)
}
