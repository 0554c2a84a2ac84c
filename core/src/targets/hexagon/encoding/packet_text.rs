//! Writes a decoded packet as a programmer would, with labels for its targets and symbols for its relocations.

use std::sync::LazyLock;

use super::decode::Decoded;
use super::encode::encode;
use super::relocations::{self, Bits};
use super::{fields, word};
use crate::mc::binary::{Binary, Labels, Relocation};
use crate::mir::Opcode;
use crate::targets::hexagon::isa::{self, Attrs, Core, ISA, Origin, class, op};
use crate::targets::hexagon::packet::{self, Arg, Instr, PacketFlags};
use crate::targets::hexagon::words;

/// Where a packet is.
pub(super) struct Site<'a> {
    pub binary: &'a Binary<'a>,
    pub section: usize,
    pub offset: u32,
    /// Those within the packet.
    pub relocations: &'a [Relocation],
}

impl Site<'_> {
    fn address(&self) -> u32 {
        self.binary.sections[self.section].address.wrapping_add(self.offset)
    }
}

/// One instruction, with the text of the operand that is not a plain number.
struct Listed {
    instr: Instr,
    operand: Option<(u8, String)>,
    /// The symbol whose address a number is.
    note: Option<String>,
}

/// A line for each instruction, perhaps with a note. The error says why the packet could not be assembled again.
pub(super) fn lines(
    packet: &Decoded,
    site: &Site<'_>,
    labels: &mut Labels<'_>,
    core: Core,
) -> Result<Vec<(String, Option<String>)>, String> {
    let mut listed: Vec<Listed> = Vec::new();
    let mut used = 0;
    for encoded in &packet.encoded {
        listed.extend(word::unfuse(encoded.instr).map(|instr| Listed { instr, operand: None, note: None }));
        // The lower half of a duplex has no relocation. That of the word counts, and else that of its extender.
        let is_low_half = packet.encoded.iter().any(|other| other.word == encoded.word && other.shift > encoded.shift);
        let words = u32::from(encoded.word) - u32::from(encoded.instr.extended)..=u32::from(encoded.word);
        let is_own =
            |relocation: &&Relocation| !is_low_half && words.contains(&((relocation.offset - site.offset) / 4));
        used += site.relocations.iter().filter(is_own).count();
        if let (Some(relocation), Some(last)) = (site.relocations.iter().rfind(is_own), listed.last_mut()) {
            last.operand = Some(relocated(&last.instr, relocation, site, labels).ok_or("a relocation does not fit")?);
        }
    }
    if used < site.relocations.len() {
        return Err("a relocation does not fit".to_owned());
    }
    for Listed { instr, operand, .. } in &mut listed {
        if let Some((operand, _)) = operand {
            instr.args[usize::from(*operand)] = Arg::Symbol;
        }
    }
    let flags = check(&listed.iter().map(|listed| as_assembled(listed.instr)).collect::<Vec<_>>(), packet.flags, core);
    let flags = flags.map_err(|reason| format!("`{{ {} }}` {reason}", plain_text(packet, site.address())))?;

    let count = listed.len();
    let mut lines = Vec::new();
    for (at, mut listed) in listed.into_iter().enumerate() {
        name_address(&mut listed, site, labels);
        let mut text = String::from(if at == 0 { "{ " } else { "  " });
        print(&listed, core, &mut text);
        if at + 1 == count {
            let options =
                [(flags.endloop0, ":endloop0"), (flags.endloop1, ":endloop1"), (flags.mem_noshuf, ":mem_noshuf")];
            text.push_str(" }");
            text.extend(options.iter().filter(|option| option.0).map(|option| option.1));
        }
        lines.push((text, listed.note));
    }
    Ok(lines)
}

/// The operand that a relocation fills in, and its text.
fn relocated(instr: &Instr, relocation: &Relocation, site: &Site<'_>, labels: &mut Labels<'_>) -> Option<(u8, String)> {
    let (info, (specifier, bits)) = (isa::info(instr.op), relocations::meaning(relocation.kind)?);
    let field = match bits {
        Bits::Data(_) => None,
        Bits::Branch(_) => info.immediates().find(|field| field.is_target),
        Bits::Low16 | Bits::High16 | Bits::Short | Bits::SmallData(_) => {
            info.immediates().find(|field| field.max >= 0x7fff)
        }
        _ if instr.extended => info.extendable(),
        _ => None,
    }?;
    let specifier = match specifier {
        "GPREL" => "",
        "" if bits.is_relative() && !field.is_target => "PCREL",
        _ => specifier,
    };
    let from_packet = if bits.is_relative() { relocation.offset - site.offset } else { 0 };
    let value = labels.expression(relocation, specifier, relocation.addend.wrapping_sub_unsigned(from_packet))?;
    let text = match bits {
        Bits::Low16 => format!("LO({value})"),
        Bits::High16 => format!("HI({value})"),
        _ => value,
    };
    Some((field.operand, text))
}

/// An assembler sees a label for each target, and gives an address its extender even if the word had none.
fn as_assembled(mut instr: Instr) -> Instr {
    let info = isa::info(instr.op);
    for field in info.immediates().filter(|field| field.is_target) {
        instr.args[usize::from(field.operand)] = Arg::Symbol;
    }
    Instr { extended: instr.extended || info.is_always_extended(), ..instr }
}

