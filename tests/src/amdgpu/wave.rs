//! Runs the assembly of a function for one wave. It knows masks, branches and 32-bit integers, and nothing of memory.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

pub const LANES: usize = 32;
const MAX_STEPS: usize = 100_000;
/// What a register holds before it is written.
const JUNK: u32 = 0xdead_beef;
const EXEC: &str = "exec_lo";

/// A scalar register is kept as a vector of equal lanes.
struct Wave<'a> {
    registers: HashMap<&'a str, [u32; LANES]>,
    scc: bool,
}

/// Calls a function with a uniform argument and each lane's number, and gives each lane's result.
pub fn run(assembly: &str, argument: u32) -> Result<[u32; LANES]> {
    let lines: Vec<&str> = assembly.lines().map(str::trim).skip_while(|line| *line != "f:").collect();
    let inputs =
        [(EXEC, [u32::MAX; LANES]), ("s0", [argument; LANES]), ("v0", std::array::from_fn(|lane| lane as u32))];
    let (mut wave, mut next) = (Wave { registers: inputs.into(), scc: false }, 0);
    for _ in 0..MAX_STEPS {
        let (name, operands) = lines[next].split_once(' ').unwrap_or((lines[next], ""));
        next += 1;
        let is_taken = match name {
            "s_setpc_b64" => {
                ensure!(wave.read(EXEC)[0] == u32::MAX, "some lanes have not returned");
                return Ok(wave.read("v0"));
            }
            "s_branch" => true,
            "s_cbranch_scc0" | "s_cbranch_scc1" => wave.scc == name.ends_with('1'),
            "s_cbranch_execz" | "s_cbranch_execnz" => (wave.read(EXEC)[0] != 0) == name.ends_with("nz"),
            _ if name.ends_with(':') || name == "s_waitcnt" => continue,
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

impl<'a> Wave<'a> {
    fn read(&self, operand: &str) -> [u32; LANES] {
        let constant = match operand.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => operand.parse().map(i32::cast_unsigned).ok().or(operand.parse().map(f32::to_bits).ok()),
        };
        self.registers.get(operand).copied().unwrap_or([constant.unwrap_or(JUNK); LANES])
    }

    fn compute(&mut self, name: &str, operands: &[&'a str]) -> Result<()> {
        let (unit, operation) = name.split_once('_').context("not an instruction")?;
        let [first, a, b, c] = [0, 1, 2, 3].map(|index| self.read(operands.get(index).unwrap_or(&"0")));
        let running = self.read(EXEC)[0];
        let lanes = (0..LANES).filter(|lane| running >> lane & 1 != 0);
        let scalar = match (unit, operation.strip_prefix("cmp_")) {
            ("s", Some(test)) => {
                self.scc = holds(test, first[0], a[0])?;
                return Ok(());
            }
            ("s", None) if operation.contains("_saveexec") => {
                let narrowed = arithmetic(&operation.replace("_saveexec", ""), [a[0], running, 0])?;
                self.registers.insert(EXEC, [narrowed; LANES]);
                self.scc = narrowed != 0;
                running
            }
            ("s", None) if operation == "cselect_b32" => {
                if self.scc {
                    a[0]
                } else {
                    b[0]
                }
            }
            ("s", None) => {
                let result = arithmetic(operation, [a[0], b[0], b[0] >> 16])?;
                if !matches!(operation, "mov_b32" | "mul_i32") {
                    self.scc = result != 0;
                }
                result
            }
            (_, Some(test)) => {
                lanes.map(|lane| Ok(u32::from(holds(test, a[lane], b[lane])?) << lane)).sum::<Result<u32>>()?
            }
            (_, None) => {
                let mut result = first;
                for lane in lanes {
                    result[lane] = match operation {
                        "cndmask_b32" => {
                            if c[0] >> lane & 1 != 0 {
                                b[lane]
                            } else {
                                a[lane]
                            }
                        }
                        _ => arithmetic(operation, [a[lane], b[lane], c[lane]])?,
                    };
                }
                self.registers.insert(operands[0], result);
                return Ok(());
            }
        };
        self.registers.insert(operands[0], [scalar; LANES]);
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
        "add_i32" | "add_nc_u32" => a.wrapping_add(b),
        "sub_i32" | "sub_nc_u32" => a.wrapping_sub(b),
        "subrev_nc_u32" => b.wrapping_sub(a),
        "mul_i32" | "mul_lo_u32" => a.wrapping_mul(b),
        "mul_u32_u24" | "mad_u32_u24" => (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff).wrapping_add(c),
        "mul_i32_i24" | "mad_i32_i24" => signed_24(a).wrapping_mul(signed_24(b)).wrapping_add(c),
        "and_b32" => a & b,
        "and_not0_b32" => !a & b,
        "and_not1_b32" => a & !b,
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
