//! Functions with any graph of blocks, whose branches test a mix of uniform and divergent values.

use std::fmt::Write;

/// The value of the uniform argument.
pub const ARGUMENT: u32 = 0x1234_5679;

/// The first two start uniform. The last counts down the edges that may still lead back.
const VARIABLES: usize = 5;
const FUEL: usize = VARIABLES - 1;
const OPERATIONS: [(&str, Operation); 3] =
    [("add", u32::wrapping_add), ("xor", std::ops::BitXor::bitxor), ("mul", u32::wrapping_mul)];

type Operation = fn(u32, u32) -> u32;

/// `changed = operation(changed, other) + constant`, then a branch on a bit of `tested`.
struct Block {
    changed: usize,
    operation: usize,
    other: usize,
    constant: u32,
    tested: usize,
    bit: u32,
    /// Where to go if the bit is set, and if not. The second leads forward. One past the last block is the return.
    targets: [usize; 2],
}

/// A source of random numbers, each below the limit that is asked for.
pub fn numbers_below(seed: u64) -> impl FnMut(usize) -> usize {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    move |limit| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    }
}

pub struct Program(Vec<Block>);

impl Program {
    pub fn new(seed: u64) -> Program {
        let mut below = numbers_below(seed);
        let (count, uniform_share) = (3 + below(12), below(5));
        let block = |index: usize| {
            let mut variable = || if below(4) < uniform_share { below(2) } else { below(FUEL) };
            let (changed, other, tested) = (variable(), variable(), variable());
            let taken = if below(4) == 0 { index.saturating_sub(below(4)) } else { index + 1 + below(4) };
            let targets = [taken, index + 1 + below(4) / 3].map(|target| target.min(count));
            Block {
                changed,
                operation: below(3),
                other,
                constant: below(200) as u32,
                tested,
                bit: 1 << below(4),
                targets,
            }
        };
        Program((0..count).map(block).collect())
    }

    pub fn run(&self, lane: u32) -> u32 {
        let (mut values, mut index) = ([ARGUMENT, 7, lane, lane * 11, 6], 0);
        while let Some(block) = self.0.get(index) {
            let result = OPERATIONS[block.operation].1(values[block.changed], values[block.other]);
            values[block.changed] = result.wrapping_add(block.constant);
            let mut is_taken = values[block.tested] & block.bit != 0;
            if block.targets[0] <= index {
                values[FUEL] = values[FUEL].wrapping_sub(1);
                is_taken &= values[FUEL] as i32 > 0;
            }
            index = block.targets[usize::from(!is_taken)];
        }
        values.into_iter().fold(0, |sum: u32, value| sum.wrapping_mul(31) ^ value)
    }

    /// Every block has a phi for every variable; the optimizer removes most of them.
    pub fn ir(&self) -> String {
        let mut ir = "define i32 @f(i32 inreg %n, i32 %lane) {\nentry:\n  %start = mul i32 %lane, 11\n  br label %b0\n"
            .to_owned();
        for index in 0..=self.0.len() {
            writeln!(ir, "b{index}:").unwrap();
            for variable in 0..VARIABLES {
                let edges = self.0.iter().enumerate().flat_map(|(from, block)| block.targets.map(|to| (from, to)));
                let mut incoming: Vec<String> = edges
                    .filter(|&(_, to)| to == index)
                    .map(|(from, _)| format!("[{}, %b{from}]", self.leaving(from, variable)))
                    .collect();
                incoming.extend(
                    (index == 0).then(|| format!("[{}, %entry]", ["%n", "7", "%lane", "%start", "6"][variable])),
                );
                let value = if incoming.is_empty() {
                    "add i32 0, 0".to_owned()
                } else {
                    format!("phi i32 {}", incoming.join(", "))
                };
                writeln!(ir, "  %v{variable}.{index} = {value}").unwrap();
            }
            if index < self.0.len() {
                self.write_block(index, &mut ir);
            }
        }
        let (mut sum, last) = ("0".to_owned(), self.0.len());
        for variable in 0..VARIABLES {
            writeln!(
                ir,
                "  %m{variable} = mul i32 {sum}, 31\n  %s{variable} = xor i32 %m{variable}, %v{variable}.{last}"
            )
            .unwrap();
            sum = format!("%s{variable}");
        }
        ir + &format!("  ret i32 {sum}\n}}\n")
    }

    /// The value of a variable at the end of a block.
    fn leaving(&self, index: usize, variable: usize) -> String {
        match &self.0[index] {
            block if variable == block.changed => format!("%new{index}"),
            block if variable == FUEL && block.targets[0] <= index => format!("%fuel{index}"),
            _ => format!("%v{variable}.{index}"),
        }
    }

    fn write_block(&self, index: usize, ir: &mut String) {
        let Block { changed, operation, other, constant, tested, bit, targets: [taken, next] } = self.0[index];
        let (operation, tested) = (OPERATIONS[operation].0, self.leaving(index, tested));
        let condition = if taken <= index { "again" } else { "set" };
        write!(
            ir,
            "  %op{index} = {operation} i32 %v{changed}.{index}, %v{other}.{index}
  %new{index} = add i32 %op{index}, {constant}
  %bit{index} = and i32 {tested}, {bit}
  %set{index} = icmp ne i32 %bit{index}, 0
  %fuel{index} = add i32 %v{FUEL}.{index}, -1
  %more{index} = icmp sgt i32 %fuel{index}, 0
  %again{index} = and i1 %set{index}, %more{index}
  br i1 %{condition}{index}, label %b{taken}, label %b{next}
"
        )
        .unwrap();
    }
}
