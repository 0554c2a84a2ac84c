//! Hexagon's machine code: finished functions as a stream of packets, which is printed, described and verified.

mod cfi;
mod lower;
mod packets;
mod print;

use super::HexagonSubtarget;
use super::packet::{Arg, Instr, PacketFlags};
use crate::diagnostics::Diagnostic;
use crate::mc::{self, AsmInfo, FunctionEmitter, InstPrinter, Stream};
use crate::report;
use crate::targets::AsmPrinter;

/// The bit of [`mc::Inst::flags`] for a constant extender.
const EXTENDED: u8 = 1;
/// The bits from here on are 0, or 1 more than the stage in the kernel of a pipelined loop.
const STAGE_SHIFT: u8 = 4;
/// The bits of [`mc::Bundle::flags`].
const ENDLOOP0: u8 = 1;
const ENDLOOP1: u8 = 2;

impl AsmPrinter for HexagonSubtarget {
    fn asm_info(&self) -> &'static AsmInfo {
        &AsmInfo { comment: "//", function_align: 4, address_bytes: 4, always_pic: false, holds_space: |_| true }
    }

    fn inst_printer(&self) -> &dyn InstPrinter {
        self
    }

    fn emit_function(&self, emitter: &mut FunctionEmitter<'_>) {
        lower::emit_function(self, emitter);
    }

    fn describe(&self, stream: &Stream, lines: &[u32]) -> (Vec<report::Packet>, Vec<report::Loop>) {
        packets::describe(self, stream, lines)
    }

    fn verify_stream(&self, stream: &Stream) -> Result<(), Diagnostic> {
        if cfg!(feature = "verify") { packets::verify(self, stream) } else { Ok(()) }
    }
}

/// The instruction as the packet model sees it.
fn instr_of(inst: &mc::Inst) -> Instr {
    let args = inst.operands.iter().map(|operand| match *operand {
        mc::Operand::Reg(reg) => Arg::Reg(reg),
        mc::Operand::Imm(value) => Arg::Imm(value as i32),
        mc::Operand::Expr(_) => Arg::Symbol,
    });
    let mut instr = Instr::new(inst.opcode, args);
    instr.extended |= inst.flags & EXTENDED != 0;
    instr
}

fn flags_of(bundle: &mc::Bundle) -> PacketFlags {
    PacketFlags { endloop0: bundle.flags & ENDLOOP0 != 0, endloop1: bundle.flags & ENDLOOP1 != 0, mem_noshuf: false }
}
