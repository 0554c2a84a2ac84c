//! Runs every instruction that has a formula under QEMU, on random operands, and holds the formula to the outcome.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{Bits, Formula, Inputs, formula, low_mask, width_of_class};
use crate::mir::{OpFlags, Opcode, VReg};
use crate::targets::hexagon::isa::{self, Addressing, Core, ISA, Reach, op};

const CASES_PER_OPCODE: usize = 40;
/// The newest core that QEMU 7.2 runs.
const CPU: &str = "hexagonv67";

/// One instruction with the values of its operands. For a load, the value of the base is what it finds in memory.
struct Case {
    opcode: Opcode,
    values: Vec<u64>,
}

fn width(opcode: Opcode, position: usize) -> Option<u32> {
    ISA.operands(opcode)[position].class.and_then(width_of_class)
}

fn loads(opcode: Opcode) -> bool {
    ISA.flags(opcode).contains(OpFlags::MAY_LOAD)
}

/// Favours the values at which things go wrong.
fn interesting(random: &mut TestRng) -> u64 {
    let (any, shift) = (random.next_u64(), random.next_u32() % 64);
    match random.next_u32() % 8 {
        0 => any % 3,
        1 => (any % 140).wrapping_sub(70),
        2 => (1u64 << shift).wrapping_sub(any % 2),
        3 => any >> shift,
        4 => !(any >> shift),
        _ => any,
    }
}

impl Case {
    fn random(opcode: Opcode, random: &mut TestRng) -> Case {
        let mut values: Vec<u64> = Vec::new();
        for position in 0..ISA.operands(opcode).len() {
            let repeats = position > 1 && random.next_u32().is_multiple_of(5);
            let value = if repeats { values[position - 1] } else { interesting(random) };
            values.push(match (width(opcode, position), isa::info(opcode).immediate(position)) {
                (Some(width), _) => value & low_mask(width),
                _ if loads(opcode) => 0,
                (_, Some(range))
                    if range.reach != Reach::Fixed && is_extendable(opcode, position) && value % 3 == 0 =>
                {
                    value as i32 as u64
                }
                (_, Some(range)) => {
                    let above_least = value % (range.max - range.min + 1) as u64;
                    (above_least & !(u64::from(range.step) - 1)).wrapping_add_signed(range.min.into())
                }
                _ => value % 32 + 1,
            });
        }
        Case { opcode, values }
    }

    /// Sets the operands, runs the instruction, and stores its result at `r20`, which it advances.
    fn assembly(&self, out: &mut String) {
        let name = |position: usize| {
            let slot = ISA.operands(self.opcode)[position].tied.map_or(position, usize::from);
            match width(self.opcode, position) {
                Some(8) => format!("p{}", slot % 4),
                Some(32) => format!("r{}", 2 * slot),
                Some(_) => format!("r{}:{}", 2 * slot + 1, 2 * slot),
                None => (self.values[position] as i64).to_string(),
            }
        };
        for (position, &value) in self.values.iter().enumerate().skip(1) {
            let set = format!("r16 = ##{}\nr17 = ##{}\n{}", value as i32, (value >> 32) as i32, name(position));
            let _ = match width(self.opcode, position) {
                Some(32) if loads(self.opcode) => writeln!(out, "{set} = r20\nmemw(r20+#0) = r16"),
                Some(64) => writeln!(out, "{set} = r17:16"),
                Some(_) => writeln!(out, "{set} = r16"),
                None => Ok(()),
            };
        }
        for (piece, operand) in isa::pieces(self.opcode) {
            let _ = write!(out, "{piece}{}", operand.map(name).unwrap_or_default());
        }
        let result = if width(self.opcode, 0) == Some(64) { "r17:16" } else { "r17 = #0\nr16" };
        let _ = writeln!(out, "\n{result} = {}\nmemd(r20++#8) = r17:16", name(0));
    }
}

/// The assembler extends only some of the operands that the table of an alias or of `combine` calls extendable.
fn is_extendable(opcode: Opcode, position: usize) -> bool {
    let first = isa::info(opcode).extendable().is_some_and(|range| usize::from(range.operand) == position);
    first && !matches!(opcode, op::M2_mpysmi | op::A2_tfrpi | op::TFRI64_V2_ext)
}

