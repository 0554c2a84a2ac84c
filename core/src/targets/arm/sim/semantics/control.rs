//! Branches, hints, exceptions and the special registers. There is one core, and nothing interrupts it.

use super::{Action, Site, fail, fallible, pure};
use crate::sim::{Fault, Stop};
use crate::targets::arm::asm::Arg::{Close, Coprocessor, CoprocessorReg, Core, Imm, Open, Shifted, Word};
use crate::targets::arm::asm::{Instruction, LR, SP};
use crate::targets::arm::sim::cpu::{DISCARD, NEXT, ZERO};

/// The registers of [`Cpu::special`](crate::targets::arm::sim::cpu::Cpu::special), with the bits that each keeps.
const SPECIAL: [(&str, u32); 7] =
    [("primask", 1), ("faultmask", 1), ("basepri", 0xff), ("control", 5), ("psp", !3), ("msplim", !7), ("psplim", !7)];
const BASEPRI: usize = 2;
/// The bit of `control` that makes `psp` the stack pointer.
const SPSEL: u32 = 2;

pub(super) fn action(inst: &Instruction<'_>, site: Site) -> Option<Action> {
    let target = |distance: i64| site.marked(site.pc().wrapping_add(distance as u32));
    let (link, next) = (if matches!(inst.name, "bl" | "blx") { LR } else { DISCARD }, site.next());
    let branch = |target: u32| {
        pure(move |cpu| {
            cpu.set(link, next);
            cpu.set(NEXT, target);
        })
    };
    match (inst.name, &inst.args[..]) {
        ("b" | "bl", &[Imm(distance)]) => branch(target(distance)),
        ("blx", &[Imm(distance)]) if site.state.is_thumb() => branch(target(distance) & !3),
        ("blx", &[Imm(distance)]) => branch(target(distance) | 1),
        ("bx" | "blx", &[Core(reg)]) => pure(move |cpu| {
            cpu.set(NEXT, cpu.get(reg));
            cpu.set(link, next);
        }),
        ("cbz" | "cbnz", &[Core(reg), Imm(distance)]) => {
            let (if_zero, if_not) =
                if inst.name == "cbz" { (target(distance), next) } else { (next, target(distance)) };
            pure(move |cpu| cpu.set(NEXT, if cpu.get(reg) == 0 { if_zero } else { if_not }))
        }
        ("tbb", &[Open, Core(table), Core(index), Close]) => table_branch::<1>(table, index, target(0)),
        ("tbh", &[Open, Core(table), Core(index), Shifted(..), Close]) => table_branch::<2>(table, index, target(0)),
        ("nop" | "yield" | "wfe" | "wfi" | "sev" | "sevl" | "csdb" | "dbg" | "it", _) => pure(|_| {}),
        ("dmb" | "dsb" | "isb" | "pld" | "pldw" | "pli", _) => pure(|_| {}),
        ("clrex", []) => pure(|cpu| cpu.exclusive = None),
        ("svc", [Imm(0)]) => fallible(|_, _| Err(Stop::SystemCall)),
        ("udf" | "bkpt", _) => Some(fail(Fault::trap(format_args!("the program stopped at `{inst}`")))),
        // The thread pointer.
        ("mrc", &[Coprocessor(15), Imm(0), Core(to), CoprocessorReg(13), CoprocessorReg(0), Imm(3)]) => {
            pure(move |cpu| cpu.set(to, 0))
        }
        ("cpsie" | "cpsid", [Word(masks)]) => {
            let (changed, value) = (['i', 'f'].map(|letter| masks.contains(letter)), (inst.name == "cpsid").into());
            pure(move |cpu| {
                for (reg, is_changed) in cpu.special.iter_mut().zip(changed) {
                    if is_changed {
                        *reg = value;
                    }
                }
            })
        }
        ("mrs", &[Core(to), Word(name)]) => read_special(to, name),
        ("msr", &[Word(name), Core(from)]) => write_special(name, from, 0),
        ("msr", &[Word(name), Imm(value)]) => write_special(name, ZERO, value as u32),
        _ => None,
    }
}

fn table_branch<const SIZE: usize>(table: u8, index: u8, origin: u32) -> Option<Action> {
    fallible(move |cpu, memory| {
        let entry = memory.load::<SIZE>(cpu.get(table).wrapping_add(cpu.get(index).wrapping_mul(SIZE as u32)))?;
        let halfwords = entry.iter().rev().fold(0, |high, &byte| high << 8 | u32::from(byte));
        cpu.set(NEXT, origin.wrapping_add(2 * halfwords));
        Ok(())
    })
}

fn read_special(to: u8, name: &str) -> Option<Action> {
    match name {
        "apsr" | "iapsr" | "eapsr" | "xpsr" => pure(move |cpu| cpu.set(to, cpu.apsr())),
        "ipsr" | "epsr" | "iepsr" => pure(move |cpu| cpu.set(to, 0)),
        "msp" => pure(move |cpu| cpu.set(to, cpu.get(SP))),
        _ => {
            let index = SPECIAL.iter().position(|(known, _)| *known == name.trim_end_matches("_max"))?;
            pure(move |cpu| cpu.set(to, cpu.special[index]))
        }
    }
}

/// Writes the register `from` with the bits of `constant` set.
fn write_special(name: &str, from: u8, constant: u32) -> Option<Action> {
    let apsr = |mask: u32| pure(move |cpu| cpu.set_apsr(cpu.apsr() & !mask | (cpu.get(from) | constant) & mask));
    match name {
        "apsr_nzcvq" | "iapsr" | "eapsr" | "xpsr" => apsr(0xff00_0000),
        "apsr_g" => apsr(0x00ff_0000),
        "apsr_nzcvqg" => apsr(0xffff_0000),
        "msp" => pure(move |cpu| cpu.set(SP, cpu.get(from) & !3)),
        // It can only mask more, and 0 masks nothing.
        "basepri_max" => pure(move |cpu| {
            let (old, new) = (cpu.special[BASEPRI], cpu.get(from) & 0xff);
            cpu.special[BASEPRI] = if new != 0 && (old == 0 || new < old) { new } else { old };
        }),
        _ => {
            let (index, is_control) = (SPECIAL.iter().position(|(known, _)| *known == name)?, name == "control");
            fallible(move |cpu, _| {
                if is_control && cpu.get(from) & SPSEL != 0 {
                    return Err(Fault::not_simulated("the switch to the process stack").into());
                }
                cpu.special[index] = cpu.get(from) & SPECIAL[index].1;
                Ok(())
            })
        }
    }
}
