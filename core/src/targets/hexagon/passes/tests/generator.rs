//! Random functions in SSA form: straight code, branches and loops, of instructions that the interpreter knows.

use std::fmt::Write;

use proptest::prelude::Rng;
use proptest::test_runner::TestRng;

use crate::mir::{OpFlags, Opcode, RegClass};
use crate::targets::hexagon::isa::{self, Addressing, Attrs, ISA, Reach, class};
use crate::targets::hexagon::passes::bits::formula;

/// What a function should give the passes to do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flavour {
    Bits,
    /// Loops that pass a shuffled value on.
    Carried,
    Extenders,
}

const SHUFFLES: &str =
    "S2_lsr_i_r S2_asr_i_r S2_asl_i_r A2_zxtb A2_zxth A2_sxth A2_sxtb S2_extractu S4_extract A2_andir";
const COMMON: &str = "A2_tfrsi A2_or A2_and A2_xor A2_add S2_insert S2_asl_i_r_or A2_combinew A4_combineir A2_sxtw \
    S2_lsr_i_p S2_asl_i_p S2_asr_i_p A2_orp A2_andp A2_addp C2_muxii C2_mux C2_cmpeqi C2_cmpgtui C4_cmpneqi \
    S2_tstbit_i C2_cmpeqp C2_cmpgtp A4_rcmpeqi M2_maci L2_loadrub_io L2_loadrh_io L2_loadri_io L2_loadrd_io";
const STORES: &str = "S2_storerb_io S2_storerh_io S2_storerf_io S2_storeri_io S2_storerd_io S2_pstorerht_io";
const CLASSES: [RegClass; 3] = [class::IntRegs, class::DoubleRegs, class::PredRegs];

fn named(names: &str) -> Vec<Opcode> {
    names.split_whitespace().map(|name| ISA.opcode_named(name).unwrap()).collect()
}

fn is_interpreted(opcode: Opcode) -> bool {
    let (info, name) = (isa::info(opcode), ISA.opcode_name(opcode));
    let has_plain_registers = ISA.operands(opcode).iter().all(|desc| desc.class.is_none_or(|it| CLASSES.contains(&it)));
    let is_plain_access = name.contains("load") || (name.contains("store") && !name.contains("new"));
    let is_addressed =
        !matches!(info.addressing, Addressing::None | Addressing::PostIncrement | Addressing::AbsoluteSet);
    let is_special =
        ["dup_", "align", "bsw", "bzw", "pload", "gp", "CONST", "TFRI"].iter().any(|part| name.contains(part));
    let is_known = match ISA.flags(opcode).intersects(OpFlags::MAY_LOAD | OpFlags::MAY_STORE) {
        true => is_plain_access && is_addressed,
        false => formula(opcode).is_some_and(|formula| formula.is_exact()),
    };
    is_known
        && has_plain_registers
        && !is_special
        && !info.has(Attrs::PREDICATE_NEW)
        && ISA.implicit_defs(opcode).is_empty()
}

pub(super) fn function(random: &mut TestRng, flavour: Flavour) -> String {
    thread_local! {
        static KNOWN: Vec<Opcode> = (0..ISA.opcode_count() as u16).map(Opcode).filter(|&it| is_interpreted(it)).collect();
    }
    let known = KNOWN.with(Vec::clone);
    let pools = match flavour {
        Flavour::Extenders => {
            let extendable = known.into_iter().filter(|&opcode| isa::info(opcode).extendable().is_some());
            vec![extendable.collect(), named("A2_tfrsi A2_addi A2_subri L4_loadri_ur L2_loadri_io S4_addi_asl_ri")]
        }
        _ => vec![known, named(SHUFFLES), named(SHUFFLES), named(COMMON), named(COMMON)],
    };
    let mut writer =
        Writer { random, flavour, pools, text: String::new(), live: Vec::new(), regs: 0, block: 0, blocks: 1 };
    writer.text.push_str("bb.0:\n");
    for (class, source) in CLASSES.into_iter().zip(["$r0", "$d1", "$p0"]) {
        writer.define(class, &format!("COPY {source}"));
    }
    writer.region(0);
    writer.region(0);
    for _ in 0..5 {
        writer.store();
    }
    writer.text + "PS_jmpret $r31\n"
}

