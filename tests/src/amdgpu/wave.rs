//! Runs the assembly of a function for one wave. It knows masks, branches and 32-bit integers, and stack slots.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

const MAX_STEPS: usize = 100_000;
/// What a register holds before it is written.
const JUNK: u32 = 0xdead_beef;

/// A scalar register is kept as a vector of equal lanes.
struct Wave {
    lanes: usize,
    registers: HashMap<String, Vec<u32>>,
    scc: bool,
}

/// Calls a function with a uniform argument and each lane's number, and gives each lane's result.
pub fn run(assembly: &str, lanes: usize, argument: u32) -> Result<Vec<u32>> {
    let lines: Vec<&str> = assembly.lines().map(str::trim).skip_while(|line| *line != "f:").collect();
    let (mut wave, mut next) = (Wave { lanes, registers: HashMap::new(), scc: false }, 0);
    let all_lanes = u64::MAX >> (64 - lanes);
    wave.write_scalar(wave.exec(), all_lanes);
    wave.write_scalar("s0", argument.into());
    wave.registers.insert("v0".to_owned(), (0..lanes as u32).collect());
    for _ in 0..MAX_STEPS {
        let (name, operands) = lines[next].split_once(' ').unwrap_or((lines[next], ""));
        next += 1;
        let is_taken = match name {
            "s_setpc_b64" => {
                ensure!(wave.mask(wave.exec()) == all_lanes, "some lanes have not returned");
                return Ok(wave.read("v0"));
            }
            "s_branch" => true,
            "s_cbranch_scc0" | "s_cbranch_scc1" => wave.scc == name.ends_with('1'),
            "s_cbranch_execz" | "s_cbranch_execnz" => (wave.mask(wave.exec()) != 0) == name.ends_with("nz"),
            _ if name.ends_with(':') || name.starts_with("s_waitcnt") || matches!(name, "s_nop" | "s_clause") => {
                continue;
            }
            _ if name.starts_with("v_dual_") => {
                wave.compute_pair(lines[next - 1]).context(lines[next - 1].to_owned())?;
                false
            }
            _ => {
                let name = name.trim_end_matches("_e32").trim_end_matches("_e64");
                wave.compute(name, &operands.split(", ").collect::<Vec<_>>()).context(lines[next - 1].to_owned())?;
                false
            }
        };
        if is_taken {
            next = lines.iter().position(|line| line.strip_suffix(':') == Some(operands)).context("no such label")?;
        }
    }
    bail!("the wave does not end")
}

/// The 32-bit registers that an operand names.
fn dwords(operand: &str) -> Vec<String> {
    match operand.strip_prefix("s[").and_then(|pair| pair.strip_suffix(']')) {
        Some(pair) => pair.split(':').map(|number| format!("s{number}")).collect(),
        None if matches!(operand, "vcc" | "exec") => vec![format!("{operand}_lo"), format!("{operand}_hi")],
        None => vec![operand.to_owned()],
    }
}