fn run(folder: &Path, command: &str) -> Vec<u8> {
    let mut words = command.split(' ');
    let program = words.next().unwrap();
    let output = Command::new(program).args(words).current_dir(folder).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn results_under_qemu(cases: &[Case]) -> Vec<u64> {
    let (mut program, size) = (String::from(".globl _start\n_start: r20 = ##results\n"), 8 * cases.len());
    for case in cases {
        case.assembly(&mut program);
    }
    let _ =
        write!(program, "r0 = #1\nr1 = ##results\nr2 = ##{size}\nr6 = #64\ntrap0(#1)\nr0 = #0\nr6 = #93\ntrap0(#1)\n");
    let _ = writeln!(program, ".bss\n.p2align 3\nresults: .space {size}");
    let folder = std::env::temp_dir().join(format!("backlit-semantics-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("cases.s"), program).unwrap();
    run(&folder, &format!("llvm-mc-22 -triple=hexagon -mcpu={CPU} -filetype=obj cases.s -o cases.o"));
    run(&folder, "ld.lld-22 cases.o -o cases");
    let bytes = run(&folder, "qemu-hexagon cases");
    std::fs::remove_dir_all(&folder).unwrap();
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
}

/// Register N is operand N, and register 0 the result.
struct Given(Vec<Bits>);

impl Inputs for Given {
    fn operand(&self, position: usize) -> Bits {
        self.0[position]
    }

    fn result(&self) -> Bits {
        Bits::of(VReg::from_u32(0), 64)
    }
}

impl Case {
    /// Knows the bits of each register that `known` gives, and the others as copies of that register.
    fn given(&self, mut known: impl FnMut() -> u64) -> Given {
        let operand = |(position, &value): (usize, &u64)| match width(self.opcode, position) {
            Some(width) => {
                // Equal operands are one register, so that the rules about equal bits are tried too.
                let is_same =
                    |&other: &usize| self.values[other] == value && self::width(self.opcode, other) == Some(width);
                let reg = (1..position).find(is_same).unwrap_or(position);
                Bits::constant(value).only(known()).held_in(VReg::from_u32(reg as u32), width)
            }
            None => Bits::constant(value),
        };
        Given(self.values.iter().enumerate().map(operand).collect())
    }

    /// The bits about which `claim` is wrong.
    fn contradicted(&self, claim: &Bits, result: u64) -> u64 {
        let mut wrong = claim.zeros & result | claim.ones & !result;
        for position in 0..64 {
            if let Some(run) = claim.run_at(position) {
                let source = if run.source.as_u32() == 0 { result } else { self.values[run.source.as_u32() as usize] };
                wrong |= ((source >> run.bit_at(position) ^ result >> position) & 1) << position;
            }
        }
        wrong & low_mask(width(self.opcode, 0).unwrap())
    }

    fn check(&self, formula: &Formula, result: u64, random: &mut TestRng) -> Result<(), &'static str> {
        let all = low_mask(width(self.opcode, 0).unwrap());
        let exact = formula.evaluate(&self.given(|| u64::MAX));
        if self.contradicted(&exact, result) != 0 || (formula.is_exact() && all & !exact.fixed() != 0) {
            return Err("computes something else");
        }
        for _ in 0..4 {
            let given = self.given(|| interesting(random));
            if self.contradicted(&formula.evaluate(&given), result) != 0 {
                return Err("claims too much from partly known operands");
            }
            let (wanted, mut needed) = (interesting(random) & all, vec![0; self.values.len()]);
            if formula.trace(wanted, &given, &mut |position, mask| needed[position] |= mask) {
                let mut disturbed = Case { opcode: self.opcode, values: self.values.clone() };
                for (position, value) in disturbed.values.iter_mut().enumerate() {
                    *value ^= random.next_u64() & !needed[position] & width(self.opcode, position).map_or(0, low_mask);
                }
                if (formula.evaluate(&disturbed.given(|| u64::MAX)).ones ^ result) & wanted != 0 {
                    return Err("depends on bits that it says it does not need");
                }
            }
        }
        Ok(())
    }
}

#[test]
fn formulas_agree_with_qemu() {
    let core = Core::named(CPU, false).unwrap();
    let can_run = |&opcode: &Opcode| {
        let is_text = !isa::syntax(opcode).is_empty() && !matches!(opcode, op::CONST32 | op::CONST64);
        // The other ways to address memory give the same formula.
        is_text && core.has(opcode) && (!loads(opcode) || isa::info(opcode).addressing == Addressing::BaseImm)
    };
    let is_plain = |&opcode: &Opcode| {
        let is_copy = ["dup_", "SA1_", "SL1_", "SL2_"].iter().any(|prefix| ISA.opcode_name(opcode).starts_with(prefix));
        !is_copy && formula(opcode).is_some()
    };
    let opcodes: Vec<Opcode> = (0..ISA.opcode_count() as u16).map(Opcode).filter(is_plain).filter(can_run).collect();
    assert!(opcodes.len() > 300, "only {} opcodes have a formula", opcodes.len());

    let mut random = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let repeated = opcodes.iter().flat_map(|&opcode| [opcode; CASES_PER_OPCODE]);
    let cases: Vec<Case> = repeated.map(|opcode| Case::random(opcode, &mut random)).collect();
    let results = results_under_qemu(&cases);
    assert_eq!(results.len(), cases.len());
    let mut failures = Vec::new();
    for (case, result) in cases.iter().zip(results) {
        if let Err(failure) = case.check(formula(case.opcode).unwrap(), result, &mut random) {
            let inputs = &case.values[1..];
            failures.push((
                case.opcode,
                format!("{} {failure}: {inputs:x?} gives {result:x}", ISA.opcode_name(case.opcode)),
            ));
        }
    }
    failures.dedup_by_key(|(opcode, _)| *opcode);
    assert!(failures.is_empty(), "{}", failures.into_iter().map(|(_, text)| text + "\n").collect::<String>());
}