struct Writer<'a> {
    random: &'a mut TestRng,
    flavour: Flavour,
    pools: Vec<Vec<Opcode>>,
    text: String,
    /// The registers that can be read here.
    live: Vec<(u32, RegClass)>,
    regs: u32,
    block: u32,
    blocks: u32,
}

impl Writer<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn fresh(&mut self) -> u32 {
        self.regs += 1;
        self.regs
    }

    fn define(&mut self, class: RegClass, value: &str) -> u32 {
        let reg = self.fresh();
        self.line(&format!("%{reg}:{} = {value}", ISA.class_name(class)));
        self.live.push((reg, class));
        reg
    }

    /// Mostly a recent one, so that chains form.
    fn register(&mut self, wanted: RegClass, may_be_half: bool) -> String {
        if wanted == class::IntRegs && may_be_half && self.below(5) == 0 {
            return self.register(class::DoubleRegs, false) + self.pick(&[".isub_lo", ".isub_hi"]);
        }
        let reach = self.pick(&[1, 2, 3, 100]);
        let recent: Vec<u32> = self.live.iter().rev().filter(|it| it.1 == wanted).take(reach).map(|it| it.0).collect();
        format!("%{}", self.pick(&recent))
    }

    fn immediate(&mut self, opcode: Opcode, position: usize) -> String {
        let Some(range) = isa::info(opcode).immediate(position) else { return "1".into() };
        let is_extendable = isa::info(opcode).extendable() == Some(range) && !ISA.opcode_name(opcode).contains("tfrpi");
        if self.flavour == Flavour::Extenders && is_extendable {
            let distance = self.pick(&[0, 0, 0, 0, 1, 2, 4, 8, 40, 600, 5000]);
            let base = self.pick(&["@a + ", "@a + ", "@b + ", "7000", "214748"]);
            return if base.starts_with('@') { format!("{base}{distance}") } else { format!("{base}{distance:03}") };
        }
        let any = self.random.next_u32() as i32;
        let value =
            self.pick(&[0, 0, 1, 4, 8, 8, 16, 16, 24, 31, 32, 48, 255, 0xff00, 0xffff, -1, -256, any, any & 31]);
        let is_allowed = range.fits(value.into()) || (is_extendable && range.reach != Reach::Fixed);
        if is_allowed { value } else { (any.rem_euclid(range.max + 1)) & -i32::from(range.step) }.to_string()
    }

    /// With `input`, if given, as the last register.
    fn instruction(&mut self, opcode: Opcode, input: Option<u32>) -> Option<u32> {
        let (declared, defs) = (ISA.operands(opcode), ISA.num_defs(opcode));
        let last = declared.iter().rposition(|desc| desc.class.is_some());
        let operand = |position: usize| match (declared[position].class, input) {
            (Some(_), Some(input)) if last == Some(position) => format!("%{input}"),
            (Some(class), _) => self.register(class, declared[position].tied.is_none()),
            (None, _) => self.immediate(opcode, position),
        };
        let operands: Vec<String> = (defs..declared.len()).map(operand).collect();
        let text = format!("{} {}", ISA.opcode_name(opcode), operands.join(", "));
        if defs == 0 {
            self.line(&text);
        }
        declared[..defs].first()?.class.map(|class| self.define(class, &text))
    }

    fn one_of(&mut self, names: &str, input: Option<u32>) -> Option<u32> {
        let opcode = self.pick(&named(names));
        self.instruction(opcode, input)
    }

    fn store(&mut self) {
        self.one_of(STORES, None);
    }

    fn straight(&mut self) {
        for _ in 0..self.below(10) {
            let [low, high] = [(); 2].map(|()| self.register(class::IntRegs, true));
            match self.below(14) {
                0 | 1 => self.store(),
                2 => _ = self.define(class::IntRegs, &format!("COPY {low}")),
                3 => {
                    _ = self.define(
                        class::DoubleRegs,
                        &format!("REG_SEQUENCE {high}, %subreg.isub_hi, {low}, %subreg.isub_lo"),
                    )
                }
                _ => {
                    let pool = self.below(self.pools.len());
                    let nth = self.below(self.pools[pool].len());
                    self.instruction(self.pools[pool][nth], None);
                }
            }
        }
    }

    fn region(&mut self, depth: u32) {
        self.straight();
        match self.below(if depth < 2 { 4 } else { 1 }) {
            0 => {}
            1 => self.diamond(depth),
            _ => self.repeat(depth),
        }
        self.straight();
    }

    fn new_block(&mut self) -> u32 {
        self.blocks += 1;
        self.blocks - 1
    }

    fn start(&mut self, block: u32) {
        self.block = block;
        self.line(&format!("bb.{block}:"));
    }

    fn diamond(&mut self, depth: u32) {
        let (condition, jump) = (self.register(class::PredRegs, false), self.pick(&["J2_jumpt", "J2_jumpf"]));
        let ([first, second, join], outer) = ([(); 3].map(|()| self.new_block()), self.live.len());
        self.line(&format!("{jump} {condition}, %bb.{second}"));
        let arms = [first, second].map(|arm| {
            self.start(arm);
            self.region(depth + 1);
            let values = CLASSES.map(|class| format!("{}, %bb.{}", self.register(class, true), self.block));
            self.line(&format!("J2_jump %bb.{join}"));
            self.live.truncate(outer);
            values
        });
        self.start(join);
        for (nth, class) in CLASSES.into_iter().enumerate() {
            self.define(class, &format!("PHI {}, {}", arms[0][nth], arms[1][nth]));
        }
    }

    fn repeat(&mut self, depth: u32) {
        let classes = [class::IntRegs, class::DoubleRegs, class::IntRegs, class::IntRegs];
        for _ in 0..2 {
            let value = self.pick(&[0, 0, 0, 1, 0x300]);
            self.define(class::IntRegs, &format!("A2_tfrsi {value}"));
        }
        let entries = classes.map(|class| self.register(class, true));
        let (before, header, trips, count, next) =
            (self.block, self.new_block(), self.fresh(), self.fresh(), self.fresh());
        self.line(&format!("%{trips}:intregs = A2_tfrsi 5"));
        self.start(header);
        // What comes round is not known yet, so it has marks in its place.
        self.line(&format!("%{count}:intregs = PHI %{trips}, %bb.{before}, <count {header}>"));
        let phis = [0, 1, 2, 3]
            .map(|nth| self.define(classes[nth], &format!("PHI {}, %bb.{before}, <{nth} {header}>", entries[nth])));
        let carried = if self.flavour == Flavour::Carried {
            Some(self.carry(phis[3]))
        } else {
            self.region(depth + 1);
            None
        };
        for (nth, class) in classes.into_iter().enumerate() {
            let value = match carried {
                Some(reg) if nth == 3 => format!("%{reg}"),
                _ => self.register(class, true),
            };
            self.text = self.text.replace(&format!("<{nth} {header}>"), &format!("{value}, %bb.{}", self.block));
        }
        self.text = self.text.replace(&format!("<count {header}>"), &format!("%{next}, %bb.{}", self.block));
        let (again, after) = (self.fresh(), self.new_block());
        self.line(&format!("%{next}:intregs = A2_addi %{count}, -1\n%{again}:predregs = C2_cmpgti %{next}, 0"));
        self.line(&format!("J2_jumpt %{again}, %bb.{header}"));
        self.start(after);
    }

    /// A loop's body that stores a shuffle of `phi`, and returns a shuffle of something new that nothing else reads.
    fn carry(&mut self, phi: u32) -> u32 {
        self.live.pop();
        self.straight();
        let read = if self.below(2) == 0 { Some(phi) } else { self.one_of(SHUFFLES, Some(phi)) };
        self.one_of("S2_storerb_io S2_storerh_io S2_storeri_io", read);
        let mut value = self.one_of("L2_loadri_io", None);
        let outer = self.live.len();
        for _ in 0..=self.below(2) {
            value = self.one_of(SHUFFLES, value);
        }
        self.live.truncate(outer);
        value.unwrap()
    }
}