impl Wave {
    fn exec(&self) -> &'static str {
        if self.lanes == 32 { "exec_lo" } else { "exec" }
    }

    fn read(&self, operand: &str) -> Vec<u32> {
        let constant = match operand.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => operand.parse().map(i32::cast_unsigned).ok().or(operand.parse().map(f32::to_bits).ok()),
        };
        self.registers.get(operand).cloned().unwrap_or_else(|| vec![constant.unwrap_or(JUNK); self.lanes])
    }

    /// An operand with a bit for each lane.
    fn mask(&self, operand: &str) -> u64 {
        match &dwords(operand)[..] {
            [low, high] => u64::from(self.read(low)[0]) | u64::from(self.read(high)[0]) << 32,
            _ if self.lanes == 32 => self.read(operand)[0].into(),
            _ => i64::from(self.read(operand)[0].cast_signed()).cast_unsigned(),
        }
    }

    fn write_scalar(&mut self, operand: &str, value: u64) {
        for (dword, shift) in dwords(operand).into_iter().zip([0, 32]) {
            self.registers.insert(dword, vec![(value >> shift) as u32; self.lanes]);
        }
    }

    /// Both instructions read the registers as they were before the pair.
    fn compute_pair(&mut self, line: &str) -> Result<()> {
        let before = self.registers.clone();
        for part in line.split(" :: ") {
            let (name, operands) = part.split_once(' ').context("no operands")?;
            let mut operands: Vec<&str> = operands.split(", ").collect();
            operands.extend(name.contains("cndmask").then_some("vcc_lo"));
            let mut alone = Wave { registers: before.clone(), ..*self };
            alone.compute(&name.replace("_dual", ""), &operands)?;
            self.registers.insert(operands[0].to_owned(), alone.read(operands[0]));
        }
        Ok(())
    }

    fn compute(&mut self, name: &str, operands: &[&str]) -> Result<()> {
        let (unit, operation) = name.split_once('_').context("not an instruction")?;
        match (unit, operation, operands) {
            ("s", ..) => return self.compute_scalar(operation, operands),
            // A slot is kept as a register that is named by its address.
            ("scratch", _, &["off", data, slot]) => return self.compute("v_mov_b32", &[&format!("[{slot}]"), data]),
            ("scratch", _, &[data, "off", slot]) => return self.compute("v_mov_b32", &[data, &format!("[{slot}]")]),
            (_, "readlane_b32", &[sgpr, vgpr, lane]) => {
                self.write_scalar(sgpr, self.read(vgpr)[lane.parse::<usize>()?].into());
                return Ok(());
            }
            (_, "writelane_b32", &[vgpr, sgpr, lane]) => {
                let mut lanes = self.read(vgpr);
                lanes[lane.parse::<usize>()?] = self.read(sgpr)[0];
                self.registers.insert(vgpr.to_owned(), lanes);
                return Ok(());
            }
            _ => {}
        }
        let [mut result, a, b, c] = [0, 1, 2, 3].map(|index| self.read(operands.get(index).unwrap_or(&"0")));
        let (exec, mut votes) = (self.mask(self.exec()), 0);
        for lane in (0..self.lanes).filter(|lane| exec >> lane & 1 != 0) {
            if let Some(test) = operation.strip_prefix("cmp_") {
                votes |= u64::from(holds(test, a[lane], b[lane])?) << lane;
            } else if operation == "cndmask_b32" {
                result[lane] = if self.mask(operands[3]) >> lane & 1 != 0 { b[lane] } else { a[lane] };
            } else {
                result[lane] = arithmetic(operation, [a[lane], b[lane], c[lane]])?;
            }
        }
        if operation.starts_with("cmp_") {
            self.write_scalar(operands[0], votes);
        } else {
            self.registers.insert(operands[0].to_owned(), result);
        }
        Ok(())
    }

    fn compute_scalar(&mut self, operation: &str, operands: &[&str]) -> Result<()> {
        let value =
            |operand: &str| if operation.ends_with("b64") { self.mask(operand) } else { self.read(operand)[0].into() };
        let [first, a, b] = [0, 1, 2].map(|index| value(operands.get(index).unwrap_or(&"0")));
        // The operations of 64 bits are all bitwise, so they are done by halves.
        let by_halves = |operation: &str, a: u64, b: u64| -> Result<u64> {
            let half = |shift: u32| {
                let (a, b) = ((a >> shift) as u32, (b >> shift) as u32);
                arithmetic(&operation.replace("b64", "b32"), [a, b, b >> 16]).map(|half| u64::from(half) << shift)
            };
            Ok(half(0)? | if operation.ends_with("b64") { half(32)? } else { 0 })
        };
        let result = if let Some(test) = operation.strip_prefix("cmp_") {
            self.scc = holds(test, first as u32, a as u32)?;
            return Ok(());
        } else if operation.contains("_saveexec") {
            let saved = self.mask(self.exec());
            let narrowed = by_halves(&operation.replace("_saveexec", ""), a, saved)?;
            self.write_scalar(self.exec(), narrowed);
            self.scc = narrowed != 0;
            saved
        } else if operation.starts_with("cselect") {
            if self.scc { a } else { b }
        } else {
            let result = by_halves(operation, a, b)?;
            if !operation.starts_with("mov") && operation != "mul_i32" {
                self.scc = result != 0;
            }
            result
        };
        self.write_scalar(operands[0], result);
        Ok(())
    }
}

fn holds(test: &str, a: u32, b: u32) -> Result<bool> {
    let order = if test.ends_with("_i32") { a.cast_signed().cmp(&b.cast_signed()) } else { a.cmp(&b) };
    Ok(match &test[..2] {
        "eq" => order.is_eq(),
        "ne" | "lg" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        _ => bail!("unknown test"),
    })
}

fn arithmetic(operation: &str, [a, b, c]: [u32; 3]) -> Result<u32> {
    let signed_24 = |value: u32| ((value << 8).cast_signed() >> 8).cast_unsigned();
    Ok(match operation {
        "mov_b32" => a,
        "add_i32" | "add_nc_u32" | "add_u32" => a.wrapping_add(b),
        "sub_i32" | "sub_nc_u32" | "sub_u32" => a.wrapping_sub(b),
        "subrev_nc_u32" | "subrev_u32" => b.wrapping_sub(a),
        "mul_i32" | "mul_lo_u32" => a.wrapping_mul(b),
        "mul_u32_u24" | "mad_u32_u24" => (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff).wrapping_add(c),
        "mul_i32_i24" | "mad_i32_i24" => signed_24(a).wrapping_mul(signed_24(b)).wrapping_add(c),
        "and_b32" => a & b,
        "and_not0_b32" | "andn1_b32" => !a & b,
        "and_not1_b32" | "andn2_b32" => a & !b,
        "or_b32" => a | b,
        "xor_b32" => a ^ b,
        "lshl_b32" => a.wrapping_shl(b),
        "lshlrev_b32" => b.wrapping_shl(a),
        "lshr_b32" => a.wrapping_shr(b),
        "lshrrev_b32" => b.wrapping_shr(a),
        "bfe_u32" => a.wrapping_shr(b) & (1u32.wrapping_shl(c) - 1),
        "add3_u32" => a.wrapping_add(b).wrapping_add(c),
        "xad_u32" => (a ^ b).wrapping_add(c),
        "xor3_b32" => a ^ b ^ c,
        "or3_b32" => a | b | c,
        "and_or_b32" => a & b | c,
        "lshl_or_b32" => a.wrapping_shl(b) | c,
        "lshl_add_u32" => a.wrapping_shl(b).wrapping_add(c),
        "add_lshl_u32" => a.wrapping_add(b).wrapping_shl(c),
        _ => bail!("unknown operation"),
    })
}
