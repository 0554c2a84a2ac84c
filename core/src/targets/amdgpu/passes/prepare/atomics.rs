//! Expands the atomics that one instruction would not do right in every memory that their address may lie in.

use super::Lowering;
use crate::diagnostics::Remark;
use crate::lir::expand::{atomic_as_loop, without_atomicity};
use crate::lir::{Cond, Op, Type, Value};
use crate::mir::{MemAccess, MemFlags};
use crate::targets::amdgpu::abi::space;

impl Lowering<'_, '_> {
    /// None if the instruction does it.
    pub(super) fn expand_atomic(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let mem = self.b.func[op.access()?];
        match mem.address_space {
            space::PRIVATE => Some(without_atomicity(self.b, op, ty, args)),
            // Scratch memory is laid out by dwords, so a flat atomic of 64 bits does not work there.
            space::FLAT if mem.size == 8 && !mem.flags.contains(MemFlags::NOT_PRIVATE) => {
                Some(self.split_off_private(op, ty, args, mem))
            }
            _ => self.expand_to_loop(op, ty, args, mem),
        }
    }

    fn split_off_private(&mut self, op: Op, ty: Type, args: &[Value], mem: MemAccess) -> Value {
        let ([low, high], aperture) = (self.b.halves(args[0]), self.aperture(space::PRIVATE));
        let (is_private, undefined) = (self.b.cmp(Cond::Eq, high, aperture), self.b.undef(ty));
        let is_shared = self.b.not(is_private);

        let after = self.b.skip_unless(is_private);
        let private = self.with_access(op, MemAccess { address_space: space::PRIVATE, ..mem });
        let old = without_atomicity(self.b, private, ty, &[&[low], &args[1..]].concat());
        let from_private = self.b.rejoin(after, &[undefined], &[old]);

        let after = self.b.skip_unless(is_shared);
        let old = self.expand_to_loop(op, ty, args, mem).unwrap_or_else(|| self.b.emit(op, ty, args));
        self.b.rejoin(after, &from_private, &[old])[0]
    }

    fn expand_to_loop(&mut self, op: Op, ty: Type, args: &[Value], mem: MemAccess) -> Option<Value> {
        let Op::AtomicRmw(_, operation) = op else { return None };
        let has_instruction = self.subtarget.has_atomic(operation, &mem);
        if has_instruction && self.subtarget.is_atomic_safe(operation, &mem) {
            return None;
        }
        let span = self.b.span;
        self.log.remark(|| {
            let remark = |why| Remark::missed(span, format!("this atomic became a compare-and-swap loop: {why}"));
            if !has_instruction {
                return remark("no instruction does it on this GPU");
            }
            remark("its instruction does not work on fine-grained memory of the host")
                .help("if the memory is never of that kind, add `!amdgpu.no.fine.grained.memory`")
        });
        Some(atomic_as_loop(self.b, op, ty, args))
    }
}