/// The flags with which an assembler makes the same packet of the instructions. The error is a predicate.
fn check(instrs: &[Instr], flags: PacketFlags, core: Core) -> Result<PacketFlags, String> {
    let is_too_new = |instr: &Instr| {
        let has_new_register = |arg: &Arg| matches!(*arg, Arg::Reg(reg) if ISA.contains(class::V62Regs, reg));
        !core.has(usual_form(*instr, core).op) || core.version() < 62 && instr.args.iter().any(has_new_register)
    };
    if instrs.iter().any(is_too_new) {
        return Err(format!("does not exist on {}{}", words::core(core), if core.hvx { "" } else { " without HVX" }));
    }
    // Where there is a store, the order of the accesses is a part of the meaning.
    let has = |at: usize, attrs| isa::info(instrs[at].op).has(attrs);
    let accesses: Vec<usize> = (0..instrs.len()).filter(|&at| has(at, Attrs::LOADS | Attrs::STORES)).collect();
    let keeps_order = |flags: &PacketFlags| match (packet::lay_out(instrs, *flags, core), &accesses[..]) {
        (Ok(layout), &[first, second]) if has(first, Attrs::STORES) || has(second, Attrs::STORES) => {
            layout.assignments[first].slot > layout.assignments[second].slot
        }
        (layout, _) => layout.is_ok(),
    };
    let mut ordered = [flags, PacketFlags { mem_noshuf: true, ..flags }].into_iter().filter(keeps_order);
    let fit = ordered.find(|&flags| encode(instrs, flags, core).is_some());
    fit.ok_or_else(|| "breaks a rule of packets".to_owned())
}

fn plain_text(packet: &Decoded, address: u32) -> String {
    let mut text = String::new();
    for mut instr in packet.instrs.iter().copied() {
        for field in isa::info(instr.op).immediates().filter(|field| field.is_target) {
            if let Arg::Imm(target) = &mut instr.args[usize::from(field.operand)] {
                *target = target.wrapping_sub_unsigned(address);
            }
        }
        text.push_str(if text.is_empty() { "" } else { "; " });
        fields::print(instr, &mut text);
    }
    text
}

/// Gives a label to a target and to a distance from `pc`, and hexadecimal digits to a large number.
fn name_address(listed: &mut Listed, site: &Site<'_>, labels: &mut Labels<'_>) {
    let info = isa::info(listed.instr.op);
    let extended = if listed.instr.extended { info.extendable() } else { None };
    let Some(field) = info.immediates().find(|field| field.is_target).or(extended) else {
        return;
    };
    let Arg::Imm(number) = listed.instr.args[usize::from(field.operand)] else { return };
    let locate = |address: u32| site.binary.locate(site.section, address);
    let text = if field.is_target {
        let distance = number.wrapping_sub_unsigned(site.address());
        locate(number as u32).map_or_else(|| format!(".{distance:+}"), |place| labels.name_of(place))
    } else if listed.instr.op == op::C4_addipc
        && let Some(place) = locate(site.address().wrapping_add_signed(number))
    {
        format!("{}@PCREL", labels.name_of(place))
    } else if number.unsigned_abs() > 0xffff {
        let place = if site.binary.is_linked { locate(number as u32) } else { None };
        listed.note = place.and_then(|place| labels.symbol_at(place)).map(str::to_owned);
        format!("{number:#x}")
    } else {
        return;
    };
    listed.instr.args[usize::from(field.operand)] = Arg::Symbol;
    listed.operand = Some((field.operand, text));
}

fn print(listed: &Listed, core: Core, out: &mut String) {
    usual_form(listed.instr, core).print(out, |out, _| out.extend(listed.operand.as_ref().map(|(_, text)| &**text)));
}

/// `dealloc_return` for `r31:30 = dealloc_return(r30):raw`, and the like.
fn usual_form(instr: Instr, core: Core) -> Instr {
    static ALIASES: LazyLock<Vec<(Opcode, Opcode, &[Origin])>> = LazyLock::new(|| {
        let written = (0..ISA.opcode_count() as u16).map(Opcode).filter(|&op| isa::info(op).has(Attrs::WRITTEN));
        let aliases = written.filter_map(|alias| isa::alias(alias).map(|(real, origins)| (alias, real, origins)));
        // These leave out a register that is nearly always the same.
        let is_short = |origins: &[Origin]| origins.iter().any(|origin| matches!(origin, Origin::Reg(_)));
        aliases
            .filter(|&(_, real, origins)| {
                is_short(origins) && (isa::syntax(real).contains(":raw") || real == op::J2_trap1)
            })
            .collect()
    });
    let real = instr.real();
    for &(alias, _, origins) in ALIASES.iter().filter(|row| row.1 == real.op && core.has(row.0)) {
        let mut short = Instr { op: alias, extended: false, args: Default::default() };
        for (origin, &arg) in origins.iter().zip(&real.args) {
            if let Origin::Same(operand) = *origin {
                short.args[usize::from(operand)] = arg;
            }
        }
        if short.real() == real {
            return short;
        }
    }
    instr
}
